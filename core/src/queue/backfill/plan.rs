//! The reservations of one pass, and what they leave for a job that would start now.

use fixedbitset::FixedBitSet;

use super::floors::Floors;
use super::profiles::ProfilePlan;
use super::snapshot::Snapshot;
use super::whole_nodes::WholeNodePlan;
use crate::model::layout::Layout;
use crate::model::room::Room;
use crate::model::{JobId, Passes, Span, Time};
use crate::queue::nodes::selection::{self, Offer};
use crate::queue::nodes::{Demand, Holding, Nodes, common};

#[derive(Debug)]
enum Method {
    Profiles(Box<ProfilePlan>),
    WholeNodes(Box<WholeNodePlan>),
}

#[derive(Debug)]
pub(crate) struct Plan {
    method: Method,
    /// For each node, when its first reservation for a waiting job begins, and that job.
    first: Vec<(Time, JobId)>,
    booked: Vec<u32>,
    has_bookings: bool,
    floors: Floors,
    offers: Vec<Offer>,
    ready: FixedBitSet,
}

const UNBOOKED: (Time, JobId) = (Time::NEVER, JobId::new(0));

impl Plan {
    /// With Slurm's `passes`, jobs reserve whole nodes at a site that has any.
    pub(crate) fn new(layout: &Layout, passes: Option<&Passes>) -> Self {
        let nodes = layout.cluster.nodes.len().max(1);
        let method = match passes.filter(|_| layout.has_nodes()) {
            Some(passes) => Method::WholeNodes(Box::new(WholeNodePlan::new(nodes, passes))),
            None => Method::Profiles(Box::new(ProfilePlan::new(nodes))),
        };
        Self {
            method,
            first: vec![UNBOOKED; nodes],
            booked: Vec::new(),
            has_bookings: false,
            floors: Floors::default(),
            offers: Vec::new(),
            ready: FixedBitSet::with_capacity(nodes),
        }
    }

    /// A plan that outlasts a change of the running jobs must hear of it: a job that is expected to end at that
    /// time has taken a holding or given it up, as `change` says.
    #[inline]
    pub(crate) fn note_running(
        &mut self,
        nodes: &Nodes,
        job: (Time, &Holding),
        change: impl Fn(Room, Room) -> Room,
    ) {
        if let Method::Profiles(plan) = &mut self.method {
            plan.note_running(nodes, job, change);
        }
    }

    /// Running jobs have been moved, so all that was worked out from them is out of date. Only
    /// reservations of whole nodes outlast that.
    pub(crate) fn forget_running(&mut self) {
        self.floors.clear();
        match &mut self.method {
            Method::Profiles(_) => self.clear(),
            Method::WholeNodes(plan) => plan.note_start(),
        }
    }

    /// When a node's first reservation for a waiting job begins.
    pub(crate) fn first_booking(&self, node: usize) -> Time {
        self.first[node].0
    }

    /// A job that has room, and is longer than this, cannot start now. For a regular demand, it tells whether one
    /// of that `duration` can.
    #[inline]
    pub(crate) fn window(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<Span> {
        let shadow = if let Method::Profiles(plan) = &self.method { plan.shadow() } else { None };
        let is_in_the_way = match shadow {
            Some((start, _)) if snapshot.now + duration <= start => false,
            Some((_, spare)) if demand.shape.cores > spare => true,
            _ => !demand.is_irregular() && !self.lets_start(snapshot, demand, duration),
        };
        match is_in_the_way {
            true => shadow.map(|(start, _)| start - snapshot.now).or(duration.just_under()),
            false => Some(Span::FOR_EVER),
        }
    }

    /// When the first reservation on any of these nodes begins.
    pub(crate) fn booked_from(&self, snapshot: Snapshot<'_>, holding: &Holding) -> Time {
        let from = |node: usize| self.first[node].0.min(snapshot.calendar.reserved_from(node));
        holding.iter().map(|part| from(part.0 as usize)).min().unwrap_or(Time::NEVER)
    }

    /// Drops every reservation, and all that was worked out from the running jobs.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.has_bookings = false;
        self.floors.clear();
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
        let duration = duration.max(Span::INSTANT);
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
        let (duration, Self { method, first, has_bookings, offers, ready, .. }) =
            (duration.max(Span::INSTANT), self);
        let plan = match method {
            Method::Profiles(plan) => plan,
            Method::WholeNodes(plan) => return plan.place(snapshot, demand, duration),
        };
        let Snapshot { nodes, calendar, now } = snapshot;
        if !*has_bookings
            && now + duration <= calendar.first_reserved()
            && nodes.are_plain_to(demand)
        {
            ready.as_mut_slice().copy_from_slice(demand.allowed.as_slice());
            nodes.keep_ready(demand, ready);
            return selection::ready_now(nodes, demand.shape, ready).holding();
        }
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
        if demand.is_irregular() || offers.len() > 1 && !*has_bookings {
            return selection::choose(snapshot.nodes, demand, offers);
        }
        if !selection::are_enough(demand.shape, offers) {
            return None;
        }
        // A short job fills the time before a reservation, and leaves the other nodes to long ones.
        offers.sort_by_key(|offer| first[offer.node as usize].0);
        Some(selection::in_order(snapshot.nodes, demand.shape, offers.iter().copied()))
    }

    /// A job is about to take `holding` for `duration`.
    pub(crate) fn note_start(&mut self, now: Time, duration: Span, holding: &Holding) {
        match &mut self.method {
            Method::Profiles(plan) => {
                plan.note_start((now, now + duration.max(Span::INSTANT)), holding)
            }
            Method::WholeNodes(plan) => plan.note_start(),
        }
    }

    /// When a job's reservation would begin, if it is expected to start up to `horizon`. That must not grow
    /// until the plan is cleared.
    pub(crate) fn earliest(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        horizon: Time,
    ) -> Option<Time> {
        let duration = duration.max(Span::INSTANT);
        let from = self.floors.get(demand, duration).max(snapshot.now);
        if from > horizon || from == Time::NEVER {
            return None;
        }
        let mut floor = from;
        let start = match &mut self.method {
            Method::Profiles(plan) => {
                let start = plan.earliest(snapshot, demand, duration, (from, horizon));
                floor = start.unwrap_or(horizon + Span::INSTANT);
                start
            }
            Method::WholeNodes(plan) => {
                plan.earliest(snapshot, demand, duration, (&mut floor, horizon))
            }
        };
        if floor > from {
            self.floors.raise(demand, duration, floor);
        }
        start
    }

    /// Books what [`Self::earliest`] has just found. `is_last` promises that no other job is booked after it.
    pub(crate) fn book(
        &mut self,
        snapshot: Snapshot<'_>,
        job: JobId,
        demand: Demand<'_>,
        is_last: bool,
    ) {
        let Self { method, first, booked, has_bookings, .. } = self;
        let mut book = |node: usize, start: Time| {
            booked.extend((first[node] == UNBOOKED).then_some(node as u32));
            first[node] = (start, job).min(first[node]);
        };
        *has_bookings = true;
        match method {
            Method::Profiles(plan) => plan.book(snapshot, demand, is_last, book),
            Method::WholeNodes(plan) => {
                let (start, nodes) = plan.book();
                // No job can start on a full node in this pass anyway.
                common(nodes, snapshot.nodes.with_free_cores()).for_each(|node| book(node, start));
            }
        }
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
#[inline(always)]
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
    plan.least_from_now(snapshot, node, end)
}
