//! Resources that several requests may hold at once.
//!
//! The votes then guard only the taking of a seat. A request that enters trades its votes for a note
//! of its seats at each arbiter of its quorum, and every vote lists the seats that its arbiter has
//! noted. The quorums of rivals meet, so a request with all its votes knows of every holder. If too
//! few seats are free it keeps the votes, and hears of each release.

use super::message::{Bid, Claimant, Ledger, Party, Ticket};
use super::peer::{Peer, Seating};
use super::request::{Admission, Answer};
use crate::error::require;
use crate::{Error, ResourceGraph};

impl Party {
    fn seats(&self, resource: usize) -> usize {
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

impl Seating {
    pub(super) fn taken(&self, resources: &[usize]) -> Vec<(usize, Claimant, usize)> {
        let holders = |&resource: &usize| {
            let holders = self.0.get(&resource).into_iter().flatten();
            holders.map(move |(&holder, &seats)| (resource, holder, seats))
        };
        resources.iter().flat_map(holders).collect()
    }
}

impl Peer {
    /// Like [`request`](Self::request), for a request that takes several
    /// [seats](ResourceGraph::with_seats) of some resources, given as (resource, seats). It takes one
    /// of each other resource of its process.
    ///
    /// Younger requests wait behind it even if they would fit, so it does not starve.
    pub fn request_seats(
        &mut self,
        process: usize,
        seats: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Ticket, Error> {
        self.check_process(process)?;
        let (graph, mut party) = (self.local.graph(), Party::default());
        for (resource, seats) in seats {
            require(graph.resources_of(process).contains(&resource), || {
                format!("process {process} does not use resource {resource}")
            })?;
            let most = graph.seats(resource);
            require((1..=most).contains(&seats), || {
                format!("a request may take 1 to {most} seats of resource {resource}, not {seats}")
            })?;
            party.0.extend((seats > 1).then_some((resource, seats)));
        }
        self.begin_request(process, Admission::for_party(party))
    }

    pub(super) fn on_sit(&mut self, node: usize, bid: Bid, party: Party) {
        let claimant = Claimant { ticket: bid.ticket, node };
        if self.claim(claimant).is_some_and(|c| c.round == bid.round && c.answer.is_vote()) {
            self.state.extras.parties.entry(node).or_default().insert(bid.ticket, party);
            self.set_aside(claimant, Answer::Seated);
        }
    }

    pub(super) fn seat(&mut self, holder: Claimant, process: usize) {
        let parties = self.state.extras.parties.get(&holder.node);
        let party = parties.and_then(|parties| parties.get(&holder.ticket));
        for &resource in self.local.graph().resources_of(process) {
            let seats = party.map_or(1, |party| party.seats(resource));
            self.seating.0.entry(resource).or_default().insert(holder, seats);
        }
    }

    pub(super) fn unseat(&mut self, holder: Claimant, process: usize) {
        for &resource in self.local.graph().resources_of(process) {
            self.seating.0.entry(resource).or_default().remove(&holder);
        }
        let parties = self.state.extras.parties.entry(holder.node).or_default();
        parties.remove(&holder.ticket);
        if parties.is_empty() {
            self.state.extras.parties.remove(&holder.node);
        }
    }
}
