//! The gathering of quotes and prices that comes before a solve.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::SiteId;

use super::message::{Cx, Message, Quote, Seller};
use super::talks;
use crate::bargaining::{Answer, Bargainer};

#[derive(Debug, Clone, Copy)]
pub(super) struct Deal {
    pub(super) price: f64,
    /// The seller's speed when it last quoted.
    pub(super) speed: f64,
}

/// How a buyer's talks have ended. A pair bargains once.
#[derive(Debug, Default)]
pub(super) struct Deals {
    pub(super) agreed: BTreeMap<SiteId, Deal>,
    pub(super) broken: BTreeSet<SiteId>,
}

#[derive(Debug)]
struct Talks {
    site: SiteId,
    quote: Quote,
    bargainer: Bargainer,
    /// The price on the table.
    offered: f64,
}

/// It needs no time-out, because the engine tells of every link that loses a message.
#[derive(Debug)]
pub(super) struct Round {
    number: u32,
    /// Those that owe a quote or are still bargaining.
    awaited: Vec<SiteId>,
    talks: Vec<Talks>,
    sellers: Vec<Seller>,
}

impl Round {
    pub(super) fn poll(cx: &mut Cx, number: u32, sites: Vec<SiteId>, arrivals: f64) -> Self {
        for &site in &sites {
            cx.send(site, Message::Poll { round: number, arrivals });
        }
        let sellers = Vec::with_capacity(sites.len() + 1);
        Self { number, awaited: sites, talks: Vec::new(), sellers }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Those that quoted and have a price.
    pub(super) fn into_sellers(self) -> Vec<Seller> {
        self.sellers
    }

    /// Stops waiting for `site`.
    pub(super) fn give_up(&mut self, site: SiteId) {
        self.awaited.retain(|&awaited| awaited != site);
        self.talks.retain(|talks| talks.site != site);
    }

    pub(super) fn on_quote(&mut self, cx: &mut Cx, deals: &mut Deals, site: SiteId, quote: Quote) {
        if !self.awaited.contains(&site) {
            return;
        }
        if let Some(deal) = deals.agreed.get_mut(&site) {
            deal.speed = quote.speed;
            return self.admit(site, quote, deal.price);
        }
        let Some(rules) = quote.rules else {
            return self.settle(deals, site, quote, Some(0.0));
        };
        let Some(mut bargainer) = talks::buyer(cx.site(), rules) else {
            return self.settle(deals, site, quote, None);
        };
        let offer = bargainer.offer();
        cx.send(site, Message::Open { round: self.number, offer });
        self.talks.push(Talks { site, quote, bargainer, offered: offer.price });
    }

    pub(super) fn on_ask(&mut self, cx: &mut Cx, deals: &mut Deals, site: SiteId, ask: Answer) {
        let Some(talks) = self.talks.iter_mut().find(|talks| talks.site == site) else { return };
        let price = match ask {
            Answer::Accept => Some(talks.offered),
            Answer::BreakOff => None,
            Answer::Counter(asked) => {
                let answer = talks.bargainer.answer(asked);
                if let Answer::Counter(offer) = answer {
                    talks.offered = offer.price;
                    return cx.send(site, Message::Bid { round: self.number, offer });
                }
                cx.send(site, Message::Close);
                (answer == Answer::Accept).then_some(asked.price)
            }
        };
        let quote = talks.quote;
        self.settle(deals, site, quote, price);
    }

    fn settle(&mut self, deals: &mut Deals, site: SiteId, quote: Quote, price: Option<f64>) {
        let Some(price) = price else {
            deals.broken.insert(site);
            return self.give_up(site);
        };
        deals.agreed.insert(site, Deal { price, speed: quote.speed });
        self.admit(site, quote, price);
    }

    fn admit(&mut self, site: SiteId, quote: Quote, price: f64) {
        self.sellers.push(Seller { site, price, quote, share: 0.0 });
        self.give_up(site);
    }
}
