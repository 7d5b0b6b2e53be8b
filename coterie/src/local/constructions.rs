//! The published ways to make a local coterie from a graph, and ours.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::LocalCoterie;
use crate::circuit::Circuit;
use crate::{Coterie, Error, Family, Nodes, ResourceGraph};

/// One of [`LocalCoterie`]'s constructions, as a value that a file can name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Construction {
    /// One quorum: a process and all its rivals. It has no use for a family.
    KakugawaYamashita,
    /// A plain majority for each resource. It has no use for a family.
    Cheng,
    /// The family's coterie for each resource.
    Jiang,
    /// Jiang's, with quorums added until it is nondominated.
    #[default]
    Nondominated,
}

impl Construction {
    /// Every construction, the oldest first.
    pub const ALL: &[Self] =
        &[Self::KakugawaYamashita, Self::Cheng, Self::Jiang, Self::Nondominated];

    /// This construction's local coterie for the graph.
    pub fn build(self, graph: &ResourceGraph, family: Family) -> LocalCoterie {
        match self {
            Self::KakugawaYamashita => LocalCoterie::kakugawa_yamashita(graph),
            Self::Cheng => LocalCoterie::cheng(graph),
            Self::Jiang => LocalCoterie::jiang(graph, family),
            Self::Nondominated => LocalCoterie::nondominated(graph, family),
        }
    }
}

impl fmt::Display for Construction {
    /// The name that files use.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl LocalCoterie {
    /// The one to use: [`jiang`](Self::jiang)'s construction, [`repaired`](Self::repaired).
    ///
    /// It is nondominated unless [`skipped_repairs`](Self::skipped_repairs) names a process.
    pub fn nondominated(graph: &ResourceGraph, family: Family) -> Self {
        Self::jiang(graph, family).repaired()
    }

    /// Jiang's construction: the family's coterie of each resource's users, and for each process
    /// the p-union of its resources' coteries.
    ///
    /// With any family but the grid, each is nondominated as a p-coterie (Theorem 5). The whole is
    /// nondominated if every resource has a process that uses no other, and else it often is not.
    pub fn jiang(graph: &ResourceGraph, family: Family) -> Self {
        let mut local = Self::from_resources(graph, |_, users| family.over(users.iter().copied()))
            .expect("a resource has at least one user, and none twice");
        if family.is_nondominated() {
            // A witness must meet every quorum of such a sole user's coterie, and so holds one.
            let resources = |process| graph.resources_of(process);
            let sole = (0..graph.processes()).map(resources).filter(|used| used.len() == 1);
            let guarded: Nodes = sole.flatten().copied().collect();
            for group in &mut local.groups {
                group.is_settled =
                    resources(group.first_process).iter().all(|r| guarded.contains(r));
            }
        }
        local
    }

    /// The construction of Cheng and others with plain majorities, in which an even number can tie.
    pub fn cheng(graph: &ResourceGraph) -> Self {
        let one_vote_each =
            |users: &Nodes| Coterie::weighted_majority(users.iter().map(|&u| (u, 1)));
        Self::from_resources(graph, |_, users| one_vote_each(users))
            .expect("a resource has at least one user, and none twice")
    }

    /// Kakugawa and Yamashita's construction: a process's only quorum is itself and all its rivals.
    pub fn kakugawa_yamashita(graph: &ResourceGraph) -> Self {
        Self::from_resources(graph, |_, users| Coterie::from_quorums([users.iter().copied()]))
            .expect("a resource has at least one user")
    }

    /// For each process, the p-union of the coteries that `coterie_of` gives for its resources.
    ///
    /// That is called with each resource and the nodes that use it. It may choose other arbiters.
    pub fn from_resources(
        graph: &ResourceGraph,
        mut coterie_of: impl FnMut(usize, &Nodes) -> Result<Coterie, Error>,
    ) -> Result<Self, Error> {
        let mut coteries = BTreeMap::new();
        for (&resource, users) in graph.users() {
            coteries.insert(resource, coterie_of(resource, users)?);
        }
        let p_union = |process| {
            let parts = graph.resources_of(process).iter().map(|r| &*coteries[r].circuit);
            Ok(Coterie::new(Circuit::all(parts)))
        };
        Self::grouped(graph, |_| (), p_union)
    }
}
