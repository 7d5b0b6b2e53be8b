//! The pass that starts jobs in strict order.

use fixedbitset::FixedBitSet;

use super::preemption::{self, Signalled, Victim};
use super::sharing;
use super::starting::{self, Outcome};
use super::state::ClusterState;
use crate::model::{Preemption, Time};
use crate::queue::decisions::Decisions;
use crate::queue::limits::Hold;
use crate::queue::nodes::Constraints;
use crate::queue::order::{Entry, Spot, Walk};

#[derive(Debug)]
pub(super) struct MainPass {
    /// Whether a job can start though no core is free, by preempting or by oversubscribing.
    pub(super) may_overcommit: bool,
    pub(super) signalled: Signalled,
    /// Buffers, so that a pass seldom allocates.
    walk: Walk,
    open: FixedBitSet,
    constraints: Constraints,
}

/// Whether later jobs must leave room for a job that cannot start. Slurm can be told not to protect young
/// jobs, or those of a low priority.
#[inline]
pub(super) fn is_protected(state: &ClusterState, spot: Spot, now: Time) -> bool {
    state.slurm.as_ref().is_none_or(|slurm| {
        let entry = &state.waiting[spot];
        let least = f64::from(state.classes.get(entry.class).min_prio_reserve);
        let age = || now - state.records[entry.slot as usize].eligible;
        // The rank of `multifactor` is the priority, negated.
        (least == 0.0 || !(f64::MIN_POSITIVE..least).contains(&-state.waiting.rank(spot)))
            && (slurm.bf_min_age_reserve.is_zero() || age() >= slurm.bf_min_age_reserve)
    })
}

impl MainPass {
    pub(super) fn new(state: &ClusterState) -> Self {
        let cluster = state.cluster();
        Self {
            may_overcommit: cluster.preemption != Preemption::None
                || cluster.partitions.iter().any(|partition| partition.oversubscribe.is_some()),
            signalled: Signalled::new(),
            walk: Walk::default(),
            open: FixedBitSet::with_capacity(state.nodes.count()),
            constraints: Constraints::default(),
        }
    }

    /// Starts jobs in order. One that does not fit closes its partition's nodes to all later jobs, and one
    /// that is held closes nothing. Gives whether it stopped for having looked at `depth` jobs.
    pub(super) fn run(
        &mut self,
        state: &mut ClusterState,
        depth: usize,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        state.plan.clear();
        self.open.insert_range(..);
        let (mut looked_at, mut is_all_open, mut last_skipped) = (0, true, None);
        self.walk.restart();
        // Held jobs are passed by the line, unless they count, close nodes, or can be freed by a preemption.
        let skips_held = depth == usize::MAX
            && !self.may_overcommit
            && state.slurm.is_none_or(|slurm| !slurm.assoc_limit_stop);
        while (state.nodes.free_cores() > 0 || self.may_overcommit)
            && let Some(spot) = self.walk.next(&state.waiting)
        {
            let entry = state.waiting[spot];
            let partition = state.classes.get(entry.class).place.partition.unwrap_or(0);
            if entry.is_gone {
                continue;
            } else if skips_held && state.is_rest_held(&entry) {
                break;
            }
            if !is_all_open && self.open.is_disjoint(&state.classes.partitions()[partition]) {
                self.walk.skip_longer(None);
                continue;
            }
            // The waiting tasks of an array are one entry.
            looked_at += usize::from(!entry.is_task || last_skipped != Some(entry.class));
            if looked_at > depth {
                break;
            }
            let outcome = self.try_to_start(state, (spot, is_all_open), now, decisions);
            last_skipped = (outcome != Outcome::Started).then_some(entry.class);
            let closes = match outcome {
                Outcome::Started => false,
                Outcome::Held if skips_held => {
                    self.walk.skip_longer(state.longest_unheld(spot, now));
                    false
                }
                Outcome::Held => stops_at_limit(state, &entry),
                Outcome::NoRoom => true,
            };
            if closes && is_protected(state, spot, now) {
                self.open.difference_with(match state.classes.get(entry.class).names_its_nodes {
                    true => state.classes.demand(entry.need).allowed,
                    false => &state.classes.partitions()[partition],
                });
                is_all_open = false;
                if self.open.is_clear()
                    || !self.may_overcommit && self.open.is_disjoint(state.nodes.with_free_cores())
                {
                    break;
                }
            }
        }
        state.waiting.close_up();
        looked_at > depth
    }

    #[inline]
    fn try_to_start(
        &mut self,
        state: &mut ClusterState,
        (spot, is_all_open): (Spot, bool),
        now: Time,
        decisions: &mut Decisions,
    ) -> Outcome {
        let (entry, place) = (state.waiting[spot], (spot, (!is_all_open).then_some(&self.open)));
        if state.is_held(&entry, now) {
            starting::start_in_reservation(state, spot, &mut self.constraints, now, decisions);
            return if state.waiting[spot].is_gone { Outcome::Started } else { Outcome::Held };
        }
        let mut outcome = match state.classes.has_room(entry.need, &state.nodes) {
            true => starting::start(state, place, &mut self.constraints, now, decisions),
            false => Outcome::NoRoom,
        };
        if outcome == Outcome::NoRoom && self.may_overcommit && !entry.is_part {
            let mut victims = preemption::victims(state, spot, now);
            if state.order_preempts {
                let is_new = |own: &Victim| victims.iter().all(|other| other.slot != own.slot);
                victims.extend(Vec::from_iter(
                    preemption::outranked(state, spot, now).into_iter().filter(is_new),
                ));
            }
            if !victims.is_empty() {
                outcome = preemption::start_by_evicting(
                    state,
                    place,
                    (&victims, &mut self.signalled),
                    now,
                    decisions,
                );
            }
            if outcome == Outcome::NoRoom && state.classes.get(entry.class).jobs_per_core > 1 {
                outcome =
                    sharing::oversubscribe(state, place, &mut self.constraints, now, decisions);
            }
        }
        outcome
    }
}

fn stops_at_limit(state: &ClusterState, entry: &Entry) -> bool {
    state.slurm.as_ref().is_some_and(|slurm| slurm.assoc_limit_stop)
        && matches!(
            state.counters.hold(&state.classes.get(entry.class).claim, state.time_limit(entry)),
            Some(Hold::Limit(_))
        )
}
