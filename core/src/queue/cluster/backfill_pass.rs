//! The pass that lets jobs start before their turn, as the site's discipline makes it.

use super::conservative_pass::ConservativePass;
use super::easy_pass::EasyPass;
use super::preemption::Signalled;
use super::slurm_pass::SlurmPass;
use super::state::ClusterState;
use crate::model::{Discipline, Time};
use crate::queue::decisions::Decisions;

#[derive(Debug)]
pub(super) enum BackfillPass {
    Easy(EasyPass),
    Conservative(ConservativePass),
    Slurm(Box<SlurmPass>),
}

impl BackfillPass {
    /// None for a discipline that lets no job pass.
    pub(super) fn new(discipline: Discipline, state: &ClusterState) -> Option<Self> {
        match discipline {
            Discipline::Fcfs => None,
            Discipline::Easy => Some(Self::Easy(EasyPass::default())),
            Discipline::Conservative => Some(Self::Conservative(ConservativePass::default())),
            Discipline::Slurm => {
                let passes = state.slurm.filter(|passes| passes.backfill)?;
                Some(Self::Slurm(Box::new(SlurmPass::new(passes, state))))
            }
        }
    }

    /// Starts every job that delays no reservation of a job before it. Gives whether any had room at all.
    #[inline]
    pub(super) fn run(
        &mut self,
        state: &mut ClusterState,
        signalled: &mut Signalled,
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        match self {
            Self::Easy(pass) => pass.run(state, now, decisions),
            Self::Conservative(pass) => pass.run(state, now, decisions),
            Self::Slurm(pass) => pass.run(state, signalled, now, decisions),
        }
    }
}
