//! What the schedulers say to each other.

use gridweave_core::{Context, Scheduling, SiteId, Span};

use crate::bargaining::{Answer, Offer, Rules};

pub(super) type Cx<'a> = Context<'a, Scheduling, Message, ()>;

/// `round` numbers the buyer's solves, so that it can tell a late answer from a current one.
#[derive(Debug)]
pub(super) enum Message {
    /// A buyer, with that arrival rate, asks what is available.
    Poll { round: u32, arrivals: f64 },
    /// The seller's answer, which is none if it does not lend to the buyer.
    Quote { round: u32, quote: Option<Quote> },
    /// The buyer's first offer.
    Open { round: u32, offer: Offer },
    /// A later offer of the buyer.
    Bid { round: u32, offer: Offer },
    /// The seller's answer to either.
    Ask { round: u32, answer: Answer },
    /// The buyer accepts the seller's last offer, or breaks off.
    Close,
    /// The buyer will send work at this rate and price.
    Claim { flow: f64, price: f64 },
    /// The price of an offered job, and the longest that it may wait. They travel with the offer.
    Terms { price: f64, longest_wait: Span },
    /// To the coordinator of `optimal`.
    Demand(Demand),
    /// From the coordinator: the fraction of its jobs that the buyer should send to each site.
    Split(Vec<(SiteId, f64)>),
}

/// A buyer's arrival rate, and the sites that it may use.
#[derive(Debug)]
pub(super) struct Demand {
    pub(super) arrivals: f64,
    pub(super) sellers: Vec<Seller>,
}

/// A site's capacity, as it stands for one buyer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Quote {
    /// k.
    pub(super) cores: f64,
    pub(super) speed: f64,
    /// The rate that other buyers claim.
    pub(super) claimed: f64,
    /// The part of `claimed` that is from sites before this buyer.
    pub(super) claimed_earlier: f64,
    /// Σ price × flow over the other buyers.
    pub(super) spend: f64,
    /// The rate held back for work that is already there.
    pub(super) reserved: f64,
    /// The public range of prices, or none if the site is free.
    pub(super) rules: Option<Rules>,
}

impl Quote {
    /// μ.
    pub(super) fn rate(&self) -> f64 {
        self.cores * self.speed
    }

    /// What is left of μ for this buyer; negative in overload.
    pub(super) fn available(&self) -> f64 {
        self.rate() - self.claimed - self.reserved
    }
}

/// A site that a buyer may use.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seller {
    pub(super) site: SiteId,
    pub(super) price: f64,
    pub(super) quote: Quote,
    /// The fraction of the buyer's jobs that goes there.
    pub(super) share: f64,
}

/// The price that solvers use for a free site. At zero they would fill it to capacity whatever the
/// wait, so it counts as a tenth of the lowest other price.
pub(super) fn nominal_price<'a>(sellers: impl IntoIterator<Item = &'a Seller>) -> f64 {
    let prices = sellers.into_iter().map(|seller| seller.price).filter(|&price| price > 0.0);
    prices.reduce(f64::min).map_or(1.0, |lowest| lowest / 10.0)
}
