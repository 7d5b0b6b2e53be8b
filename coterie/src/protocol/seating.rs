//! Counting the seats that are taken.

use std::collections::BTreeMap;

use super::message::{Claimant, Ledger, Party};
use crate::ResourceGraph;

/// For each resource, the holders that one arbiter has noted and their seats. It follows from the
/// saved state.
#[derive(Debug, Clone, Default)]
pub(super) struct Seating(pub(super) BTreeMap<usize, BTreeMap<Claimant, usize>>);

impl Seating {
    pub(super) fn taken(&self, resources: &[usize]) -> Vec<(usize, Claimant, usize)> {
        let holders = |&resource: &usize| {
            let holders = self.0.get(&resource).into_iter().flatten();
            holders.map(move |(&holder, &seats)| (resource, holder, seats))
        };
        resources.iter().flat_map(holders).collect()
    }
}

impl Party {
    pub(super) fn seats(&self, resource: usize) -> usize {
        self.0.get(&resource).copied().unwrap_or(1)
    }

    /// Whether each resource in these ledgers has enough free seats.
    pub(super) fn has_room<'a>(
        &self,
        graph: &ResourceGraph,
        ledgers: impl Iterator<Item = &'a Ledger>,
    ) -> bool {
        let mut known = Seating::default();
        for &(resource, holder, seats) in ledgers.flat_map(|ledger| &ledger.seated) {
            known.0.entry(resource).or_default().insert(holder, seats);
        }
        known.0.iter().all(|(&resource, holders)| {
            let wanted =
                holders.values().fold(self.seats(resource), |sum, &n| sum.saturating_add(n));
            wanted <= graph.seats(resource)
        })
    }
}
