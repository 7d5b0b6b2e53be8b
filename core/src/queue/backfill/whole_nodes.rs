//! Reservations of whole nodes from an expected start, as Slurm's backfill pass makes them.

use fixedbitset::FixedBitSet;

use super::releases::{Releases, Vacancy, expected};
use super::snapshot::Snapshot;
use crate::model::room::Room;
use crate::model::{Passes, Span, Time};
use crate::queue::nodes::selection;
use crate::queue::nodes::selection::Offer;
use crate::queue::nodes::{Demand, Holding, have_in_common};

/// Slurm releases running jobs in groups. The first spans this, and each later one twice as much.
const FIRST_GROUP: Span = Span::from_secs(30);

#[derive(Debug, Default)]
struct Booking {
    start: Time,
    end: Time,
    nodes: FixedBitSet,
}

#[derive(Debug)]
pub(crate) struct WholeNodePlan {
    resolution: Span,
    unix_zero: Span,
    releases: Releases,
    /// Those of this pass come first, and the others are kept to be used again.
    bookings: Vec<Booking>,
    booked: usize,
    /// For the job that is being placed: the nodes that no booking closes to it, those of them that
    /// could take their part, and what is free on each of those that is not idle.
    open: FixedBitSet,
    ready: FixedBitSet,
    free: Vec<Room>,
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
            open: FixedBitSet::with_capacity(nodes),
            ready: FixedBitSet::with_capacity(nodes),
            free: vec![Room::default(); nodes],
            offers: Vec::new(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.releases.clear();
        self.booked = 0;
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
        if shape.nodes == 1 && nodes.weights().is_none() && !demand.is_irregular() {
            self.find_open(snapshot, demand, snapshot.now, duration);
            nodes.keep_ready(demand, &mut self.open);
            self.open.minimum()?;
            let node = selection::tightest(&self.open, |node| {
                shape.usable_cores(nodes.free(node)) / shape.cores
            });
            return Some(vec![nodes.share(shape, (0, node), 1, nodes.free(node).gpus)]);
        }
        if !self.lets_start(snapshot, demand, duration) {
            return None;
        }
        if !demand.may_share && shape.nodes > 1 && nodes.weights().is_none() {
            self.open.intersect_with(nodes.idle());
            selection::keep_runs(&mut self.open, shape.nodes);
            let part = |(index, node)| nodes.share(shape, (index, node), 1, nodes.free(node).gpus);
            return Some((0..shape.nodes).zip(self.open.ones()).map(part).collect());
        }
        self.offers.clear();
        for node in nodes.likely(Demand { allowed: &self.open, ..demand }) {
            if let Some(offer) = Offer::new(nodes, shape, node, nodes.free(node)) {
                self.offers.push(offer);
            }
        }
        selection::choose(nodes, demand, &self.offers)
    }

    /// Books the nodes on which a job is expected to start, if that is up to `horizon`. Gives the start
    /// of the booking, and its nodes.
    pub(crate) fn reserve(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        duration: Span,
        horizon: Time,
    ) -> Option<(Time, &FixedBitSet)> {
        let mut from = snapshot.now;
        let start = loop {
            // The job is tried on the nodes that are open now, and again when the next booking ends.
            let later = self.find_open(snapshot, demand, from, duration);
            let released = self.expected_start(snapshot, demand, later.min(horizon));
            from = match released.filter(|&released| released <= later) {
                None => Some(later).filter(|&later| later <= horizon && later < Time::NEVER)?,
                Some(released) => {
                    let start = released.max(from);
                    self.choose(snapshot, demand, released);
                    let is_closed =
                        |(_, nodes): (Time, &FixedBitSet)| have_in_common(nodes, &self.ready, 1);
                    if start == from
                        || !periods(&self.bookings[..self.booked], snapshot, start, duration)
                            .any(is_closed)
                    {
                        break start;
                    }
                    Some(start).filter(|&start| start <= horizon)?
                }
            };
        };
        let round = |time: Time| self.round_down(time, self.resolution);
        let (start, end) =
            (round(start), round(start + duration).max(round(start) + self.resolution));
        if self.booked == self.bookings.len() {
            self.bookings.push(Booking::default());
        }
        let booking = &mut self.bookings[self.booked];
        self.booked += 1;
        (booking.start, booking.end) = (start, end);
        booking.nodes.clone_from(&self.ready);
        Some((start, &booking.nodes))
    }

    /// Sets the nodes that are open for `duration` from `from`, and gives when more may be.
    fn find_open(
        &mut self,
        snapshot: Snapshot<'_>,
        demand: Demand<'_>,
        from: Time,
        duration: Span,
    ) -> Time {
        self.open.as_mut_slice().copy_from_slice(demand.allowed.as_slice());
        periods(&self.bookings[..self.booked], snapshot, from, duration).fold(
            Time::NEVER,
            |later, (end, nodes)| {
                let (open, mut closed) = (self.open.as_mut_slice().iter_mut(), 0);
                for ((open, node), allowed) in
                    open.zip(nodes.as_slice()).zip(demand.allowed.as_slice())
                {
                    *open &= !node;
                    closed |= node & allowed;
                }
                if closed != 0 { end.min(later) } else { later }
            },
        )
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
        match shape.nodes {
            _ if demand.is_irregular() => {
                self.find_ready(snapshot, demand, time);
                self.holding_at(snapshot, demand, time).is_some()
            }
            1 if self.releases.has_idle(snapshot, time, &self.open, 1) => true,
            1 if demand.may_share => {
                let takes_it = |own: &Vacancy| {
                    self.open[own.node as usize]
                        && shape.gain(own.free, nodes.all(own.node as usize)) > 0
                };
                nodes.has_room(Demand { allowed: &self.open, ..demand })
                    || self.releases.vacancies_until(snapshot, time).iter().rev().any(takes_it)
            }
            1.. if !demand.may_share => {
                self.releases.has_idle(snapshot, time, &self.open, shape.nodes)
            }
            _ => self.has_enough_ready(snapshot, demand, time),
        }
    }

    /// Sets the open nodes that could take their part at `time`.
    fn find_ready(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, time: Time) {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        let idle = self.releases.idle_at(snapshot, time);
        let blocks =
            self.ready.as_mut_slice().iter_mut().zip(idle.as_slice()).zip(self.open.as_slice());
        blocks.for_each(|((ready, idle), open)| *ready = idle & open);
        if demand.may_share {
            let vacancies = self.releases.vacancies_until(snapshot, time);
            let now = nodes
                .likely(Demand { allowed: &self.open, ..demand })
                .map(|node| (node, nodes.free(node)));
            let later = vacancies
                .iter()
                .map(|own| (own.node as usize, own.free))
                .filter(|own| self.open[own.0]);
            now.chain(later).for_each(|(node, free)| {
                if shape.gain(free, nodes.all(node)) > 0 {
                    self.ready.insert(node);
                    self.free[node] = free;
                }
            });
        }
    }

    /// Sets them, and gives whether they are enough.
    fn has_enough_ready(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, time: Time) -> bool {
        self.find_ready(snapshot, demand, time);
        let (nodes, shape, idle) =
            (snapshot.nodes, demand.shape, self.releases.idle_at(snapshot, time));
        match shape.nodes {
            0 => {
                let free = |node: usize| if idle[node] { nodes.all(node) } else { self.free[node] };
                let gains = self.ready.ones().map(|node| shape.gain(free(node), nodes.all(node)));
                gains
                    .scan(0, |sum, gain| {
                        *sum += gain;
                        Some(*sum)
                    })
                    .any(|sum| sum >= shape.cores)
            }
            nodes => self.ready.count_ones(..) >= nodes as usize,
        }
    }

    /// Leaves in `ready` the nodes that the job would get at `start`.
    fn choose(&mut self, snapshot: Snapshot<'_>, demand: Demand<'_>, start: Time) {
        let (nodes, shape) = (snapshot.nodes, demand.shape);
        self.find_ready(snapshot, demand, start);
        let is_simple = nodes.weights().is_none() && !demand.is_irregular();
        if shape.nodes > u32::from(demand.may_share) && is_simple {
            return selection::keep_runs(&mut self.ready, shape.nodes);
        }
        if shape.nodes == 1 && is_simple {
            let idle = self.releases.idle_at(snapshot, start);
            let free = |node: usize| if idle[node] { nodes.all(node) } else { self.free[node] };
            let node = selection::tightest(&self.ready, |node| {
                shape.usable_cores(free(node)) / shape.cores
            });
            self.ready.clear();
            return self.ready.insert(node);
        }
        if let Some(holding) = self.holding_at(snapshot, demand, start) {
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
        let free = |node: usize| if idle[node] { nodes.all(node) } else { self.free[node] };
        self.offers.clear();
        self.offers.extend(
            self.ready.ones().filter_map(|node| Offer::new(nodes, demand.shape, node, free(node))),
        );
        selection::choose(nodes, demand, &self.offers)
    }
}

/// The end and the nodes of each booking and reservation that a job from `from` on would run into. A job
/// that ends just as a booking begins is taken to run into it.
#[inline]
fn periods<'a>(
    bookings: &'a [Booking],
    snapshot: Snapshot<'a>,
    from: Time,
    duration: Span,
) -> impl Iterator<Item = (Time, &'a FixedBitSet)> {
    let until = from + duration;
    let booked = bookings.iter().filter(move |own| own.end > from && own.start <= until);
    let reserved = snapshot.calendar.reservations_between(from, until);
    booked.map(|own| (own.end, &own.nodes)).chain(reserved.map(|own| (own.end, &own.nodes)))
}
