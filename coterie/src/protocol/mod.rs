//! Maekawa's mutual exclusion protocol with Sanders's fix, as a state machine with no I/O or clock.
//!
//! Run one [`Peer`] on each node. A request collects the votes of a quorum of its process's
//! coterie, and then holds all of that process's resources. Older requests have priority, so none
//! starves. After every call, do what [`Peer::actions`] gives.
//!
//! What the network and the disk must do:
//!
//! - Messages from one node to another arrive in order and at most once. Any may be lost.
//! - After a loss, both ends call [`Peer::reachable`] once the link works again. Exclusion never
//!   depends on this or on [`Peer::unreachable`]; only progress does.
//! - A node that may restart saves [`Peer::state`] *before* it does the actions. An arbiter that
//!   forgets its vote breaks exclusion.
//!
//! | To | Use |
//! |---|---|
//! | Let several requests hold one resource | [`ResourceGraph::with_seats`](crate::ResourceGraph::with_seats), and [`Peer::request_seats`] to take more than one |
//! | Free what a dead node holds, since votes never expire | [`Peer::evict`], with [`Peer::request_fenced`] |
//! | Be sure that all peers have the same members | [`Peer::with_roll_call`] |
//!
//! ```
//! use std::sync::Arc;
//! use gridweave_coterie::protocol::{Action, Peer, Voting};
//! use gridweave_coterie::{Family, LocalCoterie, ResourceGraph};
//!
//! let graph = ResourceGraph::new([[7], [7], [7]]);
//! let local = Arc::new(LocalCoterie::nondominated(&graph, Family::Majority));
//! let mut peers = [0, 1, 2].map(|node| Peer::new(node, local.clone(), Voting::PerResource));
//!
//! let ticket = peers[0].request(0)?;
//! let Some(Action::Send(1, request)) = peers[0].actions().next() else { panic!() };
//! peers[1].receive(0, request)?;
//! let Some(Action::Send(0, grant)) = peers[1].actions().next() else { panic!() };
//! peers[0].receive(1, grant)?;
//! assert_eq!(peers[0].actions().next(), Some(Action::Enter(ticket)));
//! peers[0].release(ticket);
//! # Ok::<(), gridweave_coterie::Error>(())
//! ```

mod arbiter;
mod fencing;
mod message;
mod peer;
mod request;
mod requester;
mod roll_call;
mod seating;
mod seats;
mod state;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub use self::message::{Action, Message, Ticket};
use self::message::{Body, Claimant, Ledger};
pub use self::peer::Peer;
use self::request::{Admission, Answer, Request};
use self::seating::Seating;
pub use self::state::{State, Voting};
use crate::error::require;
use crate::{Error, LocalCoterie};

impl Peer {
    /// The peer of one node. All peers must be given the same local coterie: two that differ refuse
    /// each other's messages. Add [`with_roll_call`](Self::with_roll_call) to be sure that they meet.
    pub fn new(node: usize, local: Arc<LocalCoterie>, voting: Voting) -> Self {
        let state = State::new(node, voting, local.fingerprint());
        Self {
            local,
            state,
            lines: BTreeMap::new(),
            seating: Seating::default(),
            to_self: VecDeque::new(),
            actions: VecDeque::new(),
            usual_quorums: BTreeMap::new(),
            has_sanders_fix: true,
        }
    }

    /// The protocol as Maekawa published it in 1985. It can deadlock, and is here only to show that.
    #[doc(hidden)]
    #[must_use]
    pub fn without_sanders_fix(self) -> Self {
        Self { has_sanders_fix: false, ..self }
    }

    /// The peer that saved `state`, with the local coterie that it had then.
    ///
    /// Its [`requests`](Self::requests) still stand: release those that are no longer wanted. Then
    /// call [`reachable`](Self::reachable) for each node as the link to it comes up.
    ///
    /// Another local coterie is refused, unless the peer has no requests and no votes out.
    pub fn restore(state: State, local: Arc<LocalCoterie>) -> Result<Self, Error> {
        state.check_format()?;
        let mut peer = Self::new(state.node, local, state.voting);
        let claimed = state.claims.values().flat_map(BTreeMap::values).map(|claim| claim.process);
        let requested = state.requests.values().map(|request| request.process);
        claimed.chain(requested).try_for_each(|process| peer.check_process(process))?;
        peer.state = state;
        peer.adopt_membership()?;
        peer.restore_lines();
        Ok(peer)
    }

    /// What to save before doing the actions.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// This peer's requests that are not released, each with whether it holds its resources.
    pub fn requests(&self) -> impl Iterator<Item = (Ticket, bool)> {
        self.state.requests.iter().map(|(&ticket, request)| (ticket, request.has_entered()))
    }

    /// Takes the actions that are due, in order. Those that are not taken stay.
    pub fn actions(&mut self) -> impl Iterator<Item = Action> {
        std::iter::from_fn(|| self.actions.pop_front())
    }

    /// Asks for all the resources of a process of the graph. [`Action::Enter`] follows in time.
    ///
    /// A peer may have any number of requests, for one process or for several.
    pub fn request(&mut self, process: usize) -> Result<Ticket, Error> {
        self.begin_request(process, Admission::default())
    }

    fn begin_request(&mut self, process: usize, admission: Admission) -> Result<Ticket, Error> {
        self.check_process(process)?;
        let next = self.state.clock.checked_add(1);
        self.state.clock = next.ok_or_else(|| Error::Invalid("the tickets have run out".into()))?;
        let ticket = Ticket(self.state.clock);
        self.state.requests.insert(ticket, Request::new(process));
        if admission.is_fenced || self.local.graph().has_seats() {
            self.state.extras.admissions.insert(ticket, admission);
        }
        self.choose_quorum(ticket);
        self.hear_self();
        Ok(ticket)
    }

    /// Gives a request's resources back, or withdraws it if it still waits. Twice does no harm.
    pub fn release(&mut self, ticket: Ticket) {
        self.actions.retain(|action| *action != Action::Enter(ticket));
        self.end_request(ticket);
        self.hear_self();
    }

    /// Handles a message. One that names a process outside the graph is refused and changes nothing.
    ///
    /// So is one from a peer with another local coterie, with [`Error::Mismatch`]. Do the actions
    /// even then: they tell the sender, whose request waits until the two agree.
    pub fn receive(&mut self, from: usize, message: Message) -> Result<(), Error> {
        let agreement = self.check_membership(from, &message.0);
        match &message.0 {
            Body::Request { process, .. } => self.check_process(*process)?,
            Body::Sync(bids) => {
                bids.iter().try_for_each(|&(_, process)| self.check_process(process))?
            }
            _ => {}
        }
        agreement?;
        self.handle(from, message.0);
        self.hear_self();
        Ok(())
    }

    /// Says that a node seems to be down or cut off. Waiting requests move to quorums without it.
    pub fn unreachable(&mut self, node: usize) {
        if node != self.state.node && self.state.unreachable.insert(node) {
            self.suspend(node);
            self.replace_broken_quorums();
            self.hear_self();
        }
    }

    /// Says that the link to a node works again, and that messages on it may have been lost.
    pub fn reachable(&mut self, node: usize) {
        if node == self.state.node {
            return;
        }
        self.call_if_absent(node);
        self.sync_with(node);
        if self.state.unreachable.remove(&node) {
            self.resume(node);
            self.replace_broken_quorums();
            self.hear_self();
        }
    }

    fn check_process(&self, process: usize) -> Result<(), Error> {
        let count = self.local.graph().processes();
        require(process < count, || format!("process {process} is not among the graph's {count}"))
    }

    fn handle(&mut self, from: usize, body: Body) {
        match body {
            Body::Request { bid, process } => self.on_bid(from, bid, process, Answer::Awaited),
            Body::Yield(bid) => self.on_yield(from, bid),
            Body::Release(ticket) => self.on_release(Claimant { ticket, node: from }),
            Body::Sync(bids) => self.on_sync(from, &bids),
            Body::Vote { bid, clock, is_wanted_back, ledger } => {
                self.state.clock = self.state.clock.max(clock);
                let answer = if is_wanted_back { Answer::Inquired } else { Answer::Granted };
                self.on_answer(from, bid, answer, ledger);
            }
            Body::Failed(bid) => self.on_answer(from, bid, Answer::Failed, Ledger::default()),
            Body::Sit { bid, party } => self.on_sit(from, bid, party),
            Body::Stamp { bid, token } => self.on_stamp(from, bid, token),
            Body::Evicted(bid) => self.on_evicted(from, bid),
            Body::Hello { .. } => self.answer_roll_call(from),
            Body::Here { fence, .. } => self.on_here(from, fence),
        }
    }

    fn hear_self(&mut self) {
        while let Some(body) = self.to_self.pop_front() {
            self.handle(self.state.node, body);
        }
    }
}
