//! The policies that decide for one site's queue.

use super::allocator::{Allocator, FreeNode};
use super::forecast::Status;
use super::order::{Aging, QueuePolicy, QueuedJob};
use super::predictor::Predictor;
use crate::model::{Report, Role, Time};

/// One of them, if the site has it.
pub(crate) struct Slot<P: ?Sized> {
    policy: Option<Box<P>>,
    /// Whether its code runs, to blame it for a panic.
    is_active: bool,
}

impl<P: ?Sized> From<Option<Box<P>>> for Slot<P> {
    fn from(policy: Option<Box<P>>) -> Self {
        Self { policy, is_active: false }
    }
}

impl<P: ?Sized> Slot<P> {
    #[inline]
    pub(crate) fn is_filled(&self) -> bool {
        self.policy.is_some()
    }

    #[inline]
    pub(crate) fn ask<R>(&mut self, call: impl FnOnce(&mut P) -> R) -> Option<R> {
        let policy = self.policy.as_deref_mut()?;
        self.is_active = true;
        let answer = call(policy);
        self.is_active = false;
        Some(answer)
    }

    /// The ranks that `call` gives to that many things.
    fn ranks(&mut self, count: usize, call: impl FnOnce(&mut P, &mut [f64])) -> Vec<f64> {
        let mut ranks = vec![0.0; count];
        self.ask(|policy| {
            call(policy, &mut ranks);
            ranks.iter().for_each(|&rank| _ = checked(rank));
        });
        ranks
    }
}

#[inline]
fn checked(rank: f64) -> f64 {
    assert!(!rank.is_nan(), "it gave the rank NaN");
    rank
}

impl Slot<dyn QueuePolicy> {
    #[inline]
    pub(crate) fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64 {
        self.ask(|policy| checked(policy.rank(job, now))).unwrap_or(0.0)
    }

    /// That of a job to which it has given one before.
    pub(crate) fn aging(&mut self, job: QueuedJob<'_>, now: Time) -> Aging {
        let aging =
            self.ask(|policy| policy.aging(job, now).expect("it gave an aging only at times"));
        aging.expect("only a policy has jobs age")
    }

    pub(crate) fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &Status) -> Vec<f64> {
        self.ranks(jobs.len(), |policy, ranks| policy.rank_all(jobs, status, ranks))
    }
}

impl Slot<dyn Allocator> {
    pub(crate) fn rank_all(
        &mut self,
        job: QueuedJob<'_>,
        nodes: &[FreeNode<'_>],
        now: Time,
    ) -> Vec<f64> {
        self.ranks(nodes.len(), |policy, ranks| policy.rank_all(job, nodes, now, ranks))
    }
}

/// Where one is missing, the queue goes by submission, by users' estimates and by Slurm's choice of nodes.
pub(crate) struct QueuePolicies {
    pub(crate) order: Slot<dyn QueuePolicy>,
    pub(crate) backfill_order: Slot<dyn QueuePolicy>,
    pub(crate) predictor: Slot<dyn Predictor>,
    pub(crate) allocator: Slot<dyn Allocator>,
}

impl Default for QueuePolicies {
    fn default() -> Self {
        Self {
            order: None.into(),
            backfill_order: None.into(),
            predictor: None.into(),
            allocator: None.into(),
        }
    }
}

impl QueuePolicies {
    /// Whether there is none that a site with only cores would ask.
    pub(crate) fn leave_a_pool_alone(&self) -> bool {
        !self.order.is_filled() && !self.backfill_order.is_filled() && !self.predictor.is_filled()
    }

    /// The role of the one whose code runs.
    pub(crate) fn active(&self) -> Option<Role> {
        let all = [
            (self.order.is_active, Role::Priority),
            (self.backfill_order.is_active, Role::BackfillOrder),
            (self.predictor.is_active, Role::Predictor),
            (self.allocator.is_active, Role::Allocator),
        ];
        all.into_iter().find_map(|(is_active, role)| is_active.then_some(role))
    }

    pub(crate) fn report(&mut self, report: &mut Report) {
        self.order.ask(|policy| policy.report(report));
        self.backfill_order.ask(|policy| policy.report(report));
        self.predictor.ask(|policy| policy.report(report));
        self.allocator.ask(|policy| policy.report(report));
    }
}
