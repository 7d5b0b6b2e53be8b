//! Whether a better coterie or p-coterie exists.

use crate::circuit::Circuit;
use crate::diagram::{Diagram, FALSE, Table};
use crate::{Coterie, Error, Nodes};

impl Coterie {
    /// Whether the two differ and every quorum of `other` holds one of `self` (Jiang, Definitions 4
    /// and 6). Then `self` has a quorum whenever `other` has, and sometimes when it has not.
    pub fn dominates(&self, other: &Self) -> Result<bool, Error> {
        Ok(self.covers(other)? == Cover::Strictly)
    }

    /// A set that shows this coterie to be dominated, or `None` if it is nondominated.
    ///
    /// The set meets every quorum and holds none (Theorem 1), so it could be a quorum too.
    pub fn witness(&self) -> Result<Option<Nodes>, Error> {
        Diagram::gap(&self.transversals([]), &self.circuit)
    }

    /// Checks that every quorum meets every quorum of each of `coteries` (Definition 3).
    pub fn check_p_coterie(&self, coteries: &[Self]) -> Result<(), Error> {
        for other in coteries {
            if let Some([ours, theirs]) = self.disjoint_quorums(other)? {
                return Err(Error::Disjoint(ours, theirs));
            }
        }
        Ok(())
    }

    /// A set that shows this p-coterie for `coteries` to be dominated, or `None` if it is not.
    ///
    /// As [`witness`](Self::witness), but the set also meets every quorum of `coteries` (Theorem 2).
    /// It is an error if `self` is no p-coterie for them.
    pub fn p_witness(&self, coteries: &[Self]) -> Result<Option<Nodes>, Error> {
        self.check_p_coterie(coteries)?;
        Diagram::gap(&self.transversals(coteries), &self.circuit)
    }

    /// Accepts the sets that meet every quorum of `self` and of `others`.
    pub(crate) fn transversals<'a>(
        &'a self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Circuit {
        let duals: Vec<_> = [self].into_iter().chain(others).map(|c| c.circuit.dual()).collect();
        Circuit::all(&duals)
    }

    /// A quorum of each coterie that share no node, if there are such.
    pub(crate) fn disjoint_quorums(&self, other: &Self) -> Result<Option<[Nodes; 2]>, Error> {
        Ok(Diagram::gap(&self.circuit, &other.circuit.dual())?.and_then(|ours| {
            let theirs = other.pick(other.circuit.nodes().filter(|node| !ours.contains(node)))?;
            Some([ours, theirs])
        }))
    }

    pub(crate) fn covers(&self, other: &Self) -> Result<Cover, Error> {
        if self.circuit == other.circuit {
            return Ok(Cover::Exactly);
        }
        let mut table = Table::new();
        let (ours, theirs) = (table.compile(&self.circuit)?, table.compile(&other.circuit)?);
        Ok(match table.except(theirs, ours)? {
            FALSE if ours == theirs => Cover::Exactly,
            FALSE => Cover::Strictly,
            _ => Cover::No,
        })
    }
}

/// Whether one coterie has a quorum wherever another has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    No,
    Exactly,
    Strictly,
}
