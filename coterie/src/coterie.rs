//! The coterie, and what can be asked of one of any size.

use std::sync::Arc;

use crate::circuit::{Builder, Circuit};
use crate::diagram::Diagram;
use crate::error::within;
use crate::{Error, Nodes, sets};

/// Quorums that all meet one another, and of which none holds another (Jiang, Definition 1).
///
/// The quorums are held by structure, so a majority of a million nodes is no burden, and a clone is
/// cheap. [`pick`](Self::pick) and [`has_quorum`](Self::has_quorum) work at any size. Each method
/// that returns a `Result` is exact, or else stops with [`Error::TooLarge`].
#[derive(Debug, Clone)]
pub struct Coterie {
    pub(crate) circuit: Arc<Circuit>,
}

impl Coterie {
    /// The most quorums that are listed or read from a list.
    const MAX_LISTED: usize = 100_000;

    /// The circuit must not accept two disjoint sets.
    pub(crate) fn new(circuit: Circuit) -> Self {
        Self { circuit: Arc::new(circuit) }
    }

    /// The coterie with these quorums. The error names two that are disjoint, or one inside another.
    ///
    /// ```
    /// # use gridweave_coterie::Coterie;
    /// let error = Coterie::from_quorums([[1, 2], [2, 3], [3, 4]]).unwrap_err();
    /// assert_eq!(error.to_string(), "the quorums {1, 2} and {3, 4} share no node");
    /// ```
    pub fn from_quorums(
        quorums: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    ) -> Result<Self, Error> {
        let quorums = sets::sorted(quorums.into_iter().map(Nodes::from_iter).collect());
        within(quorums.len(), Self::MAX_LISTED, "listed quorums")?;
        sets::check_coterie(&quorums)?;
        Ok(Self::new(Builder::build(|builder| {
            let mut options = Vec::new();
            for quorum in &quorums {
                let members = quorum.iter().map(|&node| builder.node(node)).collect();
                options.push(builder.all(members));
            }
            builder.any(options)
        })))
    }

    /// Min(G ⊗ H), which is a p-coterie for both (Jiang, Definition 7 and Theorem 3).
    ///
    /// Each of its quorums holds a quorum of `self` and one of `other`. The two may share nodes.
    pub fn p_union(&self, other: &Self) -> Self {
        Self::new(Circuit::all([&*self.circuit, &*other.circuit]))
    }

    /// The nodes that it is built from. Some may be in no quorum.
    pub fn nodes(&self) -> Nodes {
        self.circuit.nodes().collect()
    }

    /// Whether these nodes include a whole quorum.
    pub fn has_quorum(&self, nodes: &Nodes) -> bool {
        self.circuit.accepts(nodes)
    }

    /// A quorum among the live nodes, or `None` if there is none.
    ///
    /// It favors small quorums, and then nodes that come early in `live`, so list the nearest first.
    /// The result is always a quorum, with no node to spare, but not always the smallest.
    ///
    /// ```
    /// # use gridweave_coterie::{Coterie, Nodes};
    /// let coterie = Coterie::majority(0..5)?;
    /// assert_eq!(coterie.pick([4, 0, 3, 1]), Some(Nodes::from([0, 3, 4])));
    /// assert_eq!(coterie.pick([4, 0]), None);
    /// # Ok::<(), gridweave_coterie::Error>(())
    /// ```
    pub fn pick(&self, live: impl IntoIterator<Item = usize>) -> Option<Nodes> {
        self.circuit.pick(live)
    }

    /// Every quorum, the smallest first. More than 100,000 are [`Error::TooLarge`].
    pub fn quorums(&self) -> Result<Vec<Nodes>, Error> {
        let quorums = Diagram::of_minimal_sets(&self.circuit)?;
        let count = quorums.fold([0, 1], |_, low: usize, high| low.saturating_add(high));
        within(count, Self::MAX_LISTED, "listed quorums")?;
        Ok(sets::sorted(quorums.paths()))
    }
}
