//! The cores, GPUs and memory of one node.

use std::array;

/// The GPUs of a node by type. Types that some node has side by side have different lanes, and a job that
/// names a type is only offered nodes that have it, so a lane means one type wherever the job looks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gpus(pub(crate) [u16; Self::LANES]);

impl Gpus {
    /// More types than this on one node share lanes, and so can stand in for each other there.
    pub(crate) const LANES: usize = 6;

    #[inline]
    pub(crate) fn total(self) -> u32 {
        self.0.iter().copied().map(u32::from).sum()
    }

    #[inline]
    pub(crate) fn zip(self, other: Self, with: impl Fn(u16, u16) -> u16) -> Self {
        Self(array::from_fn(|lane| with(self.0[lane], other.0[lane])))
    }

    /// These, and `more` of any type from among the `free` ones.
    pub(super) fn with_any(mut self, mut more: u32, free: Self) -> Self {
        for (own, free) in self.0.iter_mut().zip(free.0) {
            let taken = more.min(free.saturating_sub(*own).into());
            (*own, more) = (*own + taken as u16, more - taken);
        }
        self
    }
}

/// The resources of one node: all of them, those that are free, or those that a job holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Room {
    pub(crate) cores: u32,
    pub(crate) gpus: Gpus,
    pub(crate) memory: u64,
}

impl Room {
    /// The memory of a node that does not count it. Jobs take none of it.
    pub(crate) const UNCOUNTED: u64 = u64::MAX;
    pub(crate) const ENDLESS: Self =
        Self { cores: u32::MAX, gpus: Gpus([u16::MAX; Gpus::LANES]), memory: Self::UNCOUNTED };

    pub(crate) fn of_cores(cores: u32) -> Self {
        Self { cores, ..Self::default() }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            cores: self.cores + other.cores,
            gpus: self.gpus.zip(other.gpus, u16::wrapping_add),
            memory: self.memory + other.memory,
        }
    }

    #[inline]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self {
            cores: self.cores.saturating_sub(other.cores),
            gpus: self.gpus.zip(other.gpus, u16::saturating_sub),
            memory: self.memory.saturating_sub(other.memory),
        }
    }

    #[inline]
    pub(crate) fn least(self, other: Self) -> Self {
        Self {
            cores: self.cores.min(other.cores),
            gpus: self.gpus.zip(other.gpus, u16::min),
            memory: self.memory.min(other.memory),
        }
    }
}
