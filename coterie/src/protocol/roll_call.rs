//! Making sure that peers have the same local coterie, without which their quorums need not meet.

use super::message::Body;
use super::peer::Peer;
use crate::Error;
use crate::error::require;

impl Peer {
    /// Makes this peer's requests wait until every member has confirmed, once, that it has the same
    /// local coterie. Call it on a new peer, and do the actions.
    ///
    /// Without it, peers find out that they differ only when one asks the other for a vote. Nodes 0
    /// and 1 with a list of three, and nodes 2 to 4 with a list of five, each have a majority among
    /// themselves and never do. The price is that all members must have been up once. The answers
    /// are part of the saved state.
    #[must_use]
    pub fn with_roll_call(mut self) -> Self {
        if self.state.extras.absent.is_none() {
            self.call_roll();
        }
        self
    }

    /// The members that are yet to answer the [roll call](Self::with_roll_call).
    pub fn absent(&self) -> impl Iterator<Item = usize> {
        self.state.extras.absent.iter().flatten().copied()
    }

    fn call_roll(&mut self) {
        let mut others = self.local.members();
        others.remove(&self.state.node);
        self.state.extras.absent = Some(others.clone());
        others.into_iter().for_each(|node| self.call_if_absent(node));
    }

    pub(super) fn call_if_absent(&mut self, node: usize) {
        if self.state.extras.absent.as_ref().is_some_and(|absent| absent.contains(&node)) {
            self.send(node, Body::Hello { fingerprint: self.local.fingerprint() });
        }
    }

    pub(super) fn answer_roll_call(&mut self, node: usize) {
        let (fingerprint, fence) = (self.local.fingerprint(), self.state.extras.fence);
        self.send(node, Body::Here { fingerprint, fence });
    }

    pub(super) fn on_here(&mut self, node: usize, fence: u64) {
        // Tokens must go on rising under a new list, whose quorums need not meet the old one's.
        self.state.extras.fence = self.state.extras.fence.max(fence);
        if let Some(absent) = &mut self.state.extras.absent
            && absent.remove(&node)
            && absent.is_empty()
        {
            self.replace_broken_quorums();
        }
    }

    /// Refuses a message from a peer with another local coterie, and tells one that awaits an answer.
    pub(super) fn check_membership(&mut self, node: usize, body: &Body) -> Result<(), Error> {
        if body.fingerprint().is_none_or(|theirs| theirs == self.local.fingerprint()) {
            return Ok(());
        }
        if matches!(body, Body::Request { .. } | Body::Sync(_) | Body::Hello { .. }) {
            self.answer_roll_call(node);
        }
        Err(Error::Mismatch { node })
    }

    /// Checks the local coterie of a restored peer against the one that it was saved with.
    pub(super) fn adopt_membership(&mut self) -> Result<(), Error> {
        let fingerprint = self.local.fingerprint();
        if self.state.extras.fingerprint.replace(fingerprint).is_none_or(|old| old == fingerprint) {
            return Ok(());
        }
        require(self.state.requests.is_empty() && self.state.claims.is_empty(), || {
            "the state was saved with other members, quorums or seats, and still has requests or \
             votes; restore it with those, and let them end first"
                .into()
        })?;
        if self.state.extras.absent.is_some() {
            self.call_roll();
        }
        Ok(())
    }
}
