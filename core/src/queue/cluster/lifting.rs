//! The nodes as a job that may preempt sees them in Slurm's backfill pass: without its victims.

use super::preemption;
use super::state::ClusterState;
use crate::model::{Preemption, Time};
use crate::queue::nodes::Holding;
use crate::queue::order::Spot;

/// The running jobs that have been taken off their nodes for planning. Jobs of one rank stand together
/// in a queue, so they stay off until a job of another rank is looked at, or one is to start.
#[derive(Debug, Default)]
pub(super) struct Lifted {
    is_on: bool,
    /// The tier or the QOS whose victims they are.
    rank: Option<usize>,
    jobs: Vec<(u32, Holding)>,
}

impl Lifted {
    /// It does nothing unless `is_on`.
    pub(super) fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(super) fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether the nodes are as the job at `spot` sees them.
    #[inline]
    pub(super) fn is_for(&self, state: &ClusterState, spot: Spot) -> bool {
        !self.is_on || self.rank == Some(rank(state, spot))
    }

    /// Makes them so. A job that would be suspended keeps its memory, and so stays.
    #[inline]
    pub(super) fn set_for(&mut self, state: &mut ClusterState, spot: Spot, now: Time) {
        if !self.is_for(state, spot) {
            self.lift(state, spot, now);
        }
    }

    fn lift(&mut self, state: &mut ClusterState, spot: Spot, now: Time) {
        self.put_back(state);
        let victims = preemption::victims(state, spot, now);
        let stopped = victims.iter().filter(|victim| victim.stop.is_some());
        self.jobs.extend(stopped.map(|victim| (victim.slot, state.vacate(victim.slot))));
        self.rank = Some(rank(state, spot));
        state.plan.forget_running();
    }

    #[inline]
    pub(super) fn put_back(&mut self, state: &mut ClusterState) {
        if self.rank.take().is_some() {
            self.jobs.drain(..).for_each(|(slot, holding)| state.occupy(slot, holding));
            state.plan.forget_running();
        }
    }
}

/// What decides whom the job at `spot` may preempt.
fn rank(state: &ClusterState, spot: Spot) -> usize {
    let (cluster, place) = (state.cluster(), &state.classes.get(state.waiting[spot].class).place);
    match cluster.preemption {
        Preemption::Qos => place.qos,
        _ => place.partition.map(|own| cluster.partitions[own].tier as usize),
    }
    .unwrap_or(usize::MAX)
}
