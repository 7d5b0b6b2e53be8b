//! The two passes over a waiting: the main pass in strict order, and backfilling.

use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::preemption;
use super::state::{ClusterState, snapshot};
use crate::model::{Preemption, Span, Time};
use crate::queue::decisions::Decisions;
use crate::queue::nodes::Demand;
use crate::queue::nodes::selection;
use crate::queue::nodes::selection::Offer;

/// Which waiting jobs a backfill pass looks at and protects.
#[derive(Debug, Clone, Copy)]
pub(super) struct Depth {
    pub(super) jobs: u32,
    pub(super) of_a_user: Option<u32>,
    pub(super) of_a_partition: Option<u32>,
    pub(super) reservations: u32,
    /// Whether only the first job of each partition gets a reservation.
    pub(super) is_easy: bool,
    /// No reservation begins later than this from now. With none, none is left out for being far off.
    pub(super) window: Option<Span>,
    /// A reservation can begin this much before its job's expected start.
    pub(super) resolution: Span,
}

/// Buffers, so that a pass seldom allocates.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    open: FixedBitSet,
    allowed: FixedBitSet,
    /// The places that a backfill pass looks at, and whether each could start if nothing were reserved.
    considered: Vec<(u32, bool)>,
    /// Those that could, the longest on top.
    candidates: BinaryHeap<(Span, u32)>,
    by_user: Vec<u32>,
    by_partition: Vec<u32>,
}

/// Whether any job could start if it stood first.
pub(super) fn any_has_room(state: &mut ClusterState, now: Time) -> bool {
    state.nodes.free_cores() > 0
        && (0..state.waiting.entries().len()).any(|index| {
            let entry = &state.waiting.entries()[index];
            state.classes.has_room(entry.need, &state.nodes)
                && (!state.is_held(entry, now) || state.reservation_of(entry, now).is_some())
        })
}

/// Starts jobs in order. One that does not fit closes its partition's nodes to all later jobs, and one
/// that is held closes nothing. Gives whether it stopped for having looked at `depth` jobs.
pub(super) fn main(
    state: &mut ClusterState,
    scratch: &mut Scratch,
    depth: usize,
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    let may_preempt = state.cluster().preemption != Preemption::None;
    let Scratch { open, allowed, .. } = scratch;
    state.plan.clear();
    open.grow(state.nodes.count());
    open.insert_range(..);
    let (mut looked_at, mut is_all_open) = (0, true);
    for index in 0..state.waiting.entries().len() {
        if state.nodes.free_cores() == 0 && !may_preempt {
            break;
        }
        let entry = state.waiting.entries()[index];
        let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
        if entry.is_gone || !is_all_open && open.is_disjoint(&state.classes.partitions()[partition])
        {
            continue;
        }
        looked_at += 1;
        if looked_at > depth {
            state.waiting.close_up();
            return true;
        }
        if state.is_held(&entry, now) {
            start_in_reservation(state, index, now, decisions);
            continue;
        }
        let has_room = state.classes.has_room(entry.need, &state.nodes);
        let mut demand = state.classes.demand(entry.need);
        if !is_all_open || may_preempt {
            allowed.clone_from(demand.allowed);
            allowed.intersect_with(open);
            demand.allowed = allowed;
        }
        if has_room
            && let Some(holding) = state.plan.place(snapshot!(state, now), demand, entry.duration)
        {
            state.start(index, holding, now, decisions);
            continue;
        }
        let victims =
            if may_preempt { preemption::preemptible(state, index, now) } else { Vec::new() };
        if victims.is_empty()
            || !preemption::start_by_evicting(state, (index, allowed), &victims, now, decisions)
        {
            open.difference_with(&state.classes.partitions()[partition]);
            is_all_open = false;
            if open.is_clear() || !may_preempt && open.is_disjoint(state.nodes.with_free_cores()) {
                break;
            }
        }
    }
    state.waiting.close_up();
    false
}

/// Starts a job on the nodes of its own reservation, if it has one that has begun and there is room.
fn start_in_reservation(
    state: &mut ClusterState,
    index: usize,
    now: Time,
    decisions: &mut Decisions,
) {
    let entry = &state.waiting.entries()[index];
    let Some(reservation) = state.reservation_of(entry, now).filter(|own| own.start <= now) else {
        return;
    };
    let Demand { shape, allowed, may_share } = state.classes.demand(entry.need);
    let allowed = allowed & &reservation.nodes;
    let (demand, nodes) = (Demand { shape, allowed: &allowed, may_share }, &state.nodes);
    let is_allowed = state.counters.hold(&state.classes.get(entry.class).claim).is_none();
    if is_allowed && nodes.can_meet(demand, |node| nodes.free(node)) {
        let offers = nodes
            .likely(demand)
            .filter_map(|node| Offer::new(nodes, shape, node, nodes.free(node)));
        let holding = selection::by_runs(nodes, shape, &offers.collect::<Vec<_>>());
        state.start(index, holding, now, decisions);
    }
}

/// Starts every job that delays no reservation of a job before it. Gives whether any had room at all.
///
/// Reservations matter only to a later job that could start now, and only until it would end. They are
/// drawn only as far as that takes.
pub(super) fn backfill(
    state: &mut ClusterState,
    scratch: &mut Scratch,
    depth: Depth,
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    if state.nodes.free_cores() == 0 || !consider(state, scratch, depth, now) {
        return false;
    }
    state.plan.clear();
    let Scratch { considered, candidates, by_partition: reserved, .. } = scratch;
    reserved.clear();
    reserved.resize(state.classes.partitions().len(), 0);
    let mut reservations = if depth.is_easy { reserved.len() as u32 } else { depth.reservations };
    // The longest job from here on that could still start.
    let mut longest: Option<(Span, u32)> = None;
    let mut latest_end = Time::NEVER;
    for &(place, is_candidate) in &*considered {
        if reservations > 0 && longest.is_none_or(|(_, own)| own < place) {
            longest = longest_that_may_start(state, candidates, place, (now, latest_end));
            if longest.is_none() {
                break;
            }
        }
        let entry = state.waiting.entries()[place as usize];
        if entry.is_gone || (!is_candidate && reservations == 0) || state.is_held(&entry, now) {
            continue;
        }
        let (snapshot, demand) = (snapshot!(state, now), state.classes.demand(entry.need));
        if is_candidate
            && now + entry.duration <= latest_end
            && let Some(holding) = state.plan.place(snapshot, demand, entry.duration)
        {
            state.start(place as usize, holding, now, decisions);
            longest = None;
            continue;
        }
        let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
        let Some((duration, _)) =
            longest.filter(|_| reservations > 0 && !(depth.is_easy && reserved[partition] > 0))
        else {
            continue;
        };
        let horizon = depth
            .window
            .map_or(Time::NEVER, |window| now + window.min(duration + depth.resolution));
        reservations -= 1;
        reserved[partition] += 1;
        let start = state.plan.reserve(
            snapshot,
            entry.job,
            demand,
            (entry.duration, horizon),
            reservations == 0,
        );
        if start.is_some() {
            (longest, latest_end) = (None, state.plan.latest_end(snapshot));
        }
    }
    state.waiting.close_up();
    true
}

/// Lists the jobs that a backfill pass looks at. Gives whether any of them has room now.
fn consider(state: &mut ClusterState, scratch: &mut Scratch, depth: Depth, now: Time) -> bool {
    let Scratch { considered, candidates, by_user, by_partition, .. } = scratch;
    let mut heap = std::mem::take(candidates).into_vec();
    considered.clear();
    heap.clear();
    by_user.clear();
    by_partition.clear();
    let is_within = |counts: &mut Vec<u32>, key: usize, limit: u32| {
        counts.resize(counts.len().max(key + 1), 0);
        counts[key] += 1;
        counts[key] <= limit
    };
    for (place, entry) in (0..).zip(state.waiting.entries()) {
        if considered.len() >= depth.jobs as usize {
            break;
        }
        let own = || &state.classes.get(entry.class).place;
        let is_considered = !state.is_held(entry, now)
            && depth
                .of_a_partition
                .is_none_or(|limit| is_within(by_partition, own().partition.unwrap_or(0), limit))
            && depth.of_a_user.is_none_or(|limit| is_within(by_user, own().user, limit));
        if is_considered {
            let is_candidate = state.classes.has_room(entry.need, &state.nodes);
            considered.push((place, is_candidate));
            heap.extend(is_candidate.then_some((entry.duration, place)));
        }
    }
    considered
        .truncate(heap.last().map_or(0, |last| considered.partition_point(|own| own.0 <= last.1)));
    *candidates = heap.into();
    !candidates.is_empty()
}

/// Drops the candidates that stand before `from` or can no longer start, until the top one can.
fn longest_that_may_start(
    state: &mut ClusterState,
    candidates: &mut BinaryHeap<(Span, u32)>,
    from: u32,
    (now, latest_end): (Time, Time),
) -> Option<(Span, u32)> {
    if candidates.peek().is_some_and(|top| now + top.0 > latest_end) {
        candidates.retain(|&(duration, _)| now + duration <= latest_end);
    }
    while let Some(&(duration, place)) = candidates.peek() {
        let demand = state.classes.demand(state.waiting.entries()[place as usize].need);
        if place >= from && state.plan.lets_start(snapshot!(state, now), demand, duration) {
            return Some((duration, place));
        }
        candidates.pop();
    }
    None
}
