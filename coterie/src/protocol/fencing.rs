//! Evicting a holder that seems dead, and the tokens that make it safe to be wrong about that.
//!
//! A fenced request that has all its votes chooses a token above any that its arbiters have seen,
//! and enters once each of them has noted it. The next rival shares one of those arbiters, so its
//! token is higher even if the first is never heard from again.

use super::message::Ticket;
use super::peer::Peer;
use super::request::{Admission, Answer};
use crate::Error;

impl Peer {
    /// Like [`request`](Self::request), and the request gets a [`token`](Self::token). That takes
    /// one more round trip to its quorum.
    pub fn request_fenced(&mut self, process: usize) -> Result<Ticket, Error> {
        self.begin_request(process, Admission::fenced())
    }

    /// The fencing token of a [fenced](Self::request_fenced) request that has entered and has
    /// resources.
    ///
    /// It is higher than that of every earlier holder of those resources. Pass it with each use of a
    /// resource that has one seat, and have the resource refuse a token below the highest that it
    /// has seen. A holder that was evicted while alive can then do no harm.
    pub fn token(&self, ticket: Ticket) -> Option<u64> {
        self.state.requests.get(&ticket).filter(|request| request.has_entered())?;
        self.state.extras.admissions.get(&ticket)?.token
    }

    /// Takes away the votes and seats that this peer has given to `node`, which it also takes to be
    /// [`unreachable`](Self::unreachable). Call it on every other node, once you give `node` up.
    ///
    /// If the node is alive after all, it may go on using its resources beside the next holder, so
    /// use [fenced](Self::request_fenced) requests unless you are sure. It may come back at any
    /// time, through [`reachable`](Self::reachable). A peer does not evict itself.
    pub fn evict(&mut self, node: usize) {
        if node == self.state.node {
            return;
        }
        self.unreachable(node);
        for (claimant, claim) in self.claims_of(node) {
            // The claim stays, or a sync could renew a vote that its owner thinks it never lost.
            if !claim.answer.is_waiting() {
                self.set_aside(claimant, Answer::Evicted);
            }
        }
        self.hear_self();
    }

    /// Whether this peer has heard that a request which entered was evicted. Stop, and release it.
    pub fn is_evicted(&self, ticket: Ticket) -> bool {
        self.state.requests.get(&ticket).is_some_and(|request| request.is_evicted())
    }
}
