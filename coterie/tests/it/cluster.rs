//! Peers, the links between them, and everything that can happen to them next.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use gridweave_coterie::LocalCoterie;
use gridweave_coterie::protocol::{Action, Message, Peer, Ticket, Voting};

/// What the peers are asked to do, and what may go wrong.
#[derive(Clone)]
pub(crate) struct Script {
    pub(crate) local: Arc<LocalCoterie>,
    pub(crate) voting: Voting,
    /// For each node, the processes that it requests, in order. They may overlap in time.
    pub(crate) requests: Vec<Vec<usize>>,
    /// How many crashes, broken links and withdrawals may happen in all.
    pub(crate) faults: usize,
    /// The nodes that may crash.
    pub(crate) fragile: Vec<usize>,
    /// Whether a restarted node has all its links back at once, which leaves far fewer states.
    pub(crate) restarts_connected: bool,
    pub(crate) links_break: bool,
    pub(crate) requests_are_withdrawn: bool,
    /// Whether requests are fenced, and a node may evict any other at any time.
    pub(crate) evicts: bool,
    /// The nodes that may die for good, whereupon each other node evicts them.
    pub(crate) mortal: Vec<usize>,
    /// The processes that take every seat of their resources, unless requests are fenced.
    pub(crate) greedy: Vec<usize>,
    pub(crate) flaw: Option<Flaw>,
}

/// A part of the protocol that is left out on purpose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flaw {
    NoSandersFix,
    NoSavedState,
    DeadAreOnlyUnreachable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Request(usize),
    Deliver {
        from: usize,
        to: usize,
    },
    Leave(usize, Ticket),
    Withdraw(usize, Ticket),
    Crash(usize),
    Restart(usize),
    /// Loses what is under way between two nodes. The link works again at once.
    Break(usize, usize),
    /// A node learns that its link to a peer has failed, though it may be back by now.
    Suspect {
        node: usize,
        peer: usize,
    },
    Reconnect {
        node: usize,
        peer: usize,
    },
    Die(usize),
    /// A node evicts a peer that has died.
    Bury {
        node: usize,
        peer: usize,
    },
    /// A node evicts a peer that is alive.
    Evict {
        node: usize,
        peer: usize,
    },
}

impl Step {
    /// Whether it is sure to happen in the end, so that progress may depend on it.
    pub(crate) fn is_certain(self) -> bool {
        !matches!(
            self,
            Self::Withdraw(..)
                | Self::Crash(_)
                | Self::Break(..)
                | Self::Suspect { .. }
                | Self::Die(_)
                | Self::Evict { .. }
        )
    }
}

/// A peer is its saved state: all else in it follows from that.
#[derive(Debug, Clone)]
struct Node(Arc<Peer>);

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.0.state() == other.0.state()
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.state().hash(hasher);
    }
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub(crate) struct Cluster {
    nodes: Vec<Node>,
    /// (from, to, message), sorted by link and then in the order of sending.
    under_way: Vec<(usize, usize, Message)>,
    /// How many of its requests each node has made.
    made: Vec<usize>,
    /// The process of each request that is not released, and whether it was told to enter.
    open: BTreeMap<(usize, Ticket), (usize, bool)>,
    down: BTreeSet<usize>,
    /// The (node, peer) that are yet to reconnect, and whether the node suspects the peer.
    broken: BTreeMap<(usize, usize), bool>,
    faults: usize,
    dead: BTreeSet<usize>,
    /// The (node, peer) at which a dead peer is yet to be evicted.
    unburied: BTreeSet<(usize, usize)>,
    /// The requests that were open when some node evicted theirs.
    deposed: BTreeSet<(usize, Ticket)>,
    /// For each resource, every token that a holder has had.
    tokens: BTreeMap<usize, BTreeSet<u64>>,
    /// Whether a token was given twice, or a low one to a request that nobody had evicted.
    has_bad_token: bool,
}

impl Script {
    pub(crate) fn new(local: LocalCoterie, voting: Voting, requests: &[&[usize]]) -> Self {
        Self {
            local: Arc::new(local),
            voting,
            requests: requests.iter().map(|processes| processes.to_vec()).collect(),
            faults: 0,
            fragile: Vec::new(),
            restarts_connected: false,
            links_break: false,
            requests_are_withdrawn: false,
            evicts: false,
            mortal: Vec::new(),
            greedy: Vec::new(),
            flaw: None,
        }
    }

    fn peer(&self, node: usize) -> Peer {
        let peer = Peer::new(node, self.local.clone(), self.voting);
        if self.flaw == Some(Flaw::NoSandersFix) { peer.without_sanders_fix() } else { peer }
    }

    pub(crate) fn start(&self) -> Cluster {
        Cluster {
            nodes: (0..self.requests.len()).map(|node| Node(Arc::new(self.peer(node)))).collect(),
            under_way: Vec::new(),
            made: vec![0; self.requests.len()],
            open: BTreeMap::new(),
            down: BTreeSet::new(),
            broken: BTreeMap::new(),
            faults: 0,
            dead: BTreeSet::new(),
            unburied: BTreeSet::new(),
            deposed: BTreeSet::new(),
            tokens: BTreeMap::new(),
            has_bad_token: false,
        }
    }

    /// Every step that can come next.
    pub(crate) fn steps(&self, cluster: &Cluster) -> Vec<Step> {
        let is_up = |node: &usize| !cluster.down.contains(node);
        let up = || (0..self.requests.len()).filter(is_up);
        let may_fail = cluster.faults < self.faults;
        let mut steps: Vec<_> =
            cluster.under_way.iter().map(|&(from, to, _)| Step::Deliver { from, to }).collect();
        steps.dedup();
        steps.extend(up().filter(|&n| cluster.made[n] < self.requests[n].len()).map(Step::Request));
        for (&(node, ticket), &(_, has_entered)) in cluster.open.iter().filter(|(k, _)| is_up(&k.0))
        {
            if has_entered {
                steps.push(Step::Leave(node, ticket));
            } else if may_fail && self.requests_are_withdrawn {
                steps.push(Step::Withdraw(node, ticket));
            }
        }
        for (&(node, peer), &is_suspected) in cluster.broken.iter().filter(|(k, _)| is_up(&k.0)) {
            steps.extend((!is_suspected).then_some(Step::Suspect { node, peer }));
            steps.extend(is_up(&peer).then_some(Step::Reconnect { node, peer }));
        }
        steps.extend(cluster.down.difference(&cluster.dead).copied().map(Step::Restart));
        let mourners = cluster.unburied.iter().filter(|(node, _)| is_up(node));
        steps.extend(mourners.map(|&(node, peer)| Step::Bury { node, peer }));
        if may_fail && self.evicts {
            let requesters = || up().filter(|&peer| cluster.made[peer] > 0);
            let pairs = up().flat_map(|node| requesters().map(move |peer| (node, peer)));
            steps.extend(
                pairs.filter(|(a, b)| a != b).map(|(node, peer)| Step::Evict { node, peer }),
            );
        }
        if may_fail {
            steps.extend(self.fragile.iter().copied().filter(is_up).map(Step::Crash));
            steps.extend(self.mortal.iter().copied().filter(is_up).map(Step::Die));
        }
        if may_fail && self.links_break {
            steps.extend(
                up().flat_map(|a| up().filter(move |&b| b < a).map(move |b| Step::Break(a, b))),
            );
        }
        steps
    }

    pub(crate) fn take(&self, cluster: &mut Cluster, step: Step) {
        cluster.faults += usize::from(!step.is_certain() && !matches!(step, Step::Suspect { .. }));
        let before: Vec<_> = cluster.holders().map(|(request, _)| request).collect();
        self.apply(cluster, step);
        let entered = cluster.holders().filter(|(request, _)| !before.contains(request));
        for ((node, ticket), process) in entered.collect::<Vec<_>>() {
            let token = cluster.nodes[node].0.token(ticket);
            assert_eq!(token.is_some(), self.evicts);
            let Some(token) = token else { continue };
            for &resource in self.local.graph().resources_of(process) {
                let earlier = cluster.tokens.entry(resource).or_default();
                let may_be_late = cluster.deposed.contains(&(node, ticket));
                let is_low = earlier.last() > Some(&token) && !may_be_late;
                cluster.has_bad_token |= is_low || !earlier.insert(token);
            }
        }
    }

    fn apply(&self, cluster: &mut Cluster, step: Step) {
        match step {
            Step::Request(node) => {
                let process = self.requests[node][cluster.made[node]];
                cluster.made[node] += 1;
                let resources = self.local.graph().resources_of(process).iter();
                let seats = resources.map(|&resource| (resource, self.seats(process, resource)));
                let peer = cluster.peer(node);
                let ticket = match self.evicts {
                    true => peer.request_fenced(process).unwrap(),
                    false => peer.request_seats(process, seats).unwrap(),
                };
                cluster.open.insert((node, ticket), (process, false));
                cluster.act(node);
            }
            Step::Deliver { from, to } => {
                let first = cluster.under_way.partition_point(|sent| (sent.0, sent.1) < (from, to));
                let (_, _, message) = cluster.under_way.remove(first);
                cluster.call(to, |peer| peer.receive(from, message).unwrap());
            }
            Step::Leave(node, ticket) | Step::Withdraw(node, ticket) => {
                cluster.open.remove(&(node, ticket));
                cluster.deposed.remove(&(node, ticket));
                cluster.call(node, |peer| peer.release(ticket));
            }
            Step::Crash(node) => {
                cluster.down.insert(node);
                (0..self.requests.len())
                    .filter(|&peer| peer != node)
                    .for_each(|peer| cluster.cut(node, peer));
            }
            Step::Restart(node) => {
                cluster.down.remove(&node);
                *cluster.peer(node) = match self.flaw {
                    Some(Flaw::NoSavedState) => self.peer(node),
                    _ => Peer::restore(cluster.peer(node).state().clone(), self.local.clone())
                        .unwrap(),
                };
                if self.restarts_connected {
                    let links = cluster.broken.keys().filter(|link| link.0 == node);
                    for (node, peer) in links.copied().collect::<Vec<_>>() {
                        self.apply(cluster, Step::Reconnect { node, peer });
                    }
                }
            }
            Step::Break(a, b) => cluster.cut(a, b),
            Step::Die(peer) => {
                self.apply(cluster, Step::Crash(peer));
                cluster.dead.insert(peer);
                cluster.made[peer] = self.requests[peer].len();
                cluster.open.retain(|&(node, _), _| node != peer);
                cluster.broken.retain(|&(a, b), _| a != peer && b != peer);
                let others = (0..self.requests.len()).filter(|&node| node != peer);
                cluster.unburied.extend(others.map(|node| (node, peer)));
            }
            Step::Bury { node, peer } => {
                cluster.unburied.remove(&(node, peer));
                let is_flawed = self.flaw == Some(Flaw::DeadAreOnlyUnreachable);
                let bury = if is_flawed { Peer::unreachable } else { Peer::evict };
                cluster.call(node, |node| bury(node, peer));
            }
            Step::Evict { node, peer } => {
                let requests = cluster.open.keys().filter(|request| request.0 == peer);
                cluster.deposed.extend(requests);
                cluster.broken.insert((node, peer), true);
                cluster.call(node, |node| node.evict(peer));
            }
            Step::Suspect { node, peer } => {
                cluster.broken.insert((node, peer), true);
                cluster.call(node, |node| node.unreachable(peer));
            }
            Step::Reconnect { node, peer } => {
                cluster.broken.remove(&(node, peer));
                cluster.call(node, |node| node.reachable(peer));
            }
        }
    }

    /// How many seats of `resource` a request of `process` takes.
    fn seats(&self, process: usize, resource: usize) -> usize {
        let graph = self.local.graph();
        let is_greedy = self.greedy.contains(&process) && !self.evicts;
        let seats = if is_greedy { graph.seats(resource) } else { 1 };
        if graph.resources_of(process).contains(&resource) { seats } else { 0 }
    }

    /// How many seats of `resource` are taken, but for those of evicted requests.
    pub(crate) fn holders_of(&self, cluster: &Cluster, resource: usize) -> usize {
        let rightful = cluster.holders().filter(|(request, _)| !cluster.deposed.contains(request));
        rightful.map(|(_, process)| self.seats(process, resource)).sum()
    }

    /// Whether no resource has more holders than seats.
    pub(crate) fn is_exclusive(&self, cluster: &Cluster) -> bool {
        let graph = self.local.graph();
        graph.users().keys().all(|&r| self.holders_of(cluster, r) <= graph.seats(r))
    }

    /// Whether a resource that goes by the highest token would obey only its rightful holder.
    pub(crate) fn is_fenced(&self, cluster: &Cluster) -> bool {
        !cluster.has_bad_token
    }

    /// Whether a request for resource 0 waits beside a free seat, with no message to come.
    pub(crate) fn wastes_a_seat(&self, cluster: &Cluster) -> bool {
        let holders = self.holders_of(cluster, 0);
        cluster.under_way.is_empty()
            && cluster.broken.is_empty()
            && holders < self.local.graph().seats(0).min(cluster.open.len())
    }

    /// Whether a request waits, though nothing more is sure to happen.
    pub(crate) fn is_deadlocked(&self, cluster: &Cluster) -> bool {
        cluster.under_way.is_empty()
            && !cluster.open.is_empty()
            && !self.steps(cluster).into_iter().any(Step::is_certain)
    }

    /// Whether every request was made and has been released.
    pub(crate) fn is_finished(&self, cluster: &Cluster) -> bool {
        cluster.open.is_empty()
            && cluster.made.iter().copied().eq(self.requests.iter().map(Vec::len))
    }
}

impl Cluster {
    /// The requests that hold their resources, with their processes.
    pub(crate) fn holders(&self) -> impl Iterator<Item = ((usize, Ticket), usize)> {
        let entered = self.open.iter().filter(|(_, (_, has_entered))| *has_entered);
        entered.map(|(&request, &(process, _))| (request, process))
    }

    fn peer(&mut self, node: usize) -> &mut Peer {
        Arc::make_mut(&mut self.nodes[node].0)
    }

    fn call(&mut self, node: usize, call: impl FnOnce(&mut Peer)) {
        call(self.peer(node));
        self.act(node);
    }

    fn act(&mut self, from: usize) {
        for action in self.peer(from).actions().collect::<Vec<_>>() {
            match action {
                Action::Send(to, _) if self.down.contains(&to) => {}
                Action::Send(to, message) => {
                    let last =
                        self.under_way.partition_point(|sent| (sent.0, sent.1) <= (from, to));
                    self.under_way.insert(last, (from, to, message));
                }
                Action::Enter(ticket) => {
                    let (_, has_entered) = self.open.get_mut(&(from, ticket)).expect("it is open");
                    assert!(!std::mem::replace(has_entered, true), "a request entered twice");
                }
            }
        }
    }

    fn cut(&mut self, a: usize, b: usize) {
        self.under_way.retain(|&(from, to, _)| (from, to) != (a, b) && (from, to) != (b, a));
        self.broken.entry((a, b)).or_default();
        self.broken.entry((b, a)).or_default();
    }
}
