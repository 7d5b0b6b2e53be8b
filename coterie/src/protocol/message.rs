//! What peers tell each other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One request of one peer. It is a Lamport timestamp, so the smaller ticket is the older request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket(pub(super) u64);

/// A request as an arbiter knows it. The smaller has priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Claimant {
    pub(super) ticket: Ticket,
    pub(super) node: usize,
}

/// How many seats a request takes, for each resource of which it takes more than one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Party(pub(super) BTreeMap<usize, usize>);

/// What one [`Peer`](super::Peer) sends to another. Carry it in any serde format.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message(pub(super) Body);

impl Message {
    /// For logs and counters: `request`, `grant`, `failed`, `inquire`, `yield`, `release` or `sync`;
    /// with seats `sit`; with fencing `stamp` and `evicted`; in a roll call `hello` and `here`.
    pub fn kind(&self) -> &'static str {
        match self.0 {
            Body::Request { .. } => "request",
            Body::Failed(_) => "failed",
            Body::Yield(_) => "yield",
            Body::Release(_) => "release",
            Body::Sync(_) => "sync",
            Body::Vote { is_wanted_back: false, .. } => "grant",
            Body::Vote { is_wanted_back: true, .. } => "inquire",
            Body::Sit { .. } => "sit",
            Body::Stamp { .. } => "stamp",
            Body::Evicted(_) => "evicted",
            Body::Hello { .. } => "hello",
            Body::Here { .. } => "here",
        }
    }

    /// How many requests or holders it lists.
    #[cfg(feature = "plugins")]
    pub(crate) fn entries(&self) -> usize {
        match &self.0 {
            Body::Sync(bids) => bids.len(),
            Body::Vote { ledger, .. } => ledger.seated.len(),
            _ => 0,
        }
    }
}

/// A request's wish for one vote. Giving a vote up starts a new round, and an answer to an earlier
/// round is ignored: that is what makes it safe to repeat a grant after a link has failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Bid {
    pub(super) ticket: Ticket,
    pub(super) round: u64,
    /// Of the sender's local coterie.
    pub(super) fingerprint: u64,
}

/// What an arbiter tells with its vote.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The highest fencing token that it has seen.
    pub(super) fence: u64,
    /// Each (resource, holder, seats) that it has noted, of the resources that the request wants.
    pub(super) seated: Vec<(usize, Claimant, usize)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Body {
    /// To an arbiter: I want your vote for this process's resources.
    Request { bid: Bid, process: usize },
    /// To a requester: you have my vote, which an older request may want back. `clock` is the latest
    /// ticket that I have seen.
    Vote { bid: Bid, clock: u64, is_wanted_back: bool, ledger: Ledger },
    /// To a requester: an older request is ahead of you.
    Failed(Bid),
    /// To an arbiter: take your vote back, and keep me in line.
    Yield(Bid),
    /// To an arbiter: forget this request.
    Release(Ticket),
    /// To an arbiter: these are all my bids with their processes. Tell me again where each stands.
    Sync(Vec<(Bid, usize)>),
    /// To an arbiter: I have entered. Note my seats, and take your vote back.
    Sit { bid: Bid, party: Party },
    /// To an arbiter: note this fencing token, and repeat your vote to say that you have.
    Stamp { bid: Bid, token: u64 },
    /// To a requester: I have taken my vote or your seats away.
    Evicted(Bid),
    /// To any member: do you have this local coterie?
    Hello { fingerprint: u64 },
    /// The answer to a hello, and to a request from a peer with another local coterie.
    Here { fingerprint: u64, fence: u64 },
}

impl Body {
    /// Of the sender's local coterie, if the message tells it.
    pub(super) fn fingerprint(&self) -> Option<u64> {
        match self {
            Self::Request { bid, .. }
            | Self::Vote { bid, .. }
            | Self::Stamp { bid, .. }
            | Self::Failed(bid)
            | Self::Yield(bid)
            | Self::Sit { bid, .. }
            | Self::Evicted(bid) => Some(bid.fingerprint),
            Self::Sync(bids) => Some(bids.first()?.0.fingerprint),
            Self::Hello { fingerprint } | Self::Here { fingerprint, .. } => Some(*fingerprint),
            Self::Release(_) => None,
        }
    }
}

/// What a peer needs you to do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Action {
    /// Send the message to that node, after all earlier ones to it.
    Send(usize, Message),
    /// The request holds all its resources, until you [`release`](super::Peer::release) it.
    Enter(Ticket),
}
