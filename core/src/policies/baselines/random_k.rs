//! A few peers at random.

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Discovery, DiscoveryContext, Query, SiteId};

/// Proposes `k` sites that fit the job, drawn anew for each search from the list of members.
///
/// It sends no messages and knows no loads, so a scheduler that wants them probes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct RandomK {
    /// How many sites to propose.
    #[schemars(range(min = 1))]
    k: u32,
}

impl Default for RandomK {
    fn default() -> Self {
        Self { k: 3 }
    }
}

register!(discovery, "random-k", RandomK, baseline = true);

impl Discovery for RandomK {
    type Message = ();
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        let roster = cx.roster();
        let job = query.job().map(|job| cx.job(job));
        let wanted = (self.k as usize).min(roster.count());
        let is_new = |cx: &DiscoveryContext<Self>, drawn: &[SiteId], site| {
            site != cx.here()
                && job.is_none_or(|job| roster.fits(job, site))
                && cx.is_reachable(site)
                && !cx.refusers(query).contains(&site)
                && !drawn.contains(&site)
        };
        // Blind draws cost the same among any number of sites. They fail only if few qualify.
        let mut drawn = Vec::with_capacity(wanted);
        for _ in 0..8 * wanted {
            let site = SiteId::new(cx.rng().random_range(0..roster.count() as u32) as usize);
            if is_new(cx, &drawn, site) {
                drawn.push(site);
            }
            if drawn.len() == wanted {
                return cx.answer(query, drawn.into_iter().map(Candidate::new));
            }
        }
        let mut rest: Vec<SiteId> =
            roster.sites().filter(|&site| is_new(cx, &drawn, site)).collect();
        while drawn.len() < wanted && !rest.is_empty() {
            drawn.push(rest.swap_remove(cx.rng().random_range(0..rest.len() as u32) as usize));
        }
        cx.answer(query, drawn.into_iter().map(Candidate::new));
    }
}
