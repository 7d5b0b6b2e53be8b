//! Resources that several requests may hold at once.
//!
//! The votes then guard only the taking of a seat. A request that enters trades its votes for a note
//! of its seats at each arbiter of its quorum, and every vote lists the seats that its arbiter has
//! noted. The quorums of rivals meet, so a request with all its votes knows of every holder. If no
//! seat is free it keeps the votes, and hears of each release.

use std::collections::{BTreeMap, BTreeSet};

use super::Peer;
use super::arbiter::Claimant;
use super::message::{Bid, Ledger};
use super::requester::Answer;
use crate::ResourceGraph;

/// For each resource, the holders that one arbiter has noted. It follows from the claims.
#[derive(Debug, Clone, Default)]
pub(super) struct Seating(BTreeMap<usize, BTreeSet<Claimant>>);

impl Seating {
    pub(super) fn seat(&mut self, holder: Claimant, resources: &[usize]) {
        for &resource in resources {
            self.0.entry(resource).or_default().insert(holder);
        }
    }

    pub(super) fn unseat(&mut self, holder: Claimant, resources: &[usize]) {
        for &resource in resources {
            self.0.entry(resource).or_default().remove(&holder);
        }
    }

    pub(super) fn taken(&self, resources: &[usize]) -> Vec<(usize, Claimant)> {
        let holders = |&resource: &usize| {
            self.0.get(&resource).into_iter().flatten().map(move |&holder| (resource, holder))
        };
        resources.iter().flat_map(holders).collect()
    }
}

/// Whether every resource in these ledgers has a free seat.
pub(super) fn has_room<'a>(
    graph: &ResourceGraph,
    ledgers: impl Iterator<Item = &'a Ledger>,
) -> bool {
    let mut known = Seating::default();
    for &(resource, holder) in ledgers.flat_map(|ledger| &ledger.seated) {
        known.seat(holder, &[resource]);
    }
    known.0.iter().all(|(&resource, holders)| holders.len() < graph.seats(resource))
}

impl Peer {
    pub(super) fn on_sit(&mut self, node: usize, bid: Bid) {
        let claimant = Claimant { ticket: bid.ticket, node };
        if self.claim(claimant).is_some_and(|c| c.round == bid.round && c.answer.is_vote()) {
            self.set_aside(claimant, Answer::Seated);
        }
    }
}
