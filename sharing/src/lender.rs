//! Dividing idle capacity among the neighbors in demand (section 2.3), and the credit limit.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require_non_negative;
use crate::ranking::measure;

/// How idle capacity is divided. Whatever one claimant cannot take goes to the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Strategy {
    /// Every neighbor in demand gets the same.
    #[default]
    Equal,
    /// One neighbor gets everything, and the next one the next time.
    RoundRobin,
    /// Each gets in proportion to all it has given. Those who gave nothing split what is left.
    Proportional,
}

/// A neighbor in demand, and after [`Lender::divide`] its share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Claim<Id> {
    peer: Id,
    wanted: f64,
    share: f64,
    /// What it may still be given in the division under way.
    room: f64,
    weight: f64,
}

impl<Id: Copy> Claim<Id> {
    /// `peer` can use any amount, as in the paper.
    pub fn unlimited(peer: Id) -> Self {
        Self { peer, wanted: f64::INFINITY, share: 0.0, room: 0.0, weight: 0.0 }
    }

    /// `peer` can use at most `wanted`.
    pub fn up_to(peer: Id, wanted: f64) -> Self {
        Self { wanted: wanted.max(0.0), ..Self::unlimited(peer) }
    }

    /// Who claims.
    pub fn peer(&self) -> Id {
        self.peer
    }

    /// What the last division gave it.
    pub fn share(&self) -> f64 {
        self.share
    }

    fn give(&mut self, amount: f64) {
        self.share += amount;
        self.room -= amount;
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    given: f64,
    received: f64,
}

/// One organization's lending: a strategy, and an account with each peer.
///
/// ```
/// use gridweave_sharing::{Claim, Lender, Strategy};
///
/// let mut lender = Lender::new(Strategy::Proportional);
/// lender.received("north", 30.0);
/// lender.received("east", 10.0);
///
/// let mut claims = [Claim::unlimited("north"), Claim::unlimited("east")];
/// lender.divide(8.0, &mut claims);
/// assert_eq!(claims.map(|claim| claim.share()), [6.0, 2.0]);
/// ```
#[derive(Clone, Debug)]
pub struct Lender<Id> {
    strategy: Strategy,
    credit: f64,
    accounts: FxHashMap<Id, Account>,
    last_served: Option<Id>,
}

impl<Id: Copy + Ord + Hash> Lender<Id> {
    /// A lender without a credit limit, as in the paper.
    pub fn new(strategy: Strategy) -> Self {
        Self { strategy, credit: f64::INFINITY, accounts: FxHashMap::default(), last_served: None }
    }

    /// Lets no peer owe more than `credit`: each is lent at most received − given + `credit`.
    /// This is not in the paper.
    ///
    /// # Errors
    ///
    /// If `credit` is negative or not finite.
    pub fn with_credit_limit(self, credit: f64) -> Result<Self, Error> {
        require_non_negative("the credit limit", credit)?;
        Ok(Self { credit, ..self })
    }

    /// Books capacity received from `peer`.
    pub fn received(&mut self, peer: Id, amount: f64) {
        self.accounts.entry(peer).or_default().received += measure(amount);
    }

    /// Books capacity that `peer` really used.
    pub fn gave(&mut self, peer: Id, amount: f64) {
        self.accounts.entry(peer).or_default().given += measure(amount);
    }

    /// How much more `peer` may be lent. Infinite without a credit limit.
    pub fn allowance(&self, peer: Id) -> f64 {
        if self.credit.is_infinite() {
            return f64::INFINITY;
        }
        let Account { given, received } = self.account(peer);
        (received - given + self.credit).max(0.0)
    }

    /// Divides `capacity` among `claims`, one for each peer, within what each wants and is allowed.
    ///
    /// Nothing is booked: call [`gave`](Self::gave) for what is then used.
    pub fn divide(&mut self, capacity: f64, claims: &mut [Claim<Id>]) {
        let capacity = measure(capacity);
        let is_unlimited = |claim: &Claim<Id>| claim.wanted.is_infinite();
        if self.strategy == Strategy::Equal
            && self.credit.is_infinite()
            && claims.iter().all(is_unlimited)
        {
            // The paper's case, and the innermost loop of its experiment.
            let share = capacity / claims.len() as f64;
            return claims.iter_mut().for_each(|claim| claim.share = share);
        }
        for claim in claims.iter_mut() {
            claim.share = 0.0;
            claim.room = claim.wanted.min(self.allowance(claim.peer));
            claim.weight = self.weight(claim.peer);
        }
        if self.strategy == Strategy::RoundRobin {
            return self.take_turns(capacity, claims);
        }
        let left = fill(capacity, claims);
        if left > 0.0 && self.strategy == Strategy::Proportional {
            claims.iter_mut().for_each(|claim| claim.weight = 1.0);
            fill(left, claims);
        }
    }

    fn account(&self, peer: Id) -> Account {
        self.accounts.get(&peer).copied().unwrap_or_default()
    }

    fn weight(&self, peer: Id) -> f64 {
        match self.strategy {
            Strategy::Equal | Strategy::RoundRobin => 1.0,
            Strategy::Proportional => self.account(peer).received,
        }
    }

    /// Orders peers by whose turn comes first: by name, going round from the last one served.
    fn turn(&self, peer: Id) -> (bool, Id) {
        (Some(peer) <= self.last_served, peer)
    }

    fn take_turns(&mut self, mut left: f64, claims: &mut [Claim<Id>]) {
        while left > 0.0 {
            let open = claims.iter_mut().filter(|claim| claim.room > 0.0);
            let Some(claim) = open.min_by_key(|claim| self.turn(claim.peer)) else { return };
            let amount = claim.room.min(left);
            claim.give(amount);
            left -= amount;
            self.last_served = Some(claim.peer);
        }
    }
}

/// Weighted water-filling. Returns what no claim with a weight had room for.
fn fill<Id: Copy>(mut left: f64, claims: &mut [Claim<Id>]) -> f64 {
    let is_open = |claim: &Claim<Id>| claim.room > 0.0 && claim.weight > 0.0;
    loop {
        let weight: f64 = claims.iter().filter(|claim| is_open(claim)).map(|c| c.weight).sum();
        if weight == 0.0 {
            return left;
        }
        let level = left / weight;
        let mut sated = false;
        for claim in claims.iter_mut() {
            if is_open(claim) && claim.room <= level * claim.weight {
                left = (left - claim.room).max(0.0);
                claim.give(claim.room);
                sated = true;
            }
        }
        if !sated {
            for claim in claims.iter_mut().filter(|claim| is_open(claim)) {
                claim.give(level * claim.weight);
            }
            return 0.0;
        }
    }
}
