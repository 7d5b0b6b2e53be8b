//! The pass that lets jobs start before their turn.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::lifting::Lifted;
use super::main_pass::is_protected;
use super::preemption::{self, Signalled};
use super::starting::{self, Outcome, When};
use super::state::{ClusterState, snapshot};
use crate::model::{Discipline, Passes, Preemption, Span, Time};
use crate::queue::decisions::Decisions;
use crate::queue::nodes::Constraints;
use crate::queue::order::{Entry, Place};

#[derive(Debug, Default)]
pub(super) struct BackfillPass {
    /// Slurm's limits on what it looks at. With none, it looks at every job.
    slurm: Option<Passes>,
    /// Whether only the first job of each partition gets a reservation.
    is_easy: bool,
    /// No reservation begins later than this from now. With none, none is left out for being far off.
    window: Option<Span>,
    /// A reservation can begin this much before its job's expected start.
    resolution: Span,
    /// The places that it looks at, and whether each could start if nothing were reserved.
    considered: Vec<(u32, bool)>,
    /// Those that could, the longest on top.
    candidates: BinaryHeap<(Span, u32)>,
    /// The jobs that it has looked at, for each limit and each key that the limit tells apart.
    counts: FxHashMap<(usize, (usize, usize)), u32>,
    /// The tasks of each array's class that it has looked at, and then those that it could not start.
    tasks: FxHashMap<u32, u32>,
    by_partition: Vec<u32>,
    constraints: Constraints,
    lifted: Lifted,
}

impl BackfillPass {
    /// None for a discipline that lets no job pass.
    pub(super) fn new(discipline: Discipline, state: &ClusterState) -> Option<Self> {
        let on_nodes = |slurm: Passes| {
            if state.classes.layout.has_nodes() { slurm.bf_resolution } else { Span::ZERO }
        };
        match (discipline, state.slurm) {
            (_, Some(slurm)) => slurm.backfill.then(|| Self {
                slurm: Some(slurm),
                window: Some(slurm.bf_window),
                resolution: on_nodes(slurm),
                lifted: Lifted::new(
                    state.classes.layout.has_nodes()
                        && state.cluster().preemption != Preemption::None,
                ),
                ..Self::default()
            }),
            (Discipline::Easy, _) => {
                Some(Self { is_easy: true, window: Some(Span::LIMIT), ..Self::default() })
            }
            (Discipline::Conservative, _) => Some(Self::default()),
            _ => None,
        }
    }

    /// Starts every job that delays no reservation of a job before it. Gives whether any had room at all.
    ///
    /// Reservations matter only to a later job that could start now, and only until it would end. They are
    /// drawn only as far as that takes.
    pub(super) fn run(
        &mut self,
        state: &mut ClusterState,
        signalled: &mut Signalled,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        if state.nodes.free_cores() == 0 && !self.lifted.is_on() || !self.consider(state, now) {
            self.lifted.put_back(state);
            return false;
        }
        state.plan.clear();
        let Self {
            considered,
            candidates,
            by_partition: reserved,
            constraints,
            tasks,
            slurm,
            lifted,
            ..
        } = self;
        tasks.clear();
        reserved.clear();
        reserved.resize(state.classes.partitions().len(), 0);
        let most = |limit: fn(Passes) -> Option<u32>| slurm.and_then(limit).unwrap_or(u32::MAX);
        let mut reservations =
            if self.is_easy { reserved.len() as u32 } else { most(|own| own.reservations) };
        let (mut starts, most_tasks) =
            (most(|own| own.bf_max_job_start), most(|own| Some(own.bf_max_job_array_resv)));
        // The longest job from here on that could still start.
        let mut longest: Option<(Span, u32)> = None;
        let mut latest_end = Time::NEVER;
        for &(place, is_candidate) in &*considered {
            lifted.set_for(state, place as usize, now);
            if reservations > 0 && longest.is_none_or(|(_, own)| own < place) {
                longest =
                    longest_that_may_start(state, (candidates, lifted), place, (now, latest_end));
            }
            if starts == 0 || reservations > 0 && longest.is_none() {
                break;
            }
            let entry = state.waiting.entries()[place as usize];
            if entry.is_gone || (!is_candidate && reservations == 0) || state.is_held(&entry, now) {
                continue;
            }
            if is_candidate && now + entry.duration <= latest_end {
                let buffers = (&mut *lifted, &mut *constraints, &mut *signalled);
                match start(state, place as usize, buffers, now, decisions) {
                    Outcome::NoRoom => lifted.set_for(state, place as usize, now),
                    outcome => {
                        (starts, longest) = (starts - u32::from(outcome == Outcome::Started), None);
                        continue;
                    }
                }
            }
            let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
            let may_reserve = reservations > 0
                && !(self.is_easy && reserved[partition] > 0)
                && (slurm.is_none() || gets_reservation(state, &entry, now))
                && (!entry.is_task || count(tasks, entry.class) <= most_tasks);
            let Some((duration, _)) = longest.filter(|_| may_reserve) else { continue };
            let horizon = self
                .window
                .map_or(Time::NEVER, |window| now + window.min(duration + self.resolution));
            reservations -= 1;
            reserved[partition] += 1;
            starting::constrain(state, entry.class, When::Later, constraints);
            let is_near_calendar = state.has_predictions
                && starting::reservations_past_prediction(state, &entry, now).next().is_some();
            let needed = if is_near_calendar { state.time_limit(&entry) } else { entry.duration };
            let (snapshot, demand) =
                (snapshot!(state, now), state.classes.demand(entry.need).under(constraints));
            if state
                .plan
                .reserve(snapshot, entry.job, demand, (needed, horizon), reservations == 0)
                .is_some()
            {
                // A later job may have more victims, and so more room.
                latest_end =
                    if lifted.is_on() { Time::NEVER } else { state.plan.latest_end(snapshot) };
                longest = None;
            }
        }
        lifted.put_back(state);
        state.waiting.close_up();
        true
    }

    /// Lists the jobs that it looks at. Gives whether any of them has room now.
    fn consider(&mut self, state: &mut ClusterState, now: Time) -> bool {
        let mut heap = std::mem::take(&mut self.candidates).into_vec();
        heap.clear();
        self.considered.clear();
        self.counts.clear();
        self.tasks.clear();
        let limits = self.slurm.as_ref().map(limits_by_key).unwrap_or_default();
        let mut tests = self.slurm.map_or(u32::MAX, |slurm| slurm.bf_max_job_test);
        for place in 0..state.waiting.entries().len() as u32 {
            if tests == 0 {
                break;
            }
            self.lifted.set_for(state, place as usize, now);
            let entry = &state.waiting.entries()[place as usize];
            if state.is_held(entry, now) {
                continue;
            }
            let is_candidate = state.classes.has_room(entry.need, &state.nodes);
            let mut is_test = true;
            if let Some(slurm) = self.slurm.as_ref().filter(|_| entry.is_task) {
                // Besides the tasks that get reservations, it reaches as many as could start.
                let (task, own) = (
                    count(&mut self.tasks, entry.class),
                    state.classes.demand(entry.need).shape.cores,
                );
                let could_start = if is_candidate { state.nodes.free_cores() / own } else { 0 };
                if task > slurm.bf_max_job_array_resv.max(1).saturating_add(could_start) {
                    continue;
                }
                is_test = task <= slurm.bf_max_job_array_resv.max(1);
            }
            if !limits.is_empty() && !self.is_within(&limits, &state.classes.get(entry.class).place)
            {
                continue;
            }
            tests -= u32::from(is_test);
            self.considered.push((place, is_candidate));
            if is_candidate {
                heap.push((entry.duration, place));
            }
        }
        let last = heap.last().map(|last| self.considered.partition_point(|own| own.0 <= last.1));
        self.considered.truncate(last.unwrap_or(0));
        self.candidates = heap.into();
        !self.candidates.is_empty()
    }

    /// A job counts against these limits only if it is within them all.
    fn is_within(&mut self, limits: &[Limit], place: &Place) -> bool {
        let keys =
            limits.iter().enumerate().map(|(index, &(most, key))| (most, (index, key(place))));
        let is_within =
            keys.clone().all(|(most, key)| self.counts.get(&key).copied().unwrap_or(0) < most);
        keys.filter(|_| is_within).for_each(|(_, key)| _ = count(&mut self.counts, key));
        is_within
    }
}

/// Starts the job at `index` where that delays no reservation, in its victims' place if it must.
#[inline]
fn start(
    state: &mut ClusterState,
    index: usize,
    (lifted, constraints, signalled): (&mut Lifted, &mut Constraints, &mut Signalled),
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let (entry, has_victims) = (state.waiting.entries()[index], !lifted.is_empty());
    if has_victims
        && !state.plan.lets_start(
            snapshot!(state, now),
            state.classes.demand(entry.need),
            entry.duration,
        )
    {
        return Outcome::NoRoom;
    }
    lifted.put_back(state);
    match starting::start(state, (index, None), constraints, now, decisions) {
        Outcome::NoRoom if has_victims && !entry.is_part => {
            let victims = preemption::victims(state, index, now);
            preemption::start_by_evicting(
                state,
                (index, None),
                (&victims, signalled),
                now,
                decisions,
            )
        }
        outcome => outcome,
    }
}

/// How many jobs of one key a pass looks at, and a job's key.
type Limit = (u32, fn(&Place) -> (usize, usize));

fn limits_by_key(slurm: &Passes) -> Vec<Limit> {
    let all: [(_, fn(&Place) -> _); 4] = [
        (slurm.bf_max_job_part, |own| (own.partition.unwrap_or(0), 0)),
        (slurm.bf_max_job_user_part, |own| (own.partition.unwrap_or(0), own.user)),
        (slurm.bf_max_job_assoc, |own| (0, own.member)),
        (slurm.bf_max_job_user.filter(|_| slurm.bf_max_job_assoc.is_none()), |own| (0, own.user)),
    ];
    all.into_iter().filter_map(|(most, key)| Some((most?, key))).collect()
}

/// Counts one more under a key, and gives how many there are.
fn count<K: Eq + std::hash::Hash>(counts: &mut FxHashMap<K, u32>, key: K) -> u32 {
    *counts.entry(key).and_modify(|count| *count += 1).or_insert(1)
}

#[inline]
fn gets_reservation(state: &ClusterState, entry: &Entry, now: Time) -> bool {
    let qos = state.classes.get(entry.class).place.qos;
    is_protected(state, entry, now) && qos.is_none_or(|qos| !state.cluster().qos[qos].no_reserve)
}

/// Drops the candidates that stand before `from` or can no longer start, until the top one can.
fn longest_that_may_start(
    state: &mut ClusterState,
    (candidates, lifted): (&mut BinaryHeap<(Span, u32)>, &Lifted),
    from: u32,
    (now, latest_end): (Time, Time),
) -> Option<(Span, u32)> {
    if candidates.peek().is_some_and(|top| now + top.0 > latest_end) {
        candidates.retain(|&(duration, _)| now + duration <= latest_end);
    }
    while let Some(&(duration, place)) = candidates.peek() {
        let demand = state.classes.demand(state.waiting.entries()[place as usize].need);
        if place >= from
            && (!lifted.is_for(state, place as usize)
                || state.plan.lets_start(snapshot!(state, now), demand, duration))
        {
            return Some((duration, place));
        }
        candidates.pop();
    }
    None
}
