//! The conditions on a job's start: a time, other jobs, or the tasks of its array. And its deadline.

use gridweave_core::{Gate, Milestone, Span, Time};
use rustc_hash::FxHashMap;

use super::clock::DECADE;
use super::record::{Ids, Record};
use crate::input::quoted;

/// Times are on the clock of the submit time.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Conditions {
    pub(super) deadline: Option<Span>,
    /// When the real system let it be scheduled, if that was after its submission.
    pub(super) eligible: Option<Span>,
    /// Whether `eligible` holds it, because the log does not show all that it waited for.
    pub(super) is_held: bool,
    /// The jobs that it waits for by id, until they have been looked up.
    pub(super) named: Vec<(String, Milestone)>,
    /// The same by position.
    pub(super) after: Vec<(usize, Milestone)>,
    /// Its array, and how many of its tasks may be under way at once.
    pub(super) throttle: Option<(u64, u32)>,
}

impl Conditions {
    pub(super) fn if_any(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| Box::new(self))
    }

    pub(super) fn gate(&self, zero: Span) -> Option<Box<Gate>> {
        let mut gate = Gate::default();
        gate.after.clone_from(&self.after);
        gate.not_before = self.eligible.filter(|_| self.is_held).map(|at| Time::ZERO + (at - zero));
        gate.throttle = self.throttle;
        (gate != Gate::default()).then(|| Box::new(gate))
    }
}

/// The time at which a job became eligible, if that was after its submission and makes sense.
pub(super) fn eligible(time: Option<Span>, submit: Option<Span>) -> Option<Span> {
    time.filter(|&time| submit.is_some_and(|submit| submit < time && time - submit < DECADE))
}

/// The conditions of the jobs that have any, in the order of their positions.
#[derive(Debug, Clone, Default)]
pub(super) struct ConditionsTable(Vec<(usize, Box<Conditions>)>);

impl ConditionsTable {
    pub(super) fn push(&mut self, position: usize, conditions: Box<Conditions>) {
        self.0.push((position, conditions));
    }

    #[inline]
    pub(super) fn of(&self, position: usize) -> Option<&Conditions> {
        Some(&self.0[self.0.binary_search_by_key(&position, |(at, _)| *at).ok()?].1)
    }

    /// Follows the removal of the jobs that are not kept. One that waited for such a job is held.
    pub(super) fn retain(&mut self, is_kept: &[bool]) {
        if self.0.is_empty() {
            return;
        }
        let mut next = 0..;
        let moved: Vec<_> =
            is_kept.iter().map(|&kept| if kept { next.next() } else { None }).collect();
        self.0.retain_mut(|(position, conditions)| {
            let count = conditions.after.len();
            conditions
                .after
                .retain_mut(|(other, _)| moved[*other].map(|new| *other = new).is_some());
            conditions.is_held |= conditions.after.len() < count;
            moved[*position].map(|new| *position = new).is_some()
        });
    }

    /// Looks up the ids of a job file. An error comes with the position of its job.
    pub(super) fn resolve_exactly(
        &mut self,
        jobs: &[Record],
        ids: &Ids,
        is_whole: bool,
    ) -> Result<(), (usize, String)> {
        let index = self.index(jobs, ids, |id| [Some(id), None]);
        for (position, conditions) in &mut self.0 {
            for (id, milestone) in std::mem::take(&mut conditions.named) {
                let cause = match index[&id][..] {
                    [other] => {
                        conditions.after.push((other, milestone));
                        continue;
                    }
                    [] if !is_whole => continue,
                    [] => "no job has",
                    _ => "several jobs have",
                };
                return Err((*position, format!("after: {cause} the id {}", quoted(&id))));
            }
        }
        self.job_in_a_cycle().map_or(Ok(()), |position| {
            Err((
                position,
                "after: the job is part of a cycle of jobs that wait for each other".into(),
            ))
        })
    }

    /// Looks up Slurm's ids, of which one may stand for a whole array. `may_wait` says how far a job
    /// may wait for another, if at all.
    pub(super) fn resolve_loosely(
        &mut self,
        jobs: &[Record],
        ids: &Ids,
        may_wait: impl Fn(usize, &Conditions, usize, Milestone) -> Option<Milestone>,
    ) {
        let index = self
            .index(jobs, ids, |id| [Some(id), id.split_once(['_', '+']).map(|(whole, _)| whole)]);
        // Each task of an array may wait for each of another, so there is a bound on all pairs.
        let mut pairs_left = 1_000_000 + 16 * jobs.len();
        for (position, conditions) in &mut self.0 {
            for (id, milestone) in std::mem::take(&mut conditions.named) {
                let others =
                    Some(&index[&id][..]).filter(|all| all.len() <= pairs_left).unwrap_or_default();
                pairs_left -= others.len();
                let wait = |&other: &usize| {
                    Some((other, may_wait(*position, conditions, other, milestone)?))
                };
                let found: Vec<_> = others.iter().filter_map(wait).collect();
                conditions.is_held |= found.is_empty();
                conditions.after.extend(found);
            }
        }
    }

    /// For each id that is waited for, the positions of the jobs that go by it.
    fn index(
        &self,
        jobs: &[Record],
        ids: &Ids,
        names: fn(&str) -> [Option<&str>; 2],
    ) -> FxHashMap<String, Vec<usize>> {
        let named = self.0.iter().flat_map(|(_, conditions)| &conditions.named);
        let mut index: FxHashMap<_, _> = named.map(|(id, _)| (id.clone(), Vec::new())).collect();
        if !index.is_empty() {
            for (position, job) in jobs.iter().enumerate() {
                for name in names(&ids.get(job.id).to_string()).into_iter().flatten() {
                    index.get_mut(name).into_iter().for_each(|positions| positions.push(position));
                }
            }
        }
        index
    }

    fn job_in_a_cycle(&self) -> Option<usize> {
        let waits_for = |job| self.of(job).map_or(&[][..], |conditions| &conditions.after).iter();
        let mut is_on_path = FxHashMap::default();
        for (first, _) in self.0.iter().filter(|(_, conditions)| !conditions.after.is_empty()) {
            let mut path = vec![(*first, waits_for(*first))];
            while let Some((job, others)) = path.last_mut() {
                let other = others.next().map(|&(other, _)| other);
                is_on_path.insert(*job, other.is_some());
                match other.map(|other| (other, is_on_path.get(&other))) {
                    None => drop(path.pop()),
                    Some((other, None)) => path.push((other, waits_for(other))),
                    Some((other, Some(true))) => return Some(other),
                    Some((_, Some(false))) => {}
                }
            }
        }
        None
    }
}
