//! A site's running jobs, in order of their expected ends.

use rustc_hash::FxHashMap;

use crate::model::{Cores, JobId, Time};
use crate::queue::forecast::Load;
use crate::queue::sorted::{Item, SortedList};

#[derive(Debug, Clone, Copy)]
pub(super) struct Running {
    pub(super) end: Time,
    pub(super) job: JobId,
    pub(super) cores: Cores,
}

impl Running {
    #[inline]
    pub(super) fn load(&self) -> Load {
        Load::of(self.cores.0, self.end.as_micros())
    }
}

/// The jobs are put in order when that is first asked for, and kept so from then on. A queue that
/// never backfills and whose load nobody reads never pays for it.
#[derive(Debug)]
pub(super) struct RunningJobs {
    unordered: Option<FxHashMap<JobId, Running>>,
    ordered: SortedList<Running>,
}

impl RunningJobs {
    pub(super) fn new() -> Self {
        Self { unordered: Some(FxHashMap::default()), ordered: SortedList::new() }
    }

    #[inline]
    pub(super) fn insert(&mut self, running: Running) {
        match &mut self.unordered {
            Some(jobs) => _ = jobs.insert(running.job, running),
            None => self.ordered.insert(running),
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, job: JobId, expected_end: Time) -> Option<Running> {
        match &mut self.unordered {
            Some(jobs) => jobs.remove(&job),
            None => self.ordered.remove(EndKey::new(expected_end, job)),
        }
    }

    #[inline]
    pub(super) fn in_order(&mut self) -> &SortedList<Running> {
        if let Some(jobs) = self.unordered.take() {
            jobs.into_values().for_each(|running| self.ordered.insert(running));
        }
        &self.ordered
    }
}

/// An expected end and a job as one number, which compares without a branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EndKey(u128);

impl EndKey {
    #[inline]
    fn new(end: Time, job: JobId) -> Self {
        Self(u128::from(end.as_micros()) << 64 | job.index() as u128)
    }

    fn end(self) -> Time {
        Time::from_micros((self.0 >> 64) as u64)
    }
}

impl Item for Running {
    type Key = EndKey;
    /// The cores of all the chunk's jobs.
    type Summary = Cores;
    const NOTHING: Cores = Cores(0);

    #[inline]
    fn key(&self) -> Self::Key {
        EndKey::new(self.end, self.job)
    }

    #[inline]
    fn include(&self, cores: &mut Cores) {
        *cores += self.cores;
    }

    #[inline]
    fn exclude(&self, cores: &mut Cores, _: &[Self]) {
        *cores -= self.cores;
    }
}

impl SortedList<Running> {
    /// When `lacking` more cores are expected to be free, and how many beyond those are free by then.
    /// A job that has outlived its estimate is taken to end `now`.
    pub(super) fn time_to_free(&self, lacking: Cores, now: Time) -> (Time, Cores) {
        let mut freed = Cores(0);
        let mut time = None;
        for chunk in &self.chunks {
            let skip = match time {
                None => freed + chunk.summary < lacking,
                Some(time) => chunk.bound.end() <= time,
            };
            if skip {
                freed += chunk.summary;
                continue;
            }
            for running in chunk.items.iter() {
                if let Some(time) = time
                    && running.end > time
                {
                    return (time, freed - lacking);
                }
                freed += running.cores;
                if time.is_none() && freed >= lacking {
                    time = Some(running.end.max(now));
                }
            }
        }
        (time.unwrap_or(Time::NEVER), freed - lacking)
    }
}
