//! Whose jobs are on each node, for the rules that ask.

use fixedbitset::FixedBitSet;

use super::classes::Class;
use crate::queue::nodes::{Holding, NodeCounts, Nodes};

#[derive(Debug, Clone, Default)]
pub(super) struct Tenancy {
    /// The jobs of each user. They are counted once a job has come that keeps other users off its nodes.
    by_user: Option<Vec<NodeCounts>>,
    /// The jobs that do.
    owned: NodeCounts,
    /// The cores of each partition's jobs, of those that a cap binds or that share cores.
    by_partition: Vec<NodeCounts>,
}

fn at(counts: &mut Vec<NodeCounts>, index: usize) -> &mut NodeCounts {
    counts.resize_with(counts.len().max(index + 1), NodeCounts::default);
    &mut counts[index]
}

impl Tenancy {
    #[inline]
    pub(super) fn counts_users(&self) -> bool {
        self.by_user.is_some()
    }

    /// Begins to count users' jobs, with those that run.
    pub(super) fn count_users<'a>(
        &mut self,
        running: impl Iterator<Item = (&'a Class, &'a Holding)>,
    ) {
        let by_user = self.by_user.insert(Vec::new());
        for (class, holding) in running {
            holding.iter().for_each(|part| at(by_user, class.place.user).add(part.0, 1));
        }
    }

    /// Counts a job in or out, by `change`.
    #[inline]
    pub(super) fn count(
        &mut self,
        class: &Class,
        holding: &Holding,
        change: fn(&mut NodeCounts, u32, u32),
    ) {
        if let Some(by_user) = &mut self.by_user {
            for &(node, _) in holding {
                change(at(by_user, class.place.user), node, 1);
                if class.is_exclusive_user {
                    change(&mut self.owned, node, 1);
                }
            }
        }
        if class.max_cores.is_some() || class.jobs_per_core > 1 {
            let counts = at(&mut self.by_partition, class.place.partition.unwrap_or(0));
            holding.iter().for_each(|(node, part)| change(counts, *node, part.cores));
        }
    }

    /// The cores of a node that the counted jobs of a class's partition were given.
    pub(super) fn cores_of_partition(&self, class: &Class, node: usize) -> u32 {
        let counts = self.by_partition.get(class.place.partition.unwrap_or(0));
        counts.map_or(0, |counts| counts.get(node as u32))
    }

    /// Takes out of `allowed` the nodes that other users' jobs close to a class.
    pub(super) fn close(&self, class: &Class, nodes: &Nodes, allowed: &mut FixedBitSet) {
        let own = self.by_user.as_ref().and_then(|by_user| by_user.get(class.place.user));
        let has_others =
            |&node: &usize| nodes.job_counts()[node] > own.map_or(0, |own| own.get(node as u32));
        match class.is_exclusive_user {
            true => (0..nodes.count()).filter(has_others).for_each(|node| allowed.remove(node)),
            false => self.owned.nodes().filter(has_others).for_each(|node| allowed.remove(node)),
        }
    }
}
