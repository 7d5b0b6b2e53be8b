//! A site's nodes: what is free on each, and when the rest is expected to be.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;

use super::demand::{Demand, Holding};
use super::sets::{common, have_in_common, ones};
use crate::model::Time;
use crate::model::layout::Layout;
use crate::model::room::{Gpus, Room};
use crate::model::shape::Shape;
use crate::model::spread::Vacant;

/// A running job's part of one node.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RunningPart {
    pub(crate) end: Time,
    pub(crate) room: Room,
    slot: u32,
}

const REMEMBERED: usize = 16;

#[derive(Debug)]
pub(crate) struct Nodes {
    all: Vec<Room>,
    weights: Vec<u32>,
    has_weights: bool,
    are_alike: bool,
    most_cores: u32,
    /// How many cores each node gives at a time, unless that is 1 for all.
    core_steps: Vec<u32>,
    /// What no job holds, whether or not it is down.
    unheld: Vec<Room>,
    /// How many jobs run on each node.
    job_counts: Vec<u32>,
    /// The cores that outages take. They can add up to more than a node has.
    lost: Vec<u64>,
    /// The same as `unheld`, less what is down.
    free: Vec<Room>,
    /// The set at `k` has the nodes with at least 2^k free cores.
    roomy: Vec<FixedBitSet>,
    idle: FixedBitSet,
    idle_count: u32,
    free_cores: u32,
    gpus: u64,
    /// On each node, in order of their expected ends. They are kept once a plan has read them.
    parts: OnceCell<Vec<Vec<RunningPart>>>,
    /// The parts of nodes that have no cores.
    coreless_parts: usize,
    /// The running jobs' expected ends and slots, in order.
    ends: Vec<(Time, u32)>,
    holdings: Vec<Holding>,
    /// For each job that has several nodes all to itself, those as a set.
    whole_nodes: Vec<Option<FixedBitSet>>,
    /// The outages that hold now, each counted once for each of its nodes.
    outages: usize,
    outage_changes: u64,
    /// Count the times that anything came free on a node, and that a job took anything.
    releases: u64,
    takes: u64,
    /// The nodes of the latest releases, each at its count modulo the length.
    released: [u32; REMEMBERED],
}

impl Nodes {
    pub(crate) fn new(layout: &Layout) -> Self {
        let (nodes, all) = (&layout.cluster.nodes, layout.rooms());
        let has_threads = nodes.iter().any(|node| node.core_step() > 1);
        let most_cores = all.iter().map(|room| room.cores).max().unwrap_or(1);
        let levels = most_cores.ilog2() as usize + 1;
        let mut state = Self {
            core_steps: nodes.iter().filter(|_| has_threads).map(|node| node.core_step()).collect(),
            weights: nodes.iter().map(|node| node.weight).collect(),
            has_weights: nodes.iter().any(|node| node.weight != nodes[0].weight),
            are_alike: all.iter().all(|room| *room == all[0]),
            most_cores,
            unheld: all.clone(),
            job_counts: vec![0; all.len()],
            lost: vec![0; all.len()],
            free: vec![Room::default(); all.len()],
            roomy: vec![FixedBitSet::with_capacity(all.len()); levels],
            idle: FixedBitSet::with_capacity(all.len()),
            idle_count: 0,
            free_cores: 0,
            gpus: all.iter().map(|room| u64::from(room.gpus.total())).sum(),
            parts: OnceCell::new(),
            coreless_parts: 0,
            ends: Vec::new(),
            holdings: Vec::new(),
            whole_nodes: Vec::new(),
            outages: 0,
            outage_changes: 0,
            releases: 0,
            takes: 1,
            released: [0; REMEMBERED],
            all,
        };
        (0..state.count()).for_each(|node| state.refresh(node));
        state
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.all.len()
    }

    #[inline]
    pub(crate) fn all(&self, node: usize) -> Room {
        self.all[node]
    }

    #[inline]
    pub(crate) fn free(&self, node: usize) -> Room {
        self.free[node]
    }

    pub(crate) fn unheld(&self, node: usize) -> Room {
        self.unheld[node]
    }

    #[inline]
    pub(crate) fn lost_cores(&self, node: usize) -> u32 {
        if self.has_outage() { self.lost[node].min(self.all[node].cores.into()) as u32 } else { 0 }
    }

    /// Each node's weight, unless all have the same.
    #[inline]
    pub(crate) fn weights(&self) -> Option<&[u32]> {
        self.has_weights.then_some(&self.weights)
    }

    #[inline]
    pub(crate) fn free_cores(&self) -> u32 {
        self.free_cores
    }

    /// While this stays the same, a job that found no room still finds none.
    #[inline]
    pub(crate) fn releases(&self) -> u64 {
        self.releases
    }

    /// The most that the nodes can have come to give a regular demand since there had been that many releases,
    /// unless those are many.
    #[inline]
    pub(crate) fn gained_since(&self, demand: Demand<'_>, releases: u64) -> Option<u32> {
        let gain = |count: u64| {
            let node = self.released[count as usize % REMEMBERED] as usize;
            if demand.allowed[node] {
                demand.shape.gain(self.free[node], self.all[node])
            } else {
                0
            }
        };
        let is_remembered = self.releases - releases <= REMEMBERED as u64;
        is_remembered.then(|| (releases..self.releases).map(gain).fold(0, u32::saturating_add))
    }

    /// While this stays the same, a job that found room still finds it.
    #[inline]
    pub(crate) fn changes(&self) -> u64 {
        self.releases + self.takes
    }

    #[inline]
    pub(crate) fn ends(&self) -> &[(Time, u32)] {
        &self.ends
    }

    #[inline]
    pub(crate) fn holding(&self, slot: u32) -> &Holding {
        &self.holdings[slot as usize]
    }

    #[inline]
    pub(crate) fn parts(&self, node: usize) -> &[RunningPart] {
        &self.parts.get_or_init(|| self.list_parts())[node]
    }

    #[cold]
    fn list_parts(&self) -> Vec<Vec<RunningPart>> {
        let mut parts = vec![Vec::new(); self.count()];
        for &(end, slot) in &self.ends {
            for &(node, room) in self.holding(slot) {
                parts[node as usize].push(RunningPart { end, room, slot });
            }
        }
        parts
    }

    /// Those of the largest node.
    #[inline]
    pub(crate) fn most_cores(&self) -> u32 {
        self.most_cores
    }

    /// All that each node has, if that is the same.
    #[inline]
    pub(crate) fn alike(&self) -> Option<Room> {
        self.are_alike.then(|| self.all[0])
    }

    /// Whether a demand's nodes can be chosen from a set: it is regular, no node has a weight, and no job keeps
    /// memory on an idle one.
    #[inline]
    pub(crate) fn are_plain_to(&self, demand: Demand<'_>) -> bool {
        !self.has_weights && self.coreless_parts == 0 && !demand.is_irregular()
    }

    pub(crate) fn job_counts(&self) -> &[u32] {
        &self.job_counts
    }

    pub(crate) fn gpus(&self) -> u64 {
        self.gpus
    }

    #[inline]
    pub(crate) fn whole_nodes(&self, slot: u32) -> Option<&FixedBitSet> {
        self.whole_nodes[slot as usize].as_ref()
    }

    /// Whether a running job is on any of these nodes.
    #[inline]
    pub(crate) fn holds_any(&self, slot: u32, nodes: &FixedBitSet) -> bool {
        match self.whole_nodes(slot) {
            Some(own) => have_in_common(own, nodes, 1),
            None => self.holding(slot).iter().any(|part| nodes[part.0 as usize]),
        }
    }

    #[inline]
    pub(crate) fn has_outage(&self) -> bool {
        self.outages > 0
    }

    /// How often an outage has begun or ended on some node.
    #[inline]
    pub(crate) fn outage_changes(&self) -> u64 {
        self.outage_changes
    }

    #[inline]
    pub(crate) fn idle(&self) -> &FixedBitSet {
        &self.idle
    }

    #[inline]
    pub(crate) fn idle_count(&self) -> u32 {
        self.idle_count
    }

    /// The nodes that have a free core.
    #[inline]
    pub(crate) fn with_free_cores(&self) -> &FixedBitSet {
        &self.roomy[0]
    }

    /// The allowed nodes that may have room for their part of a demand now, in order.
    #[inline]
    pub(crate) fn likely<'a>(&'a self, demand: Demand<'a>) -> impl Iterator<Item = usize> + 'a {
        common(self.roomy_for(demand), demand.allowed)
    }

    #[inline]
    fn roomy_for(&self, demand: Demand<'_>) -> &FixedBitSet {
        let level = (demand.shape.least_cores().ilog2() as usize).min(self.roomy.len() - 1);
        if demand.may_share { &self.roomy[level] } else { &self.idle }
    }

    /// Leaves those of these allowed nodes that have room for their part of a demand now.
    pub(crate) fn keep_ready(&self, demand: Demand<'_>, nodes: &mut FixedBitSet) {
        let sets = self.roomy_for(demand).as_slice().iter().zip(self.idle.as_slice());
        for (index, (block, (roomy, idle))) in nodes.as_mut_slice().iter_mut().zip(sets).enumerate()
        {
            *block &= roomy;
            let mut shared = *block & !idle;
            while shared != 0 {
                let (bit, first) = (shared.trailing_zeros() as usize, index * usize::BITS as usize);
                let lacks = demand.shape.gain(self.free[first + bit], self.all[first + bit]) == 0;
                *block ^= usize::from(lacks) << bit;
                shared &= shared - 1;
            }
        }
    }

    /// Those of the [likely](Self::likely) nodes that are not idle.
    #[inline]
    pub(crate) fn likely_shared<'a>(
        &'a self,
        demand: Demand<'a>,
    ) -> impl Iterator<Item = usize> + 'a {
        let sets = self.roomy_for(demand).as_slice().iter().zip(self.idle.as_slice());
        ones(
            sets.zip(demand.allowed.as_slice())
                .map(|((roomy, idle), allowed)| roomy & !idle & allowed),
        )
    }

    /// Whether the demand can be met now with all that is free.
    #[inline]
    pub(crate) fn has_room(&self, demand: Demand<'_>) -> bool {
        if demand.may_share || demand.shape.nodes == 0 {
            return self.can_meet(demand, |node| self.free[node]);
        }
        demand.shape.nodes <= self.idle_count
            && have_in_common(&self.idle, demand.allowed, demand.shape.nodes)
    }

    /// Whether the demand can be met now, if each node gives what `room` says.
    #[inline]
    pub(crate) fn can_meet(&self, demand: Demand<'_>, mut room: impl FnMut(usize) -> Room) -> bool {
        if demand.is_irregular() {
            return self
                .spread(demand, self.likely(demand).map(|node| (node, room(node))))
                .is_some();
        }
        demand.shape.cores <= self.free_cores && self.shortfall(demand, room) == 0
    }

    /// How much of its need a regular demand then lacks.
    #[inline]
    pub(crate) fn shortfall(&self, demand: Demand<'_>, mut room: impl FnMut(usize) -> Room) -> u32 {
        let mut lacking = demand.shape.need();
        self.likely(demand).any(|node| {
            lacking = lacking.saturating_sub(demand.shape.gain(room(node), self.all[node]));
            lacking == 0
        });
        lacking
    }

    /// What a job would get of nodes that have this room, which are in order. It is the general rule, and
    /// the only one for an [irregular](Demand::is_irregular) demand.
    pub(crate) fn spread(
        &self,
        demand: Demand<'_>,
        rooms: impl Iterator<Item = (usize, Room)>,
    ) -> Option<Holding> {
        let (required, preferred, caps, ranks) = match demand.constraints {
            Some(own) => (&own.required[..], &own.preferred[..], &own.caps[..], &own.ranks[..]),
            None => Default::default(),
        };
        let vacant = rooms.map(|(node, free)| {
            let free = caps.get(node).map_or(free, |&cap| free.least(cap));
            Vacant { node: node as u32, free, all: self.all[node] }
        });
        let mut vacant: Vec<_> =
            vacant.filter(|own| demand.shape.gain(own.free, own.all) > 0).collect();
        let is_among =
            |nodes: &[usize], own: &Vacant| nodes.binary_search(&(own.node as usize)).is_ok();
        if ranks.is_empty() {
            vacant.sort_by_key(|own| {
                let weight = self.weights().map_or(0, |weights| weights[own.node as usize]);
                (weight, if demand.shape.nodes == 1 { own.free.cores } else { 0 })
            });
        } else {
            vacant.sort_by(|a, b| ranks[a.node as usize].total_cmp(&ranks[b.node as usize]));
        }
        vacant.sort_by_key(|own| (!is_among(required, own), !is_among(preferred, own)));
        if vacant.iter().take_while(|own| is_among(required, own)).count() < required.len() {
            return None;
        }
        let mut holding = demand.shape.spread(&mut vacant, required.len())?;
        holding
            .iter_mut()
            .for_each(|(node, part)| *part = self.in_whole_cores(*node as usize, *part));
        holding.sort_unstable_by_key(|part| part.0);
        Some(holding.into())
    }

    /// A job's part of a node, with every thread of the physical cores that it touches.
    #[inline]
    pub(crate) fn in_whole_cores(&self, node: usize, part: Room) -> Room {
        self.core_steps
            .get(node)
            .map_or(part, |&step| Room { cores: part.cores.next_multiple_of(step), ..part })
    }

    /// The most of these cores of a node that make up whole physical ones.
    pub(crate) fn whole_cores_within(&self, node: usize, cores: u32) -> u32 {
        self.core_steps.get(node).map_or(cores, |&step| cores - cores % step)
    }

    /// What a job of a regular shape holds of its `index`th node, which gives it `gain` of what is `free`.
    #[inline]
    pub(crate) fn share(
        &self,
        shape: &Shape,
        (index, node): (u32, usize),
        gain: u32,
        free: Gpus,
    ) -> (u32, Room) {
        (node as u32, self.in_whole_cores(node, shape.share(index, gain, free, self.all[node])))
    }

    /// Gives the job in `slot` its holding until `end`.
    pub(crate) fn take(&mut self, slot: u32, end: Time, holding: Holding) {
        for &(node, room) in &holding {
            let unheld = &mut self.unheld[node as usize];
            assert!(unheld.least(room) == room, "a node was given more than it has");
            *unheld = unheld.minus(room);
            self.job_counts[node as usize] += 1;
            self.coreless_parts += usize::from(room.cores == 0);
            self.refresh(node as usize);
            if let Some(all) = self.parts.get_mut() {
                let own = &mut all[node as usize];
                own.insert(
                    own.partition_point(|other| (other.end, other.slot) < (end, slot)),
                    RunningPart { end, room, slot },
                );
            }
        }
        self.ends.insert(self.ends.partition_point(|&other| other < (end, slot)), (end, slot));
        if self.holdings.len() <= slot as usize {
            self.holdings.resize(slot as usize + 1, Holding::new());
            self.whole_nodes.resize(slot as usize + 1, None);
        }
        let has_whole_nodes = holding.len() > 2
            && holding.iter().all(|&(node, room)| room.cores == self.all[node as usize].cores);
        self.whole_nodes[slot as usize] = has_whole_nodes.then(|| {
            let mut nodes = FixedBitSet::with_capacity(self.count());
            holding.iter().for_each(|part| nodes.insert(part.0 as usize));
            nodes
        });
        self.holdings[slot as usize] = holding;
        self.takes += 1;
    }

    /// Frees what the job in `slot` holds until `end`, and gives it.
    pub(crate) fn release(&mut self, slot: u32, end: Time) -> Holding {
        self.ends.remove(self.ends.binary_search(&(end, slot)).expect("a job ended twice"));
        let holding = std::mem::take(&mut self.holdings[slot as usize]);
        for &(node, room) in &holding {
            self.unheld[node as usize] = self.unheld[node as usize].plus(room);
            self.job_counts[node as usize] -= 1;
            self.coreless_parts -= usize::from(room.cores == 0);
            self.count_release(node);
            self.refresh(node as usize);
            if let Some(all) = self.parts.get_mut() {
                let own = &mut all[node as usize];
                own.remove(own.partition_point(|other| (other.end, other.slot) < (end, slot)));
            }
        }
        holding
    }

    /// An outage of that many of a node's cores begins or ends.
    pub(crate) fn change_lost(&mut self, node: usize, cores: u32, begins: bool) {
        self.outages = if begins { self.outages + 1 } else { self.outages - 1 };
        let lost = &mut self.lost[node];
        *lost = if begins { *lost + u64::from(cores) } else { *lost - u64::from(cores) };
        self.refresh(node);
        self.count_release(node as u32);
        self.outage_changes += 1;
    }

    #[inline]
    fn count_release(&mut self, node: u32) {
        self.released[self.releases as usize % REMEMBERED] = node;
        self.releases += 1;
    }

    #[inline(always)]
    fn refresh(&mut self, node: usize) {
        let room = self.unheld[node].minus(Room::of_cores(self.lost_cores(node)));
        let before = std::mem::replace(&mut self.free[node], room).cores;
        self.free_cores = self.free_cores - before + room.cores;
        let levels = |cores: u32| (u32::BITS - cores.leading_zeros()) as usize;
        let (old, new) = (levels(before), levels(room.cores));
        self.roomy[old.min(new)..old.max(new)].iter_mut().for_each(|set| set.toggle(node));
        let all = self.all[node].cores;
        self.idle.set(node, room.cores == all);
        self.idle_count = self.idle_count + u32::from(room.cores == all) - u32::from(before == all);
    }
}
