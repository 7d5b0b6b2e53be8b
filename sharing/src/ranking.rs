//! What a neighbor contributed, and the four ways of ranking it (section 2.2).

use serde::{Deserialize, Serialize};

/// What makes one neighbor better than another.
///
/// Under every criterion a neighbor that gave nothing ranks last, and the amount breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Criterion {
    /// The amount received per unit of time.
    #[default]
    Amount,
    /// The mean quality of what was received, weighted by amount.
    Quality,
    /// The least mean distance of what was received, weighted by amount.
    Proximity,
    /// The amount per unit of time, each part weighted by the receiver's demand just then.
    Availability,
}

/// Capacity received from one organization on one occasion.
///
/// Units are the caller's. A value that is negative or not finite counts as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contribution {
    amount: f64,
    quality: f64,
    distance: f64,
    demand: f64,
}

impl Contribution {
    /// `amount` of capacity, of quality 1, at distance 0 and at a demand of 1.
    pub fn new(amount: f64) -> Self {
        Self { amount: measure(amount), quality: 1.0, distance: 0.0, demand: 1.0 }
    }

    /// How good the resource was, such as its speed. Higher is better.
    #[must_use]
    pub fn with_quality(self, quality: f64) -> Self {
        Self { quality: measure(quality), ..self }
    }

    /// How far away the resource was, such as a round trip. Lower is better.
    #[must_use]
    pub fn with_distance(self, distance: f64) -> Self {
        Self { distance: measure(distance), ..self }
    }

    /// How badly the receiver needed capacity just then, such as its backlog.
    #[must_use]
    pub fn with_demand(self, demand: f64) -> Self {
        Self { demand: measure(demand), ..self }
    }
}

/// Keeps one bad measurement from poisoning a sum.
pub(crate) fn measure(value: f64) -> f64 {
    if value.is_finite() && value > 0.0 { value } else { 0.0 }
}

/// One neighbor's contributions over a span of time, summed for one criterion.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    since: f64,
    amount: f64,
    weighted: f64,
}

impl Record {
    pub(crate) fn new(now: f64) -> Self {
        Self { since: now, amount: 0.0, weighted: 0.0 }
    }

    pub(crate) fn add(&mut self, contribution: Contribution, criterion: Criterion) {
        let weight = match criterion {
            Criterion::Amount => 1.0,
            Criterion::Quality => contribution.quality,
            Criterion::Proximity => contribution.distance,
            Criterion::Availability => contribution.demand,
        };
        self.amount += contribution.amount;
        self.weighted += contribution.amount * weight;
    }

    /// Shrinks the sums and their span alike, so the past counts for less at the same rate.
    pub(crate) fn fade(&mut self, memory: f64, now: f64) {
        self.since = now - self.span(now) * memory;
        self.amount *= memory;
        self.weighted *= memory;
    }

    /// The score under `criterion`, then the tie-break. Higher is better.
    pub(crate) fn merit(&self, criterion: Criterion, now: f64) -> (f64, f64) {
        if self.amount == 0.0 {
            return (f64::NEG_INFINITY, 0.0);
        }
        // Rates, because totals would count against whoever joined in the middle of the round.
        let span = self.span(now);
        let rate = |total: f64| if span > 0.0 { total / span } else { total };
        let score = match criterion {
            Criterion::Amount | Criterion::Availability => rate(self.weighted),
            Criterion::Quality => self.weighted / self.amount,
            Criterion::Proximity => -self.weighted / self.amount,
        };
        (score, rate(self.amount))
    }

    fn span(&self, now: f64) -> f64 {
        measure(now - self.since)
    }
}
