//! The two passes over a line: the main pass in strict order, and backfilling.

use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::choosing::Offer;
use super::floor::{Floor, scene};
use super::machines::Demand;
use super::{choosing, evicting};
use crate::model::{Preemption, Span, Time};
use crate::queue::decisions::Decisions;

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
    hopefuls: BinaryHeap<(Span, u32)>,
    by_user: Vec<u32>,
    by_partition: Vec<u32>,
}

/// Whether any job could start if it stood first.
pub(super) fn has_hope(floor: &mut Floor, now: Time) -> bool {
    floor.machines.free_cores() > 0
        && (0..floor.line.entries().len()).any(|index| {
            let entry = &floor.line.entries()[index];
            floor.classes.has_room(entry.need, &floor.machines)
                && (!floor.is_held(entry, now) || floor.reservation_of(entry, now).is_some())
        })
}

/// Starts jobs in order. One that does not fit closes its partition's nodes to all later jobs, and one
/// that is held closes nothing. Gives whether it stopped for having looked at `depth` jobs.
pub(super) fn main(
    floor: &mut Floor,
    scratch: &mut Scratch,
    depth: usize,
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    let may_preempt = floor.cluster().preemption != Preemption::None;
    let Scratch { open, allowed, .. } = scratch;
    floor.plan.clear();
    open.grow(floor.machines.count());
    open.insert_range(..);
    let (mut looked_at, mut is_all_open) = (0, true);
    for index in 0..floor.line.entries().len() {
        if floor.machines.free_cores() == 0 && !may_preempt {
            break;
        }
        let entry = floor.line.entries()[index];
        let partition = floor.classes.get(entry.class).place.partition.unwrap_or(0);
        if entry.is_gone || !is_all_open && open.is_disjoint(&floor.classes.partitions()[partition])
        {
            continue;
        }
        looked_at += 1;
        if looked_at > depth {
            floor.line.close_up();
            return true;
        }
        if floor.is_held(&entry, now) {
            start_in_reservation(floor, index, now, decisions);
            continue;
        }
        let has_room = floor.classes.has_room(entry.need, &floor.machines);
        let mut demand = floor.classes.demand(entry.need);
        if !is_all_open || may_preempt {
            allowed.clone_from(demand.allowed);
            allowed.intersect_with(open);
            demand.allowed = allowed;
        }
        if has_room
            && let Some(holding) = floor.plan.place(scene!(floor, now), demand, entry.duration)
        {
            floor.start(index, holding, now, decisions);
            continue;
        }
        let victims =
            if may_preempt { evicting::preemptible(floor, index, now) } else { Vec::new() };
        if victims.is_empty()
            || !evicting::start_by_evicting(floor, (index, allowed), &victims, now, decisions)
        {
            open.difference_with(&floor.classes.partitions()[partition]);
            is_all_open = false;
            if open.is_clear() || !may_preempt && open.is_disjoint(floor.machines.with_free_cores())
            {
                break;
            }
        }
    }
    floor.line.close_up();
    false
}

/// Starts a job on the nodes of its own reservation, if it has one that has begun and there is room.
fn start_in_reservation(floor: &mut Floor, index: usize, now: Time, decisions: &mut Decisions) {
    let entry = &floor.line.entries()[index];
    let Some(reservation) = floor.reservation_of(entry, now).filter(|own| own.start <= now) else {
        return;
    };
    let Demand { shape, allowed, may_share } = floor.classes.demand(entry.need);
    let allowed = allowed & &reservation.nodes;
    let (demand, machines) = (Demand { shape, allowed: &allowed, may_share }, &floor.machines);
    let is_allowed = floor.quotas.hold(&floor.classes.get(entry.class).claim).is_none();
    if is_allowed && machines.can_meet(demand, |node| machines.free(node)) {
        let offers = machines
            .likely(demand)
            .filter_map(|node| Offer::new(machines, shape, node, machines.free(node)));
        let holding = choosing::by_runs(machines, shape, &offers.collect::<Vec<_>>());
        floor.start(index, holding, now, decisions);
    }
}

/// Starts every job that delays no reservation of a job before it. Gives whether any had room at all.
///
/// Reservations matter only to a later job that could start now, and only until it would end. They are
/// drawn only as far as that takes.
pub(super) fn backfill(
    floor: &mut Floor,
    scratch: &mut Scratch,
    depth: Depth,
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    if floor.machines.free_cores() == 0 || !consider(floor, scratch, depth, now) {
        return false;
    }
    floor.plan.clear();
    let Scratch { considered, hopefuls, by_partition: reserved, .. } = scratch;
    reserved.clear();
    reserved.resize(floor.classes.partitions().len(), 0);
    let mut reservations = if depth.is_easy { reserved.len() as u32 } else { depth.reservations };
    // The longest job from here on that could still start.
    let mut longest: Option<(Span, u32)> = None;
    let mut latest_end = Time::NEVER;
    for &(place, is_hopeful) in &*considered {
        if reservations > 0 && longest.is_none_or(|(_, own)| own < place) {
            longest = longest_that_may_start(floor, hopefuls, place, (now, latest_end));
            if longest.is_none() {
                break;
            }
        }
        let entry = floor.line.entries()[place as usize];
        if entry.is_gone || (!is_hopeful && reservations == 0) || floor.is_held(&entry, now) {
            continue;
        }
        let (scene, demand) = (scene!(floor, now), floor.classes.demand(entry.need));
        if is_hopeful
            && now + entry.duration <= latest_end
            && let Some(holding) = floor.plan.place(scene, demand, entry.duration)
        {
            floor.start(place as usize, holding, now, decisions);
            longest = None;
            continue;
        }
        let partition = floor.classes.get(entry.class).place.partition.unwrap_or(0);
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
        let start = floor.plan.reserve(
            scene,
            entry.job,
            demand,
            (entry.duration, horizon),
            reservations == 0,
        );
        if start.is_some() {
            (longest, latest_end) = (None, floor.plan.latest_end(scene));
        }
    }
    floor.line.close_up();
    true
}

/// Lists the jobs that a backfill pass looks at. Gives whether any of them has room now.
fn consider(floor: &mut Floor, scratch: &mut Scratch, depth: Depth, now: Time) -> bool {
    let Scratch { considered, hopefuls, by_user, by_partition, .. } = scratch;
    let mut heap = std::mem::take(hopefuls).into_vec();
    considered.clear();
    heap.clear();
    by_user.clear();
    by_partition.clear();
    let is_within = |counts: &mut Vec<u32>, key: usize, limit: u32| {
        counts.resize(counts.len().max(key + 1), 0);
        counts[key] += 1;
        counts[key] <= limit
    };
    for (place, entry) in (0..).zip(floor.line.entries()) {
        if considered.len() >= depth.jobs as usize {
            break;
        }
        let own = || &floor.classes.get(entry.class).place;
        let is_considered = !floor.is_held(entry, now)
            && depth
                .of_a_partition
                .is_none_or(|limit| is_within(by_partition, own().partition.unwrap_or(0), limit))
            && depth.of_a_user.is_none_or(|limit| is_within(by_user, own().user, limit));
        if is_considered {
            let is_hopeful = floor.classes.has_room(entry.need, &floor.machines);
            considered.push((place, is_hopeful));
            heap.extend(is_hopeful.then_some((entry.duration, place)));
        }
    }
    considered
        .truncate(heap.last().map_or(0, |last| considered.partition_point(|own| own.0 <= last.1)));
    *hopefuls = heap.into();
    !hopefuls.is_empty()
}

/// Drops the hopefuls that stand before `from` or can no longer start, until the top one can.
fn longest_that_may_start(
    floor: &mut Floor,
    hopefuls: &mut BinaryHeap<(Span, u32)>,
    from: u32,
    (now, latest_end): (Time, Time),
) -> Option<(Span, u32)> {
    if hopefuls.peek().is_some_and(|top| now + top.0 > latest_end) {
        hopefuls.retain(|&(duration, _)| now + duration <= latest_end);
    }
    while let Some(&(duration, place)) = hopefuls.peek() {
        let demand = floor.classes.demand(floor.line.entries()[place as usize].need);
        if place >= from && floor.plan.lets_start(scene!(floor, now), demand, duration) {
            return Some((duration, place));
        }
        hopefuls.pop();
    }
    None
}
