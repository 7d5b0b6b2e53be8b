//! What peers tell each other.

use serde::{Deserialize, Serialize};

/// One request of one peer. It is a Lamport timestamp, so the smaller ticket is the older request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket(pub(super) u64);

/// What one [`Peer`](super::Peer) sends to another. Carry it in any serde format.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message(pub(super) Body);

impl Message {
    /// For logs and counters: `request`, `grant`, `failed`, `inquire`, `yield`, `release` or `sync`.
    pub fn kind(&self) -> &'static str {
        match self.0 {
            Body::Request { .. } => "request",
            Body::Grant { .. } => "grant",
            Body::Failed(_) => "failed",
            Body::Inquire(_) => "inquire",
            Body::Yield(_) => "yield",
            Body::Release(_) => "release",
            Body::Sync(_) => "sync",
        }
    }
}

/// A request's wish for one vote. Giving a vote up starts a new round, and an answer to an earlier
/// round is ignored: that is what makes it safe to repeat a grant after a link has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Bid {
    pub(super) ticket: Ticket,
    pub(super) round: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Body {
    /// To an arbiter: I want your vote for this process's resources.
    Request { bid: Bid, process: usize },
    /// To a requester: you have my vote, and this is the latest ticket that I have seen.
    Grant { bid: Bid, clock: u64 },
    /// To a requester: an older request is ahead of you.
    Failed(Bid),
    /// To a requester: an older request wants the vote that you have.
    Inquire(Bid),
    /// To an arbiter: take your vote back, and keep me in line.
    Yield(Bid),
    /// To an arbiter: forget this request.
    Release(Ticket),
    /// To an arbiter: these are all my bids with their processes. Tell me again where each stands.
    Sync(Vec<(Bid, usize)>),
}

/// What a peer needs you to do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    /// Send the message to that node, after all earlier ones to it.
    Send(usize, Message),
    /// The request holds all its resources, until you [`release`](super::Peer::release) it.
    Enter(Ticket),
}
