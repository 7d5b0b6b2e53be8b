//! Reservations and outages, as time reaches them.

use std::cell::Cell;
use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::model::layout::Layout;
use crate::model::{Cluster, Span, Time};
use crate::queue::nodes::node_set;

/// Some nodes, or some cores of a site without nodes, for a time.
#[derive(Debug, Clone)]
pub(crate) struct Period {
    pub(crate) start: Time,
    pub(crate) end: Time,
    pub(crate) nodes: FixedBitSet,
    /// Of each of them. It may be more than they have.
    pub(crate) cores: u32,
}

/// An outage begins or ends.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OutageChange {
    at: Time,
    pub(crate) begins: bool,
    pub(crate) outage: usize,
}

#[derive(Debug)]
pub(crate) struct Calendar {
    /// In the cluster's order.
    reservations: Vec<Period>,
    pub(crate) outages: Vec<Period>,
    /// The times of each reservation that has a name, in order, and a number for each name.
    times: Vec<Vec<usize>>,
    numbers: FxHashMap<String, usize>,
    /// The reservations that have not ended, in order of their starts.
    pending: VecDeque<usize>,
    /// For each node, its reservations that have not ended, the next one last.
    ahead: Vec<Vec<usize>>,
    /// For each node, when the first of those begins.
    reserved_from: Vec<Time>,
    /// Those still to come, the next one last.
    outage_changes: Vec<OutageChange>,
    /// When reservations begin or end, the next time last.
    changes: Vec<Time>,
    looks: Cell<u64>,
}

impl Calendar {
    pub(crate) fn new(layout: &Layout) -> Self {
        let period = |at: Span, duration: Span, names: &[String], cores: Option<u32>| {
            let nodes = node_set(layout, layout.nodes_named(names));
            let cores = cores.filter(|_| !layout.has_nodes()).unwrap_or(u32::MAX);
            Period { start: Time::ZERO + at, end: Time::ZERO + at + duration, nodes, cores }
        };
        let Cluster { reservations, outages, nodes, .. } = &*layout.cluster;
        let reservations: Vec<_> =
            reservations.iter().map(|r| period(r.at, r.duration, &r.nodes, r.cores)).collect();
        let mut outages: Vec<_> =
            outages.iter().map(|o| period(o.at, o.duration, &o.nodes, o.cores)).collect();
        let endless = outages.iter_mut().filter(|own| own.end >= Time::ZERO + Span::LIMIT);
        endless.for_each(|own| own.end = Time::NEVER);
        let outage_changes = outages.iter().enumerate().flat_map(|(outage, period)| {
            [(period.start, true), (period.end, false)].map(|(at, begins)| OutageChange {
                at,
                begins,
                outage,
            })
        });
        let mut outage_changes: Vec<OutageChange> = outage_changes.collect();
        outage_changes.sort_by_key(|change| std::cmp::Reverse((change.at, change.begins)));
        let mut changes: Vec<Time> =
            reservations.iter().flat_map(|own| [own.start, own.end]).collect();
        changes.sort_unstable_by(|a, b| b.cmp(a));
        let mut ahead = vec![Vec::new(); nodes.len().max(1)];
        for (index, reservation) in reservations.iter().enumerate() {
            reservation.nodes.ones().for_each(|node| ahead[node].push(index));
        }
        ahead
            .iter_mut()
            .for_each(|own| own.sort_by_key(|&index| std::cmp::Reverse(reservations[index].start)));
        let reserved_from = vec![Time::NEVER; ahead.len()];
        let mut pending: Vec<usize> = (0..reservations.len()).collect();
        pending.sort_by_key(|&index| reservations[index].start);
        let (mut times, mut numbers) = (Vec::new(), FxHashMap::default());
        for &index in &pending {
            let number = *numbers
                .entry(layout.cluster.reservations[index].name.clone())
                .or_insert(times.len());
            times.resize_with(numbers.len(), Vec::new);
            times[number].push(index);
        }
        let mut calendar = Self {
            reservations,
            outages,
            times,
            numbers,
            pending: pending.into(),
            ahead,
            reserved_from,
            outage_changes,
            changes,
            looks: Cell::new(0),
        };
        calendar.forget_ended(Time::ZERO);
        calendar
    }

    /// The number of the reservation that has this name.
    pub(crate) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// Each time that the reservation of that number comes.
    pub(crate) fn times_of(&self, number: usize) -> impl Iterator<Item = &Period> {
        self.times[number].iter().map(|&index| &self.reservations[index])
    }

    /// The first of those that has not ended.
    pub(crate) fn next_time_of(&self, number: usize, now: Time) -> Option<&Period> {
        let times = &self.times[number];
        let next =
            times.get(times.partition_point(|&index| self.reservations[index].end <= now))?;
        Some(&self.reservations[*next])
    }

    /// When anything next begins or ends.
    #[inline]
    pub(crate) fn next_time(&self) -> Time {
        let outage = self.outage_changes.last().map_or(Time::NEVER, |change| change.at);
        self.changes.last().map_or(outage, |&change| change.min(outage))
    }

    /// Goes on to `now`, and gives the turns of outages until then, in order.
    pub(crate) fn advance(&mut self, now: Time) -> Vec<OutageChange> {
        if self.changes.last().is_some_and(|&change| change <= now) {
            self.changes.truncate(self.changes.partition_point(|&change| change > now));
            self.forget_ended(now);
        }
        std::iter::from_fn(|| self.outage_changes.pop_if(|change| change.at <= now)).collect()
    }

    fn forget_ended(&mut self, now: Time) {
        let begun = self.pending.partition_point(|&index| self.reservations[index].start <= now);
        for place in (0..begun).rev() {
            if self.reservations[self.pending[place]].end <= now {
                self.pending.remove(place);
            }
        }
        for (own, from) in self.ahead.iter_mut().zip(&mut self.reserved_from) {
            while own.pop_if(|index| self.reservations[*index].end <= now).is_some() {}
            *from = own.last().map_or(Time::NEVER, |&index| self.reservations[index].start);
        }
    }

    /// How often a reservation has been looked at.
    pub(crate) fn looks(&self) -> u64 {
        self.looks.get()
    }

    #[inline]
    fn look_at(&self, index: usize) -> &Period {
        self.looks.set(self.looks.get() + 1);
        &self.reservations[index]
    }

    /// When the first reservation that has not ended begins, or began.
    #[inline]
    pub(crate) fn first_reserved(&self) -> Time {
        self.pending.front().map_or(Time::NEVER, |&index| self.reservations[index].start)
    }

    /// When a node's next reservation begins, or its present one began.
    #[inline]
    pub(crate) fn reserved_from(&self, node: usize) -> Time {
        self.reserved_from[node]
    }

    /// The reservations that hold at some time from `from` until `until`.
    #[inline]
    pub(crate) fn reservations_between(
        &self,
        from: Time,
        until: Time,
    ) -> impl Iterator<Item = &Period> {
        let pending = self.pending.iter().map(|&index| self.look_at(index));
        pending.take_while(move |own| own.start < until).filter(move |own| own.end > from)
    }

    /// Whether an outage or a reservation that began after `since` holds a node at `now`.
    pub(crate) fn has_closed(&self, node: usize, since: Time, now: Time) -> bool {
        let begun = self.reservations_of(node, now).take_while(|own| own.start <= now);
        let mut periods = self.outages.iter().chain(begun);
        periods
            .any(|own| own.nodes[node] && since < own.start && (own.start..own.end).contains(&now))
    }

    /// A node's reservations that have not ended, in order of their starts.
    pub(crate) fn reservations_of(&self, node: usize, now: Time) -> impl Iterator<Item = &Period> {
        self.ahead[node]
            .iter()
            .rev()
            .map(|&index| self.look_at(index))
            .filter(move |own| own.end > now)
    }
}
