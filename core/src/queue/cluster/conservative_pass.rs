//! Conservative backfilling: every job has a reservation, drawn anew at each pass.
//!
//! In a deep queue they are drawn only up to a horizon, so a pass does not cost more when the queue is longer. If that
//! is too near to tell whether a job starts, or where, the pass begins again with a later one. The jobs that start
//! are those that a complete plan would start, on the same nodes.

use super::candidates::Candidates;
use super::starting::{self, Outcome};
use super::state::{ClusterState, snapshot};
use super::tenancy::Tenancy;
use crate::model::{Span, Time};
use crate::queue::decisions::Decisions;
use crate::queue::limits::Counters;
use crate::queue::nodes::{Constraints, Holding};
use crate::queue::order::{Entry, Spot, Walk};

/// The horizons that are tried before none, as multiples of the time until all running jobs have ended.
const REACHES: [u64; 4] = [1, 4, 16, 64];

/// A job that has had its turn, and needs no reservation: it has started, or a limit holds it off its nodes.
#[derive(Debug)]
struct Turn {
    spot: Spot,
    /// The jobs that started then.
    slots: Vec<u32>,
    /// What they hold, and the counts that they left, while they are off their nodes for a new plan.
    undone: Option<(Vec<Holding>, Counters, Tenancy)>,
}

/// It keeps only buffers.
#[derive(Debug, Default)]
pub(super) struct ConservativePass {
    candidates: Candidates,
    walk: Walk,
    turns: Vec<Turn>,
    constraints: Constraints,
}

impl ConservativePass {
    /// Starts every job that delays no job before it. Gives whether any had room at all.
    pub(super) fn run(
        &mut self,
        state: &mut ClusterState,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        if !self.candidates.find(state, now) {
            return false;
        }
        let last_end = state.nodes.ends().last().map_or(now, |last| last.0);
        let reaches = if state.is_deep() { &REACHES[..] } else { &[] };
        let horizons =
            reaches.iter().map(|&reach| now + (last_end - now + Span::from_secs(1)) * reach);
        for horizon in horizons.chain([Time::NEVER]) {
            if self.plan(state, (now, horizon), decisions) {
                break;
            }
            self.turns.iter_mut().rev().for_each(|turn| turn.undo(state));
        }
        assert!(self.turns.drain(..).all(|turn| turn.undone.is_none()), "a started job was lost");
        state.waiting.close_up();
        true
    }

    /// Goes through the queue from its start. Gives false if the horizon was too near.
    fn plan(
        &mut self,
        state: &mut ClusterState,
        (now, mut horizon): (Time, Time),
        decisions: &mut Decisions,
    ) -> bool {
        state.plan.clear();
        self.walk.restart();
        let (mut redone, mut is_complete) = (0, true);
        while let Some(spot) = state.next_unheld(&mut self.walk, now) {
            let (entry, ahead) = (state.waiting[spot], &mut self.turns[redone..]);
            if let Some(turn) = ahead.first_mut().filter(|turn| turn.spot == spot) {
                turn.redo(state, now);
                redone += 1;
                continue;
            }
            if entry.is_gone && !ahead.iter().any(|turn| turn.slots.contains(&entry.slot)) {
                continue;
            }
            if ahead.is_empty() {
                if !self.candidates.any_may_start(state, spot, Span::ZERO, now) {
                    return true;
                }
                if self.candidates.prospect(state, spot, now) >= Some(entry.duration) {
                    if !is_complete && !is_sure(state, &entry, (now, horizon)) {
                        return false;
                    }
                    if self.take_turn(state, spot, now, decisions) {
                        redone += 1;
                        continue;
                    }
                }
            }
            let needed = starting::constrain_later(state, &entry, now, &mut self.constraints);
            let demand = state.classes.demand(entry.need).under(&self.constraints);
            match state.plan.earliest(snapshot!(state, now), demand, needed, horizon) {
                Some(start) if is_complete || start + needed.max(Span::INSTANT) <= horizon => {
                    state.plan.book(snapshot!(state, now), entry.job, demand, false);
                }
                _ if horizon == Time::NEVER => {}
                Some(start) if start == now => return false,
                // A job that was left out may push back one that ends after the horizon, and then the plan is
                // unsure from that one's start on.
                start => {
                    (is_complete, horizon) = (false, start.unwrap_or(horizon));
                    if demand.plain_need().is_some() && needed == entry.duration {
                        self.walk.skip_longer(needed.just_under());
                    }
                }
            }
        }
        true
    }

    /// Tries to start a job. Gives whether it needs no reservation.
    fn take_turn(
        &mut self,
        state: &mut ClusterState,
        spot: Spot,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        let before = decisions.started.len();
        let outcome = starting::start(state, (spot, None), &mut self.constraints, now, decisions);
        if outcome != Outcome::NoRoom {
            let slots = decisions.started[before..].iter().filter_map(|own| state.slot(own.job));
            self.turns.push(Turn { spot, slots: slots.collect(), undone: None });
        }
        outcome != Outcome::NoRoom
    }
}

/// Whether a plan that is right until the horizon tells if a job starts, and on which nodes.
fn is_sure(state: &ClusterState, entry: &Entry, (now, horizon): (Time, Time)) -> bool {
    // It takes nodes in the order of their first reservations.
    let nodes = state.nodes.likely(state.classes.demand(entry.need));
    !entry.is_part
        && now + entry.duration <= horizon
        && nodes.filter(|&node| state.plan.first_booking(node) >= horizon).count() <= 1
}

impl Turn {
    fn undo(&mut self, state: &mut ClusterState) {
        self.undone.get_or_insert_with(|| {
            let (counters, tenancy) = (state.counters.clone(), state.tenancy.clone());
            (state.take_off(&self.slots), counters, tenancy)
        });
    }

    fn redo(&mut self, state: &mut ClusterState, now: Time) {
        let holdings;
        (holdings, state.counters, state.tenancy) = self.undone.take().expect("it was undone");
        for (&slot, holding) in self.slots.iter().zip(holdings) {
            state.plan.note_start(now, state.records[slot as usize].run().end - now, &holding);
            state.occupy(slot, holding);
        }
    }
}
