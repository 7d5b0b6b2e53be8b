//! Resources that several requests may hold at once.
//!
//! The votes then guard only the taking of a seat. A request that enters trades its votes for a note
//! of its seats at each arbiter of its quorum, and every vote lists the seats that its arbiter has
//! noted. The quorums of rivals meet, so a request with all its votes knows of every holder. If too
//! few seats are free it keeps the votes, and hears of each release.

use super::message::{Party, Ticket};
use super::peer::Peer;
use super::request::Admission;
use crate::Error;
use crate::error::require;

impl Peer {
    /// Like [`request`](Self::request), for a request that takes several
    /// [seats](crate::ResourceGraph::with_seats) of some resources, given as (resource, seats). It takes one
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
}
