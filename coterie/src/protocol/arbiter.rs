//! The half of a peer that gives votes.

use std::collections::BTreeSet;

use super::message::{Bid, Body, Claimant, Ledger, Party, Ticket};
use super::peer::Peer;
use super::request::Answer;
use super::state::{Claim, Voting};
use crate::LocalCoterie;

impl Voting {
    /// The votes of one arbiter that a process needs.
    fn votes(self, local: &LocalCoterie, process: usize) -> &[usize] {
        match self {
            Self::PerResource => local.graph().resources_of(process),
            Self::Single => &[0],
        }
    }
}

impl Peer {
    /// A request, a yield or one entry of a sync.
    pub(super) fn on_bid(&mut self, node: usize, bid: Bid, process: usize, answer: Answer) {
        self.state.clock = self.state.clock.max(bid.ticket.0);
        let claimant = Claimant { ticket: bid.ticket, node };
        match self.claim(claimant) {
            Some(claim) if claim.round > bid.round => return,
            Some(claim) if claim.round == bid.round => return self.repeat_answer(claimant),
            // A later round says that the claimant holds no vote of ours.
            Some(_) => self.leave_lines(claimant),
            None => {}
        }
        let claim = Claim { process, round: bid.round, answer };
        self.state.claims.entry(node).or_default().insert(bid.ticket, claim);
        self.line_up(claimant);
    }

    pub(super) fn on_yield(&mut self, node: usize, bid: Bid) {
        if let Some(claim) = self.claim(Claimant { ticket: bid.ticket, node }) {
            self.on_bid(node, bid, claim.process, Answer::Failed);
        }
    }

    pub(super) fn on_sit(&mut self, node: usize, bid: Bid, party: Party) {
        let claimant = Claimant { ticket: bid.ticket, node };
        if self.claim(claimant).is_some_and(|c| c.round == bid.round && c.answer.is_vote()) {
            self.state.extras.parties.entry(node).or_default().insert(bid.ticket, party);
            self.set_aside(claimant, Answer::Seated);
        }
    }

    pub(super) fn on_stamp(&mut self, node: usize, bid: Bid, token: u64) {
        self.state.extras.fence = self.state.extras.fence.max(token);
        self.repeat_answer(Claimant { ticket: bid.ticket, node });
    }

    pub(super) fn on_release(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant) else { return };
        self.leave_lines(claimant);
        let claims = self.state.claims.entry(claimant.node).or_default();
        claims.remove(&claimant.ticket);
        if claims.is_empty() {
            self.state.claims.remove(&claimant.node);
        }
        self.pass_on(claim);
    }

    /// Takes the votes or the seats of a claimant, which from now on only has that answer.
    pub(super) fn set_aside(&mut self, claimant: Claimant, answer: Answer) {
        let Some(claim) = self.claim(claimant) else { return };
        self.leave_lines(claimant);
        self.answer(claimant, answer);
        self.join_lines(claimant);
        self.pass_on(claim);
    }

    /// Gives what `claim` had to those who wait for it.
    fn pass_on(&mut self, claim: Claim) {
        if claim.answer == Answer::Seated {
            // Whoever has the vote may be waiting for this seat.
            let votes = self.state.voting.votes(&self.local, claim.process);
            let holders = votes.iter().filter_map(|vote| self.lines.get(vote)?.holder);
            for holder in holders.collect::<BTreeSet<_>>() {
                self.repeat_answer(holder);
            }
        }
        self.heads(claim.process).into_iter().for_each(|head| self.serve(head));
    }

    pub(super) fn on_sync(&mut self, node: usize, bids: &[(Bid, usize)]) {
        let listed: BTreeSet<Ticket> = bids.iter().map(|(bid, _)| bid.ticket).collect();
        bids.iter().for_each(|&(bid, process)| self.on_bid(node, bid, process, Answer::Awaited));
        // The youngest go first, so that none is given a vote on its way out.
        for (claimant, _) in self.claims_of(node).into_iter().rev() {
            if !listed.contains(&claimant.ticket) {
                self.on_release(claimant);
            }
        }
    }

    /// Takes an unreachable node out of the lines, since a vote given to it would be stuck. It keeps
    /// the votes that it has: it may be using the resources.
    pub(super) fn suspend(&mut self, node: usize) {
        let mut waiting = self.claims_of(node);
        waiting.retain(|(_, claim)| claim.answer.is_waiting());
        waiting.iter().for_each(|&(claimant, _)| self.leave_lines(claimant));
        for (_, claim) in waiting {
            self.heads(claim.process).into_iter().for_each(|head| self.serve(head));
        }
    }

    pub(super) fn resume(&mut self, node: usize) {
        for (claimant, claim) in self.claims_of(node) {
            if claim.answer.is_waiting() {
                self.line_up(claimant);
            }
        }
    }

    /// Rebuilds the lines from the claims.
    pub(super) fn restore_lines(&mut self) {
        for node in self.state.claims.keys().copied().collect::<Vec<_>>() {
            self.claims_of(node).into_iter().for_each(|(claimant, _)| self.join_lines(claimant));
        }
    }

    fn line_up(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant) else { return };
        let mut heads = self.heads(claim.process);
        self.join_lines(claimant);
        if !self.state.unreachable.contains(&claimant.node) {
            self.serve(claimant);
        }
        // Sanders's fix: a request that is no longer first must hear so, or it would never yield.
        heads.retain(|&head| self.has_sanders_fix || head < claimant);
        heads.into_iter().for_each(|head| self.serve(head));
    }

    /// Tells a waiting claimant that it has failed, or gives it its votes, or asks for them back.
    fn serve(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant).filter(|claim| claim.answer.is_waiting()) else {
            return;
        };
        let mut holders = Vec::new();
        let mut is_behind = false;
        for vote in self.state.voting.votes(&self.local, claim.process) {
            let line = &self.lines[vote];
            is_behind |= line.holder.iter().chain(line.waiting.first()).any(|&c| c < claimant);
            holders.extend(line.holder);
        }
        if is_behind {
            self.answer(claimant, Answer::Failed);
        } else if holders.is_empty() {
            self.leave_lines(claimant);
            self.answer(claimant, Answer::Granted);
            self.join_lines(claimant);
        } else {
            holders.into_iter().for_each(|holder| self.answer(holder, Answer::Inquired));
        }
    }

    /// Records an answer and sends it, unless the claimant has had it.
    fn answer(&mut self, claimant: Claimant, answer: Answer) {
        let claims = self.state.claims.get_mut(&claimant.node);
        let Some(claim) = claims.and_then(|claims| claims.get_mut(&claimant.ticket)) else {
            return;
        };
        if std::mem::replace(&mut claim.answer, answer) != answer {
            self.repeat_answer(claimant);
        }
    }

    pub(super) fn repeat_answer(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant) else { return };
        let (bid, clock) = (self.bid(claimant.ticket, claim.round), self.state.clock);
        let body = match claim.answer {
            Answer::Awaited | Answer::Seated => return,
            Answer::Failed => Body::Failed(bid),
            Answer::Evicted => Body::Evicted(bid),
            Answer::Granted | Answer::Inquired => {
                let is_wanted_back = claim.answer == Answer::Inquired;
                let seated = self.seating.taken(self.local.graph().resources_of(claim.process));
                let ledger = Ledger { fence: self.state.extras.fence, seated };
                Body::Vote { bid, clock, is_wanted_back, ledger }
            }
        };
        self.send(claimant.node, body);
    }

    fn join_lines(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant) else { return };
        if claim.answer == Answer::Seated {
            return self.seat(claimant, claim.process);
        }
        for &vote in self.state.voting.votes(&self.local, claim.process) {
            let line = self.lines.entry(vote).or_default();
            if claim.answer.is_vote() {
                line.holder = Some(claimant);
            } else if claim.answer.is_waiting() && !self.state.unreachable.contains(&claimant.node)
            {
                line.waiting.insert(claimant);
            }
        }
    }

    fn leave_lines(&mut self, claimant: Claimant) {
        let Some(claim) = self.claim(claimant) else { return };
        if claim.answer == Answer::Seated {
            return self.unseat(claimant, claim.process);
        }
        for &vote in self.state.voting.votes(&self.local, claim.process) {
            let line = self.lines.entry(vote).or_default();
            line.waiting.remove(&claimant);
            line.holder.take_if(|holder| *holder == claimant);
        }
    }

    fn seat(&mut self, holder: Claimant, process: usize) {
        let parties = self.state.extras.parties.get(&holder.node);
        let party = parties.and_then(|parties| parties.get(&holder.ticket));
        for &resource in self.local.graph().resources_of(process) {
            let seats = party.map_or(1, |party| party.seats(resource));
            self.seating.0.entry(resource).or_default().insert(holder, seats);
        }
    }

    fn unseat(&mut self, holder: Claimant, process: usize) {
        for &resource in self.local.graph().resources_of(process) {
            self.seating.0.entry(resource).or_default().remove(&holder);
        }
        let parties = self.state.extras.parties.entry(holder.node).or_default();
        parties.remove(&holder.ticket);
        if parties.is_empty() {
            self.state.extras.parties.remove(&holder.node);
        }
    }

    /// Who is first in line for each vote that the process needs.
    fn heads(&self, process: usize) -> Vec<Claimant> {
        let votes = self.state.voting.votes(&self.local, process);
        votes.iter().filter_map(|vote| self.lines.get(vote)?.waiting.first().copied()).collect()
    }

    pub(super) fn claim(&self, claimant: Claimant) -> Option<Claim> {
        self.state.claims.get(&claimant.node)?.get(&claimant.ticket).copied()
    }

    pub(super) fn claims_of(&self, node: usize) -> Vec<(Claimant, Claim)> {
        let claims = self.state.claims.get(&node).into_iter().flatten();
        claims.map(|(&ticket, &claim)| (Claimant { ticket, node }, claim)).collect()
    }
}
