//! Reservations of whole nodes from an expected start, as Slurm's backfill pass makes them.

use fixedbitset::FixedBitSet;

use super::releases::{Releases, expected};
use super::shared::Shared;
use super::snapshot::Snapshot;
use crate::model::room::Room;
use crate::model::{Passes, Span, Time};
use crate::queue::nodes::selection::{self, Offer, Ready};
use crate::queue::nodes::{Demand, Holding, have_in_common};

/// Slurm releases running jobs in groups. The first spans this, and each later one twice as much.
const FIRST_GROUP: Span = Span::from_secs(30);

#[derive(Debug, Default)]
struct Booking {
    start: Time,
    end: Time,
    nodes: FixedBitSet,
}

/// The nodes that were last found open. Like jobs come in a row, and each need only add the newest bookings.
#[derive(Debug, Default)]
struct Opening {
    /// For which need, from when and for how long.
    asked: Option<(u32, Time, Span)>,
    booked: usize,
    nodes: FixedBitSet,
    /// When more may be.
    later: Time,
}

#[derive(Debug)]
pub(crate) struct WholeNodePlan {
    resolution: Span,
    unix_zero: Span,
    releases: Releases,
    /// Those of this pass come first, and the others are kept to be used again.
    bookings: Vec<Booking>,
    booked: usize,
    /// For a start now, and for a later one.
    openings: [Opening; 2],
    /// The start and the end of the booking that was last found.
    found: (Time, Time),
    /// For the job that is being placed: the nodes that no booking closes to it, and those of them that
    /// could take their part.
    open: FixedBitSet,
    ready: FixedBitSet,
    shared: Shared,
    offers: Vec<Offer>,
}

impl WholeNodePlan {
    pub(crate) fn new(nodes: usize, passes: &Passes) -> Self {
        Self {
            resolution: passes.bf_resolution,
            unix_zero: passes.unix_zero,
            releases: Releases::new(nodes),
            bookings: Vec::new(),
            booked: 0,
            openings: Default::default(),
            found: Default::default(),
            open: FixedBitSet::with_capacity(nodes),
            ready: FixedBitSet::with_capacity(nodes),
            shared: Shared::new(nodes),
            offers: Vec::new(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.releases.clear();
        self.booked = 0;
        self.openings.iter_mut().for_each(|opening| opening.asked = None);
    }

    /// A job is about to start, so the running jobs are no longer those that were listed.
    pub(crate) fn note_start(&mut self) {
        self.releases.clear();
    }

    /// Whether a job could start now on nodes that no booking closes to it.
    pub(crate) fn lets_start(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> bool {
        self.find_open(snapshot, demand, snapshot.now, duration);
        snapshot.nodes.has_room(Demand { allowed: &self.open, ..demand })
    }

    /// The nodes that it would get.
    pub(crate) fn place(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
    ) -> Option<Holding> {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        if !self.lets_start(snapshot, demand, duration) {
            return None;
        }
        if !demand.may_share && shape.nodes > 1 && nodes.weights().is_none() {
            self.open.intersect_with(nodes.idle());
            let mut runs = selection::ready_now(nodes, shape, &self.open).choice()?;
            runs.sort_unstable_by_key(|run| run.start);
            let part = |(index, node)| nodes.share(shape, (index, node), 1, nodes.free(node).gpus);
            return Some((0..).zip(runs.into_iter().flatten()).map(part).collect());
        }
        if nodes.are_plain_to(demand) {
            nodes.keep_ready(demand, &mut self.open);
            return selection::ready_now(nodes, shape, &self.open).holding();
        }
        self.offers.clear();
        for node in nodes.likely(Demand { allowed: &self.open, ..demand }) {
            if let Some(offer) = Offer::new(nodes, shape, node, nodes.free(node)) {
                self.offers.push(offer);
            }
        }
        selection::choose(nodes, demand, &self.offers)
    }

    /// Finds the nodes on which a job is expected to start, if that is up to `horizon`, and gives the start
    /// of its booking. It is first tried at `floor`, which moves on for as long as the open nodes are too few.
    pub(crate) fn earliest(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        (floor, horizon): (&mut Time, Time),
    ) -> Option<Time> {
        let mut from = *floor;
        let start = loop {
            // The job is tried on the nodes that are open now, and again when the next booking ends.
            let later = self.find_open(snapshot, demand, from, duration);
            let released = self.expected_start(snapshot, demand, later.min(horizon));
            if released.is_none() && from == *floor {
                *floor = later;
            }
            from = match released.filter(|&released| released <= later) {
                None => Some(later).filter(|&later| later <= horizon && later < Time::NEVER)?,
                Some(released) => {
                    let start = released.max(from);
                    self.choose(snapshot, demand, released);
                    let is_closed =
                        |(_, nodes): (Time, &FixedBitSet)| have_in_common(nodes, &self.ready, 1);
                    let booked = booked(&self.bookings[..self.booked], start, duration);
                    if start == from
                        || !booked.chain(reserved(snapshot, start, duration)).any(is_closed)
                    {
                        break start;
                    }
                    Some(start).filter(|&start| start <= horizon)?
                }
            };
        };
        let round = |time: Time| self.round_down(time, self.resolution);
        self.found = (round(start), round(start + duration).max(round(start) + self.resolution));
        Some(self.found.0)
    }

    /// Books what was last found, and gives its start and its nodes.
    pub(crate) fn book(&mut self) -> (Time, &FixedBitSet) {
        if self.booked == self.bookings.len() {
            self.bookings.push(Booking::default());
        }
        let booking = &mut self.bookings[self.booked];
        self.booked += 1;
        (booking.start, booking.end) = self.found;
        booking.nodes.clone_from(&self.ready);
        (booking.start, &booking.nodes)
    }

    /// Sets the nodes that are open for `duration` from `from`, and gives when more may be.
    fn find_open(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        from: Time,
        duration: Span,
    ) -> Time {
        let opening = &mut self.openings[usize::from(from > snapshot.now)];
        let asked = demand.need.map(|need| (need, from, duration));
        if asked.is_none() || asked != opening.asked {
            (opening.asked, opening.booked, opening.later) = (asked, 0, Time::NEVER);
            opening.nodes.clone_from(demand.allowed);
            reserved(snapshot, from, duration).for_each(|period| opening.close(demand, period));
        }
        let bookings =
            &self.bookings[std::mem::replace(&mut opening.booked, self.booked)..self.booked];
        booked(bookings, from, duration).for_each(|period| opening.close(demand, period));
        self.open.as_mut_slice().copy_from_slice(opening.nodes.as_slice());
        self.shared.clear();
        opening.later
    }

    /// Releases the running jobs on the open nodes group by group until the job fits, and gives the end
    /// of the last. Gives nothing if the job does not fit by `limit`.
    fn expected_start(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        limit: Time,
    ) -> Option<Time> {
        let Snapshot { nodes, now, .. } = snapshot;
        if self.open.is_clear()
            || limit < Time::NEVER && !demand.may_share && !self.fits(snapshot, demand, limit)
        {
            return None;
        }
        if self.fits(snapshot, demand, now) {
            return Some(now);
        }
        let ends = nodes.ends();
        let next_on_open = |from: usize| {
            (from..ends.len()).find(|&index| nodes.holds_any(ends[index].1, &self.open))
        };
        let first = expected(ends[next_on_open(0)?].0, now);
        let origin = self.round_down(first, FIRST_GROUP) + FIRST_GROUP;
        let (mut window, mut released) = (FIRST_GROUP, 0);
        loop {
            // Slurm ends a group at a job on the open nodes whose successor on any node is past the
            // window. So a group often reaches one job beyond it.
            let within = ends.partition_point(|own| expected(own.0, now) <= origin + window);
            let is_on_open = |&index: &usize| nodes.holds_any(ends[index].1, &self.open);
            let split = within.saturating_sub(1).max(released);
            let last = (split..ends.len())
                .find(is_on_open)
                .or_else(|| (released..split).rfind(is_on_open))?;
            let end = expected(ends[last].0, now);
            if self.fits(snapshot, demand, end.min(limit)) {
                return Some(end);
            }
            released = last + 1;
            let next = expected(ends.get(released).filter(|_| end < limit)?.0, now);
            window = window * 2;
            while origin + window < next {
                window = window * 2;
            }
        }
    }

    /// Slurm rounds its times by the Unix clock.
    fn round_down(&self, time: Time, step: Span) -> Time {
        let past =
            (time.as_micros() % step.as_micros() + self.unix_zero.as_micros()) % step.as_micros();
        Time::from_micros(time.as_micros().saturating_sub(past))
    }

    /// Whether enough open nodes could take their part at `time`.
    fn fits(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, time: Time) -> bool {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        if !demand.may_share && shape.nodes > 0 {
            return self.releases.has_idle(snapshot, time, &self.open, shape.nodes);
        }
        if demand.is_irregular() {
            self.find_ready(snapshot, demand, time);
            return self.holding_at(snapshot, demand, time).is_some();
        }
        let of_shared = self.find_shared(snapshot, demand, time);
        let most_of_one = if shape.nodes == 0 { nodes.most_cores() } else { 1 };
        let idle = shape.need().saturating_sub(of_shared).div_ceil(most_of_one);
        (idle == 0 || self.releases.has_idle(snapshot, time, &self.open, idle))
            && (shape.need() == 1 || {
                self.find_ready(snapshot, demand, time);
                self.ready_at(snapshot, demand, time).are_enough()
            })
    }

    /// Brings the open nodes that the job could share up to `time`, and gives the most that they give it.
    #[inline]
    fn find_shared(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, time: Time) -> u32 {
        let vacancies =
            if demand.may_share { self.releases.vacancies_until(snapshot, time) } else { &[] };
        self.shared.advance(snapshot.nodes, Demand { allowed: &self.open, ..demand }, vacancies)
    }

    /// Sets the open nodes that could take their part at `time`.
    fn find_ready(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, time: Time) {
        self.find_shared(snapshot, demand, time);
        let idle =
            self.releases.idle_at(snapshot, time).as_slice().iter().zip(self.open.as_slice());
        let blocks = self.ready.as_mut_slice().iter_mut().zip(self.shared.nodes().as_slice());
        blocks.zip(idle).for_each(|((ready, shared), (idle, open))| *ready = shared | idle & open);
    }

    /// Those that were found ready at `time`.
    #[inline]
    fn ready_at<'a>(
        &'a mut self,
        snapshot: Snapshot<'a>,
        demand: Demand<'a>,
        time: Time,
    ) -> Ready<'a, impl Fn(usize) -> Room> {
        let (idle, shared) = (self.releases.idle_at(snapshot, time), &self.shared);
        let shared = move |node: usize| shared.free(node);
        Ready { nodes: snapshot.nodes, shape: demand.shape, set: &self.ready, idle, shared }
    }

    /// Leaves in `ready` the nodes that the job would get at `start`.
    fn choose(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, start: Time) {
        self.find_ready(snapshot, demand, start);
        if snapshot.nodes.weights().is_none() && !demand.is_irregular() {
            let runs = match !demand.may_share && demand.shape.nodes > 0 {
                true => self.ready_at(snapshot, demand, start).by_count(),
                false => self.ready_at(snapshot, demand, start).choice(),
            };
            let runs = runs.expect("the nodes are enough");
            self.ready.clear();
            runs.into_iter().for_each(|run| self.ready.insert_range(run));
        } else if let Some(holding) = self.holding_at(snapshot, demand, start) {
            self.ready.clear();
            self.ready.extend(holding.iter().map(|part| part.0 as usize));
        }
    }

    /// What the job would get of the nodes that were found ready at `time`.
    fn holding_at(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        time: Time,
    ) -> Option<Holding> {
        let (nodes, idle) = (snapshot.nodes, self.releases.idle_at(snapshot, time));
        let free = |node: usize| if idle[node] { nodes.all(node) } else { self.shared.free(node) };
        self.offers.clear();
        self.offers.extend(
            self.ready.ones().filter_map(|node| Offer::new(nodes, demand.shape, node, free(node))),
        );
        selection::choose(nodes, demand, &self.offers)
    }
}

impl Opening {
    #[inline]
    fn close(&mut self, demand: Demand<'_>, (end, nodes): (Time, &FixedBitSet)) {
        let open = self.nodes.as_mut_slice().iter_mut();
        open.zip(nodes.as_slice()).for_each(|(open, node)| *open &= !node);
        if end < self.later && have_in_common(nodes, demand.allowed, 1) {
            self.later = end;
        }
    }
}

/// The end and the nodes of each booking that a job from `from` on would run into. A job that ends just as a
/// booking begins is taken to run into it.
#[inline]
fn booked(
    bookings: &[Booking],
    from: Time,
    duration: Span,
) -> impl Iterator<Item = (Time, &FixedBitSet)> {
    let until = from + duration;
    let booked = bookings.iter().filter(move |own| own.end > from && own.start <= until);
    booked.map(|own| (own.end, &own.nodes))
}

/// The same of the calendar's reservations.
#[inline]
fn reserved(
    snapshot: Snapshot<'_>,
    from: Time,
    duration: Span,
) -> impl Iterator<Item = (Time, &FixedBitSet)> {
    snapshot.calendar.reservations_between(from, from + duration).map(|own| (own.end, &own.nodes))
}
