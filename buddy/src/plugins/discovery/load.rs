//! A site's availability, learned from its load.

use std::num::NonZeroU32;

use gridweave_core::{Status, Time};

use super::parameters::Cycle;
use crate::History;

/// About how many days or weeks of load count.
const MEMORY_CYCLES: NonZeroU32 = NonZeroU32::new(3).unwrap();

/// Takes the share of a site's cores that are free, or 0 while jobs wait, as its availability.
#[derive(Debug)]
pub(super) struct Load {
    history: History,
    level: f64,
    since_s: u64,
}

impl Load {
    pub(super) fn new(cycle: Cycle) -> Self {
        let history = match cycle {
            Cycle::Day => History::daily(),
            Cycle::Week => History::weekly(),
        };
        Self { history: history.with_memory(MEMORY_CYCLES), level: 1.0, since_s: 0 }
    }

    /// Begins to observe. A log's clock may start long before its first job.
    pub(super) fn start(&mut self, now: Time) {
        self.since_s = seconds(now);
    }

    pub(super) fn changed(&mut self, status: &Status) {
        let free = if status.queued_jobs == 0 { status.free.0 } else { 0 };
        let level = f64::from(free) / f64::from(status.cores.0);
        if level != self.level {
            self.catch_up(status.as_of);
            self.level = level;
        }
    }

    /// The availability in each hour of the cycle, in UTC.
    pub(super) fn availability(&mut self, now: Time) -> Vec<f64> {
        self.catch_up(now);
        self.history.availability()
    }

    fn catch_up(&mut self, now: Time) {
        let until_s = seconds(now);
        self.history.observe(self.since_s..until_s, self.level).expect("a share is from 0 to 1");
        self.since_s = until_s;
    }
}

fn seconds(time: Time) -> u64 {
    time.as_micros() / 1_000_000
}
