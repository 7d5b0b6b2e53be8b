//! What a peer holds, and how its two halves send.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::message::{Action, Bid, Body, Claimant, Message, Ticket};
use super::seating::Seating;
use super::state::State;
use crate::{LocalCoterie, Nodes};

/// One node's part in the protocol: it makes that node's requests and votes on everyone's.
#[derive(Debug, Clone)]
pub struct Peer {
    pub(super) local: Arc<LocalCoterie>,
    pub(super) state: State,
    pub(super) lines: BTreeMap<usize, Line>,
    pub(super) seating: Seating,
    /// Messages between this peer's two halves. Empty between calls.
    pub(super) to_self: VecDeque<Body>,
    pub(super) actions: VecDeque<Action>,
    /// The quorum that a new request of each process gets, until a node is lost or comes back.
    pub(super) usual_quorums: BTreeMap<usize, Nodes>,
    pub(super) has_sanders_fix: bool,
}

/// One vote, and those who wait for it. It follows from the claims, so it is not saved.
#[derive(Debug, Clone, Default)]
pub(super) struct Line {
    pub(super) holder: Option<Claimant>,
    pub(super) waiting: BTreeSet<Claimant>,
}

impl Peer {
    pub(super) fn bid(&self, ticket: Ticket, round: u64) -> Bid {
        Bid { ticket, round, fingerprint: self.local.fingerprint() }
    }

    pub(super) fn send(&mut self, to: usize, body: Body) {
        if to == self.state.node {
            self.to_self.push_back(body);
        } else {
            self.actions.push_back(Action::Send(to, Message(body)));
        }
    }
}
