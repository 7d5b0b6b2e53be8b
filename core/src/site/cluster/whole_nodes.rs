//! Reservations of whole nodes from an expected start, as Slurm's backfill pass makes them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::choosing;
use super::choosing::Offer;
use super::machines::{Demand, Holding};
use super::scene::Scene;
use crate::model::shape::Room;
use crate::model::{Span, Time};

/// Slurm releases running jobs in groups. The first spans this, and each later one twice as much.
const FIRST_GROUP: Span = Span::from_secs(30);

/// A job that has outlived its estimate is taken to end this soon.
const GRACE: Span = Span::from_secs(1);

/// A running job is expected to leave a node.
#[derive(Debug, Clone, Copy)]
struct Release {
    at: Time,
    node: u32,
    /// What is free there afterwards.
    free: Room,
}

/// The running jobs' releases in order, listed only as far as they are read.
#[derive(Debug)]
struct Future {
    releases: Vec<Release>,
    /// How many of the running jobs are in the list.
    jobs: usize,
    /// For each node, what those in the list free.
    freed: Vec<Room>,
}

impl Future {
    fn clear(&mut self) {
        self.releases
            .drain(..)
            .for_each(|release| self.freed[release.node as usize] = Room::default());
        self.jobs = 0;
    }

    #[inline]
    fn get(&mut self, Scene { machines, now, .. }: Scene<'_>, index: usize) -> Option<Release> {
        while self.releases.len() <= index {
            let &(end, slot) = machines.ends().get(self.jobs)?;
            self.jobs += 1;
            let at = if end <= now { now + GRACE } else { end };
            for &(node, room) in machines
                .holding(slot)
                .iter()
                .filter(|part| machines.lost_cores(part.0 as usize) == 0)
            {
                let freed = &mut self.freed[node as usize];
                *freed = freed.plus(room);
                self.releases.push(Release {
                    at,
                    node,
                    free: machines.free(node as usize).plus(*freed),
                });
            }
        }
        Some(self.releases[index])
    }
}

/// The spans for which each node is booked, in order of their starts.
#[derive(Debug)]
struct Bookings {
    spans: Vec<Vec<(Time, Time)>>,
    booked: Vec<u32>,
}

impl Bookings {
    /// The first time from `from` on at which a node is open for `duration`, and the first after
    /// that at which it is not.
    #[inline]
    fn opening(
        &self,
        scene: Scene<'_>,
        node: usize,
        mut from: Time,
        duration: Span,
    ) -> (Time, Time) {
        if self.spans[node].is_empty() && scene.calendar.reserved_from(node) == Time::NEVER {
            return (from, Time::NEVER);
        }
        loop {
            let reserved =
                scene.calendar.reservations_of(node, from).next().map(|own| (own.start, own.end));
            // A job that ends just as a booking begins is taken to overlap it.
            let booked = self.spans[node].iter().find(|span| span.1 > from);
            let booked = booked
                .map(|&(start, end)| (Time::from_micros(start.as_micros().saturating_sub(1)), end));
            match booked.into_iter().chain(reserved).min() {
                Some((start, end)) if start < from + duration && end < Time::NEVER => from = end,
                Some((start, _)) if start < from + duration => return (Time::NEVER, Time::NEVER),
                Some((start, _)) => {
                    return (from, Time::from_micros(start.as_micros() - duration.as_micros() + 1));
                }
                None => return (from, Time::NEVER),
            }
        }
    }

    #[inline]
    fn is_open(&self, scene: Scene<'_>, node: usize, from: Time, duration: Span) -> bool {
        self.opening(scene, node, from, duration).0 == from
    }
}

#[derive(Debug)]
pub(super) struct WholeNodePlan {
    resolution: Span,
    future: Future,
    bookings: Bookings,
    /// For the job that is being placed: the nodes that could take their part, what each would then have
    /// free, and what it gives while it is open.
    ready: FixedBitSet,
    free: Vec<Room>,
    gains: Vec<u32>,
    /// When a node that is ready next opens or closes.
    turns: BinaryHeap<Reverse<(Time, u32)>>,
    offers: Vec<Offer>,
}

impl WholeNodePlan {
    pub(super) fn new(nodes: usize, resolution: Span) -> Self {
        Self {
            resolution,
            future: Future { releases: Vec::new(), jobs: 0, freed: vec![Room::default(); nodes] },
            bookings: Bookings { spans: vec![Vec::new(); nodes], booked: Vec::new() },
            ready: FixedBitSet::with_capacity(nodes),
            free: vec![Room::default(); nodes],
            gains: vec![0; nodes],
            turns: BinaryHeap::new(),
            offers: Vec::new(),
        }
    }

    pub(super) fn clear(&mut self) {
        self.future.clear();
        self.bookings.booked.drain(..).for_each(|node| self.bookings.spans[node as usize].clear());
    }

    /// A job is about to start, so the running jobs are no longer those that were listed.
    pub(super) fn note_start(&mut self) {
        self.future.clear();
    }

    /// Books the nodes on which a job is expected to start, if it is up to `horizon`. Gives the start of
    /// the booking.
    pub(super) fn reserve(
        &mut self,
        scene: Scene<'_>,
        demand: Demand<'_>,
        duration: Span,
        horizon: Time,
    ) -> Option<(Time, Holding)> {
        let mut from = scene.now;
        let (start, holding) = loop {
            let earliest = self.earliest(scene, demand, duration, from, horizon)?;
            let start = self.release_groups(scene, demand, duration, earliest).max(earliest);
            let holding = choosing::by_runs(scene.machines, demand.shape, &self.offers);
            let is_open = |&(node, _): &(u32, Room)| {
                self.bookings.is_open(scene, node as usize, start, duration)
            };
            if start == earliest || holding.iter().all(is_open) {
                break (start, holding);
            }
            from = start;
        };
        let round = |time: Time| {
            Time::from_micros(time.as_micros() - time.as_micros() % self.resolution.as_micros())
        };
        let span = (round(start), round(start + duration).max(round(start) + self.resolution));
        for &(node, _) in &holding {
            let spans = &mut self.bookings.spans[node as usize];
            self.bookings.booked.extend(spans.is_empty().then_some(node));
            spans.insert(spans.partition_point(|other| *other < span), span);
        }
        Some((span.0, holding))
    }

    /// The first time from `from` on at which enough nodes are both free and open.
    fn earliest(
        &mut self,
        scene: Scene<'_>,
        demand: Demand<'_>,
        duration: Span,
        from: Time,
        horizon: Time,
    ) -> Option<Time> {
        let (machines, shape) = (scene.machines, demand.shape);
        self.ready.clear();
        self.turns.clear();
        let (mut total, mut time, mut index) = (0, from, 0);
        // Takes note of what a node gives from `time` on, and of when that next changes by its bookings.
        let mut look = |plan: &mut Self, node: usize, free: Option<Room>, time: Time| {
            let free = free.unwrap_or(plan.free[node]);
            let gain = shape.gain(free, machines.all(node).cores);
            if gain > 0 {
                let was_ready = plan.ready.put(node);
                let (opens, closes) = plan.bookings.opening(scene, node, time, duration);
                let (gain, turn) = if opens == time { (gain, closes) } else { (0, opens) };
                total = total + gain - if was_ready { plan.gains[node] } else { 0 };
                (plan.free[node], plan.gains[node]) = (free, gain);
                if turn <= horizon && turn < Time::NEVER {
                    plan.turns.push(Reverse((turn, node as u32)));
                }
            }
            total
        };
        let mut total = 0;
        for node in machines.likely(demand) {
            total = look(self, node, Some(machines.free(node)), time);
        }
        loop {
            let mut next = self.future.get(scene, index);
            while let Some(Release { node, free, .. }) = next.filter(|release| release.at <= time) {
                let node = node as usize;
                // A job that counts nodes gains nothing from more room on one that is ready.
                if demand.allowed[node] && !(shape.nodes > 0 && self.ready[node]) {
                    total = look(self, node, Some(free), time);
                }
                index += 1;
                next = self.future.get(scene, index);
            }
            while let Some(&Reverse((_, node))) = self.turns.peek().filter(|turn| turn.0.0 <= time)
            {
                self.turns.pop();
                total = look(self, node as usize, None, time);
            }
            if total >= shape.need() {
                return Some(time);
            }
            let turn = self.turns.peek().map(|turn| turn.0.0);
            time = turn
                .into_iter()
                .chain(next.map(|release| release.at))
                .min()
                .filter(|&time| time <= horizon)?;
        }
    }

    /// Releases the running jobs on the nodes that are open at `open_at` group by group, until the job
    /// fits. Gives the end of the last, and leaves the nodes that could then take the job in `offers`.
    fn release_groups(
        &mut self,
        scene: Scene<'_>,
        demand: Demand<'_>,
        duration: Span,
        open_at: Time,
    ) -> Time {
        let (machines, shape) = (scene.machines, demand.shape);
        self.ready.clear();
        let mut total = 0;
        let mut look = |plan: &mut Self, node: usize, free: Room| {
            let gain = shape.gain(free, machines.all(node).cores);
            if gain > 0 {
                total = total + gain - if plan.ready.put(node) { plan.gains[node] } else { 0 };
                (plan.free[node], plan.gains[node]) = (free, gain);
            }
            total >= shape.need()
        };
        let mut fits = false;
        for node in machines.likely(demand) {
            if self.bookings.is_open(scene, node, open_at, duration) {
                fits = look(self, node, machines.free(node));
            }
        }
        let (mut last, mut origin, mut window, mut bound) =
            (scene.now, None, FIRST_GROUP, Time::ZERO);
        for index in 0.. {
            let Some(Release { at, node, free }) =
                self.future.get(scene, index).filter(|next| !fits || next.at <= bound)
            else {
                break;
            };
            let node = node as usize;
            if demand.allowed[node] && self.bookings.is_open(scene, node, open_at, duration) {
                let into_group = Span::from_micros(at.as_micros() % FIRST_GROUP.as_micros());
                let origin = *origin.get_or_insert(at + (FIRST_GROUP - into_group));
                while origin + window < at {
                    window = window * 2;
                }
                (last, bound) = (at, origin + window);
                fits = look(self, node, free);
            }
        }
        self.offers.clear();
        let offer = |node: usize| Offer {
            node: node as u32,
            gain: self.gains[node],
            free_cores: self.free[node].cores,
        };
        self.offers.extend(self.ready.ones().map(offer));
        last
    }
}
