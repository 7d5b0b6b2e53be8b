//! The jobs that wait for other jobs, for a time, or for their turn in an array.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Ending, Gate, JobId, Milestone, Time, World};

#[derive(Debug, Default)]
pub(super) struct Gates {
    /// For each job that others wait for: who does, and for what.
    watchers: FxHashMap<JobId, Vec<(JobId, Milestone)>>,
    /// For each job that waits for others: how many it still does. None if one has failed it.
    unmet: FxHashMap<JobId, Option<u32>>,
    arrays: FxHashMap<u64, Array>,
    /// The jobs that have a place in their array, and that array.
    tasks: FxHashMap<JobId, u64>,
}

#[derive(Debug, Default)]
struct Array {
    under_way: u32,
    waiting: BTreeSet<JobId>,
}

/// What a job finds at its gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Passage {
    Open,
    AwaitsJobs,
    AwaitsTime(Time),
    AwaitsTurn,
    /// A job that had to complete did not.
    Never,
}

impl Gates {
    pub(super) fn new(world: &World) -> Self {
        let mut gates = Self::default();
        for (&job, gate) in world.gates() {
            gates.unmet.insert(job, Some(gate.after.len() as u32));
            for &(other, milestone) in &gate.after {
                gates.watchers.entry(JobId::new(other)).or_default().push((job, milestone));
            }
        }
        gates
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.unmet.is_empty()
    }

    pub(super) fn is_awaited(&self, job: JobId) -> bool {
        self.watchers.contains_key(&job)
    }

    /// Lets a job through if it may pass now.
    pub(super) fn try_to_pass(&mut self, job: JobId, gate: &Gate, now: Time) -> Passage {
        match (self.unmet[&job], gate.not_before) {
            (None, _) => return Passage::Never,
            (Some(1..), _) => return Passage::AwaitsJobs,
            (_, Some(time)) if time > now => return Passage::AwaitsTime(time),
            _ => {}
        }
        let Some((key, limit)) = gate.throttle.filter(|_| !self.tasks.contains_key(&job)) else {
            return Passage::Open;
        };
        let array = self.arrays.entry(key).or_default();
        if array.under_way >= limit {
            array.waiting.insert(job);
            return Passage::AwaitsTurn;
        }
        array.under_way += 1;
        self.tasks.insert(job, key);
        Passage::Open
    }

    /// A job has started, or has ended for good in that way. Gives the jobs that may now find their
    /// gates otherwise than they did.
    pub(super) fn reach(&mut self, job: JobId, ending: Option<Ending>) -> Vec<JobId> {
        let mut affected = Vec::new();
        let watchers = self.watchers.get_mut(&job).into_iter();
        let is_reached = |&mut (_, milestone): &mut (JobId, Milestone)| {
            ending.is_some() || milestone == Milestone::Start
        };
        for (watcher, milestone) in watchers.flat_map(|all| all.extract_if(.., is_reached)) {
            let unmet = self.unmet.get_mut(&watcher).expect("a watcher has a gate");
            let Some(count) = *unmet else { continue };
            let is_met = milestone != Milestone::Success || ending == Some(Ending::Completed);
            *unmet = is_met.then_some(count - 1);
            affected.extend(unmet.is_none_or(|count| count == 0).then_some(watcher));
        }
        if let Some(key) = ending.and_then(|_| self.tasks.remove(&job)) {
            let array = self.arrays.get_mut(&key).expect("a task has an array");
            match array.waiting.pop_first() {
                Some(next) => {
                    self.tasks.insert(next, key);
                    affected.push(next);
                }
                None => array.under_way -= 1,
            }
        }
        affected
    }
}
