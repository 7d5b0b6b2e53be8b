//! When one job is expected to have room, kept up from pass to pass.

use fixedbitset::FixedBitSet;

use crate::model::room::Room;
use crate::model::shape::Shape;
use crate::model::{Span, Time};
use crate::queue::nodes::{Demand, Holding, Nodes};

/// The nodes as they will be at one time, if the running jobs end as expected and no other starts.
///
/// The first job of a queue is asked about at every pass, and its start moves little between two. So this
/// moves by the few jobs that end in between, however many run.
#[derive(Debug)]
pub(super) struct Outlook {
    /// The jobs that end by then count as gone.
    until: Time,
    unheld: Vec<Room>,
    /// The need that it was last asked about, and the count of the outages' changes then.
    asked: Option<(u32, u64)>,
    shape: Shape,
    allowed: FixedBitSet,
    /// What each node gives towards that need, and their sum.
    gains: Vec<u32>,
    total: u32,
}

impl Outlook {
    /// It is to hear of every job that is put on the nodes or taken off from now on.
    pub(super) fn new(nodes: &Nodes, shape: Shape) -> Self {
        let mut outlook = Self {
            until: Time::ZERO,
            unheld: (0..nodes.count()).map(|node| nodes.unheld(node)).collect(),
            asked: None,
            shape,
            allowed: FixedBitSet::with_capacity(nodes.count()),
            gains: vec![0; nodes.count()],
            total: 0,
        };
        outlook.shift(nodes, &nodes.ends()[..outlook.gone(nodes)], Room::plus);
        outlook
    }

    /// A job that is expected to end at `end` has taken `holding` or given it up, as `change` says.
    #[inline]
    pub(super) fn note(
        &mut self,
        nodes: &Nodes,
        (end, holding): (Time, &Holding),
        change: impl Fn(Room, Room) -> Room,
    ) {
        if end > self.until {
            self.change(nodes, holding, &change);
        }
    }

    /// The first time from `soon` on at which a regular demand of that `need` is met.
    pub(super) fn earliest(
        &mut self,
        nodes: &Nodes,
        (need, demand): (u32, Demand<'_>),
        soon: Time,
    ) -> Option<Time> {
        let asked = Some((need, nodes.outage_changes()));
        if std::mem::replace(&mut self.asked, asked) != asked {
            (self.shape, self.total) = (*demand.shape, 0);
            self.allowed.clone_from(demand.allowed);
            self.gains.fill(0);
            demand.allowed.ones().for_each(|node| self.regain(nodes, node));
        }
        let (ends, need, mut gone) = (nodes.ends(), demand.shape.need(), self.gone(nodes));
        let is_too_early = self.total < need;
        let together = |a: &(Time, u32), b: &(Time, u32)| a.0 == b.0;
        for jobs in ends[gone..].chunk_by(together) {
            if self.total >= need && jobs[0].0 > soon {
                break;
            }
            self.shift(nodes, jobs, Room::plus);
            (self.until, gone) = (jobs[0].0, gone + jobs.len());
        }
        let earlier = ends[..gone].chunk_by(together).rev();
        for jobs in earlier.take_while(|jobs| !is_too_early && jobs[0].0 > soon) {
            self.shift(nodes, jobs, Room::minus);
            if self.total < need {
                self.shift(nodes, jobs, Room::plus);
                break;
            }
            let before = Time::ZERO + (jobs[0].0 - Time::ZERO - Span::INSTANT);
            (self.until, gone) = (before, gone - jobs.len());
        }
        (self.total >= need).then(|| ends[..gone].last().map_or(soon, |last| last.0.max(soon)))
    }

    /// What is free on a node at the time that was last given.
    #[inline]
    pub(super) fn free(&self, nodes: &Nodes, node: usize) -> Room {
        self.unheld[node].minus(Room::of_cores(nodes.lost_cores(node)))
    }

    /// What a node gives then.
    #[inline]
    pub(super) fn gain(&self, node: usize) -> u32 {
        self.gains[node]
    }

    /// What all nodes give then.
    pub(super) fn total(&self) -> u32 {
        self.total
    }

    fn gone(&self, nodes: &Nodes) -> usize {
        nodes.ends().partition_point(|own| own.0 <= self.until)
    }

    #[inline]
    fn shift(&mut self, nodes: &Nodes, jobs: &[(Time, u32)], change: impl Fn(Room, Room) -> Room) {
        jobs.iter().for_each(|&(_, slot)| self.change(nodes, nodes.holding(slot), &change));
    }

    #[inline]
    fn change(&mut self, nodes: &Nodes, holding: &Holding, change: &impl Fn(Room, Room) -> Room) {
        for &(node, room) in holding {
            let node = node as usize;
            self.unheld[node] = change(self.unheld[node], room);
            if self.allowed[node] {
                self.regain(nodes, node);
            }
        }
    }

    #[inline]
    fn regain(&mut self, nodes: &Nodes, node: usize) {
        let gain = self.shape.gain(self.free(nodes, node), nodes.all(node));
        self.total = self.total - std::mem::replace(&mut self.gains[node], gain) + gain;
    }
}
