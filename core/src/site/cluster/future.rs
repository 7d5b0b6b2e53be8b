//! What the running jobs are expected to leave free, listed only as far ahead as it is read.

use fixedbitset::FixedBitSet;

use super::machines::Machines;
use super::scene::Scene;
use crate::model::shape::Room;
use crate::model::{Span, Time};

/// A job that has outlived its estimate is taken to end this soon.
const GRACE: Span = Span::from_secs(1);

/// A running job is expected to leave a node on which others stay.
#[derive(Debug, Clone, Copy)]
pub(super) struct Vacancy {
    pub(super) at: Time,
    pub(super) node: u32,
    /// What is free there afterwards.
    pub(super) free: Room,
}

#[derive(Debug)]
pub(super) struct Future {
    /// How many of the running jobs have been listed.
    jobs: usize,
    /// When more nodes fall idle. The set of the same index has all that are idle from then on, and
    /// further sets are kept to be used again.
    times: Vec<Time>,
    idle: Vec<FixedBitSet>,
    vacancies: Vec<Vacancy>,
    /// For each node, what its vacancies add up to.
    freed: Vec<Room>,
}

/// When a running job that was expected to end at `end` is now expected to.
#[inline]
pub(super) fn expected(end: Time, now: Time) -> Time {
    end.max(now + GRACE)
}

impl Future {
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            jobs: 0,
            times: Vec::new(),
            idle: Vec::new(),
            vacancies: Vec::new(),
            freed: vec![Room::default(); nodes],
        }
    }

    pub(super) fn clear(&mut self) {
        self.vacancies
            .drain(..)
            .for_each(|vacancy| self.freed[vacancy.node as usize] = Room::default());
        self.times.clear();
        self.jobs = 0;
    }

    /// The nodes that are idle at `time`, and the vacancies on others until then.
    #[inline]
    pub(super) fn at(&mut self, scene: Scene<'_>, time: Time) -> (&FixedBitSet, &[Vacancy]) {
        let Scene { machines, now, .. } = scene;
        if self.times.is_empty() {
            self.open_step(now).clone_from(machines.idle());
        }
        while let Some(&(end, slot)) =
            machines.ends().get(self.jobs).filter(|next| expected(next.0, now) <= time)
        {
            self.jobs += 1;
            self.list(machines, slot, expected(end, now));
        }
        let step = self.times.partition_point(|&from| from <= time) - 1;
        (&self.idle[step], &self.vacancies[..self.vacancies.partition_point(|own| own.at <= time)])
    }

    fn list(&mut self, machines: &Machines, slot: u32, at: Time) {
        if let Some(nodes) = machines.whole_nodes(slot).filter(|_| !machines.has_outage()) {
            return self.open_step(at).union_with(nodes);
        }
        for &(node, room) in
            machines.holding(slot).iter().filter(|part| machines.lost_cores(part.0 as usize) == 0)
        {
            let freed = self.freed[node as usize].plus(room);
            let free = machines.free(node as usize).plus(freed);
            if free.cores == machines.all(node as usize).cores {
                self.open_step(at).insert(node as usize);
            } else {
                self.freed[node as usize] = freed;
                self.vacancies.push(Vacancy { at, node, free });
            }
        }
    }

    /// The set of the nodes that are idle from `at` on, which is no earlier than the last step.
    #[inline]
    fn open_step(&mut self, at: Time) -> &mut FixedBitSet {
        if self.times.last() != Some(&at) {
            let step = self.times.len();
            self.times.push(at);
            if self.idle.len() == step {
                self.idle.push(FixedBitSet::with_capacity(self.freed.len()));
            }
            if let [.., last, new] = &mut self.idle[..=step] {
                new.as_mut_slice().copy_from_slice(last.as_slice());
            }
        }
        &mut self.idle[self.times.len() - 1]
    }
}
