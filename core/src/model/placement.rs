//! The nodes of a cluster that a job may use, and the shape that it has on them.

use super::bytes::Bytes;
use super::job::Job;
use super::layout::Layout;
use super::request::Memory;
use super::room::{Gpus, Room};
use super::shape::{Ask, Shape};
use super::spread::Vacant;
use super::waiver::{Waiver, Waivers};

#[derive(Debug, Clone)]
pub(crate) struct Placement {
    pub(crate) shape: Shape,
    /// The kinds of node that suit it.
    pub(crate) kinds: Vec<usize>,
    /// If there are any, it may use only these nodes of those kinds.
    pub(crate) only: Vec<usize>,
    pub(crate) excluded: Vec<usize>,
    /// The nodes that it must have, among others.
    pub(crate) required: Vec<usize>,
    /// The most cores of a node that it and the other jobs of its partition may hold.
    pub(crate) max_cores: Option<u32>,
}

impl Layout {
    /// How a job could run in a partition, within a most of nodes and a most of cores on each.
    pub(super) fn placement(
        &self,
        job: Job<'_>,
        partition: Option<usize>,
        (max_nodes, max_cores): (Option<u32>, Option<u32>),
        waivers: Waivers,
    ) -> Option<Placement> {
        if self.is_guest(job) && !job.request().named_nodes.is_empty() {
            return None;
        }
        let is_named = !self.is_guest(job) && !waivers.has(Waiver::NamedNodes);
        let find = |names: &[String]| {
            let mut nodes: Vec<usize> = names
                .iter()
                .filter(|_| is_named)
                .filter_map(|name| self.by_name.get(name).copied())
                .collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        };
        let mut placement = Placement {
            shape: Ask { cores: job.cores().0, ..Ask::default() }.shape(),
            kinds: self.kinds_for(job, partition, waivers),
            only: find(&job.request().named_nodes),
            excluded: find(&job.request().excluded_nodes),
            required: Vec::new(),
            max_cores: max_cores.filter(|_| self.has_nodes()),
        };
        if !self.has_nodes() {
            let cores =
                if waivers.has(Waiver::Cores) { job.cores().min(self.cores) } else { job.cores() };
            placement.shape = Ask { cores: cores.0, ..Ask::default() }.shape();
            let is_met =
                waivers.has(Waiver::Features) || job.needs.are_met_by_cores_with(&self.tags);
            return (cores <= self.cores && is_met).then_some(placement);
        }
        let ask = self.ask(job, partition, waivers)?;
        let named = placement.only.len() as u32;
        if named > 0 {
            // As many nodes as it names, unless it says how many.
            let ask =
                Ask { nodes: if ask.nodes == 0 { named.min(ask.cores) } else { ask.nodes }, ..ask };
            let on_named = self.shape_on(job, ask, &placement, max_nodes, waivers);
            if let Some(shape) = on_named.filter(|_| ask.nodes <= named) {
                return Some(Placement { shape, ..placement });
            }
            placement.required = std::mem::take(&mut placement.only);
        }
        let shape = self.shape_on(job, ask, &placement, max_nodes, waivers)?;
        Some(Placement { shape, ..placement })
    }

    fn kinds_for(&self, job: Job<'_>, partition: Option<usize>, waivers: Waivers) -> Vec<usize> {
        let request = job.request();
        let suits = |&kind: &usize| {
            let node = self.sample(kind);
            let has = |tag: &String| node.tags.contains(tag) || self.tags.contains(tag);
            (waivers.has(Waiver::PartitionNodes)
                || partition.is_none_or(|index| self.kinds[kind].partitions.contains(&index)))
                && (waivers.has(Waiver::Features)
                    || job.tags().iter().all(has)
                        && request.features.iter().all(|any| any.iter().any(has)))
                && (waivers.has(Waiver::GpuTypes)
                    || request.gpu_types.keys().all(|name| {
                        node.gpu_types.keys().any(|own| own.eq_ignore_ascii_case(name))
                    }))
        };
        (0..self.kinds.len()).filter(suits).collect()
    }

    /// The job's request with what its partition adds to it, unless it names a type of GPU that is not here.
    fn ask(&self, job: Job<'_>, partition: Option<usize>, waivers: Waivers) -> Option<Ask> {
        let (request, partition) =
            (job.request(), partition.map(|index| &self.cluster.partitions[index]));
        let mut typed_gpus = [0; Gpus::LANES];
        for (name, count) in request.gpu_types.iter().filter(|_| !waivers.has(Waiver::GpuTypes)) {
            typed_gpus[self.lane(name)?] += count;
        }
        let memory = request.memory.or(partition.and_then(|partition| partition.default_memory));
        let mut ask = Ask {
            cores: request.cores.unwrap_or(job.cores()).0,
            nodes: request.nodes.unwrap_or(0),
            max_nodes: None,
            gpus: request.gpus,
            typed_gpus,
            memory: if waivers.has(Waiver::Memory) { Some(Memory::All) } else { memory },
            is_exclusive: request.exclusive
                || partition.is_some_and(|partition| partition.exclusive),
            is_uneven: request.uneven && request.nodes > Some(1),
        };
        // The cores that a log shows have been raised already.
        let is_raised = job.needs.has_run && !self.is_guest(job);
        if let Some(most) = partition.and_then(|own| own.max_memory_per_core).filter(|_| !is_raised)
        {
            let memory = ask.shape().memory_over(ask.nodes.max(1).into());
            if let Ok(cores) = u32::try_from(memory.div_ceil(most.0))
                && cores > ask.cores
            {
                ask = Ask { cores, memory: Some(Memory::PerJob(Bytes(memory))), ..ask };
            }
        }
        Some(ask)
    }

    /// The nodes that a placement leaves, as runs of like ones: all that each has, the most that the job may
    /// have of it, and their number. Each of its required nodes is a run of its own, and those come first.
    fn runs(&self, placement: &Placement) -> Vec<(Room, Room, u32)> {
        let Placement { kinds, only, excluded, required, max_cores, .. } = placement;
        let run = |kind: usize, count: usize| {
            let (all, step) = (self.kinds[kind].all, self.sample(kind).core_step());
            let cores = all.cores.min(max_cores.map_or(u32::MAX, |most| most - most % step));
            (all, Room { cores, ..all }, count as u32)
        };
        let is_open =
            |node: usize| kinds.contains(&self.kind_of[node]) && !excluded.contains(&node);
        let single = |&node: &usize| run(self.kind_of[node], is_open(node).into());
        if !only.is_empty() {
            return only.iter().map(single).collect();
        }
        let others = kinds.iter().map(|&kind| {
            let taken = excluded.iter().chain(required).filter(|&&node| self.kind_of[node] == kind);
            run(kind, self.kinds[kind].nodes.len().saturating_sub(taken.count()))
        });
        required.iter().map(single).chain(others).collect()
    }

    /// The shape nearest to `ask` that the nodes of a placement can hold.
    fn shape_on(
        &self,
        job: Job<'_>,
        mut ask: Ask,
        placement: &Placement,
        max_nodes: Option<u32>,
        waivers: Waivers,
    ) -> Option<Shape> {
        let (runs, required) = (self.runs(placement), placement.required.len());
        let sum = |of: fn(Room) -> u32| {
            runs.iter().fold(0, |sum: u32, run| sum.saturating_add(of(run.1).saturating_mul(run.2)))
        };
        let count = sum(|_| 1);
        if waivers.has(Waiver::Cores) {
            ask.cores = ask.cores.min(sum(|room| room.cores)).max(1);
        }
        if waivers.has(Waiver::Gpus) && ask.gpus > sum(|room| room.gpus.total()) {
            (ask.gpus, ask.typed_gpus) = (sum(|room| room.gpus.total()), [0; Gpus::LANES]);
        }
        let most = max_nodes.unwrap_or(u32::MAX).min(count);
        let over = |ask: Ask, nodes: u32, is_uneven: bool| {
            let mut own = ask;
            (own.nodes, own.is_uneven) = (nodes, is_uneven && nodes > 1);
            let shape = own.shape();
            Some(shape).filter(|shape| nodes <= most && holds(shape, &runs, required))
        };
        // A job of one node is taken to share memory. A wider one is spread as the nodes allow.
        let is_bound = ask.nodes == 1
            || ask.nodes > max_nodes.unwrap_or(u32::MAX)
            || (ask.nodes > count || !placement.only.is_empty()) && !self.is_guest(job);
        if ask.nodes > 0 {
            let own = over(ask, ask.nodes, ask.is_uneven).or_else(|| over(ask, ask.nodes, true));
            if own.is_some() || is_bound && !waivers.has(Waiver::NodeCount) {
                return own;
            }
            // On another number of nodes, a guest still needs all the memory that it asked for.
            if let Some(Memory::PerNode(each)) = ask.memory.filter(|_| self.is_guest(job)) {
                ask.memory = Some(Memory::PerJob(Bytes(each.0.saturating_mul(ask.nodes.into()))));
            }
        }
        if ask.gpus > 0 {
            let counts = 1..=most.min(ask.gpus.max(ask.cores));
            let fewest = counts.clone().find_map(|nodes| over(ask, nodes, false)).or_else(|| {
                let enough = runs.iter().map(|run| run.1.gpus.total()).max()?.max(1);
                let widest = runs.iter().map(|run| run.1.cores).max()?.max(1);
                let fewest = ask.gpus.div_ceil(enough).max(ask.cores.div_ceil(widest));
                counts.skip_while(|&nodes| nodes < fewest).find_map(|nodes| over(ask, nodes, true))
            });
            let without = Ask { gpus: 0, typed_gpus: [0; Gpus::LANES], ..ask };
            let waived = || self.shape_on(job, without, placement, max_nodes, waivers);
            return fewest.or_else(|| waivers.has(Waiver::Gpus).then(waived)?);
        }
        match Some(most).filter(|&most| most < count && most < ask.cores) {
            Some(1) => over(ask, 1, false),
            max_nodes => {
                let shape = Ask { nodes: 0, is_uneven: false, max_nodes, ..ask }.shape();
                holds(&shape, &runs, required).then_some(shape)
            }
        }
    }
}

/// Whether idle nodes could hold a shape, with the first `required` runs among them.
fn holds(shape: &Shape, runs: &[(Room, Room, u32)], required: usize) -> bool {
    let gain = |&(all, free, count): &(Room, Room, u32)| {
        u64::from(shape.gain(free, all)) * u64::from(count)
    };
    if runs.iter().map(gain).sum::<u64>() < shape.need().into()
        || runs[..required].iter().any(|run| gain(run) == 0)
    {
        return false;
    }
    if !shape.is_irregular() && required == 0 {
        return true;
    }
    let most = shape.max_nodes.unwrap_or(shape.need());
    let nodes = runs.iter().filter(|run| gain(run) > 0).flat_map(|&(all, free, count)| {
        std::iter::repeat_n(Vacant { node: 0, free, all }, count.min(most) as usize)
    });
    shape.spread(&mut nodes.collect::<Vec<_>>(), required).is_some()
}
