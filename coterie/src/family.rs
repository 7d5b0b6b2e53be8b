//! The named coteries, in a standard shape for any number of nodes.

use std::fmt;
use std::iter::repeat;

use serde::{Deserialize, Serialize};

use crate::circuit::{Builder, GateId};
use crate::constructions::{check_distinct, rows};
use crate::{Coterie, Error};

/// A way to make a coterie of any number of nodes. All but the grid are nondominated.
///
/// [`Coterie`]'s constructors give each family in other shapes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// More than half of the nodes: the highest availability, and the largest quorums.
    #[default]
    Majority,
    /// A binary tree. While all nodes are up, a quorum is one path from the root to a leaf.
    Tree,
    /// Two of three groups, which are split in three again while they have nine nodes or more.
    Hierarchical,
    /// A majority of about half of the nodes, one seat of which is a majority of the others.
    Composite,
    /// Rows of 1, 2, 2, … nodes.
    Level,
    /// Rows of 1, 2, 3, … nodes.
    Lovasz,
    /// Rows of 1, 3, 3, … nodes.
    Cohorts,
    /// Maekawa's row and column, in a square. The dominated baseline.
    Grid,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[
        Self::Majority,
        Self::Tree,
        Self::Hierarchical,
        Self::Composite,
        Self::Level,
        Self::Lovasz,
        Self::Cohorts,
        Self::Grid,
    ];

    /// This family's coterie of these nodes. Of two nodes, a nondominated coterie uses only one.
    pub fn over(self, nodes: impl IntoIterator<Item = usize>) -> Result<Coterie, Error> {
        let nodes: Vec<usize> = nodes.into_iter().collect();
        check_distinct(&nodes)?;
        let count = nodes.len();
        let below_first = |rows| Coterie::level(&Coterie::majority([nodes[0]])?, rows);
        match self {
            Self::Majority => Coterie::majority(nodes),
            Self::Tree => Coterie::tree(nodes, 2),
            Self::Hierarchical => Coterie::over(nodes, thirds),
            Self::Composite if count < 5 => Coterie::majority(nodes),
            Self::Composite => Coterie::over(nodes, |builder, nodes| {
                let (outer, inner) = nodes.split_at(((count / 2) | 1).max(3) - 1);
                let seats = [outer, &[builder.majority(inner)]].concat();
                builder.majority(&seats)
            }),
            Self::Level => below_first(rows(&nodes[1..], repeat(2))),
            Self::Lovasz => below_first(rows(&nodes[1..], 2..)),
            Self::Cohorts => below_first(rows(&nodes[1..], repeat(3))),
            Self::Grid => Coterie::grid(nodes, (count - 1).isqrt() + 1),
        }
    }

    pub(crate) fn is_nondominated(self) -> bool {
        self != Self::Grid
    }
}

fn thirds(builder: &mut Builder, nodes: &[GateId]) -> GateId {
    if nodes.len() < 9 {
        return builder.majority(nodes);
    }
    let groups = [0, 1, 2].map(|third| {
        thirds(builder, &nodes[third * nodes.len() / 3..(third + 1) * nodes.len() / 3])
    });
    builder.majority(&groups)
}

impl fmt::Display for Family {
    /// The name that files use.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
