//! A site as a seller: it quotes, bargains and keeps the buyers' claims.

use std::collections::BTreeMap;

use gridweave_core::{SiteId, Status};

use super::ledger::{Claims, Ledger};
use super::message::{Cx, Message, Quote};
use super::meter::Accuracy;
use super::settings::Settings;
use super::talks;
use crate::bargaining::{Answer, Bargainer, Offer, Rules};

#[derive(Debug, Default)]
pub(super) struct Host {
    pub(super) ledger: Ledger,
    /// Of the estimates of the jobs that ran here.
    pub(super) accuracy: Accuracy,
    pub(super) rules: Option<Rules>,
    talks: BTreeMap<SiteId, Bargainer>,
}

impl Host {
    pub(super) fn on_poll(
        &mut self,
        cx: &mut Cx,
        settings: &Settings,
        buyer: SiteId,
        round: u32,
        arrivals: f64,
    ) {
        let quote = cx.lends_to(buyer).then(|| {
            let (quote, own) = self.quote(cx, settings, buyer);
            // Long enough for the buyer's talks and its claim.
            let trips = 2 * u64::from(settings.rungs);
            let until = cx.now() + cx.roster().latency(buyer, cx.here()) * trips;
            self.ledger.set_aside(buyer, quote.available().min(arrivals) - own, until);
            quote
        });
        cx.send(buyer, Message::Quote { round, quote });
    }

    /// The quote for `buyer`, and the rate that it claims now.
    pub(super) fn quote(
        &mut self,
        cx: &mut Cx,
        settings: &Settings,
        buyer: SiteId,
    ) -> (Quote, f64) {
        let (here, advertised) = (cx.here(), cx.advertised_status());
        if buyer != here && cx.overstates() {
            return (self.quote_of(settings, &advertised, &Claims::default()), 0.0);
        }
        let claims = self.ledger.seen_by(buyer, cx.now());
        let whole = self.quote_of(settings, &cx.status(), &claims);
        if !settings.within_terms || buyer == here || advertised.cores >= cx.site().cores {
            return (whole, claims.own);
        }
        // To a guest the computer is the cores that it may have, which the owner does not claim. It still
        // gets no more than the owner leaves of the whole site.
        let lent =
            self.quote_of(settings, &advertised, &self.ledger.sum(buyer, |site| site != here));
        let reserved = lent.reserved + (lent.available() - whole.available()).max(0.0);
        (Quote { reserved, ..lent }, claims.own)
    }

    fn quote_of(&self, settings: &Settings, status: &Status, claims: &Claims) -> Quote {
        let reserved = settings.drain.map_or(0.0, |drain| {
            let queue = status.queued_work * self.accuracy.factor() / drain.as_secs_f64();
            // Long jobs outlast the claims under which they came, and pinned ones come under none.
            let busy = f64::from((status.cores - status.free).0) * status.speed;
            queue * status.speed + (busy - claims.others - claims.own).max(0.0)
        });
        Quote {
            cores: status.cores.0.into(),
            speed: status.speed,
            claimed: claims.others,
            claimed_earlier: claims.earlier,
            spend: claims.spend,
            reserved,
            rules: self.rules,
        }
    }

    /// Begins the talks with `buyer` afresh.
    pub(super) fn open(&mut self, cx: &Cx, buyer: SiteId) {
        let seller = self.rules.and_then(|rules| talks::seller(cx.site(), rules));
        self.talks.extend(seller.map(|seller| (buyer, seller)));
    }

    pub(super) fn on_bid(&mut self, cx: &mut Cx, buyer: SiteId, round: u32, offer: Offer) {
        let seller = self.talks.get_mut(&buyer);
        let answer = seller.map_or(Answer::BreakOff, |seller| seller.answer(offer));
        if !matches!(answer, Answer::Counter(_)) {
            self.close(buyer);
        }
        cx.send(buyer, Message::Ask { round, answer });
    }

    pub(super) fn close(&mut self, buyer: SiteId) {
        self.talks.remove(&buyer);
    }
}
