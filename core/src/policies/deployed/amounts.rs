//! Amounts of the resources that a quota counts.

use std::array;
use std::ops::{Add, Sub};

use crate::{Cores, Job, Memory, Site};

/// Cores, GPUs and bytes of memory. A difference stops at zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Amounts([u64; 3]);

impl Amounts {
    pub(super) const UNLIMITED: Self = Self([u64::MAX; 3]);

    /// What a job asks for. Memory that it leaves to its host is not counted.
    pub(super) fn of(job: Job) -> Self {
        let (request, cores) = (job.request(), u64::from(job.cores().0));
        let memory = match request.memory {
            Some(Memory::PerJob(all)) => all.0,
            Some(Memory::PerNode(each)) => each.0.saturating_mul(request.nodes.unwrap_or(1).into()),
            Some(Memory::PerCore(each)) => each.0.saturating_mul(cores),
            _ => 0,
        };
        Self([cores, request.gpus.into(), memory])
    }

    /// That many times what a site has. What it does not count is unlimited.
    pub(super) fn of_site(site: &Site, factor: f64) -> Self {
        let nodes = || site.nodes().iter();
        let gpus = nodes().map(|node| u64::from(node.gpus)).reduce(u64::saturating_add);
        let memory = nodes().try_fold(0, |sum: u64, node| Some(sum.saturating_add(node.memory?.0)));
        let all = [Some(site.cores.0.into()), gpus, memory.filter(|&all| all > 0)];
        Self(all.map(|all| all.map_or(u64::MAX, |all| (all as f64 * factor) as u64)))
    }

    pub(super) fn cores(self) -> Cores {
        Cores(u32::try_from(self.0[0]).unwrap_or(u32::MAX))
    }

    pub(super) fn covers(self, job: Job) -> bool {
        self.0.into_iter().zip(Self::of(job).0).all(|(left, asked)| asked <= left)
    }
}

impl Add for Amounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(array::from_fn(|index| self.0[index].saturating_add(other.0[index])))
    }
}

impl Sub for Amounts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(array::from_fn(|index| self.0[index].saturating_sub(other.0[index])))
    }
}
