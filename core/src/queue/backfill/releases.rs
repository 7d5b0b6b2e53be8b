//! What the running jobs are expected to leave free, listed only as far ahead as it is read.

use fixedbitset::FixedBitSet;

use super::snapshot::Snapshot;
use crate::model::room::Room;
use crate::model::{Span, Time};
use crate::queue::nodes::{Nodes, have_in_common};

/// A job that has outlived its estimate is taken to end this soon.
const GRACE: Span = Span::from_secs(1);

/// A running job is expected to leave a node on which others stay.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vacancy {
    pub(crate) at: Time,
    pub(crate) node: u32,
    /// What is free there afterwards.
    pub(crate) free: Room,
}

#[derive(Debug, Clone, Copy)]
enum Gain {
    Node(u32),
    /// The nodes that the job in this slot has to itself.
    Job(u32),
}

/// From `at` on, `idle` nodes are: those that are now, and those of the first `gains`.
#[derive(Debug, Clone, Copy)]
struct Step {
    at: Time,
    idle: u32,
    gains: u32,
    set: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Releases {
    /// How many of the running jobs have been listed for the idle nodes, and up to when.
    jobs: usize,
    listed_until: Time,
    /// For each node, its jobs that have not.
    job_counts: Vec<u32>,
    /// How many have been listed for the vacancies, which only a job that shares nodes asks for.
    jobs_for_vacancies: usize,
    /// The nodes that fall idle, in order, and the times at which any do.
    gains: Vec<Gain>,
    steps: Vec<Step>,
    /// The idle nodes of the steps that were asked about come first, and the other sets are kept to be used again.
    sets: Vec<FixedBitSet>,
    sets_used: usize,
    vacancies: Vec<Vacancy>,
    /// For each node, what its vacancies add up to.
    freed: Vec<Room>,
}

/// When a running job that was expected to end at `end` is now expected to.
#[inline]
pub(crate) fn expected(end: Time, now: Time) -> Time {
    end.max(now + GRACE)
}

impl Releases {
    pub(crate) fn new(nodes: usize) -> Self {
        Self {
            jobs: 0,
            listed_until: Time::ZERO,
            job_counts: vec![0; nodes],
            jobs_for_vacancies: 0,
            gains: Vec::new(),
            steps: Vec::new(),
            sets: Vec::new(),
            sets_used: 0,
            vacancies: Vec::new(),
            freed: vec![Room::default(); nodes],
        }
    }

    pub(crate) fn clear(&mut self) {
        self.vacancies
            .drain(..)
            .for_each(|vacancy| self.freed[vacancy.node as usize] = Room::default());
        self.gains.clear();
        self.steps.clear();
        (self.jobs, self.jobs_for_vacancies, self.sets_used) = (0, 0, 0);
    }

    /// The nodes that are idle at `time`.
    #[inline]
    pub(crate) fn idle_at(&mut self, snapshot: Snapshot<'_>, time: Time) -> &FixedBitSet {
        let step = self.step_at(snapshot, time);
        let set = self.set_of(snapshot.nodes, step);
        &self.sets[set]
    }

    /// Whether at least `count` of these nodes are idle at `time`.
    #[inline]
    pub(crate) fn has_idle(
        &mut self,
        snapshot: Snapshot<'_>,
        time: Time,
        nodes: &FixedBitSet,
        count: u32,
    ) -> bool {
        let step = self.step_at(snapshot, time);
        self.steps[step].idle >= count && {
            let set = self.set_of(snapshot.nodes, step);
            have_in_common(&self.sets[set], nodes, count)
        }
    }

    #[inline(always)]
    fn step_at(&mut self, snapshot: Snapshot<'_>, time: Time) -> usize {
        if self.steps.is_empty() || self.listed_until < time {
            self.list_idle(snapshot, time);
        }
        match self.steps[..] {
            [.., last] if last.at <= time => self.steps.len() - 1,
            [_, second, ..] if time < second.at => 0,
            _ => self.steps.partition_point(|step| step.at <= time) - 1,
        }
    }

    fn list_idle(&mut self, Snapshot { nodes, now, .. }: Snapshot<'_>, time: Time) {
        if self.steps.is_empty() {
            self.steps.push(Step { at: now, idle: nodes.idle_count(), gains: 0, set: None });
            self.job_counts.copy_from_slice(nodes.job_counts());
        }
        self.listed_until = time;
        let mut idle = self.steps[self.steps.len() - 1].idle;
        for &(end, slot) in &nodes.ends()[self.jobs..] {
            let (at, holding, before) = (expected(end, now), nodes.holding(slot), idle);
            if at > time {
                break;
            }
            self.jobs += 1;
            if nodes.whole_nodes(slot).is_some() && !nodes.has_outage() {
                self.gains.push(Gain::Job(slot));
                idle += holding.len() as u32;
            } else {
                for &(node, _) in holding {
                    self.job_counts[node as usize] -= 1;
                    if self.job_counts[node as usize] == 0 && nodes.lost_cores(node as usize) == 0 {
                        self.gains.push(Gain::Node(node));
                        idle += 1;
                    }
                }
            }
            // Of several steps at one time, only the last is ever read.
            if idle > before {
                self.steps.push(Step { at, idle, gains: self.gains.len() as u32, set: None });
            }
        }
    }

    #[inline(always)]
    fn set_of(&mut self, nodes: &Nodes, step: usize) -> usize {
        match self.steps[step].set {
            Some(set) => set as usize,
            None => self.draw_set(nodes, step),
        }
    }

    /// Draws the idle nodes of a step, from those of the nearest earlier one that has them.
    fn draw_set(&mut self, nodes: &Nodes, step: usize) -> usize {
        let set = self.sets_used;
        if set == self.sets.len() {
            self.sets.push(FixedBitSet::with_capacity(nodes.count()));
        }
        let (drawn, rest) = self.sets.split_at_mut(set);
        let earlier =
            self.steps[..step].iter().rev().find_map(|step| Some((step.set?, step.gains)));
        let (base, from) =
            earlier.map_or((nodes.idle(), 0), |(set, gains)| (&drawn[set as usize], gains));
        let idle = &mut rest[0];
        idle.as_mut_slice().copy_from_slice(base.as_slice());
        for &gain in &self.gains[from as usize..self.steps[step].gains as usize] {
            match gain {
                Gain::Node(node) => idle.insert(node as usize),
                Gain::Job(slot) => {
                    let own = nodes.whole_nodes(slot).map_or(&[][..], FixedBitSet::as_slice);
                    idle.as_mut_slice().iter_mut().zip(own).for_each(|(idle, own)| *idle |= own);
                }
            }
        }
        (self.steps[step].set, self.sets_used) = (Some(set as u32), set + 1);
        set
    }

    /// The vacancies until `time` on nodes that do not fall idle with them.
    pub(crate) fn vacancies_until(&mut self, snapshot: Snapshot<'_>, time: Time) -> &[Vacancy] {
        let Snapshot { nodes, now, .. } = snapshot;
        while let Some(&(end, slot)) =
            nodes.ends().get(self.jobs_for_vacancies).filter(|next| expected(next.0, now) <= time)
        {
            self.jobs_for_vacancies += 1;
            if nodes.whole_nodes(slot).is_none() {
                self.list_vacancies(nodes, slot, expected(end, now));
            }
        }
        &self.vacancies[..self.vacancies.partition_point(|own| own.at <= time)]
    }

    fn list_vacancies(&mut self, nodes: &Nodes, slot: u32, at: Time) {
        for &(node, room) in
            nodes.holding(slot).iter().filter(|part| nodes.lost_cores(part.0 as usize) == 0)
        {
            let freed = self.freed[node as usize].plus(room);
            let free = nodes.free(node as usize).plus(freed);
            if free.cores < nodes.all(node as usize).cores {
                self.freed[node as usize] = freed;
                self.vacancies.push(Vacancy { at, node, free });
            }
        }
    }
}
