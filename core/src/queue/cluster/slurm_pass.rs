//! Slurm's backfill pass: it looks at a number of jobs, and gives each that cannot start a reservation.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::lifting::Lifted;
use super::main_pass::is_protected;
use super::preemption::{self, Signalled};
use super::starting::{self, Outcome};
use super::state::{ClusterState, snapshot};
use crate::model::{Passes, Preemption, Span, Time};
use crate::queue::decisions::Decisions;
use crate::queue::nodes::Constraints;
use crate::queue::order::{Place, Spot, Walk};

/// Jobs by their durations, each with its index in some list.
type Longest = BinaryHeap<(Span, u32)>;

#[derive(Debug, Default)]
pub(super) struct SlurmPass {
    passes: Passes,
    limits: Vec<Limit>,
    /// A reservation can begin this much before its job's expected start.
    resolution: Span,
    /// The places that it looks at, and whether each could start if nothing were reserved.
    considered: Vec<(Spot, bool)>,
    /// Those that could, by their indexes among those, the longest on top.
    candidates: Longest,
    /// The jobs that it has looked at, for each limit and each key that the limit tells apart.
    counts: FxHashMap<(usize, (usize, usize)), u32>,
    /// The tasks of each array's class that it has looked at, and then those that it could not start.
    tasks: FxHashMap<u32, u32>,
    walk: Walk,
    constraints: Constraints,
    lifted: Lifted,
}

impl SlurmPass {
    pub(super) fn new(passes: Passes, state: &ClusterState) -> Self {
        let has_nodes = state.classes.layout.has_nodes();
        Self {
            passes,
            limits: limits_by_key(&passes),
            resolution: if has_nodes { passes.bf_resolution } else { Span::ZERO },
            lifted: Lifted::new(has_nodes && state.cluster().preemption != Preemption::None),
            ..Self::default()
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
        let started = decisions.started.len();
        let Self { considered, candidates, constraints, tasks, passes, lifted, .. } = self;
        tasks.clear();
        let [mut reservations, mut starts] =
            [passes.reservations, passes.bf_max_job_start].map(|most| most.unwrap_or(u32::MAX));
        // The longest job from here on that could still start.
        let mut longest: Option<(Span, u32)> = None;
        // A later job may have more victims, and so more room.
        let latest_end_of = |state: &ClusterState, lifted: &Lifted| match lifted.is_on() {
            true => Time::NEVER,
            false => state.plan.latest_end(snapshot!(state, now)),
        };
        let mut latest_end = latest_end_of(state, lifted);
        for (place, &(spot, is_candidate)) in (0..).zip(&*considered) {
            lifted.set_for(state, spot, now);
            if reservations > 0 && longest.is_none_or(|(_, own)| own < place) {
                let jobs = (&mut *candidates, &considered[..]);
                longest = longest_that_may_start(state, jobs, lifted, place, (now, latest_end));
            }
            if starts == 0 || reservations > 0 && longest.is_none() {
                break;
            }
            let entry = state.waiting[spot];
            let may_be_held = decisions.started.len() > started || lifted.is_on();
            if entry.is_gone
                || !is_candidate && reservations == 0
                || may_be_held && state.longest_unheld(spot, now) < Some(entry.duration)
            {
                continue;
            }
            if is_candidate && now + entry.duration <= latest_end {
                let buffers = (&mut *lifted, &mut *constraints, &mut *signalled);
                match start(state, spot, buffers, now, decisions) {
                    Outcome::NoRoom => lifted.set_for(state, spot, now),
                    outcome => {
                        (starts, longest) = (starts - u32::from(outcome == Outcome::Started), None);
                        continue;
                    }
                }
            }
            let may_reserve = reservations > 0
                && gets_reservation(state, spot, now)
                && (!entry.is_task || count(tasks, entry.class) <= passes.bf_max_job_array_resv);
            let Some((duration, _)) = longest.filter(|_| may_reserve) else { continue };
            let horizon = now + passes.bf_window.min(duration + self.resolution);
            reservations -= 1;
            let needed = starting::constrain_later(state, &entry, now, constraints);
            let (snapshot, demand) =
                (snapshot!(state, now), state.classes.demand(entry.need).under(constraints));
            if state.plan.earliest(snapshot, demand, needed, horizon).is_some() {
                state.plan.book(snapshot, entry.job, demand, reservations == 0);
                (latest_end, longest) = (latest_end_of(state, lifted), None);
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
        self.walk.restart();
        let (mut tests, most_tasks) =
            (self.passes.bf_max_job_test, self.passes.bf_max_job_array_resv.max(1));
        while tests > 0
            && let Some(spot) = self.walk.next(&state.waiting)
            && !state.is_rest_held(&state.waiting[spot])
        {
            self.lifted.set_for(state, spot, now);
            let (entry, unheld) = (&state.waiting[spot], state.longest_unheld(spot, now));
            if unheld < Some(entry.duration) {
                self.skip_longer(unheld);
                continue;
            }
            let is_candidate = state.classes.has_room(entry.need, &state.nodes);
            let mut is_test = true;
            if entry.is_task {
                // Besides the tasks that get reservations, it reaches as many as could start.
                let (task, own) = (
                    count(&mut self.tasks, entry.class),
                    state.classes.demand(entry.need).shape.cores,
                );
                let could_start = if is_candidate { state.nodes.free_cores() / own } else { 0 };
                if task > most_tasks.saturating_add(could_start) {
                    self.skip_longer(None);
                    continue;
                }
                is_test = task <= most_tasks;
            }
            if !self.limits.is_empty() && !self.is_within(&state.classes.get(entry.class).place) {
                self.skip_longer(None);
                continue;
            }
            tests -= u32::from(is_test);
            if is_candidate {
                heap.push((entry.duration, self.considered.len() as u32));
            }
            self.considered.push((spot, is_candidate));
        }
        self.considered.truncate(heap.last().map_or(0, |last| last.1 as usize + 1));
        self.candidates = heap.into();
        !self.candidates.is_empty()
    }

    /// Where jobs preempt, looking at one can set an alarm, so none is skipped.
    fn skip_longer(&mut self, longest: Option<Span>) {
        if !self.lifted.is_on() {
            self.walk.skip_longer(longest);
        }
    }

    /// A job counts against the limits only if it is within them all.
    fn is_within(&mut self, place: &Place) -> bool {
        let keys =
            self.limits.iter().enumerate().map(|(index, &(most, key))| (most, (index, key(place))));
        let is_within =
            keys.clone().all(|(most, key)| self.counts.get(&key).copied().unwrap_or(0) < most);
        keys.filter(|_| is_within).for_each(|(_, key)| _ = count(&mut self.counts, key));
        is_within
    }
}

/// Starts the job at `spot` where that delays no reservation, in its victims' place if it must.
#[inline]
fn start(
    state: &mut ClusterState,
    spot: Spot,
    (lifted, constraints, signalled): (&mut Lifted, &mut Constraints, &mut Signalled),
    now: Time,
    decisions: &mut Decisions,
) -> Outcome {
    let (entry, has_victims) = (state.waiting[spot], !lifted.is_empty());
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
    match starting::start(state, (spot, None), constraints, now, decisions) {
        Outcome::NoRoom if has_victims && !entry.is_part => {
            let victims = preemption::victims(state, spot, now);
            preemption::start_by_evicting(
                state,
                (spot, None),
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
fn gets_reservation(state: &ClusterState, spot: Spot, now: Time) -> bool {
    let qos = state.classes.get(state.waiting[spot].class).place.qos;
    is_protected(state, spot, now) && qos.is_none_or(|qos| !state.cluster().qos[qos].no_reserve)
}

/// Drops the candidates that stand before `from` or can no longer start, until the top one can.
fn longest_that_may_start(
    state: &mut ClusterState,
    (candidates, considered): (&mut Longest, &[(Spot, bool)]),
    lifted: &Lifted,
    from: u32,
    (now, latest_end): (Time, Time),
) -> Option<(Span, u32)> {
    if candidates.peek().is_some_and(|top| now + top.0 > latest_end) {
        candidates.retain(|&(duration, _)| now + duration <= latest_end);
    }
    while let Some(&(duration, place)) = candidates.peek() {
        let spot = considered[place as usize].0;
        let demand = state.classes.demand(state.waiting[spot].need);
        if place >= from
            && (!lifted.is_for(state, spot)
                || state.plan.lets_start(snapshot!(state, now), demand, duration))
        {
            return Some((duration, place));
        }
        candidates.pop();
    }
    None
}
