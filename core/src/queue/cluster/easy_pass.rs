//! EASY backfilling: only the first job of each partition has a reservation.

use super::candidates::Candidates;
use super::starting::{self, Outcome};
use super::state::{ClusterState, snapshot};
use crate::model::{Span, Time};
use crate::queue::decisions::Decisions;
use crate::queue::nodes::Constraints;
use crate::queue::order::{Spot, Walk};

/// It keeps only buffers.
#[derive(Debug, Default)]
pub(super) struct EasyPass {
    candidates: Candidates,
    walk: Walk,
    has_first: Vec<bool>,
    constraints: Constraints,
}

impl EasyPass {
    /// Starts every job that delays no reservation. Gives whether any had room at all.
    pub(super) fn run(
        &mut self,
        state: &mut ClusterState,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        if !self.candidates.find(state, now) {
            return false;
        }
        state.plan.clear();
        self.walk.restart();
        self.has_first.clear();
        self.has_first.resize(state.classes.partitions().len(), false);
        while state.nodes.free_cores() > 0
            && let Some(spot) = state.next_unheld(&mut self.walk, now)
        {
            let entry = state.waiting[spot];
            if entry.is_gone {
                continue;
            }
            let prospect = self.candidates.prospect(state, spot, now);
            if prospect >= Some(entry.duration)
                && starting::start(state, (spot, None), &mut self.constraints, now, decisions)
                    != Outcome::NoRoom
            {
                continue;
            }
            let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
            if !std::mem::replace(&mut self.has_first[partition], true) {
                if !self.candidates.any_may_start(state, spot, Span::ZERO, now) {
                    break;
                }
                self.reserve(state, spot, now);
            }
            self.walk.skip_longer(prospect);
        }
        state.waiting.close_up();
        true
    }

    /// Gives a job its reservation, unless that would begin after every job that could start now has ended.
    fn reserve(&mut self, state: &mut ClusterState, spot: Spot, now: Time) {
        let entry = state.waiting[spot];
        let needed = starting::constrain_later(state, &entry, now, &mut self.constraints);
        let horizon = now + self.candidates.longest(state).min(Span::LIMIT);
        let demand = state.classes.demand(entry.need).under(&self.constraints);
        if let Some(start) = state.plan.earliest(snapshot!(state, now), demand, needed, horizon)
            && self.candidates.any_may_start(state, spot, start - now, now)
        {
            let demand = state.classes.demand(entry.need).under(&self.constraints);
            let is_last = !self.has_first.contains(&false);
            state.plan.book(snapshot!(state, now), entry.job, demand, is_last);
        }
    }
}
