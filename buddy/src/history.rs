//! Availability learned from observation.

use std::num::NonZeroU32;
use std::ops::Range;

use crate::Error;
use crate::availability::{DAY_HOURS, WEEK_HOURS};

const HOUR_S: u64 = 3600;

/// Learns a resource's hourly availability from what it has seen.
///
/// Time is in seconds from a midnight, which for a weekly history is the start of a Monday. Use the
/// clock that the resource's UTC offset describes. Memory is constant, however much is observed.
///
/// ```
/// let mut history = gridweave_buddy::History::daily();
/// history.observe(0..1800, 1.0)?;
/// history.observe(1800..7200, 0.5)?;
/// assert_eq!(history.availability()[..2], [0.75, 0.5]);
/// # Ok::<(), gridweave_buddy::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    hours: Vec<Mean>,
    memory_s: f64,
}

/// A time-weighted mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Mean {
    level: f64,
    seconds: f64,
}

impl Mean {
    /// Adds an observation, first shrinking the old ones so that the total is within `memory_s`.
    fn add(&mut self, level: f64, seconds: f64, memory_s: f64) {
        if seconds > 0.0 {
            self.seconds = (self.seconds + seconds).min(memory_s);
            let weight = (seconds / self.seconds).min(1.0);
            self.level = (self.level + (level - self.level) * weight).clamp(0.0, 1.0);
        }
    }

    fn of<'a>(parts: impl Iterator<Item = &'a Mean>) -> Option<f64> {
        let mut whole = Mean::default();
        parts.for_each(|part| whole.add(part.level, part.seconds, f64::INFINITY));
        whole.level()
    }

    fn level(self) -> Option<f64> {
        (self.seconds > 0.0).then_some(self.level)
    }
}

impl History {
    /// An empty history of the 24 hours of a day.
    pub fn daily() -> Self {
        Self { hours: vec![Mean::default(); DAY_HOURS], memory_s: f64::INFINITY }
    }

    /// An empty history of the 168 hours of a week.
    pub fn weekly() -> Self {
        Self { hours: vec![Mean::default(); WEEK_HOURS], memory_s: f64::INFINITY }
    }

    /// Lets old observations fade: each hour becomes a moving average of about its last `cycles`
    /// days, or weeks for a weekly history. Without this, all observations count alike.
    #[must_use]
    pub fn with_memory(mut self, cycles: NonZeroU32) -> Self {
        self.memory_s = f64::from(cycles.get()) * HOUR_S as f64;
        self
    }

    /// Records that the availability was `level` throughout `seconds`.
    ///
    /// # Errors
    ///
    /// If `level` is outside [0, 1].
    pub fn observe(&mut self, seconds: Range<u64>, level: f64) -> Result<(), Error> {
        if !(0.0..=1.0).contains(&level) {
            return Err(Error::Observation(level));
        }
        let cycle_s = self.hours.len() as u64 * HOUR_S;
        let cycles = seconds.end.saturating_sub(seconds.start) / cycle_s;
        if cycles > 0 {
            for hour in &mut self.hours {
                hour.add(level, (cycles * HOUR_S) as f64, self.memory_s);
            }
        }
        let mut from = seconds.start + cycles * cycle_s;
        while from < seconds.end {
            let span = (HOUR_S - from % HOUR_S).min(seconds.end - from);
            self.hours[(from % cycle_s / HOUR_S) as usize].add(level, span as f64, self.memory_s);
            from += span;
        }
        Ok(())
    }

    /// The mean availability in each hour, ready for
    /// [`ResourceBuilder::availability`](crate::ResourceBuilder::availability).
    ///
    /// An hour never observed takes the mean of that hour on other days, or else the mean of
    /// everything observed, or else 1. So a few hours of history already tell busy from idle.
    pub fn availability(&self) -> Vec<f64> {
        let overall = Mean::of(self.hours.iter()).unwrap_or(1.0);
        let other_days = |hour| Mean::of(self.hours[hour % DAY_HOURS..].iter().step_by(DAY_HOURS));
        let hours = self.hours.iter().enumerate();
        hours
            .map(|(hour, mean)| mean.level().or_else(|| other_days(hour)).unwrap_or(overall))
            .collect()
    }
}
