//! A site's own waiting jobs, arranged to answer a lender without a walk through the queue.

use std::collections::BTreeSet;

use gridweave_core::{Cores, Job, JobId};

use super::message::Need;

/// Jobs of one width and one set of tags, which all fit the same sites.
#[derive(Debug)]
struct Class {
    cores: Cores,
    tags: Vec<String>,
    /// Never empty.
    jobs: BTreeSet<JobId>,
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
            let class =
                Class { cores: job.cores(), tags: job.tags().to_vec(), jobs: BTreeSet::new() };
            self.classes.insert(place, class);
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
        let fitting = self.oldest_of_each().filter(|&(_, oldest)| fit(oldest));
        let needs = fitting.map(|(class, _)| Need {
            narrowest: class.cores,
            total: Cores(class.cores.0.saturating_mul(class.jobs.len() as u32)),
        });
        needs.reduce(|narrower, wider| Need { total: narrower.total + wider.total, ..narrower })
    }

    /// The oldest job of at most `cores` that would `fit` a lender.
    pub(super) fn oldest(&self, cores: Cores, fit: impl Fn(JobId) -> bool) -> Option<JobId> {
        let narrow = self.oldest_of_each().take_while(|(class, _)| class.cores <= cores);
        narrow.map(|(_, oldest)| oldest).filter(|&oldest| fit(oldest)).min()
    }

    fn oldest_of_each(&self) -> impl Iterator<Item = (&Class, JobId)> {
        self.classes.iter().filter_map(|class| Some((class, *class.jobs.first()?)))
    }

    fn find(&self, job: Job<'_>) -> Result<usize, usize> {
        let key = (job.cores(), job.tags());
        self.classes.binary_search_by(|class| (class.cores, &class.tags[..]).cmp(&key))
    }
}
