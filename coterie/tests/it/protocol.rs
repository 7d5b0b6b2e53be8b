//! The protocol in chosen runs, and in random ones that are too large to check in full.

use std::collections::VecDeque;
use std::sync::Arc;

use gridweave_coterie::protocol::{Action, Message, Peer, State, Ticket, Voting};
use gridweave_coterie::{Construction, Family, LocalCoterie, ResourceGraph};
use proptest::prelude::*;

use crate::brute_force::{Set, cases, nodes, sets, written};
use crate::cluster::Script;

/// Peers whose messages pass through JSON and arrive in the order of sending.
struct Network {
    local: Arc<LocalCoterie>,
    peers: Vec<Peer>,
    down: Vec<usize>,
    /// (from, to, kind)
    sent: Vec<(usize, usize, &'static str)>,
    entered: VecDeque<(usize, Ticket)>,
}

impl Network {
    fn new(local: LocalCoterie, voting: Voting, count: usize) -> Self {
        let local = Arc::new(local);
        let peers = (0..count).map(|node| Peer::new(node, local.clone(), voting)).collect();
        Self { local, peers, down: Vec::new(), sent: Vec::new(), entered: VecDeque::new() }
    }

    fn majority(count: usize) -> Self {
        let local =
            LocalCoterie::nondominated(&ResourceGraph::new(vec![[0]; count]), Family::Majority);
        Self::new(local, Voting::PerResource, count)
    }

    fn call<R>(&mut self, node: usize, call: impl FnOnce(&mut Peer) -> R) -> R {
        let result = call(&mut self.peers[node]);
        let mut due: VecDeque<_> =
            self.peers[node].actions().map(|action| (node, action)).collect();
        while let Some((from, action)) = due.pop_front() {
            match action {
                Action::Enter(ticket) => self.entered.push_back((from, ticket)),
                Action::Send(to, _) if self.down.contains(&to) => {}
                Action::Send(to, message) => {
                    self.sent.push((from, to, message.kind()));
                    self.peers[to].receive(from, through_json::<Message>(&message)).unwrap();
                    due.extend(self.peers[to].actions().map(|action| (to, action)));
                }
            }
        }
        result
    }

    fn request(&mut self, node: usize, process: usize) -> (usize, Ticket) {
        (node, self.call(node, |peer| peer.request(process).unwrap()))
    }

    /// Releases the request that entered first.
    fn leave(&mut self) -> (usize, Ticket) {
        let (node, ticket) = self.entered.pop_front().expect("a request has entered");
        self.call(node, |peer| peer.release(ticket));
        (node, ticket)
    }
}

fn through_json<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

#[test]
fn an_uncontended_entry_takes_three_messages_for_each_other_member() {
    let mut network = Network::majority(5);
    network.request(3, 3);
    network.leave();
    let expected = [
        (3, 0, "request"),
        (3, 4, "request"),
        (0, 3, "grant"),
        (4, 3, "grant"),
        (3, 0, "release"),
        (3, 4, "release"),
    ];
    assert_eq!(network.sent, expected);
}

#[test]
fn an_arbiter_votes_for_disjoint_resources_at_once_only_if_voting_is_per_resource() {
    for (voting, holders) in [(Voting::PerResource, 2), (Voting::Single, 1)] {
        let local = LocalCoterie::new(&ResourceGraph::new(sets("0 1")), vec![written("2"); 2]);
        let mut network = Network::new(local.unwrap(), voting, 3);
        network.request(0, 0);
        network.request(1, 1);
        assert_eq!(network.entered.len(), holders);
    }
}

#[test]
fn a_wide_request_is_not_starved_by_a_stream_of_narrow_ones() {
    let local = LocalCoterie::new(&ResourceGraph::new(sets("0 1 01")), vec![written("3"); 3]);
    let mut network = Network::new(local.unwrap(), Voting::PerResource, 4);
    // The wide one's node has the latest clock, which is its worst case.
    for _ in 0..50 {
        network.request(2, 2);
        network.leave();
    }
    network.request(0, 0);
    network.request(1, 1);
    let wide = network.request(2, 2);
    let overtaken = (0..100).position(|_| {
        let left = network.leave();
        network.request(left.0, left.0);
        left == wide
    });
    // Those that were there, and at most one more of each whose node had not yet seen its ticket.
    assert!(overtaken.is_some_and(|count| count <= 4), "{overtaken:?}");
}

#[test]
fn a_waiting_request_moves_to_a_quorum_without_an_unreachable_member() {
    let mut network = Network::majority(3);
    network.down.push(1);
    let request = network.request(0, 0);
    assert!(network.entered.is_empty());
    network.call(0, |peer| peer.unreachable(1));
    assert_eq!(network.leave(), request);
    let next = network.request(0, 0);
    assert_eq!(network.leave(), next);
}

#[test]
fn a_request_without_a_quorum_holds_nobody_up_and_enters_when_one_is_back() {
    let graph = ResourceGraph::new(sets("0 0"));
    let local = LocalCoterie::new(&graph, [written("23"), written("2")]).unwrap();
    let mut network = Network::new(local, Voting::Single, 4);
    network.down.push(3);
    let (stranded, other) = (network.request(0, 0), network.request(1, 1));
    network.call(0, |peer| peer.unreachable(3));
    assert_eq!(network.leave(), other);
    network.down.clear();
    network.call(0, |peer| peer.reachable(3));
    assert_eq!(network.leave(), stranded);
}

#[test]
fn a_waiter_that_is_down_is_passed_over() {
    let local = LocalCoterie::new(&ResourceGraph::new([[0]]), [written("3")]).unwrap();
    let mut network = Network::new(local, Voting::Single, 4);
    let [first, second, third] = [0, 1, 2].map(|node| network.request(node, 0));
    network.down.push(1);
    network.call(3, |peer| peer.unreachable(1));
    assert_eq!([network.leave(), network.leave()], [first, third]);
    network.down.clear();
    network.call(3, |peer| peer.reachable(1));
    assert_eq!(network.leave(), second);
}

#[test]
fn votes_and_requests_survive_a_restart_from_json() {
    let mut network = Network::majority(3);
    let holder = network.request(0, 0);
    for peer in &mut network.peers {
        *peer = Peer::restore(through_json::<State>(peer.state()), network.local.clone()).unwrap();
    }
    assert_eq!(network.peers[0].requests().collect::<Vec<_>>(), [(holder.1, true)]);
    let waiter = network.request(1, 1);
    assert_eq!(network.entered, [holder]);
    assert_eq!([network.leave(), network.leave()], [holder, waiter]);
}

#[test]
fn a_process_without_resources_enters_at_once() {
    let local = LocalCoterie::nondominated(&ResourceGraph::new([[]]), Family::Majority);
    let mut network = Network::new(local, Voting::Single, 1);
    let request = network.request(0, 0);
    assert_eq!((network.leave(), network.sent.len()), (request, 0));
}

#[test]
fn what_belongs_to_another_graph_or_format_is_refused() {
    let (mut large, mut small) = (Network::majority(5), Network::majority(3));
    let unknown = "process 4 is not among the graph's 3";
    assert_eq!(small.peers[0].request(4).unwrap_err().to_string(), unknown);
    large.peers[4].request(4).unwrap();
    let Some(Action::Send(_, message)) = large.peers[4].actions().next() else { panic!() };
    assert_eq!(small.peers[0].receive(4, message).unwrap_err().to_string(), unknown);
    let restore = |state| Peer::restore(state, small.local.clone()).unwrap_err().to_string();
    assert_eq!(restore(large.peers[4].state().clone()), unknown);

    let mut saved = serde_json::to_value(small.peers[0].state()).unwrap();
    saved["format"] = 3.into();
    let refusal = restore(serde_json::from_value(saved).unwrap());
    assert_eq!(refusal, "the state has format 3, and this version reads 1 and 2");
}

#[test]
fn a_resource_admits_as_many_as_it_has_seats_in_order_of_request() {
    let graph = ResourceGraph::new(vec![[0]; 5]).with_seats(0, 3).unwrap();
    let local = LocalCoterie::nondominated(&graph, Family::Majority);
    let mut network = Network::new(local, Voting::PerResource, 5);
    let requests = [0, 1, 2, 3, 4].map(|node| network.request(node, node));
    assert_eq!(network.entered, &requests[..3]);
    network.leave();
    assert_eq!(network.entered, &requests[1..4]);
    let refusal = |resource, seats| graph.clone().with_seats(resource, seats).unwrap_err();
    assert_eq!(refusal(0, 0).to_string(), "resource 0 must have at least 1 seat, not 0");
    assert_eq!(refusal(1, 2).to_string(), "no process uses resource 1");
}

#[test]
fn a_request_for_several_seats_is_not_passed_by_smaller_ones() {
    let graph = ResourceGraph::new([[0]]).with_seats(0, 3).unwrap();
    let local = LocalCoterie::new(&graph, [written("0")]).unwrap();
    let mut network = Network::new(local, Voting::PerResource, 1);
    let [first, wide, last] = [1, 3, 1]
        .map(|seats| (0, network.call(0, |peer| peer.request_seats(0, [(0, seats)]).unwrap())));
    for alone in [first, wide, last] {
        assert_eq!(network.entered, [alone]);
        network.leave();
    }
    let mut refusal = |seats| network.peers[0].request_seats(0, [seats]).unwrap_err().to_string();
    assert_eq!(refusal((0, 4)), "a request may take 1 to 3 seats of resource 0, not 4");
    assert_eq!(refusal((1, 1)), "process 0 does not use resource 1");
}

#[test]
fn an_evicted_holder_has_the_lower_token_and_learns_of_it_when_it_is_back() {
    let mut network = Network::majority(3);
    let first = network.call(0, |peer| peer.request_fenced(0).unwrap());
    network.down.push(0);
    let second = network.call(1, |peer| peer.request_fenced(1).unwrap());
    assert_eq!(network.peers[1].token(second), None);
    [1, 2].into_iter().for_each(|node| network.call(node, |peer| peer.evict(0)));
    assert_eq!([network.peers[0].token(first), network.peers[1].token(second)], [Some(1), Some(2)]);
    assert!(!network.peers[0].is_evicted(first));
    network.down.clear();
    network.call(0, |peer| peer.reachable(1));
    assert!(network.peers[0].is_evicted(first) && !network.peers[1].is_evicted(second));
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn random_runs_with_many_faults_keep_exclusion_and_serve_every_request(
        uses in prop::collection::vec(1..8 as Set, 2..7),
        family in prop::sample::select(Family::ALL),
        construction in prop::sample::select(Construction::ALL),
        voting in prop::sample::select(&[Voting::Single, Voting::PerResource][..]),
        faults in 0..8_usize,
        seats in prop::array::uniform3(prop::sample::select(&[1, 1, 2, 3][..])),
        evicts: bool,
        mut random in Just(()).prop_perturb(|(), random| random),
    ) {
        let mut graph = ResourceGraph::new(uses.iter().copied().map(nodes));
        for resource in graph.users().clone().into_keys() {
            graph = graph.with_seats(resource, seats[resource]).unwrap();
        }
        let local = construction.build(&graph, family);
        let count = uses.len();
        let script = Script {
            requests: (0..count).map(|node| vec![node, (node + 1) % count, node]).collect(),
            faults,
            fragile: (0..count).collect(),
            links_break: true,
            requests_are_withdrawn: true,
            evicts,
            greedy: vec![1],
            ..Script::new(local, voting, &[])
        };
        let mut cluster = script.start();
        for _ in 0..100_000 {
            let (certain, chancy): (Vec<_>, Vec<_>) =
                script.steps(&cluster).into_iter().partition(|step| step.is_certain());
            if certain.is_empty() {
                break;
            }
            let steps = if !chancy.is_empty() && random.random_ratio(1, 6) { chancy } else { certain };
            script.take(&mut cluster, steps[random.random_range(..steps.len())]);
            prop_assert!(script.is_exclusive(&cluster) && script.is_fenced(&cluster));
        }
        prop_assert!(script.is_finished(&cluster));
    }
}
