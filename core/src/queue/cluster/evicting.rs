//! Taking running jobs' places: for a job that may preempt them, and when nodes go down.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::calendar::{Closure, Turn};
use super::floor::{Floor, scene};
use super::machines::Demand;
use crate::model::shape::Room;
use crate::model::{PreemptMode, Preemption, Time};
use crate::queue::decisions::{Decisions, Stop};
use crate::queue::queue_policy::Place;

/// The running jobs that the job at `index` may preempt: the least important first, then the newest.
/// None has started in this instant.
pub(super) fn preemptible(floor: &Floor, index: usize, now: Time) -> Vec<(u32, Stop)> {
    let cluster = floor.cluster();
    let own = &floor.classes.get(floor.line.entries()[index].class).place;
    let standing = |place: &Place| match cluster.preemption {
        Preemption::None => None,
        Preemption::Qos => {
            let (own, other) = (&cluster.qos[own.qos?], &cluster.qos[place.qos?]);
            own.preempts.contains(&other.name).then_some((other.priority, other.preempt_mode))
        }
        Preemption::Partition => {
            let (own, other) =
                (&cluster.partitions[own.partition?], &cluster.partitions[place.partition?]);
            (own.tier > other.tier).then_some((other.tier, other.preempt_mode))
        }
    };
    let victim = |&(_, slot): &(Time, u32)| {
        let record = &floor.records[slot as usize];
        let (start, _) = record.run.filter(|run| run.0 < now)?;
        let (importance, mode) = standing(&floor.classes.get(record.class).place)?;
        let why = match mode {
            PreemptMode::Requeue => Stop::Requeue,
            PreemptMode::Cancel => Stop::Cancel,
            PreemptMode::Off => return None,
        };
        Some(((importance, Reverse((start, record.job))), slot, why))
    };
    let mut victims: Vec<_> = floor.machines.ends().iter().filter_map(victim).collect();
    victims.sort_unstable_by_key(|victim| victim.0);
    victims.into_iter().map(|(_, slot, why)| (slot, why)).collect()
}

/// Starts the job at `index` on the `allowed` nodes, if stopping some of `victims` makes room. The first
/// go first, and none is stopped in vain.
pub(super) fn start_by_evicting(
    floor: &mut Floor,
    (index, allowed): (usize, &FixedBitSet),
    victims: &[(u32, Stop)],
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    let entry = floor.line.entries()[index];
    let Demand { shape: &shape, may_share, .. } = floor.classes.demand(entry.need);
    let demand = Demand { shape: &shape, allowed, may_share };
    let fits = |floor: &mut Floor| {
        floor.plan.clear();
        floor.plan.lets_start(scene!(floor, now), demand, entry.duration)
    };
    let end = |floor: &Floor, slot: u32| floor.records[slot as usize].run.map_or(now, |run| run.1);
    let mut lifted = Vec::new();
    let mut has_room = fits(floor);
    for &(slot, why) in victims {
        if !has_room && floor.machines.holding(slot).iter().any(|part| allowed[part.0 as usize]) {
            lifted.push((slot, why, floor.vacate(slot, end(floor, slot))));
            has_room = fits(floor);
        }
    }
    // A later victim may have made an earlier one needless.
    let mut needed = Vec::new();
    for (slot, why, holding) in lifted.into_iter().rev() {
        floor.occupy(slot, end(floor, slot), holding);
        if has_room && !fits(floor) {
            needed.push((slot, why, floor.vacate(slot, end(floor, slot))));
        }
    }
    for (slot, why, holding) in needed {
        floor.occupy(slot, end(floor, slot), holding);
        floor.stop(slot, why, now, decisions);
    }
    floor.plan.clear();
    let holding = floor.plan.place(scene!(floor, now), demand, entry.duration);
    holding.map(|holding| floor.start(index, holding, now, decisions)).is_some()
}

/// Begins and ends the outages that are due. One that is no drain kills the newest jobs on its nodes
/// until what it takes is free.
#[cold]
pub(super) fn follow_calendar(floor: &mut Floor, now: Time, decisions: &mut Decisions) {
    for Turn { begins, outage, .. } in floor.calendar.advance(now) {
        let Closure { end, nodes, cores, .. } = floor.calendar.outages[outage].clone();
        nodes.ones().for_each(|node| floor.machines.change_lost(node, cores, begins));
        if !begins || end <= now || floor.cluster().outages[outage].drains {
            continue;
        }
        let mut running: Vec<u32> = floor.machines.ends().iter().map(|own| own.1).collect();
        running.sort_unstable_by_key(|&slot| {
            let record = &floor.records[slot as usize];
            Reverse((record.run.map(|run| run.0), record.job))
        });
        for slot in running {
            let is_hit = |&(node, _): &(u32, Room)| {
                let node = node as usize;
                nodes[node] && floor.machines.unheld(node).cores < floor.machines.lost_cores(node)
            };
            if floor.machines.holding(slot).iter().any(is_hit) {
                floor.stop(slot, Stop::Outage, now, decisions);
            }
        }
    }
}
