//! Reservations of exactly what a job needs, as EASY and conservative backfilling make them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::snapshot::Snapshot;
use crate::model::room::Room;
use crate::model::{Span, Time};
use crate::queue::nodes::selection;
use crate::queue::nodes::selection::Offer;
use crate::queue::nodes::{Demand, Holding, RunningPart};

/// The least that any job is planned to last, and how soon one that has outlived its estimate ends.
pub(crate) const INSTANT: Span = Span::from_micros(1);

/// What is free. A reservation of the calendar can take more cores than that.
#[derive(Debug, Clone, Copy)]
struct Balance {
    cores: i64,
    /// Its GPUs and memory.
    rest: Room,
}

impl Balance {
    #[inline]
    fn of(room: Room) -> Self {
        Self { cores: room.cores.into(), rest: Room { cores: 0, ..room } }
    }

    #[inline]
    fn add(&mut self, room: Room, sign: i64) {
        let other = Self::of(room);
        self.cores += sign * other.cores;
        self.rest = if sign > 0 { self.rest.plus(other.rest) } else { self.rest.minus(other.rest) };
    }

    #[inline]
    fn room(self) -> Room {
        Room { cores: self.cores.max(0) as u32, ..self.rest }
    }
}

/// What is free on one node from now on.
///
/// It has a step only where a reservation begins or ends. Between two steps more comes free as running
/// jobs end, so the least in any span is at its start or at a step.
#[derive(Debug, Clone, Default)]
struct Profile {
    steps: Vec<(Time, Balance)>,
}

impl Profile {
    /// The running jobs that end after the step at `index`, each with its end.
    #[inline]
    fn later<'a>(
        &self,
        index: usize,
        parts: &'a [RunningPart],
    ) -> impl Iterator<Item = (Time, Room)> + use<'a> {
        let (soon, time) = (self.steps[0].0 + INSTANT, self.steps[index].0);
        let skipped = if index == 0 { 0 } else { parts.partition_point(|own| own.end <= time) };
        parts[skipped..].iter().map(move |own| (own.end.max(soon), own.room))
    }

    /// The last step that is not after `time`, and what is free then.
    fn at(&self, time: Time, parts: &[RunningPart]) -> (usize, Balance) {
        let index = self.steps.partition_point(|step| step.0 <= time) - 1;
        let mut balance = self.steps[index].1;
        self.later(index, parts)
            .take_while(|&(end, _)| end <= time)
            .for_each(|(_, room)| balance.add(room, 1));
        (index, balance)
    }

    fn least(&self, start: Time, end: Time, parts: &[RunningPart]) -> Room {
        let (index, first) = self.at(start, parts);
        let steps = self.steps[index + 1..].iter().take_while(|step| step.0 < end);
        steps.fold(first.room(), |least, step| least.least(step.1.room()))
    }

    /// The next time after `time` at which more may be free.
    fn next_change(&self, time: Time, parts: &[RunningPart]) -> Option<Time> {
        let index = self.steps.partition_point(|step| step.0 <= time);
        let end = self.later(index - 1, parts).map(|(end, _)| end).find(|&end| end > time);
        end.into_iter().chain(self.steps.get(index).map(|step| step.0)).min()
    }

    /// The first time, up to `horizon`, from which `is_enough` holds for `duration`.
    fn earliest(
        &self,
        duration: Span,
        horizon: Time,
        parts: &[RunningPart],
        is_enough: impl Fn(Room) -> bool,
    ) -> Option<Time> {
        let mut index = 0;
        while let Some(&(mut start, mut balance)) =
            self.steps.get(index).filter(|step| step.0 <= horizon)
        {
            let next = self.steps.get(index + 1).map_or(Time::NEVER, |step| step.0);
            let mut ends =
                self.later(index, parts).take_while(|&(end, _)| end < next && end <= horizon);
            while !is_enough(balance.room())
                && let Some((end, room)) = ends.next()
            {
                start = end;
                balance.add(room, 1);
            }
            index += 1;
            if is_enough(balance.room()) {
                let mut during =
                    self.steps[index..].iter().take_while(|step| step.0 < start + duration);
                match during.position(|step| !is_enough(step.1.room())) {
                    Some(short) => index += short,
                    None => return Some(start),
                }
            }
        }
        None
    }

    fn split(&mut self, time: Time, parts: &[RunningPart]) {
        let (index, balance) = self.at(time, parts);
        if self.steps[index].0 < time {
            self.steps.insert(index + 1, (time, balance));
        }
    }

    fn book(&mut self, start: Time, end: Time, room: Room, parts: &[RunningPart]) {
        self.split(start, parts);
        if end < Time::NEVER {
            self.split(end, parts);
        }
        self.subtract(start, end, room);
    }

    fn subtract(&mut self, start: Time, end: Time, room: Room) {
        let first = self.steps.partition_point(|step| step.0 < start);
        self.steps[first..]
            .iter_mut()
            .take_while(|step| step.0 < end)
            .for_each(|step| step.1.add(room, -1));
    }
}

#[derive(Debug)]
pub(crate) struct ProfilePlan {
    /// Each is drawn when it is first needed in a pass.
    profiles: Vec<Profile>,
    drawn: Vec<usize>,
}

impl ProfilePlan {
    pub(crate) fn new(nodes: usize) -> Self {
        Self { profiles: vec![Profile::default(); nodes], drawn: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.drawn.drain(..).for_each(|node| self.profiles[node].steps.clear());
    }

    fn profile(&mut self, snapshot: Snapshot<'_>, node: usize) -> &mut Profile {
        let Snapshot { nodes, calendar, now } = snapshot;
        let profile = &mut self.profiles[node];
        if profile.steps.is_empty() {
            self.drawn.push(node);
            let cores = |cores: u32| Room::of_cores(cores.min(nodes.all(node).cores));
            let mut balance = Balance::of(nodes.unheld(node));
            balance.add(cores(nodes.lost_cores(node)), -1);
            profile.steps.push((now, balance));
            for own in calendar.reservations_of(node, now) {
                profile.book(own.start.max(now), own.end, cores(own.cores), nodes.parts(node));
            }
        }
        profile
    }

    /// What stays free on a node from `start` to `end`.
    pub(crate) fn least(
        &mut self,
        snapshot: Snapshot<'_>,
        node: usize,
        start: Time,
        end: Time,
    ) -> Room {
        self.profile(snapshot, node).least(start, end, snapshot.nodes.parts(node))
    }

    /// A job is about to take `holding` until `end`.
    pub(crate) fn note_start(&mut self, end: Time, holding: &Holding) {
        for &(node, room) in holding {
            self.profiles[node as usize].subtract(Time::ZERO, end, room);
        }
    }

    /// Books the earliest place for a job, if there is one up to `horizon`. No job after it that
    /// matters ends later than that.
    pub(crate) fn reserve(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        horizon: Time,
        is_last: bool,
    ) -> Option<(Time, Holding)> {
        let (start, mut offers) = self.earliest(snapshot, demand, duration, horizon)?;
        // The nodes that are free now are the ones that other jobs could use meanwhile.
        if !demand.is_irregular() {
            offers.sort_by_key(|offer| snapshot.nodes.free(offer.node as usize).cores);
        }
        let holding = match demand.is_irregular() {
            true => selection::choose(snapshot.nodes, demand, &offers)?,
            false => selection::in_order(snapshot.nodes, demand.shape, &offers),
        };
        for &(node, room) in &holding {
            let node = node as usize;
            // With nothing booked after it, the least that is free is at its start.
            let is_open_ended = is_last && self.profiles[node].steps.len() == 1;
            let end = if is_open_ended { Time::NEVER } else { start + duration };
            self.profiles[node].book(start, end, room, snapshot.nodes.parts(node));
        }
        Some((start, holding))
    }

    fn earliest(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        horizon: Time,
    ) -> Option<(Time, Vec<Offer>)> {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        let offer = |plan: &mut Self, node, time| {
            Offer::new(nodes, shape, node, plan.least(snapshot, node, time, time + duration))
        };
        if nodes.count() == 1 && !demand.is_irregular() {
            let is_enough = |room| shape.gain(room, nodes.all(0)) >= shape.need();
            let start =
                self.profile(snapshot, 0).earliest(duration, horizon, nodes.parts(0), is_enough)?;
            return Some((start, Vec::from_iter(offer(self, 0, start))));
        }
        let mut changes: BinaryHeap<_> =
            demand.allowed.ones().map(|node| Reverse((snapshot.now, node))).collect();
        // A node's gain can only have fallen since its last change, so their sum is an upper bound.
        let (mut gains, mut total) = (vec![0; nodes.count()], 0);
        while let Some(Reverse((time, node))) = changes.pop().filter(|next| next.0.0 <= horizon) {
            let gain = offer(self, node, time).map_or(0, |offer| offer.gain);
            total = total - std::mem::replace(&mut gains[node], gain) + gain;
            let next = self.profiles[node].next_change(time, nodes.parts(node));
            changes.extend(next.map(|next| Reverse((next, node))));
            if total >= shape.need() && changes.peek().is_none_or(|next| next.0.0 > time) {
                let likely = demand.allowed.ones().filter(|&node| gains[node] > 0);
                let offers: Vec<Offer> =
                    likely.filter_map(|node| offer(self, node, time)).collect();
                gains.fill(0);
                offers.iter().for_each(|offer| gains[offer.node as usize] = offer.gain);
                total = gains.iter().sum();
                let is_met = || {
                    !demand.is_irregular() || selection::choose(nodes, demand, &offers).is_some()
                };
                if total >= shape.need() && is_met() {
                    return Some((time, offers));
                }
            }
        }
        None
    }
}
