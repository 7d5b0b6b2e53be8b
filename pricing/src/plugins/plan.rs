//! A site's current split, and the routing of jobs by it.

use gridweave_core::{Job, SiteId, Span, Time};
use rand::RngExt;

use super::message::{Cx, Message, Seller};

/// A split is out of date at once if the arrival rate grows by this factor.
const SURGE: f64 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// In order of site, this one included. Empty before the first solve.
    pub(super) sellers: Vec<Seller>,
    /// The rate that it was solved for.
    pub(super) arrivals: f64,
    pub(super) renew: Option<Time>,
    pub(super) lapse: Option<Time>,
}

impl Plan {
    /// Whether jobs may still be routed by it.
    pub(super) fn stands(&self, now: Time, arrivals: f64) -> bool {
        self.lapse.is_some_and(|lapse| now < lapse) && arrivals <= SURGE * self.arrivals
    }

    pub(super) fn is_due(&self, now: Time) -> bool {
        self.renew.is_none_or(|renew| renew <= now)
    }

    /// Takes up new shares, and tells each seller that gains, keeps or loses one.
    pub(super) fn adopt(&mut self, cx: &mut Cx, sellers: Vec<Seller>, arrivals: f64) {
        let used = |seller: &&Seller| seller.share > 0.0;
        // Claims lapse with the plan, and need not be withdrawn then.
        if self.lapse.is_some_and(|lapse| cx.now() < lapse) {
            for old in self.sellers.iter().filter(used) {
                if !sellers.iter().filter(used).any(|new| new.site == old.site) {
                    cx.send(old.site, Message::Claim { flow: 0.0, price: old.price });
                }
            }
        }
        for new in sellers.iter().filter(used) {
            cx.send(new.site, Message::Claim { flow: new.share * arrivals, price: new.price });
        }
        (self.sellers, self.arrivals) = (sellers, arrivals);
    }

    /// Sets when it is next solved. The time is random, so that sites reply in turn.
    pub(super) fn schedule(&mut self, cx: &mut Cx, interval: Span, lease: Span) {
        self.renew = Some(cx.now() + interval.mul_f64(cx.rng().random_range(0.5..1.5)));
        self.lapse = Some(cx.now() + lease);
    }

    /// Draws a seller for `job` by the shares of those that can take it and `will_do`, or by their
    /// capacity if none of those has a share. A random draw keeps Poisson streams Poisson.
    pub(super) fn route(
        &self,
        cx: &mut Cx,
        job: Job<'_>,
        will_do: impl Fn(SiteId) -> bool,
    ) -> Option<&Seller> {
        let mut by = |weight: fn(&Seller) -> f64| {
            draw(cx, job, &self.sellers, |seller| {
                (seller.site, if will_do(seller.site) { weight(seller) } else { 0.0 })
            })
        };
        by(|seller| seller.share).or_else(|| by(|seller| seller.quote.rate()))
    }
}

/// One of the items whose site can take `job`, with a chance in proportion to its weight.
pub(super) fn draw<'i, I>(
    cx: &mut Cx,
    job: Job<'_>,
    items: &'i [I],
    weigh: impl Fn(&I) -> (SiteId, f64),
) -> Option<&'i I> {
    let ticket: f64 = cx.rng().random();
    let refused = cx.refused_by(job.id());
    let open = |site| {
        cx.roster().fits(job, site)
            && (site == cx.here() || cx.is_reachable(site))
            && !refused.contains(&site)
    };
    let weighted = items.iter().filter_map(|item| {
        let (site, weight) = weigh(item);
        (weight > 0.0 && open(site)).then_some((item, weight))
    });
    let mut left = ticket * weighted.clone().map(|(_, weight)| weight).sum::<f64>();
    let mut drawn = None;
    for (item, weight) in weighted {
        drawn = Some(item);
        left -= weight;
        if left < 0.0 {
            break;
        }
    }
    drawn
}
