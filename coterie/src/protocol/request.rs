//! What a requester remembers of one request.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::message::{Ledger, Party};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) process: usize,
    /// The latest round that any of its bids has had.
    pub(super) round: u64,
    /// Its quorum. Empty while no quorum is reachable.
    pub(super) members: BTreeMap<usize, Member>,
    pub(super) has_entered: bool,
}

/// What a request needs beyond its votes, if it is fenced or the graph has seats.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Admission {
    pub(super) is_fenced: bool,
    pub(super) party: Party,
    /// Chosen once it has all its votes, and void if it loses one before it enters.
    pub(super) token: Option<u64>,
    /// What each arbiter last told with its vote.
    pub(super) ledgers: BTreeMap<usize, Ledger>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) round: u64,
    pub(super) answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Answer {
    Awaited,
    /// An older request is ahead, or the vote was given back for one.
    Failed,
    Granted,
    /// Granted, but wanted back.
    Inquired,
    /// It has entered, and holds seats in place of the vote.
    Seated,
    /// Its vote or its seats were taken away.
    Evicted,
}

impl Answer {
    pub(super) fn is_vote(self) -> bool {
        matches!(self, Self::Granted | Self::Inquired)
    }

    pub(super) fn is_waiting(self) -> bool {
        matches!(self, Self::Awaited | Self::Failed)
    }
}

impl Admission {
    pub(super) fn fenced() -> Self {
        Self { is_fenced: true, ..Self::default() }
    }

    pub(super) fn for_party(party: Party) -> Self {
        Self { party, ..Self::default() }
    }
}

impl Request {
    pub(super) fn new(process: usize) -> Self {
        Self { process, round: 0, members: BTreeMap::new(), has_entered: false }
    }

    pub(super) fn has_entered(&self) -> bool {
        self.has_entered
    }

    pub(super) fn is_evicted(&self) -> bool {
        self.members.values().any(|member| member.answer == Answer::Evicted)
    }
}
