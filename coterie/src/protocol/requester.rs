//! The half of a peer that collects votes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Peer;
use super::message::{Action, Bid, Body, Ticket};
use crate::Nodes;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) process: usize,
    /// The latest round that any of its bids has had.
    round: u64,
    /// Its quorum. Empty while no quorum is reachable.
    members: BTreeMap<usize, Member>,
    has_entered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Member {
    round: u64,
    answer: Answer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Answer {
    Awaited,
    /// An older request is ahead, or the vote was given back for one.
    Failed,
    Granted,
    /// Granted, but wanted back.
    Inquired,
}

impl Answer {
    pub(super) fn is_vote(self) -> bool {
        matches!(self, Self::Granted | Self::Inquired)
    }
}

impl Request {
    pub(super) fn new(process: usize) -> Self {
        Self { process, round: 0, members: BTreeMap::new(), has_entered: false }
    }

    pub(super) fn has_entered(&self) -> bool {
        self.has_entered
    }
}

impl Peer {
    /// Moves a waiting request to a quorum of reachable nodes, keeping the members that it can. With
    /// no such quorum it gives all its votes back, so that it holds nobody up.
    pub(super) fn choose_quorum(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get_mut(&ticket) else { return };
        let Some(coterie) = self.local.coterie(request.process) else {
            request.has_entered = true;
            return self.actions.push_back(Action::Enter(ticket));
        };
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
        for &node in members.difference(&quorum) {
            self.send(node, Body::Release(ticket));
        }
        for node in joining {
            self.state.asked.insert(node);
            self.send(node, Body::Request { bid: Bid { ticket, round }, process });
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

    pub(super) fn on_answer(&mut self, arbiter: usize, bid: Bid, answer: Answer) {
        let Some(request) = self.state.requests.get_mut(&bid.ticket) else { return };
        let Some(member) = request.members.get_mut(&arbiter) else { return };
        if member.round == bid.round && !request.has_entered && member.answer != Answer::Inquired {
            member.answer = answer;
            self.advance(bid.ticket);
        }
    }

    /// Enters with all votes. Yields the votes that are wanted back once it knows that it must wait.
    fn advance(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.get_mut(&ticket) else { return };
        let answers = || request.members.values().map(|member| member.answer);
        if !request.members.is_empty() && answers().all(Answer::is_vote) {
            request.has_entered = true;
            self.actions.push_back(Action::Enter(ticket));
        } else if answers().any(|answer| answer == Answer::Failed) {
            let mut yielded = Vec::new();
            for (&node, member) in &mut request.members {
                if member.answer == Answer::Inquired {
                    request.round += 1;
                    *member = Member { round: request.round, answer: Answer::Failed };
                    yielded.push((node, Bid { ticket, round: request.round }));
                }
            }
            yielded.into_iter().for_each(|(node, bid)| self.send(node, Body::Yield(bid)));
        }
    }

    pub(super) fn end_request(&mut self, ticket: Ticket) {
        let Some(request) = self.state.requests.remove(&ticket) else { return };
        request.members.into_keys().for_each(|node| self.send(node, Body::Release(ticket)));
    }

    /// Tells an arbiter everything that it should know, since any message to it may have been lost.
    pub(super) fn sync_with(&mut self, arbiter: usize) {
        if self.state.asked.contains(&arbiter) {
            let bids = self.state.requests.iter().filter_map(|(&ticket, request)| {
                Some((Bid { ticket, round: request.members.get(&arbiter)?.round }, request.process))
            });
            self.send(arbiter, Body::Sync(bids.collect()));
        }
    }
}
