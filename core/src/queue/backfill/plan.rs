//! The reservations of one pass, and what they leave for a job that would start now.

use super::profiles::{INSTANT, ProfilePlan};
use super::snapshot::Snapshot;
use super::whole_nodes::WholeNodePlan;
use crate::model::layout::Layout;
use crate::model::room::Room;
use crate::model::{JobId, Passes, Span, Time};
use crate::queue::nodes::selection;
use crate::queue::nodes::selection::Offer;
use crate::queue::nodes::{Demand, Holding, common};

#[derive(Debug)]
enum Method {
    Profiles(ProfilePlan),
    WholeNodes(Box<WholeNodePlan>),
}

#[derive(Debug)]
pub(crate) struct Plan {
    method: Method,
    /// For each node, when its first reservation for a waiting job begins, and that job.
    first: Vec<(Time, JobId)>,
    booked: Vec<u32>,
    offers: Vec<Offer>,
}

const UNBOOKED: (Time, JobId) = (Time::NEVER, JobId::new(0));

impl Plan {
    /// With Slurm's `passes`, jobs reserve whole nodes at a site that has any.
    pub(crate) fn new(layout: &Layout, passes: Option<&Passes>) -> Self {
        let nodes = layout.cluster.nodes.len().max(1);
        let method = match passes.filter(|_| layout.has_nodes()) {
            Some(passes) => Method::WholeNodes(Box::new(WholeNodePlan::new(nodes, passes))),
            None => Method::Profiles(ProfilePlan::new(nodes)),
        };
        Self { method, first: vec![UNBOOKED; nodes], booked: Vec::new(), offers: Vec::new() }
    }

    /// Whether it reads the running jobs' parts of each node.
    pub(crate) fn reads_parts(&self) -> bool {
        matches!(self.method, Method::Profiles(_))
    }

    /// Running jobs have been moved, so all that was worked out from them is out of date. Only
    /// reservations of whole nodes outlast that.
    pub(crate) fn forget_running(&mut self) {
        match &mut self.method {
            Method::Profiles(_) => self.clear(),
            Method::WholeNodes(plan) => plan.note_start(),
        }
    }

    /// When the first reservation on any of these nodes begins.
    pub(crate) fn booked_from(&self, snapshot: Snapshot<'_>, holding: &Holding) -> Time {
        let from = |node: usize| self.first[node].0.min(snapshot.calendar.reserved_from(node));
        holding.iter().map(|part| from(part.0 as usize)).min().unwrap_or(Time::NEVER)
    }

    /// Drops every reservation, and all that was worked out from the running jobs.
    pub(crate) fn clear(&mut self) {
        self.booked.drain(..).for_each(|node| self.first[node as usize] = UNBOOKED);
        match &mut self.method {
            Method::Profiles(plan) => plan.clear(),
            Method::WholeNodes(plan) => plan.clear(),
        }
    }

    /// No job that ends after this can start now.
    pub(crate) fn latest_end(&self, snapshot: Snapshot<'_>) -> Time {
        let Method::WholeNodes(_) = self.method else { return Time::NEVER };
        let until = |node: usize| self.first[node].0.min(snapshot.calendar.reserved_from(node));
        let later =
            |latest: Time, node| Some(latest.max(until(node))).filter(|&time| time < Time::NEVER);
        let free = snapshot.nodes.with_free_cores();
        common(free, free).try_fold(Time::ZERO, later).unwrap_or(Time::NEVER)
    }

    #[inline]
    pub(crate) fn lets_start(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> bool {
        let duration = duration.max(INSTANT);
        match &mut self.method {
            Method::Profiles(plan) => snapshot
                .nodes
                .can_meet(demand, |node| room(plan, snapshot, node, self.first[node].0, duration)),
            Method::WholeNodes(plan) => plan.lets_start(snapshot, demand, duration),
        }
    }

    /// The nodes of a job that starts now, if it can without running into a reservation.
    pub(crate) fn place(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<Holding> {
        if demand.shape.cores > snapshot.nodes.free_cores() {
            return None;
        }
        let (duration, Self { method, first, booked, offers }) = (duration.max(INSTANT), self);
        let plan = match method {
            Method::Profiles(plan) => plan,
            Method::WholeNodes(plan) => return plan.place(snapshot, demand, duration),
        };
        let offer = |node: usize| {
            Offer::new(
                snapshot.nodes,
                demand.shape,
                node,
                room(plan, snapshot, node, first[node].0, duration),
            )
        };
        offers.clear();
        offers.extend(snapshot.nodes.likely(demand).filter_map(offer));
        if demand.is_irregular() || offers.len() > 1 && booked.is_empty() {
            return selection::choose(snapshot.nodes, demand, offers);
        }
        if !selection::are_enough(demand.shape, offers) {
            return None;
        }
        // A short job fills the time before a reservation, and leaves the other nodes to long ones.
        offers.sort_by_key(|offer| first[offer.node as usize].0);
        Some(selection::in_order(snapshot.nodes, demand.shape, &*offers))
    }

    /// A job is about to take `holding` for `duration`.
    pub(crate) fn note_start(&mut self, now: Time, duration: Span, holding: &Holding) {
        match &mut self.method {
            Method::Profiles(plan) => plan.note_start(now + duration.max(INSTANT), holding),
            Method::WholeNodes(plan) => plan.note_start(),
        }
    }

    /// Books a place for a job, if it is expected to start up to `horizon`, and gives when.
    /// `is_last` promises that no other job is booked after it.
    pub(crate) fn reserve(
        &mut self,
        snapshot: Snapshot<'_>,
        job: JobId,
        demand: Demand<'_>,
        (duration, horizon): (Span, Time),
        is_last: bool,
    ) -> Option<Time> {
        let duration = duration.max(INSTANT);
        let Self { method, first, booked, .. } = self;
        let mut book = |node: usize, start: Time| {
            booked.extend((first[node] == UNBOOKED).then_some(node as u32));
            first[node] = (start, job).min(first[node]);
        };
        Some(match method {
            Method::Profiles(plan) => {
                let (start, holding) =
                    plan.reserve(snapshot, demand, duration, horizon, is_last)?;
                holding.iter().for_each(|part| book(part.0 as usize, start));
                start
            }
            Method::WholeNodes(plan) => {
                let (start, nodes) = plan.reserve(snapshot, demand, duration, horizon)?;
                // No job can start on a full node in this pass anyway.
                common(nodes, snapshot.nodes.with_free_cores()).for_each(|node| book(node, start));
                start
            }
        })
    }

    /// The job, other than `job`, whose reservation first stands in its way on the nodes that are free.
    pub(crate) fn blocker(
        &self,
        snapshot: Snapshot<'_>,
        job: JobId,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<JobId> {
        let firsts = snapshot.nodes.likely(demand).map(|node| self.first[node]);
        firsts
            .filter(|&(start, other)| other != job && start <= snapshot.now + duration)
            .min()
            .map(|first| first.1)
    }
}

/// What a job that starts now may have of a node that is first booked from `booked_from`.
#[inline]
fn room(
    plan: &mut ProfilePlan,
    snapshot: Snapshot<'_>,
    node: usize,
    booked_from: Time,
    duration: Span,
) -> Room {
    let end = snapshot.now + duration;
    if end <= booked_from.min(snapshot.calendar.reserved_from(node)) {
        return snapshot.nodes.free(node);
    }
    plan.least(snapshot, node, snapshot.now, end)
}
