//! What Slurm's jobs wait for: other jobs, the tasks of their arrays, or a time.

use gridweave_core::Milestone;
use rustc_hash::FxHashMap;

use super::submission::Submission;
use crate::logs::collector::Collector;
use crate::logs::conditions::Conditions;
use crate::logs::jobs::Jobs;
use crate::logs::options::SiteBy;

#[derive(Debug, Default)]
pub(super) struct Dependencies {
    /// The id of the last job of each user and name that ran as a `singleton`.
    singletons: FxHashMap<(String, String), String>,
    /// A small number for each array.
    arrays: FxHashMap<u64, u64>,
    /// The positions of the jobs that completed, in order.
    pub(super) completed: Vec<usize>,
}

impl Dependencies {
    pub(super) fn conditions(
        &mut self,
        asked: &Submission<'_>,
        array: Option<u64>,
        [id, user]: [&str; 2],
    ) -> Option<Box<Conditions>> {
        let line = &asked.line;
        let may_be_throttled = asked.throttle.is_some() || !line.array.is_empty();
        if line.dependency.is_empty() && !may_be_throttled && asked.eligible.is_none() {
            return None;
        }
        let task = id.split_once('_');
        let throttle = array.zip(asked.throttle.or(line.throttle())).map(|(array, limit)| {
            let next = self.arrays.len() as u64;
            (*self.arrays.entry(array).or_insert(next), limit)
        });
        let (mut named, is_all) = line.dependencies(task.map(|(_, task)| task));
        if line.dependency.split(',').any(|item| item == "singleton") {
            let name = if asked.name.is_empty() { line.name } else { asked.name };
            let last = self.singletons.insert((user.into(), name.into()), id.into());
            named.extend(last.map(|last| (last, Milestone::End)));
        }
        // `Eligible` rests on how the real jobs ran, so it serves only where the cause is unknown.
        let is_explained = is_all && (!named.is_empty() || throttle.is_some());
        let is_held = asked.eligible.is_some() && !is_explained;
        Conditions { eligible: asked.eligible, is_held, named, throttle, ..Conditions::default() }
            .if_any()
    }

    /// Looks up the jobs that are waited for, once all have been read.
    pub(super) fn resolve(self, log: &mut Collector) {
        let has_one_cluster = log.options.site_by == Some(SiteBy::Partition);
        let Jobs { records, ids, spans, conditions, .. } = &mut log.jobs;
        let number = |position: usize| {
            let id = ids.get(records[position].id).to_string();
            id.split(['_', '+']).next()?.parse::<u64>().ok()
        };
        conditions.resolve_loosely(records, ids, |position, conditions, other, milestone| {
            let [job, target] = [position, other].map(|position| records[position]);
            let released = conditions.eligible.unwrap_or(spans.get(job.submit));
            // Ids count up, so no cycle can form. Each cluster has its own, and they start anew.
            let is_meant = number(other)? < number(position)?
                && spans.get(target.submit) <= released
                && (job.site == target.site || has_one_cluster);
            let is_missed =
                milestone == Milestone::Success && self.completed.binary_search(&other).is_err();
            is_meant.then_some(if is_missed { Milestone::End } else { milestone })
        });
    }
}
