//! Reservations of exactly what a job needs, as EASY and conservative backfilling make them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::outlook::Outlook;
use super::profile::Profile;
use super::snapshot::Snapshot;
use crate::model::room::Room;
use crate::model::shape::Shape;
use crate::model::{Span, Time};
use crate::queue::nodes::selection::{self, Offer};
use crate::queue::nodes::{Demand, Holding, Nodes, RunningPart, common};

#[derive(Debug, Default)]
pub(crate) struct ProfilePlan {
    /// Each is drawn when it is first needed in a pass, and has the calendar's reservations that begin before
    /// its time.
    profiles: Vec<(Profile, Time)>,
    drawn: Vec<usize>,
    has_bookings: bool,
    outlook: Option<Outlook>,
    /// The start and the end of the job that was last asked about, and the nodes that could take it then. There
    /// are none if the outlook has them.
    found: (Time, Time),
    offers: Vec<Offer>,
    /// If one booking is all: when it begins, and how many of the cores that are free now it leaves.
    shadow: Option<(Time, u32)>,
    /// What it leaves of each node that it has a part of.
    beside: Vec<Room>,
    /// For such a booking: the nodes that have free cores, each as their number and then its own.
    emptiest_last: Vec<u64>,
    /// For a search: when each node may next give more, and what it gave.
    changes: BinaryHeap<Reverse<(Time, usize)>>,
    gains: Vec<u32>,
}

impl ProfilePlan {
    pub(crate) fn new(nodes: usize) -> Self {
        Self {
            profiles: vec![Default::default(); nodes],
            gains: vec![0; nodes],
            beside: vec![Room::default(); nodes],
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.drawn.drain(..).for_each(|node| self.profiles[node].0.clear());
        (self.has_bookings, self.shadow) = (false, None);
    }

    #[inline]
    pub(crate) fn note_running(
        &mut self,
        nodes: &Nodes,
        job: (Time, &Holding),
        change: impl Fn(Room, Room) -> Room,
    ) {
        if let Some(outlook) = &mut self.outlook {
            outlook.note(nodes, job, change);
        }
    }

    /// A node's profile, with the calendar up to `until`.
    #[inline]
    fn profile(&mut self, snapshot: Snapshot<'_>, node: usize, until: Time) -> &mut Profile {
        let Snapshot { nodes, calendar, now } = snapshot;
        let (profile, undrawn) = &mut self.profiles[node];
        if !profile.is_drawn() {
            self.drawn.push(node);
            profile.begin(now, nodes.unheld(node), nodes.lost_cores(node));
            if nodes.count() > 1 {
                profile.push_ends(nodes.parts(node));
            }
            *undrawn = calendar.reserved_from(node);
        }
        if *undrawn < until {
            let from = std::mem::replace(undrawn, Time::NEVER);
            for own in calendar.reservations_of(node, now).skip_while(|own| own.start < from) {
                if own.start >= until {
                    *undrawn = own.start;
                    break;
                }
                let cores = Room::of_cores(own.cores.min(nodes.all(node).cores));
                profile.book(own.start.max(now), own.end, cores, unlisted(nodes));
            }
        }
        profile
    }

    /// What stays free on a node from now until `end`, which is within a booking or a reservation of it.
    #[inline]
    pub(crate) fn least_from_now(
        &mut self,
        snapshot: Snapshot<'_>,
        node: usize,
        end: Time,
    ) -> Room {
        match self.shadow {
            Some(_) => snapshot.nodes.free(node).least(self.beside[node]),
            None => self.profile(snapshot, node, end).least_until(end),
        }
    }

    #[inline]
    pub(crate) fn shadow(&self) -> Option<(Time, u32)> {
        self.shadow
    }

    /// A job is about to take `holding` from now until `end`.
    #[inline]
    pub(crate) fn note_start(&mut self, (now, end): (Time, Time), holding: &Holding) {
        for &(node, room) in holding.iter().filter(|_| self.shadow.is_some_and(|own| own.0 < end)) {
            self.beside[node as usize] = self.beside[node as usize].minus(room);
        }
        for &(node, room) in holding.iter().filter(|_| !self.drawn.is_empty()) {
            match &mut self.profiles[..] {
                [(only, _)] => only.subtract(now, end, room),
                all if all[node as usize].0.is_drawn() => {
                    all[node as usize].0.book(now, end, room, &[])
                }
                _ => {}
            }
        }
    }

    /// The earliest start of a job, if there is one up to `horizon`. There is none before `from`.
    pub(crate) fn earliest(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        (from, horizon): (Time, Time),
    ) -> Option<Time> {
        let Snapshot { nodes, calendar, now } = snapshot;
        self.offers.clear();
        let mut start = None;
        if let Some(need) =
            demand.plain_need().filter(|_| !self.has_bookings && !nodes.has_room(demand))
        {
            let outlook = self.outlook.get_or_insert_with(|| Outlook::new(nodes, *demand.shape));
            let unreserved = outlook.earliest(nodes, (need, demand), now + Span::INSTANT)?;
            start = Some(unreserved).filter(|&start| start + duration <= calendar.first_reserved());
        }
        let start = start.or_else(|| self.search(snapshot, demand, duration, (from, horizon)))?;
        self.found = (start, start + duration);
        Some(start).filter(|&start| start <= horizon)
    }

    /// Books what was last found, and tells of the nodes that a job could still start on.
    pub(crate) fn book(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        is_last: bool,
        mut tell: impl FnMut(usize, Time),
    ) {
        let (Snapshot { nodes, calendar, .. }, (start, end)) = (snapshot, self.found);
        self.has_bookings = true;
        if let Some(outlook) = self.outlook.as_ref().filter(|_| self.offers.is_empty()) {
            if is_last && calendar.first_reserved() == Time::NEVER {
                return self.book_alone(nodes, demand, tell);
            }
            let offer = |node| Offer::new(nodes, demand.shape, node, outlook.free(nodes, node));
            self.offers.extend(demand.allowed.ones().filter_map(offer));
        }
        let holding = match demand.is_irregular() {
            true => selection::choose(nodes, demand, &self.offers).expect("the offers are enough"),
            false => {
                // The nodes that are free now are the ones that other jobs could use meanwhile.
                self.offers.sort_by_key(|offer| nodes.free(offer.node as usize).cores);
                selection::in_order(nodes, demand.shape, self.offers.iter().copied())
            }
        };
        for (node, room) in holding.into_iter().map(|(node, room)| (node as usize, room)) {
            self.profile(snapshot, node, end).book(start, end, room, unlisted(nodes));
            tell(node, start);
        }
    }

    /// The same for a booking that has no other beside it, and so needs no profiles. It takes the full nodes first,
    /// and those are left out, since no job can start on them.
    fn book_alone(&mut self, nodes: &Nodes, demand: Demand<'_>, mut tell: impl FnMut(usize, Time)) {
        let (outlook, shape) = (self.outlook.as_ref().expect("it has the nodes"), demand.shape);
        let mut of_full = outlook.total();
        self.emptiest_last.clear();
        for node in
            common(demand.allowed, nodes.with_free_cores()).filter(|&node| outlook.gain(node) > 0)
        {
            of_full -= outlook.gain(node);
            self.emptiest_last.push(u64::from(nodes.free(node).cores) << 32 | node as u64);
        }
        let (start, mut spare) = (self.found.0, nodes.free_cores());
        let mut lacking = shape.need().saturating_sub(of_full);
        self.emptiest_last.sort_unstable();
        for (index, node) in
            (of_full..).zip(self.emptiest_last.iter().map(|&own| own as u32 as usize))
        {
            if lacking == 0 {
                break;
            }
            let (free, gain) = (outlook.free(nodes, node), outlook.gain(node).min(lacking));
            let left = free.minus(nodes.share(shape, (index, node), gain, free.gpus).1);
            self.beside[node] = left;
            tell(node, start);
            (lacking, spare) =
                (lacking - gain, spare - nodes.free(node).cores.saturating_sub(left.cores));
        }
        self.shadow = Some((start, spare));
    }

    #[inline]
    fn offer(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        node: usize,
        (start, duration): (Time, Span),
    ) -> Option<Offer> {
        let (end, parts) = (start + duration, unlisted(snapshot.nodes));
        Offer::new(
            snapshot.nodes,
            demand.shape,
            node,
            self.profile(snapshot, node, end).least(start, end, parts),
        )
    }

    /// The first time from `start` up to `horizon` at which a node gives at least `gain` for `duration`.
    #[inline]
    fn first_gain(
        &mut self,
        snapshot: Snapshot<'_>,
        (shape, gain): (&Shape, u32),
        node: usize,
        (mut start, duration, horizon): (Time, Span, Time),
    ) -> Option<Time> {
        let (all, parts) = (snapshot.nodes.all(node), unlisted(snapshot.nodes));
        let is_enough = |room| shape.gain(room, all) >= gain;
        // The calendar is read only as far as the job reaches.
        loop {
            let profile = self.profile(snapshot, node, start + duration);
            start = profile.earliest(duration, (start, horizon), parts, is_enough)?;
            if start + duration <= self.profiles[node].1 {
                return Some(start);
            }
        }
    }

    /// Finds the earliest start in the profiles, and lists the nodes that could take the job then.
    fn search(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        (from, horizon): (Time, Time),
    ) -> Option<Time> {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        // A lone node must give all. Of others, only the times matter at which they give anything.
        let least =
            (shape, if nodes.count() == 1 && !demand.is_irregular() { shape.need() } else { 1 });
        self.changes.clear();
        let mut until = horizon;
        for node in demand.allowed.ones() {
            if let Some(time) = self.first_gain(snapshot, least, node, (from, duration, until)) {
                self.changes.push(Reverse((time, node)));
                until =
                    if least.1 == shape.need() && !demand.is_irregular() { time } else { until };
            }
        }
        self.gains.fill(0);
        // A node's gain can only have fallen since its last change, so their sum is an upper bound.
        let mut total = 0;
        while let Some(Reverse((time, node))) =
            self.changes.pop().filter(|next| next.0.0 <= horizon)
        {
            let gain =
                self.offer(snapshot, demand, node, (time, duration)).map_or(0, |offer| offer.gain);
            total = total - std::mem::replace(&mut self.gains[node], gain) + gain;
            let next = match self.profiles[node].0.next_change(time, unlisted(nodes)) {
                Some(next) if gain == 0 => {
                    self.first_gain(snapshot, least, node, (next, duration, horizon))
                }
                next => next,
            };
            self.changes.extend(next.map(|next| Reverse((next, node))));
            if total < shape.need() || self.changes.peek().is_some_and(|next| next.0.0 <= time) {
                continue;
            }
            self.offers.clear();
            for node in demand.allowed.ones() {
                let offer = (self.gains[node] > 0)
                    .then(|| self.offer(snapshot, demand, node, (time, duration)))
                    .flatten();
                self.gains[node] = offer.map_or(0, |offer| offer.gain);
                self.offers.extend(offer);
            }
            total = self.offers.iter().map(|offer| offer.gain).sum();
            let is_met = || {
                !demand.is_irregular() || selection::choose(nodes, demand, &self.offers).is_some()
            };
            if total >= shape.need() && is_met() {
                return Some(time);
            }
        }
        None
    }
}

/// The running jobs whose ends are no steps of a profile. A lone node may run thousands, and a pass reads few.
#[inline]
fn unlisted(nodes: &Nodes) -> &[RunningPart] {
    if nodes.count() == 1 { nodes.parts(0) } else { &[] }
}
