//! The reservations of one pass, and what they leave for a job that would start now.

use super::choosing;
use super::choosing::Offer;
use super::exact::{ExactPlan, INSTANT};
use super::machines::{Demand, Holding, common};
use super::scene::Scene;
use super::whole_nodes::WholeNodePlan;
use crate::model::shape::Room;
use crate::model::{JobId, Passes, Span, Time};

#[derive(Debug)]
enum Method {
    Exact(ExactPlan),
    WholeNodes(Box<WholeNodePlan>),
}

#[derive(Debug)]
pub(super) struct Plan {
    method: Method,
    /// For each node, when its first reservation for a waiting job begins, and that job.
    first: Vec<(Time, JobId)>,
    booked: Vec<u32>,
    offers: Vec<Offer>,
}

const UNBOOKED: (Time, JobId) = (Time::NEVER, JobId::new(0));

impl Plan {
    /// With Slurm's `passes`, jobs reserve whole nodes.
    pub(super) fn new(nodes: usize, passes: Option<&Passes>) -> Self {
        let method = match passes {
            Some(passes) => Method::WholeNodes(Box::new(WholeNodePlan::new(nodes, passes))),
            None => Method::Exact(ExactPlan::new(nodes)),
        };
        Self { method, first: vec![UNBOOKED; nodes], booked: Vec::new(), offers: Vec::new() }
    }

    /// Drops every reservation, and all that was worked out from the running jobs.
    pub(super) fn clear(&mut self) {
        self.booked.drain(..).for_each(|node| self.first[node as usize] = UNBOOKED);
        match &mut self.method {
            Method::Exact(plan) => plan.clear(),
            Method::WholeNodes(plan) => plan.clear(),
        }
    }

    /// No job that ends after this can start now.
    pub(super) fn latest_end(&self, scene: Scene<'_>) -> Time {
        let Method::WholeNodes(_) = self.method else { return Time::NEVER };
        let until = |node: usize| self.first[node].0.min(scene.calendar.reserved_from(node));
        let later =
            |latest: Time, node| Some(latest.max(until(node))).filter(|&time| time < Time::NEVER);
        let free = scene.machines.with_free_cores();
        common(free, free).try_fold(Time::ZERO, later).unwrap_or(Time::NEVER)
    }

    #[inline]
    pub(super) fn lets_start(
        &mut self,
        scene: Scene<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> bool {
        let duration = duration.max(INSTANT);
        match &mut self.method {
            Method::Exact(plan) => scene
                .machines
                .can_meet(demand, |node| room(plan, scene, node, self.first[node].0, duration)),
            Method::WholeNodes(plan) => plan.lets_start(scene, demand, duration),
        }
    }

    /// The nodes of a job that starts now, if it can without running into a reservation.
    pub(super) fn place(
        &mut self,
        scene: Scene<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<Holding> {
        if demand.shape.cores > scene.machines.free_cores() {
            return None;
        }
        let (duration, Self { method, first, booked, offers }) = (duration.max(INSTANT), self);
        let plan = match method {
            Method::Exact(plan) => plan,
            Method::WholeNodes(plan) => return plan.place(scene, demand, duration),
        };
        let offer = |node: usize| {
            Offer::new(
                scene.machines,
                demand.shape,
                node,
                room(plan, scene, node, first[node].0, duration),
            )
        };
        offers.clear();
        offers.extend(scene.machines.likely(demand).filter_map(offer));
        if offers.iter().map(|offer| offer.gain).sum::<u32>() < demand.shape.need() {
            return None;
        }
        if offers.len() > 1 && booked.is_empty() {
            return Some(choosing::by_runs(scene.machines, demand.shape, offers));
        }
        // A short job fills the time before a reservation, and leaves the other nodes to long ones.
        offers.sort_by_key(|offer| first[offer.node as usize].0);
        Some(choosing::in_order(scene.machines, demand.shape, &*offers))
    }

    /// A job is about to take `holding` for `duration`.
    pub(super) fn note_start(&mut self, now: Time, duration: Span, holding: &Holding) {
        match &mut self.method {
            Method::Exact(plan) => plan.note_start(now + duration.max(INSTANT), holding),
            Method::WholeNodes(plan) => plan.note_start(),
        }
    }

    /// Books a place for a job, if it is expected to start up to `horizon`, and gives when.
    /// `is_last` promises that no other job is booked after it.
    pub(super) fn reserve(
        &mut self,
        scene: Scene<'_>,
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
            Method::Exact(plan) => {
                let (start, holding) = plan.reserve(scene, demand, duration, horizon, is_last)?;
                holding.iter().for_each(|part| book(part.0 as usize, start));
                start
            }
            Method::WholeNodes(plan) => {
                let (start, nodes) = plan.reserve(scene, demand, duration, horizon)?;
                // No job can start on a full node in this pass anyway.
                common(nodes, scene.machines.with_free_cores()).for_each(|node| book(node, start));
                start
            }
        })
    }

    /// The job, other than `job`, whose reservation first stands in its way on the nodes that are free.
    pub(super) fn blocker(
        &self,
        scene: Scene<'_>,
        job: JobId,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<JobId> {
        let firsts = scene.machines.likely(demand).map(|node| self.first[node]);
        firsts
            .filter(|&(start, other)| other != job && start <= scene.now + duration)
            .min()
            .map(|first| first.1)
    }
}

/// What a job that starts now may have of a node that is first booked from `booked_from`.
#[inline]
fn room(
    plan: &mut ExactPlan,
    scene: Scene<'_>,
    node: usize,
    booked_from: Time,
    duration: Span,
) -> Room {
    let end = scene.now + duration;
    if end <= booked_from.min(scene.calendar.reserved_from(node)) {
        return scene.machines.free(node);
    }
    plan.least(scene, node, scene.now, end)
}
