//! The half of a peer that collects votes.

use super::message::{Action, Bid, Body, Ledger, Ticket};
use super::peer::Peer;
use super::request::{Answer, Member};
use crate::Nodes;

impl Peer {
    /// Moves a waiting request to a quorum of reachable nodes, keeping the members that it can. With
    /// no such quorum it gives all its votes back, so that it holds nobody up.
    pub(super) fn choose_quorum(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get_mut(&ticket) else { return };
        let Some(coterie) = self.local.coterie(request.process) else {
            request.has_entered = true;
            return self.actions.push_back(Action::Enter(ticket));
        };
        if self.state.extras.absent.as_ref().is_some_and(|absent| !absent.is_empty()) {
            return;
        }
        let members: Nodes = request.members.keys().copied().collect();
        let pick = || {
            let mut nodes: Vec<usize> = coterie.circuit.nodes().collect();
            nodes.retain(|node| !self.state.unreachable.contains(node));
            // Each peer starts from itself, which saves messages and spreads the load.
            nodes.sort_unstable_by_key(|node| {
                (!members.contains(node), node.wrapping_sub(self.state.node))
            });
            coterie.pick(nodes).unwrap_or_default()
        };
        let quorum = if members.is_empty() {
            self.usual_quorums.entry(request.process).or_insert_with(pick).clone()
        } else {
            pick()
        };

        request.members.retain(|node, _| quorum.contains(node));
        request.round += 1;
        let (round, process) = (request.round, request.process);
        let joining = &quorum - &members;
        let fresh = Member { round, answer: Answer::Awaited };
        request.members.extend(joining.iter().map(|&node| (node, fresh)));
        self.void_token(ticket);
        for &node in members.difference(&quorum) {
            self.send(node, Body::Release(ticket));
        }
        for node in joining {
            self.state.asked.insert(node);
            self.send(node, Body::Request { bid: self.bid(ticket, round), process });
        }
        self.advance(ticket);
    }

    /// Chooses again for each request that has no quorum, or one with an unreachable member.
    pub(super) fn replace_broken_quorums(&mut self) {
        self.usual_quorums.clear();
        let unreachable = &self.state.unreachable;
        let broken = self.state.requests.iter().filter(|(_, request)| {
            let is_cut = || unreachable.iter().any(|node| request.members.contains_key(node));
            !request.has_entered && (request.members.is_empty() || is_cut())
        });
        for ticket in broken.map(|(&ticket, _)| ticket).collect::<Vec<_>>() {
            self.choose_quorum(ticket);
        }
    }

    pub(super) fn on_answer(&mut self, arbiter: usize, bid: Bid, answer: Answer, ledger: Ledger) {
        let Some(request) = self.state.requests.get_mut(&bid.ticket) else { return };
        let Some(member) = request.members.get_mut(&arbiter) else { return };
        if member.round != bid.round || request.has_entered {
            return;
        }
        if member.answer != Answer::Inquired {
            member.answer = answer;
        }
        if let Some(admission) = self.state.extras.admissions.get_mut(&bid.ticket) {
            admission.ledgers.insert(arbiter, ledger);
        }
        self.advance(bid.ticket);
    }

    /// A request that has entered is marked. One that has not asks for the vote again.
    pub(super) fn on_evicted(&mut self, arbiter: usize, bid: Bid) {
        let Some(request) = self.state.requests.get_mut(&bid.ticket) else { return };
        let Some(member) = request.members.get_mut(&arbiter) else { return };
        if member.round != bid.round {
            return;
        }
        if request.has_entered {
            member.answer = Answer::Evicted;
            return;
        }
        request.round += 1;
        *member = Member { round: request.round, answer: Answer::Awaited };
        let (round, process) = (request.round, request.process);
        self.void_token(bid.ticket);
        self.send(arbiter, Body::Request { bid: self.bid(bid.ticket, round), process });
    }

    fn void_token(&mut self, ticket: Ticket) {
        if let Some(admission) = self.state.extras.admissions.get_mut(&ticket) {
            admission.token = None;
        }
    }

    /// Enters with all votes and a free seat. Yields the votes that are wanted back once it knows
    /// that it must wait.
    fn advance(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get(&ticket) else { return };
        let answers = || request.members.values().map(|member| member.answer);
        if request.members.is_empty() || !answers().all(Answer::is_vote) {
            if answers().any(|answer| answer == Answer::Failed) {
                self.yield_votes(ticket);
            }
            return;
        }
        let Some(admission) = self.state.extras.admissions.get_mut(&ticket) else {
            return self.enter(ticket);
        };
        admission.ledgers.retain(|arbiter, _| request.members.contains_key(arbiter));
        let fences = || admission.ledgers.values().map(|ledger| ledger.fence);
        if !admission.party.has_room(self.local.graph(), admission.ledgers.values()) {
            self.yield_votes(ticket);
        } else if admission.is_fenced && admission.token.is_none() {
            admission.token = Some(fences().max().unwrap_or(0).saturating_add(1));
            self.tell_quorum(ticket);
        } else if admission.token.is_none_or(|token| fences().all(|fence| fence >= token)) {
            admission.ledgers.clear();
            self.enter(ticket);
            self.tell_quorum(ticket);
        }
    }

    fn enter(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get_mut(&ticket) else { return };
        request.has_entered = true;
        self.actions.push_back(Action::Enter(ticket));
    }

    fn yield_votes(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get_mut(&ticket) else { return };
        let mut yielded = Vec::new();
        for (&node, member) in &mut request.members {
            if member.answer == Answer::Inquired {
                request.round += 1;
                *member = Member { round: request.round, answer: Answer::Failed };
                yielded.push((node, request.round));
            }
        }
        for (node, round) in yielded {
            self.void_token(ticket);
            self.send(node, Body::Yield(self.bid(ticket, round)));
        }
    }

    fn tell_quorum(&mut self, ticket: Ticket) {
        let members = self.state.requests.get(&ticket).into_iter().flat_map(|r| r.members.keys());
        for arbiter in members.copied().collect::<Vec<_>>() {
            self.tell(arbiter, ticket);
        }
    }

    /// Tells a member of a request's quorum of the token that it has chosen, or the seats that it
    /// has taken, if there are any.
    fn tell(&mut self, arbiter: usize, ticket: Ticket) {
        let Some(request) = self.state.requests.get(&ticket) else { return };
        let Some(member) = request.members.get(&arbiter) else { return };
        let Some(admission) = self.state.extras.admissions.get(&ticket) else { return };
        let (bid, graph) = (self.bid(ticket, member.round), self.local.graph());
        if request.has_entered {
            if graph.resources_of(request.process).iter().any(|&r| graph.seats(r) > 1) {
                self.send(arbiter, Body::Sit { bid, party: admission.party.clone() });
            }
        } else if let Some(token) = admission.token {
            self.send(arbiter, Body::Stamp { bid, token });
        }
    }

    pub(super) fn end_request(&mut self, ticket: Ticket) {
        self.state.extras.admissions.remove(&ticket);
        let Some(request) = self.state.requests.remove(&ticket) else { return };
        request.members.into_keys().for_each(|node| self.send(node, Body::Release(ticket)));
    }

    /// Tells an arbiter everything that it should know, since any message to it may have been lost.
    pub(super) fn sync_with(&mut self, arbiter: usize) {
        if self.state.asked.contains(&arbiter) {
            let bids = self.state.requests.iter().filter_map(|(&ticket, request)| {
                Some((self.bid(ticket, request.members.get(&arbiter)?.round), request.process))
            });
            self.send(arbiter, Body::Sync(bids.collect()));
            for ticket in self.state.extras.admissions.keys().copied().collect::<Vec<_>>() {
                self.tell(arbiter, ticket);
            }
        }
    }
}
