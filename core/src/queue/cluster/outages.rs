//! Nodes going down and coming back.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::starting::{self, When};
use super::state::ClusterState;
use crate::model::room::Room;
use crate::model::{JobId, Time};
use crate::queue::calendar::{OutageChange, Period};
use crate::queue::decisions::{Decisions, Stop};
use crate::queue::nodes::Constraints;

/// The outages that have begun and have no end.
///
/// A log shows such an outage for a node that was still down when it was written. A job that really ran on
/// that node can come to it too late in a replay, so they are lifted while a job waits that needs their nodes.
#[derive(Debug, Default)]
pub(super) struct EndlessOutages {
    outages: Vec<usize>,
    are_lifted: bool,
    /// Whether each class that has been asked about cannot start without their nodes.
    is_stranded: FxHashMap<u32, bool>,
    /// The jobs of such a class. Some may no longer wait.
    stranded: Vec<JobId>,
}

/// Begins and ends the outages that are due. One that is no drain kills the newest jobs on its nodes
/// until what it takes is free.
#[cold]
pub(super) fn follow_calendar(
    state: &mut ClusterState,
    endless: &mut EndlessOutages,
    now: Time,
    decisions: &mut Decisions,
) {
    endless.lift(state, false);
    let known = endless.outages.len();
    for OutageChange { begins, outage, .. } in state.calendar.advance(now) {
        let Period { end, nodes, cores, .. } = state.calendar.outages[outage].clone();
        nodes.ones().for_each(|node| state.nodes.change_lost(node, cores, begins));
        endless.outages.extend((end == Time::NEVER).then_some(outage));
        if !begins || end <= now || state.cluster().outages[outage].drains {
            continue;
        }
        let mut running: Vec<u32> = state.nodes.ends().iter().map(|own| own.1).collect();
        running.sort_unstable_by_key(|&slot| {
            let record = &state.records[slot as usize];
            Reverse((record.run().start, record.job))
        });
        for slot in running {
            let is_hit = |&(node, _): &(u32, Room)| {
                let (node, lost) = (node as usize, state.nodes.lost_cores(node as usize));
                nodes[node]
                    && (state.nodes.unheld(node).cores < lost
                        || lost == state.nodes.all(node).cores)
            };
            if state.nodes.holding(slot).iter().any(is_hit) {
                state.stop(slot, Stop::Outage, now, decisions);
            }
        }
    }
    if endless.outages.len() > known {
        endless.is_stranded.clear();
        endless.stranded.clear();
        endless.note(state, state.waiting.iter().map(|entry| entry.slot));
    }
}

impl EndlessOutages {
    /// Lifts them or lets them hold, by the jobs that wait and those that have just come.
    #[inline]
    pub(super) fn review(&mut self, state: &mut ClusterState) {
        if self.outages.is_empty() {
            return;
        }
        self.note(state, state.arrived.iter().copied());
        self.stranded.retain(|&job| {
            state.slot(job).is_some_and(|slot| state.records[slot as usize].run.is_none())
        });
        self.lift(state, !self.stranded.is_empty());
    }

    fn note(&mut self, state: &ClusterState, slots: impl Iterator<Item = u32>) {
        let left = |node: usize| {
            let down = self
                .outages
                .iter()
                .map(|&own| &state.calendar.outages[own])
                .filter(|own| own.nodes[node]);
            (
                node,
                down.fold(state.nodes.all(node), |left, own| left.minus(Room::of_cores(own.cores))),
            )
        };
        for record in slots.map(|slot| &state.records[slot as usize]) {
            let is_stranded = self.is_stranded.entry(record.class).or_insert_with(|| {
                let mut constraints = Constraints::default();
                starting::constrain(state, record.class, When::Ever, &mut constraints);
                let demand =
                    state.classes.demand(state.classes.get(record.class).need).under(&constraints);
                state.nodes.spread(demand, demand.allowed.ones().map(left)).is_none()
            });
            self.stranded.extend(is_stranded.then_some(record.job));
        }
    }

    fn lift(&mut self, state: &mut ClusterState, are_lifted: bool) {
        if std::mem::replace(&mut self.are_lifted, are_lifted) == are_lifted {
            return;
        }
        for outage in self.outages.iter().map(|&own| &state.calendar.outages[own]) {
            outage
                .nodes
                .ones()
                .for_each(|node| state.nodes.change_lost(node, outage.cores, !are_lifted));
        }
        state.has_news = true;
    }
}
