//! Why a run's jobs waited: over all of them, and by site, partition, account, user and width.

use std::collections::BTreeMap;

use gridweave_core::{Cause, Ending, Job, JobId, JobRecord, Span, WaitCauses, World};
use serde::{Deserialize, Serialize};

use super::classes::width_class;

/// The mean seconds that some jobs waited for each cause. They add up to the mean wait.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CauseMeans {
    #[serde(flatten)]
    pub(crate) explained: BTreeMap<Cause, f64>,
    /// Only a log's own schedule has such a part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unexplained: Option<f64>,
}

impl CauseMeans {
    /// Each cause by its name, and last what is unexplained.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let explained = self.explained.iter().map(|(cause, &mean)| (cause.name(), mean));
        explained.chain(self.unexplained.map(|mean| ("unexplained", mean)))
    }

    pub(crate) fn total(&self) -> f64 {
        self.parts().map(|(_, mean)| mean).sum()
    }
}

/// The jobs of one site, partition, account, user or width.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CauseGroup {
    pub(crate) name: String,
    /// The site of a partition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) site: Option<String>,
    pub(crate) jobs: u64,
    pub(crate) mean_wait_s: f64,
    pub(crate) wait_causes_s: CauseMeans,
}

/// A job counts under its home, and under the partitions that it asked for there. One that has no partition,
/// account or user is left out of that list.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CauseGroups {
    pub(crate) site: Vec<CauseGroup>,
    pub(crate) partition: Vec<CauseGroup>,
    pub(crate) account: Vec<CauseGroup>,
    pub(crate) user: Vec<CauseGroup>,
    pub(crate) width: Vec<CauseGroup>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Causes {
    #[serde(rename = "wait_causes_s")]
    pub(crate) all: CauseMeans,
    #[serde(rename = "wait_causes_by")]
    pub(crate) by: CauseGroups,
}

/// A job, its causes and, in a log's own schedule, the part of its wait that has none.
pub(crate) type JobCauses = (JobId, WaitCauses, Option<Span>);

impl Causes {
    /// Those of the jobs that a run's mean wait is taken from.
    pub(crate) fn of_run(world: &World, records: &[JobRecord], causes: &[WaitCauses]) -> Self {
        let measured = records.iter().zip(causes).filter(|(record, _)| {
            record.ending == Ending::Completed && world.job(record.job).submit() >= world.warm_up()
        });
        Self::new(world, measured.map(|(record, &causes)| (record.job, causes, None)))
    }

    pub(crate) fn new(world: &World, jobs: impl IntoIterator<Item = JobCauses>) -> Self {
        let mut all = Sum::default();
        let (mut sites, mut partitions, mut widths) = (Sums::new(), Sums::new(), Sums::new());
        let (mut accounts, mut users) = (Sums::new(), Sums::new());
        for causes in jobs {
            let job = world.job(causes.0);
            let asked = Some(partitions_of(world, job)).filter(|names| !names.is_empty());
            let sums = [
                Some(&mut all),
                Some(sites.entry(job.home()).or_default()),
                asked.map(|names| partitions.entry((job.home(), names)).or_default()),
                job.request().account.as_ref().map(|name| accounts.entry(name).or_default()),
                job.user().map(|user| users.entry(world.user_name(user)).or_default()),
                Some(widths.entry(width_class(job)).or_default()),
            ];
            sums.into_iter().flatten().for_each(|sum| sum.add(&causes));
        }
        let name = |site| world.site(site).name.clone();
        let by = CauseGroups {
            site: groups(sites, |site| (name(site), None)),
            partition: groups(partitions, |(site, names)| (names.join(","), Some(name(site)))),
            account: groups(accounts, |name| (name.clone(), None)),
            user: groups(users, |name| (name.into(), None)),
            width: groups(widths, |(_, name)| (name.into(), None)),
        };
        Self { all: all.means(), by }
    }
}

/// Those that it names, or else its home's default.
pub(super) fn partitions_of<'w>(world: &'w World, job: Job<'w>) -> &'w [String] {
    let named = &job.request().partitions[..];
    let mut all = world.site(job.home()).cluster.iter().flat_map(|cluster| &cluster.partitions);
    match all.find(|partition| named.is_empty() && partition.default) {
        Some(default) => std::slice::from_ref(&default.name),
        None => named,
    }
}

type Sums<K> = BTreeMap<K, Sum>;

fn groups<K>(sums: Sums<K>, names: impl Fn(K) -> (String, Option<String>)) -> Vec<CauseGroup> {
    let group = |(key, sum): (K, Sum)| {
        let ((name, site), means) = (names(key), sum.means());
        CauseGroup { name, site, jobs: sum.jobs, mean_wait_s: means.total(), wait_causes_s: means }
    };
    sums.into_iter().map(group).collect()
}

#[derive(Default)]
struct Sum {
    jobs: u64,
    micros: [u128; Cause::ALL.len()],
    unexplained: Option<u128>,
}

impl Sum {
    fn add(&mut self, (_, causes, unexplained): &JobCauses) {
        self.jobs += 1;
        for (sum, cause) in self.micros.iter_mut().zip(Cause::ALL) {
            *sum += u128::from(causes[cause].as_micros());
        }
        if let Some(rest) = unexplained {
            *self.unexplained.get_or_insert(0) += u128::from(rest.as_micros());
        }
    }

    fn means(&self) -> CauseMeans {
        let mean = |micros: u128| micros as f64 / 1e6 / self.jobs.max(1) as f64;
        let explained = Cause::ALL.into_iter().zip(self.micros.map(mean)).collect();
        CauseMeans { explained, unexplained: self.unexplained.map(mean) }
    }
}
