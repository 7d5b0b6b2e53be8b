//! Alternating-offer bargaining between a server and a computer (Sonkusale and Tiwari 2009,
//! chapter 3).
//!
//! Each side has a private reservation value, and a ladder of standard prices from its own end of
//! a public range to that value. It believes that the chance of a price being accepted is linear
//! over the range. It offers the price with the best surplus × belief, and accepts anything as
//! good. A refusal rules out that price and the tougher ones. Talks break down once both
//! reservation values have been refused.
//!
//! So a game ends within twice as many offers as there are rungs, and ends in a deal exactly when
//! the buyer's value reaches the seller's.
//!
//! ```
//! use gridweave_pricing::bargaining::Rules;
//!
//! let rules = Rules::new(1.0, 20.0)?;
//! let talks = rules.bargain(14.0, 8.0)?;
//! assert!(talks.price.is_some_and(|price| (8.0..=14.0).contains(&price)));
//! assert_eq!(rules.bargain(7.9, 8.0)?.price, None);
//! # Ok::<(), gridweave_pricing::Error>(())
//! ```

use std::ops::RangeInclusive;

use crate::Error;
use crate::error::{not_negative, positive};

/// What both sides know: the range of prices, and the number of rungs on a ladder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rules {
    low: f64,
    high: f64,
    rungs: u16,
}

/// A party to a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The server, which opens.
    Buyer,
    /// The computer.
    Seller,
}

/// A proposed price.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Offer {
    /// Who proposes it.
    pub by: Side,
    /// The price per unit of resource.
    pub price: f64,
    /// Whether the proposer will concede no further.
    pub last: bool,
}

/// An answer to an offer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Answer {
    /// A deal at the offered price.
    Accept,
    /// A refusal, with a proposal in return.
    Counter(Offer),
    /// No deal is possible.
    BreakOff,
}

/// A finished game.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Transcript {
    /// Every offer in order. Each but the last was refused.
    pub offers: Vec<Offer>,
    /// The agreed price, which is the last offer's, or `None` if talks broke down.
    pub price: Option<f64>,
}

impl Rules {
    /// Prices from `low` to `high`, with 21 rungs.
    ///
    /// # Errors
    ///
    /// Unless 0 ≤ `low` < `high`, and both are finite.
    pub fn new(low: f64, high: f64) -> Result<Self, Error> {
        not_negative(low, || "the lowest price".into())?;
        positive(high, || "the highest price".into())?;
        if high <= low {
            return Err(Error::range("the highest price", high, format!("above {low}")));
        }
        Ok(Self { low, high, rungs: 21 })
    }

    /// Sets the number of standard prices on a ladder. More rungs mean smaller concessions.
    ///
    /// # Errors
    ///
    /// Fewer than two rungs.
    pub fn with_rungs(self, rungs: u16) -> Result<Self, Error> {
        if rungs < 2 {
            return Err(Error::range("rungs", rungs.into(), "at least 2"));
        }
        Ok(Self { rungs, ..self })
    }

    /// The public range of prices.
    pub fn range(&self) -> RangeInclusive<f64> {
        self.low..=self.high
    }

    /// One side of a game, for playing it over a network.
    ///
    /// # Errors
    ///
    /// A reservation value outside the range.
    pub fn bargainer(&self, side: Side, reservation: f64) -> Result<Bargainer, Error> {
        self.seat(side, reservation, || match side {
            Side::Buyer => "the buyer's value".into(),
            Side::Seller => "the seller's value".into(),
        })
    }

    /// Plays a game between a buyer who pays at most `buyer` and a seller who takes at least
    /// `seller`.
    ///
    /// # Errors
    ///
    /// A reservation value outside the range.
    pub fn bargain(&self, buyer: f64, seller: f64) -> Result<Transcript, Error> {
        let buyer = self.bargainer(Side::Buyer, buyer)?;
        let seller = self.bargainer(Side::Seller, seller)?;
        let mut offers = Vec::new();
        let price = play(buyer, seller, |offer| offers.push(offer));
        Ok(Transcript { offers, price })
    }

    /// Plays all m·n games, and returns one row of prices per buyer, as
    /// [`Market::new`](crate::Market::new) takes them.
    ///
    /// # Errors
    ///
    /// A reservation value outside the range.
    pub fn prices(&self, buyers: &[f64], sellers: &[f64]) -> Result<Vec<Vec<Option<f64>>>, Error> {
        let seats = |side, name: &str, values: &[f64]| -> Result<Vec<Bargainer>, Error> {
            let seat = |(index, &value)| self.seat(side, value, || format!("{name}[{index}]"));
            values.iter().enumerate().map(seat).collect()
        };
        let buyers = seats(Side::Buyer, "buyers", buyers)?;
        let sellers = seats(Side::Seller, "sellers", sellers)?;
        let row = |buyer: &Bargainer| {
            sellers.iter().map(|seller| play(buyer.clone(), seller.clone(), |_| {})).collect()
        };
        Ok(buyers.iter().map(row).collect())
    }

    fn seat(
        &self,
        side: Side,
        reservation: f64,
        entry: impl FnOnce() -> String,
    ) -> Result<Bargainer, Error> {
        let Self { low, high, rungs } = *self;
        if !(low..=high).contains(&reservation) {
            return Err(Error::range(entry(), reservation, format!("from {low} to {high}")));
        }
        let toughest = if side == Side::Buyer { low } else { high };
        // Belief rises linearly from the toughest price and surplus falls linearly to the
        // reservation value. Their product peaks halfway up the ladder and falls from there, so
        // the best price not yet ruled out is always the next rung.
        let top = rungs - 1;
        Ok(Bargainer { side, toughest, reservation, top, rung: top / 2, offered: false })
    }
}

/// One side's private state in one game.
#[derive(Debug, Clone, PartialEq)]
pub struct Bargainer {
    side: Side,
    toughest: f64,
    reservation: f64,
    /// The rung of the reservation value.
    top: u16,
    /// The rung with the best expected surplus.
    rung: u16,
    offered: bool,
}

impl Bargainer {
    /// Proposes the standard price with the best expected surplus. The buyer opens with this.
    pub fn offer(&mut self) -> Offer {
        self.offered = true;
        Offer { by: self.side, price: self.standard_price(), last: self.rung == self.top }
    }

    /// Answers the other side's offer, which also refuses this side's previous one.
    pub fn answer(&mut self, offer: Offer) -> Answer {
        let exhausted = self.offered && self.rung == self.top;
        if self.offered && !exhausted {
            self.rung += 1;
        }
        let acceptable = match self.side {
            Side::Buyer => offer.price <= self.standard_price(),
            Side::Seller => offer.price >= self.standard_price(),
        };
        if acceptable {
            Answer::Accept
        } else if exhausted && offer.last {
            Answer::BreakOff
        } else {
            Answer::Counter(self.offer())
        }
    }

    /// Measured from the reservation value, so that the top rung is exactly that value.
    fn standard_price(&self) -> f64 {
        let left = f64::from(self.top - self.rung) / f64::from(self.top);
        self.reservation + (self.toughest - self.reservation) * left
    }
}

fn play(buyer: Bargainer, seller: Bargainer, mut record: impl FnMut(Offer)) -> Option<f64> {
    let (mut proposer, mut responder) = (buyer, seller);
    let mut offer = proposer.offer();
    loop {
        record(offer);
        match responder.answer(offer) {
            Answer::Accept => return Some(offer.price),
            Answer::BreakOff => return None,
            Answer::Counter(counter) => offer = counter,
        }
        std::mem::swap(&mut proposer, &mut responder);
    }
}
