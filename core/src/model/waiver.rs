//! The rules from which a job that really ran can be excused.

use std::fmt;

/// A rule of its cluster that a job which [has run](crate::JobSpec::has_run) breaks, and from which it is
/// excused. The job is evidence that the rule did not hold for it at the time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Waiver {
    /// It holds all the cores that it can get, which are fewer than it had.
    Cores,
    /// The same for GPUs.
    Gpus,
    /// It may use nodes outside its partition.
    PartitionNodes,
    /// It may have another number of nodes.
    NodeCount,
    /// Its GPUs may be of any type.
    GpuTypes,
    /// Its nodes need not have its features and tags.
    Features,
    /// The nodes that it names or excludes are ignored.
    NamedNodes,
    /// It takes all the memory of its nodes, which is less than it asks for.
    Memory,
    /// It takes all the seats of a license, which are fewer than it asks for.
    Licenses,
    /// It runs alone under a limit that it passes by itself, and a limit of 0 does not hold it.
    Limit,
    /// Its partition's `max_nodes` and `max_cores_per_node` do not bind it.
    PartitionSize,
    /// Its partition admits it, whatever its account and QOS.
    Access,
    /// No time limit binds it.
    TimeLimit,
}

/// A set of waivers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Waivers(u16);

impl Waiver {
    /// Those that change a job the most come first.
    pub(super) const ALL: [Self; 13] = [
        Self::Cores,
        Self::Gpus,
        Self::PartitionNodes,
        Self::NodeCount,
        Self::GpuTypes,
        Self::Features,
        Self::NamedNodes,
        Self::Memory,
        Self::Licenses,
        Self::Limit,
        Self::PartitionSize,
        Self::Access,
        Self::TimeLimit,
    ];
}

impl Waivers {
    pub(crate) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(u16::MAX);

    pub(crate) fn has(self, waiver: Waiver) -> bool {
        self.0 & 1 << waiver as u16 != 0
    }

    pub(super) fn without(self, waiver: Waiver) -> Self {
        Self(self.0 & !(1 << waiver as u16))
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Waiver> {
        Waiver::ALL.into_iter().filter(move |&waiver| self.has(waiver))
    }
}

/// What such a job did, in words that follow "3 jobs".
impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cores => "had more cores than the cluster has",
            Self::Gpus => "had more GPUs than the cluster has",
            Self::PartitionNodes => "needed nodes that the partition lacks",
            Self::NodeCount => "had a number of nodes that cannot hold such a job",
            Self::GpuTypes => "had a type of GPU that the nodes lack",
            Self::Features => "asked for features that the nodes lack",
            Self::NamedNodes => "named or excluded nodes that leave no room",
            Self::Memory => "had more memory than the nodes have",
            Self::Licenses => "had more seats than a license has",
            Self::Limit => "passed a limit of a user, an account or a QOS",
            Self::PartitionSize => "passed a partition's limit on nodes or cores",
            Self::Access => "ran in a partition that does not admit such a job",
            Self::TimeLimit => "had a longer time limit than is allowed",
        })
    }
}
