//! The named coteries, in a shape that the caller chooses.

use crate::circuit::{Builder, GateId};
use crate::error::require;
use crate::{Coterie, Error, Nodes};

impl Coterie {
    /// More than half of the nodes. Nondominated: of an even number, the first has two votes.
    pub fn majority(nodes: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        Self::over(nodes, |builder, nodes| builder.majority(nodes))
    }

    /// More than half of the votes, given as (node, votes). Nondominated if their sum is odd.
    pub fn weighted_majority(votes: impl IntoIterator<Item = (usize, u32)>) -> Result<Self, Error> {
        let (nodes, votes): (Vec<_>, Vec<_>) =
            votes.into_iter().map(|(node, votes)| (node, u64::from(votes))).unzip();
        let total: u64 = votes.iter().sum();
        require(total > 0, || "a weighted majority needs at least one vote".into())?;
        Self::over(nodes, |builder, nodes| {
            builder.vote(total / 2 + 1, nodes.iter().copied().zip(votes).collect())
        })
    }

    /// The root and a quorum of one subtree, or a quorum of every subtree. Nondominated.
    ///
    /// The nodes fill the tree level by level. A last node that would be an only child joins the
    /// family before it, since the parent of an only child would be in no quorum.
    pub fn tree(nodes: impl IntoIterator<Item = usize>, fan_out: usize) -> Result<Self, Error> {
        require(fan_out >= 2, || format!("a tree's fan-out must be 2 or more, not {fan_out}"))?;
        let nodes: Vec<usize> = nodes.into_iter().collect();
        check_distinct(&nodes)?;
        let families = rows(&nodes[1..], std::iter::repeat(fan_out));
        Ok(Self::new(Builder::build(|builder| subtree(builder, 0, &nodes, &families, fan_out))))
    }

    /// A majority of majorities, with one fan-out for each level from the top. Nondominated.
    ///
    /// The product of the fan-outs must be the number of nodes. In a group of even size the first
    /// member has two votes.
    pub fn hierarchical(
        nodes: impl IntoIterator<Item = usize>,
        fan_outs: &[usize],
    ) -> Result<Self, Error> {
        let nodes: Vec<usize> = nodes.into_iter().collect();
        let product =
            fan_outs.iter().try_fold(1, |product: usize, &size| product.checked_mul(size));
        require(product == Some(nodes.len()), || {
            format!("the fan-outs {fan_outs:?} must multiply to the {} nodes", nodes.len())
        })?;
        Self::over(nodes, |builder, nodes| {
            let top = fan_outs.iter().rev().fold(nodes.to_vec(), |level, &size| {
                level.chunks(size).map(|group| builder.majority(group)).collect()
            });
            top[0]
        })
    }

    /// This coterie with one node replaced by a coterie of other nodes. Nondominated if both are.
    pub fn composite(&self, node: usize, inner: &Self) -> Result<Self, Error> {
        let mut kept = self.nodes();
        require(kept.remove(&node), || format!("node {node} is not in the outer coterie"))?;
        check_distinct(&kept.into_iter().chain(inner.nodes()).collect::<Vec<_>>())?;
        Ok(Self::new(Builder::build(|builder| {
            builder.import_with(&self.circuit, |builder, other| {
                if other == node { builder.import(&inner.circuit) } else { builder.node(other) }
            })
        })))
    }

    /// A whole row, and one node of each later row.
    ///
    /// Nondominated if the first row has one node. Rows of 1, 2, … k nodes give Lovász's coterie.
    pub fn cohorts(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    ) -> Result<Self, Error> {
        let mut rows = rows.into_iter();
        let first = rows.next().into_iter().flatten();
        Self::level(&Self::over(first, |builder, row| builder.all(row.to_vec()))?, rows)
    }

    /// As [`cohorts`](Self::cohorts), with a quorum of `top` in the place of the whole first row.
    ///
    /// Nondominated if `top` is.
    pub fn level(
        top: &Self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    ) -> Result<Self, Error> {
        let rows: Vec<Vec<usize>> = rows.into_iter().map(Vec::from_iter).collect();
        require(rows.iter().all(|row| !row.is_empty()), || "a row is empty".into())?;
        check_distinct(&top.circuit.nodes().chain(rows.concat()).collect::<Vec<_>>())?;
        Ok(Self::new(Builder::build(|builder| {
            // With the last row first, the decision diagram is built in linear time.
            let rims: Vec<_> = rows.iter().rev().map(|row| builder.nodes(row)).collect();
            let top = builder.import(&top.circuit);
            rims.iter().rev().fold(top, |hub, rim| builder.wheel(hub, rim))
        })))
    }

    /// Maekawa's grid: a whole row and a whole column. It has a low load, but is dominated.
    ///
    /// The nodes fill it row by row, and the last row may be short.
    pub fn grid(nodes: impl IntoIterator<Item = usize>, columns: usize) -> Result<Self, Error> {
        require(columns > 0, || "a grid needs at least one column".into())?;
        Self::over(nodes, |builder, nodes| {
            let rows = nodes.chunks(columns).map(|row| builder.all(row.to_vec())).collect();
            let column = |first: usize| nodes[first..].iter().step_by(columns).copied().collect();
            let columns = (0..columns.min(nodes.len())).map(|c| builder.all(column(c))).collect();
            let lines = vec![builder.any(rows), builder.any(columns)];
            builder.all(lines)
        })
    }

    /// Checks the nodes, and hands their gates to `describe`.
    pub(crate) fn over(
        nodes: impl IntoIterator<Item = usize>,
        describe: impl FnOnce(&mut Builder, &[GateId]) -> GateId,
    ) -> Result<Self, Error> {
        let nodes: Vec<usize> = nodes.into_iter().collect();
        check_distinct(&nodes)?;
        Ok(Self::new(Builder::build(|builder| {
            let gates = builder.nodes(&nodes);
            describe(builder, &gates)
        })))
    }
}

/// Cuts nodes into rows of these sizes. The last row may be short, but is never a single node:
/// that joins the row before it, or is left out if it is the only one.
pub(crate) fn rows(mut nodes: &[usize], sizes: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut rows = Vec::new();
    for size in sizes {
        if nodes.len() < 2 {
            break;
        }
        let (row, rest) = nodes.split_at(if nodes.len() - 1 <= size { nodes.len() } else { size });
        rows.push(row.to_vec());
        nodes = rest;
    }
    rows
}

/// Adds nodes depth first, which keeps the decision diagram small.
fn subtree(
    builder: &mut Builder,
    position: usize,
    nodes: &[usize],
    families: &[Vec<usize>],
    fan_out: usize,
) -> GateId {
    let root = builder.node(nodes[position]);
    let Some(family) = families.get(position) else { return root };
    let first = position * fan_out + 1;
    let children: Vec<_> = (first..first + family.len())
        .map(|child| subtree(builder, child, nodes, families, fan_out))
        .collect();
    builder.wheel(root, &children)
}

pub(crate) fn check_distinct(nodes: &[usize]) -> Result<(), Error> {
    require(!nodes.is_empty(), || "a coterie needs at least one node".into())?;
    let mut seen = Nodes::new();
    let repeated = nodes.iter().find(|&&node| !seen.insert(node));
    repeated.map_or(Ok(()), |node| Err(Error::Invalid(format!("node {node} is given twice"))))
}
