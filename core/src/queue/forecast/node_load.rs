//! What a status says of a site's nodes, in a few bytes.

use crate::model::Job;
use crate::model::room::Room;
use crate::model::shape::Ask;

/// Each number stops at its type's limit, which stands for any more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct NodeLoad {
    has_nodes: bool,
    idle_nodes: u16,
    free_gpus: u16,
    /// The most cores, and the most memory, that are free on any one node.
    most_cores: u16,
    most_memory_gib: u16,
    /// How long its GPUs would take over the jobs that hold them or wait for them.
    gpu_wait_mins: u16,
}

const GIB: u64 = 1 << 30;

fn clamp(number: u64) -> u16 {
    u16::try_from(number).unwrap_or(u16::MAX)
}

impl NodeLoad {
    /// That of a site with only cores, or of one that is idle: nothing but cores keeps a job waiting.
    pub(crate) const fn none() -> Self {
        Self {
            has_nodes: false,
            idle_nodes: 0,
            free_gpus: 0,
            most_cores: 0,
            most_memory_gib: 0,
            gpu_wait_mins: 0,
        }
    }

    /// From what is free on each node that has a free core.
    pub(crate) fn new(
        rooms: impl Iterator<Item = Room>,
        idle_nodes: usize,
        gpu_wait_s: f64,
    ) -> Self {
        let (idle_nodes, gpu_wait_mins) =
            (clamp(idle_nodes as u64), clamp((gpu_wait_s / 60.0).ceil() as u64));
        rooms.fold(
            Self { has_nodes: true, idle_nodes, gpu_wait_mins, ..Self::none() },
            |load, room| Self {
                free_gpus: load.free_gpus.saturating_add(clamp(room.gpus.total().into())),
                most_cores: load.most_cores.max(clamp(room.cores.into())),
                most_memory_gib: load.most_memory_gib.max(clamp(room.memory.div_ceil(GIB))),
                ..load
            },
        )
    }

    /// The same for guests, who may take that many more GPUs and that much more memory, and whose own GPUs
    /// would take that long over their work.
    pub(crate) fn under_cap(self, (gpus, memory): (u64, u64), gpu_wait_s: f64) -> Self {
        Self {
            free_gpus: self.free_gpus.min(clamp(gpus)),
            most_memory_gib: self.most_memory_gib.min(clamp(memory.div_ceil(GIB))),
            gpu_wait_mins: self.gpu_wait_mins.max(clamp((gpu_wait_s / 60.0).ceil() as u64)),
            ..self
        }
    }

    /// Counts that many GPUs as taken, if they are free.
    #[inline]
    pub(crate) fn take_gpus(&mut self, gpus: u32) -> bool {
        let are_free = !self.has_nodes || clamp(gpus.into()) <= self.free_gpus;
        if are_free {
            self.free_gpus = self.free_gpus.saturating_sub(clamp(gpus.into()));
        }
        are_free
    }

    /// False if these numbers show that the job has no room now.
    #[inline]
    pub(crate) fn may_have_room(&self, job: Job<'_>) -> bool {
        !self.has_nodes || self.may_hold(job)
    }

    fn may_hold(&self, job: Job<'_>) -> bool {
        let request = job.request();
        let cores = request.cores.unwrap_or(job.cores()).0;
        let (nodes, memory, is_uneven) =
            (request.nodes.unwrap_or(0), request.memory, request.uneven);
        let shape = Ask { cores, nodes, memory, is_uneven, ..Ask::default() }.shape();
        let unless_full = |number: u16, unit: u64| {
            if number == u16::MAX { u64::MAX } else { u64::from(number) * unit }
        };
        let cores = unless_full(self.most_cores, 1).min(u32::MAX.into()) as u32;
        let most = Room { memory: unless_full(self.most_memory_gib, GIB), ..Room::of_cores(cores) };
        shape.gain(most, most) > 0
            && clamp(request.gpus.into()) <= self.free_gpus
            && (!request.exclusive || clamp(shape.nodes.max(1).into()) <= self.idle_nodes)
    }

    /// The least that a job waits for GPUs, in seconds.
    #[inline]
    pub(crate) fn gpu_wait_s(&self, job: Job<'_>) -> f64 {
        let lacks_gpus = self.has_nodes && clamp(job.request().gpus.into()) > self.free_gpus;
        if lacks_gpus { 60.0 * f64::from(self.gpu_wait_mins) } else { 0.0 }
    }
}
