//! Reservations and outages, as time reaches them.

use fixedbitset::FixedBitSet;

use super::machines::node_set;
use crate::model::layout::Layout;
use crate::model::{Cluster, Span, Time};

/// Some nodes, or some cores of a site without nodes, for a time.
#[derive(Debug, Clone)]
pub(super) struct Closure {
    pub(super) start: Time,
    pub(super) end: Time,
    pub(super) nodes: FixedBitSet,
    /// Of each of them. It may be more than they have.
    pub(super) cores: u32,
}

/// An outage begins or ends.
#[derive(Debug, Clone, Copy)]
pub(super) struct Turn {
    at: Time,
    pub(super) begins: bool,
    pub(super) outage: usize,
}

#[derive(Debug)]
pub(super) struct Calendar {
    /// In the cluster's order.
    pub(super) reservations: Vec<Closure>,
    pub(super) outages: Vec<Closure>,
    /// The reservations that have not ended, in order of their starts.
    pending: Vec<usize>,
    /// For each node, its reservations that have not ended, the next one last.
    ahead: Vec<Vec<usize>>,
    /// For each node, when the first of those begins.
    reserved_from: Vec<Time>,
    /// Those still to come, the next one last.
    turns: Vec<Turn>,
    /// When reservations begin or end, the next time last.
    changes: Vec<Time>,
}

impl Calendar {
    pub(super) fn new(layout: &Layout) -> Self {
        let closure = |at: Span, duration: Span, names: &[String], cores: Option<u32>| {
            let nodes = node_set(layout, layout.nodes_named(names));
            let cores = cores.filter(|_| !layout.has_nodes()).unwrap_or(u32::MAX);
            Closure { start: Time::ZERO + at, end: Time::ZERO + at + duration, nodes, cores }
        };
        let Cluster { reservations, outages, nodes, .. } = &*layout.cluster;
        let reservations: Vec<_> =
            reservations.iter().map(|r| closure(r.at, r.duration, &r.nodes, r.cores)).collect();
        let outages: Vec<_> =
            outages.iter().map(|o| closure(o.at, o.duration, &o.nodes, o.cores)).collect();
        let turns = outages.iter().enumerate().flat_map(|(outage, closure)| {
            [(closure.start, true), (closure.end, false)].map(|(at, begins)| Turn {
                at,
                begins,
                outage,
            })
        });
        let mut turns: Vec<Turn> = turns.collect();
        turns.sort_by_key(|turn| std::cmp::Reverse((turn.at, turn.begins)));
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
        let mut calendar =
            Self { reservations, outages, pending, ahead, reserved_from, turns, changes };
        calendar.forget_ended(Time::ZERO);
        calendar
    }

    /// When anything next begins or ends.
    #[inline]
    pub(super) fn next_time(&self) -> Time {
        let turn = self.turns.last().map_or(Time::NEVER, |turn| turn.at);
        self.changes.last().map_or(turn, |&change| change.min(turn))
    }

    /// Goes on to `now`, and gives the turns of outages until then, in order.
    pub(super) fn advance(&mut self, now: Time) -> Vec<Turn> {
        if self.changes.last().is_some_and(|&change| change <= now) {
            self.changes.truncate(self.changes.partition_point(|&change| change > now));
            self.forget_ended(now);
        }
        std::iter::from_fn(|| self.turns.pop_if(|turn| turn.at <= now)).collect()
    }

    fn forget_ended(&mut self, now: Time) {
        self.pending.retain(|&index| self.reservations[index].end > now);
        for (own, from) in self.ahead.iter_mut().zip(&mut self.reserved_from) {
            while own.pop_if(|index| self.reservations[*index].end <= now).is_some() {}
            *from = own.last().map_or(Time::NEVER, |&index| self.reservations[index].start);
        }
    }

    /// When a node's next reservation begins, or its present one began.
    #[inline]
    pub(super) fn reserved_from(&self, node: usize) -> Time {
        self.reserved_from[node]
    }

    /// The reservations that hold at some time from `from` until `until`.
    #[inline]
    pub(super) fn reservations_between(
        &self,
        from: Time,
        until: Time,
    ) -> impl Iterator<Item = &Closure> {
        let pending = self.pending.iter().map(|&index| &self.reservations[index]);
        pending.take_while(move |own| own.start < until).filter(move |own| own.end > from)
    }

    /// Whether an outage or a reservation that began after `since` holds a node at `now`.
    pub(super) fn has_closed(&self, node: usize, since: Time, now: Time) -> bool {
        let mut closures = self.outages.iter().chain(self.reservations_of(node, now));
        closures
            .any(|own| own.nodes[node] && since < own.start && (own.start..own.end).contains(&now))
    }

    /// A node's reservations that have not ended, in order of their starts.
    pub(super) fn reservations_of(&self, node: usize, now: Time) -> impl Iterator<Item = &Closure> {
        self.ahead[node]
            .iter()
            .rev()
            .map(|&index| &self.reservations[index])
            .filter(move |own| own.end > now)
    }
}
