//! Sums over jobs.

use crate::model::Time;

/// Some jobs: their number, their cores or GPUs, and the sum of those times each job's microseconds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    pub(crate) jobs: u32,
    pub(crate) units: u64,
    pub(crate) micros: u128,
}

impl Load {
    #[inline]
    pub(crate) fn of(units: u32, micros: u64) -> Self {
        Self { jobs: 1, units: units.into(), micros: u128::from(units) * u128::from(micros) }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.units += other.units;
        self.micros += other.micros;
    }

    #[inline]
    pub(crate) fn remove(&mut self, other: Self) {
        self.jobs -= other.jobs;
        self.units -= other.units;
        self.micros -= other.micros;
    }

    /// What is left at `now`, if the microseconds are those of the jobs' ends. One that is past counts against the others.
    pub(crate) fn left_at(self, now: Time) -> Self {
        let past = u128::from(self.units) * u128::from(now.as_micros());
        Self { micros: self.micros.saturating_sub(past), ..self }
    }

    #[inline]
    pub(crate) fn seconds(self) -> f64 {
        // Converting a u128 is a library call, and nearly every value is small.
        let huge = |_| (self.micros >> 32) as f64 * (1u64 << 32) as f64;
        u64::try_from(self.micros).map_or_else(huge, |micros| micros as f64) / 1e6
    }
}
