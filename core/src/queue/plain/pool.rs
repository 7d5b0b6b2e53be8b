//! A site's cores, and the jobs that hold them.

use super::running::{Running, RunningJobs};
use crate::model::{Cores, JobId, Time};
use crate::queue::decisions::Waiting;
use crate::queue::sorted::SortedList;

#[derive(Debug)]
pub(super) struct Pool {
    cores: Cores,
    free: Cores,
    running: RunningJobs,
    /// The sum over running jobs of cores times expected end, in microseconds.
    core_ends: u128,
}

/// As of the last pass, a newcomer may pass the queue if it ends by `until` or needs only `spare`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Opening {
    pub(super) until: Time,
    pub(super) spare: Cores,
}

impl Pool {
    pub(super) fn new(cores: Cores) -> Self {
        Self { cores, free: cores, running: RunningJobs::new(), core_ends: 0 }
    }

    #[inline]
    pub(super) fn free(&self) -> Cores {
        self.free
    }

    /// The running jobs, in order of their expected ends.
    #[inline]
    pub(super) fn running(&mut self) -> &SortedList<Running> {
        self.running.in_order()
    }

    /// Gives a job its cores, and adds it to `started`.
    #[inline]
    pub(super) fn start(&mut self, waiting: Waiting, now: Time, started: &mut Vec<Waiting>) {
        self.take(waiting, now);
        started.push(waiting);
    }

    #[inline]
    pub(super) fn take(&mut self, waiting: Waiting, now: Time) {
        assert!(waiting.cores <= self.free, "a site was given more jobs than it has cores");
        let running =
            Running { end: now + waiting.duration, job: waiting.job, cores: waiting.cores };
        self.free -= running.cores;
        self.core_ends += core_end(&running);
        self.running.insert(running);
    }

    /// Frees the cores of a running job that was expected to end at `expected_end`.
    #[inline]
    pub(super) fn finish(&mut self, job: JobId, expected_end: Time) {
        let running = self.running.remove(job, expected_end).expect("a job ended twice");
        self.free += running.cores;
        self.core_ends -= core_end(&running);
    }

    /// The core-microseconds that the running jobs are expected to take from `now` on.
    pub(super) fn core_micros_left(&mut self, now: Time) -> u128 {
        let mut busy = self.cores - self.free;
        let mut core_ends = self.core_ends;
        for overdue in self.running.in_order().iter().take_while(|running| running.end < now) {
            busy -= overdue.cores;
            core_ends -= core_end(overdue);
        }
        core_ends - u128::from(busy.0) * u128::from(now.as_micros())
    }
}

fn core_end(running: &Running) -> u128 {
    u128::from(running.cores.0) * u128::from(running.end.as_micros())
}
