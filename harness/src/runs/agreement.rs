//! Simulated waits beside recorded ones.

use std::iter::Sum;

use gridweave_core::{Ending, JobRecord, Span, World};
use serde::{Deserialize, Serialize};

/// Sums over the completed jobs that have a recorded wait.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Agreement {
    pub(crate) jobs: u64,
    pub(crate) recorded_s: f64,
    pub(crate) simulated_s: f64,
    /// Of the absolute differences.
    pub(crate) error_s: f64,
}

impl Agreement {
    /// That of one job after the warm-up. `recorded` has each job's wait by its position.
    pub(crate) fn of(world: &World, record: &JobRecord, recorded: &[Option<Span>]) -> Option<Self> {
        let submit = world.job(record.job).submit();
        let recorded_s = (*recorded.get(world.position(record.job))?)?.as_secs_f64();
        let simulated_s = (record.start - submit).as_secs_f64();
        let one =
            Self { jobs: 1, recorded_s, simulated_s, error_s: (simulated_s - recorded_s).abs() };
        (record.ending == Ending::Completed && submit >= world.warm_up()).then_some(one)
    }

    /// The simulated mean wait over the recorded one. A second is added to each, so that neither is zero.
    pub(crate) fn ratio(self) -> f64 {
        let jobs = self.jobs.max(1) as f64;
        (self.simulated_s + jobs) / (self.recorded_s + jobs)
    }
}

impl Sum for Agreement {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |all, part| Self {
            jobs: all.jobs + part.jobs,
            recorded_s: all.recorded_s + part.recorded_s,
            simulated_s: all.simulated_s + part.simulated_s,
            error_s: all.error_s + part.error_s,
        })
    }
}

/// For each site, its jobs that have a recorded wait, in `count` parts of equally many.
pub(super) fn folds(
    world: &World,
    records: &[JobRecord],
    recorded: &[Option<Span>],
    count: u32,
) -> Vec<Vec<Agreement>> {
    if count == 0 {
        return Vec::new();
    }
    let mut sites = vec![Vec::new(); world.sites().len()];
    for record in records {
        sites[world.job(record.job).home().index()].extend(Agreement::of(world, record, recorded));
    }
    let split = |jobs: Vec<Agreement>| {
        let bound = |fold: u32| jobs.len() * fold as usize / count as usize;
        (0..count).map(|fold| jobs[bound(fold)..bound(fold + 1)].iter().copied().sum()).collect()
    };
    sites.into_iter().map(split).collect()
}
