//! Ranks that follow from a job's age.

use crate::model::Span;

/// A priority that grows evenly with a job's age until it is full, as Slurm's does.
///
/// A queue that [knows it](crate::QueuePolicy::aging) ranks a whole line of like jobs with one question to
/// its policy.
///
/// ```
/// use gridweave_core::{Aging, Span};
///
/// let aging = Aging::new(1000.0, Span::from_hours(10), [250.0, 0.5]);
/// assert_eq!(aging.rank(Span::from_hours(1)), -350.0);
/// assert_eq!(aging.rank(Span::from_hours(99)), -1250.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aging {
    weight: f64,
    max_age: Span,
    terms: [f64; Self::MOST_TERMS],
}

impl Aging {
    /// How many terms it takes besides that of age.
    pub const MOST_TERMS: usize = 7;

    /// The priority is `weight` times the age over `max_age`, up to `weight`, plus each of the `terms` in turn.
    /// A negative weight counts as 0.
    #[inline]
    pub fn new<const N: usize>(weight: f64, max_age: Span, terms: [f64; N]) -> Self {
        const { assert!(N <= Self::MOST_TERMS, "a priority has too many terms") };
        let terms = std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0));
        Self { weight: weight.max(0.0), max_age, terms }
    }

    /// The priority at that age, negated. It is a whole number and at least 1, since to Slurm a priority of 0
    /// means that the job is held.
    #[inline]
    pub fn rank(&self, age: Span) -> f64 {
        let share = (age.as_micros() as f64 / self.max_age.as_micros() as f64).min(1.0);
        let priority = self.terms.iter().fold(self.weight * share, |sum, term| sum + term);
        -f64::from((priority as u32).max(1))
    }
}
