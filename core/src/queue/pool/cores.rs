//! A site's cores, and the jobs that hold them.

use super::running::{Running, RunningJobs};
use super::sorted::SortedList;
use crate::model::{Cores, JobId, Time};
use crate::queue::decisions::Waiting;
use crate::queue::forecast::Load;

#[derive(Debug)]
pub(super) struct Pool {
    free: Cores,
    running: RunningJobs,
    /// Its microseconds are those from the clock's zero to the jobs' expected ends.
    load: Load,
}

impl Pool {
    pub(super) fn new(cores: Cores) -> Self {
        Self { free: cores, running: RunningJobs::new(), load: Load::default() }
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
        self.load.add(running.load());
        self.running.insert(running);
    }

    /// Frees the cores of a running job that was expected to end at `expected_end`.
    #[inline]
    pub(super) fn finish(&mut self, job: JobId, expected_end: Time) {
        let running = self.running.remove(job, expected_end).expect("a job ended twice");
        self.free += running.cores;
        self.load.remove(running.load());
    }

    /// The core-seconds that the running jobs are expected to take from `now` on.
    pub(super) fn work_left(&mut self, now: Time) -> f64 {
        let mut load = self.load;
        let overdue = self.running.in_order().iter().take_while(|running| running.end < now);
        overdue.for_each(|running| load.remove(running.load()));
        load.left_at(now).seconds()
    }
}
