//! The nodes on which one job could take its part beside other jobs, as those end.

use fixedbitset::FixedBitSet;

use super::releases::Vacancy;
use crate::model::room::Room;
use crate::queue::nodes::{Demand, Nodes};

/// A job is tried at ever later times, and each try goes on from the last.
#[derive(Debug)]
pub(super) struct Shared {
    /// How many vacancies it has read, once it has begun.
    read: Option<usize>,
    nodes: FixedBitSet,
    /// What is free on each of those and what that gives, and the sum.
    offers: Vec<(Room, u32)>,
    total: u32,
}

impl Shared {
    pub(super) fn new(nodes: usize) -> Self {
        let offers = vec![Default::default(); nodes];
        Self { read: None, nodes: FixedBitSet::with_capacity(nodes), offers, total: 0 }
    }

    /// Makes it ready for another demand.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.read = None;
    }

    /// Goes on to the end of these vacancies, and gives what the nodes give then. One that has fallen idle counts
    /// with what it gave before.
    #[inline]
    pub(super) fn advance(
        &mut self,
        nodes: &Nodes,
        demand: Demand<'_>,
        vacancies: &[Vacancy],
    ) -> u32 {
        let read = self.read.replace(vacancies.len());
        if read.is_none() {
            self.nodes.clear();
            self.total = 0;
            nodes
                .likely_shared(demand)
                .for_each(|node| self.add(nodes, demand, node, nodes.free(node)));
        }
        for &Vacancy { node, free, .. } in &vacancies[read.unwrap_or(0)..] {
            if demand.allowed[node as usize] {
                self.add(nodes, demand, node as usize, free);
            }
        }
        self.total
    }

    #[inline(always)]
    fn add(&mut self, nodes: &Nodes, demand: Demand<'_>, node: usize, free: Room) {
        let gain = demand.shape.gain(free, nodes.all(node));
        if gain > 0 {
            let before = if self.nodes.put(node) { self.offers[node].1 } else { 0 };
            (self.offers[node], self.total) = ((free, gain), self.total + gain - before);
        }
    }

    #[inline]
    pub(super) fn nodes(&self) -> &FixedBitSet {
        &self.nodes
    }

    #[inline]
    pub(super) fn free(&self, node: usize) -> Room {
        self.offers[node].0
    }
}
