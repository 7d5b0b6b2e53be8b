//! Taking running jobs' places: for a job that may preempt them, and when nodes go down.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::state::{ClusterState, snapshot};
use crate::model::shape::Room;
use crate::model::{PreemptMode, Preemption, Time};
use crate::queue::calendar::{OutageChange, Period};
use crate::queue::decisions::{Decisions, Stop};
use crate::queue::nodes::Demand;
use crate::queue::order::Place;

/// The running jobs that the job at `index` may preempt: the least important first, then the newest.
/// None has started in this instant.
pub(super) fn preemptible(state: &ClusterState, index: usize, now: Time) -> Vec<(u32, Stop)> {
    let cluster = state.cluster();
    let own = &state.classes.get(state.waiting.entries()[index].class).place;
    let membership = |place: &Place| match cluster.preemption {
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
        let record = &state.records[slot as usize];
        let (start, _) = record.run.filter(|run| run.0 < now)?;
        let (importance, mode) = membership(&state.classes.get(record.class).place)?;
        let why = match mode {
            PreemptMode::Requeue => Stop::Requeue,
            PreemptMode::Cancel => Stop::Cancel,
            PreemptMode::Off => return None,
        };
        Some(((importance, Reverse((start, record.job))), slot, why))
    };
    let mut victims: Vec<_> = state.nodes.ends().iter().filter_map(victim).collect();
    victims.sort_unstable_by_key(|victim| victim.0);
    victims.into_iter().map(|(_, slot, why)| (slot, why)).collect()
}

/// Starts the job at `index` on the `allowed` nodes, if stopping some of `victims` makes room. The first
/// go first, and none is stopped in vain.
pub(super) fn start_by_evicting(
    state: &mut ClusterState,
    (index, allowed): (usize, &FixedBitSet),
    victims: &[(u32, Stop)],
    now: Time,
    decisions: &mut Decisions,
) -> bool {
    let entry = state.waiting.entries()[index];
    let Demand { shape: &shape, may_share, .. } = state.classes.demand(entry.need);
    let demand = Demand { shape: &shape, allowed, may_share };
    let fits = |state: &mut ClusterState| {
        state.plan.clear();
        state.plan.lets_start(snapshot!(state, now), demand, entry.duration)
    };
    let end =
        |state: &ClusterState, slot: u32| state.records[slot as usize].run.map_or(now, |run| run.1);
    let mut lifted = Vec::new();
    let mut has_room = fits(state);
    for &(slot, why) in victims {
        if !has_room && state.nodes.holding(slot).iter().any(|part| allowed[part.0 as usize]) {
            lifted.push((slot, why, state.vacate(slot, end(state, slot))));
            has_room = fits(state);
        }
    }
    // A later victim may have made an earlier one needless.
    let mut needed = Vec::new();
    for (slot, why, holding) in lifted.into_iter().rev() {
        state.occupy(slot, end(state, slot), holding);
        if has_room && !fits(state) {
            needed.push((slot, why, state.vacate(slot, end(state, slot))));
        }
    }
    for (slot, why, holding) in needed {
        state.occupy(slot, end(state, slot), holding);
        state.stop(slot, why, now, decisions);
    }
    state.plan.clear();
    let holding = state.plan.place(snapshot!(state, now), demand, entry.duration);
    holding.map(|holding| state.start(index, holding, now, decisions)).is_some()
}

/// Begins and ends the outages that are due. One that is no drain kills the newest jobs on its nodes
/// until what it takes is free.
#[cold]
pub(super) fn follow_calendar(state: &mut ClusterState, now: Time, decisions: &mut Decisions) {
    for OutageChange { begins, outage, .. } in state.calendar.advance(now) {
        let Period { end, nodes, cores, .. } = state.calendar.outages[outage].clone();
        nodes.ones().for_each(|node| state.nodes.change_lost(node, cores, begins));
        if !begins || end <= now || state.cluster().outages[outage].drains {
            continue;
        }
        let mut running: Vec<u32> = state.nodes.ends().iter().map(|own| own.1).collect();
        running.sort_unstable_by_key(|&slot| {
            let record = &state.records[slot as usize];
            Reverse((record.run.map(|run| run.0), record.job))
        });
        for slot in running {
            let is_hit = |&(node, _): &(u32, Room)| {
                let node = node as usize;
                nodes[node] && state.nodes.unheld(node).cores < state.nodes.lost_cores(node)
            };
            if state.nodes.holding(slot).iter().any(is_hit) {
                state.stop(slot, Stop::Outage, now, decisions);
            }
        }
    }
}
