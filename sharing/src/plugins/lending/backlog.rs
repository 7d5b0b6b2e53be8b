//! A site's own waiting jobs that may move, arranged to answer a lender without a walk through the queue.

use std::collections::BTreeSet;

use gridweave_core::{Cores, Job, JobId};

use super::message::Need;

/// How many of a class's oldest jobs are tried. They may differ in their memory, nodes or estimates.
const DEPTH: usize = 8;

/// Jobs of one width, one number of GPUs and one set of tags, which mostly fit the same sites.
#[derive(Debug)]
struct Class {
    cores: Cores,
    gpus: u32,
    tags: Vec<String>,
    /// Never empty.
    jobs: BTreeSet<JobId>,
}

impl Class {
    fn oldest(&self, fit: impl Fn(JobId) -> bool) -> Option<JobId> {
        self.jobs.iter().copied().take(DEPTH).find(|&job| fit(job))
    }
}

#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// Narrowest first.
    classes: Vec<Class>,
}

impl Backlog {
    pub(super) fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    pub(super) fn insert(&mut self, job: Job<'_>) {
        let place = self.find(job).unwrap_or_else(|place| {
            let (cores, gpus, tags) = (job.cores(), job.request().gpus, job.tags().to_vec());
            self.classes.insert(place, Class { cores, gpus, tags, jobs: BTreeSet::new() });
            place
        });
        self.classes[place].jobs.insert(job.id());
    }

    pub(super) fn remove(&mut self, job: Job<'_>) {
        let Ok(place) = self.find(job) else { return };
        self.classes[place].jobs.remove(&job.id());
        if self.classes[place].jobs.is_empty() {
            self.classes.remove(place);
        }
    }

    /// What the jobs that `fit` a lender need of it, if there are any.
    pub(super) fn need(&self, fit: impl Fn(JobId) -> bool) -> Option<Need> {
        let fitting = self.classes.iter().filter(|class| class.oldest(&fit).is_some());
        let needs = fitting.map(|class| Need {
            narrowest: class.cores,
            total: Cores(class.cores.0.saturating_mul(class.jobs.len() as u32)),
        });
        needs.reduce(|narrower, wider| Need { total: narrower.total + wider.total, ..narrower })
    }

    /// The oldest job of at most `cores` that would `fit` a lender.
    pub(super) fn oldest(&self, cores: Cores, fit: impl Fn(JobId) -> bool) -> Option<JobId> {
        let narrow = self.classes.iter().take_while(|class| class.cores <= cores);
        narrow.filter_map(|class| class.oldest(&fit)).min()
    }

    fn find(&self, job: Job<'_>) -> Result<usize, usize> {
        let key = (job.cores(), job.request().gpus, job.tags());
        self.classes.binary_search_by(|class| (class.cores, class.gpus, &class.tags[..]).cmp(&key))
    }
}
