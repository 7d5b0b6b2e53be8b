//! Peers that were given different local coteries, and states of an earlier format.

use std::collections::VecDeque;
use std::sync::Arc;

use gridweave_coterie::protocol::{Action, Peer, State, Voting};
use gridweave_coterie::{Coterie, Error, Family, LocalCoterie, ResourceGraph};
use serde_json::json;

/// One process, whose quorums are the majorities of `members`.
fn majority_of(members: impl IntoIterator<Item = usize>) -> Arc<LocalCoterie> {
    let graph = ResourceGraph::on_nodes([(2, [0])]);
    Arc::new(LocalCoterie::new(&graph, [Coterie::majority(members).unwrap()]).unwrap())
}

/// Peer `i` believes that there are `sizes[i]` members.
fn peers(sizes: &[usize]) -> Vec<Peer> {
    let peer = |(node, &size)| Peer::new(node, majority_of(0..size), Voting::PerResource);
    sizes.iter().enumerate().map(peer).collect()
}

/// Delivers every message. Gives the nodes that entered, and each (receiver, sender) of a refusal.
fn settle(peers: &mut [Peer]) -> (Vec<usize>, Vec<(usize, usize)>) {
    let (mut entered, mut refusals, mut due) = (Vec::new(), Vec::new(), VecDeque::new());
    for (node, peer) in peers.iter_mut().enumerate() {
        due.extend(peer.actions().map(|action| (node, action)));
    }
    while let Some((from, action)) = due.pop_front() {
        match action {
            Action::Enter(_) => entered.push(from),
            Action::Send(to, message) => {
                match peers[to].receive(from, message) {
                    Err(Error::Mismatch { node, .. }) => refusals.push((to, node)),
                    other => other.unwrap(),
                }
                due.extend(peers[to].actions().map(|action| (to, action)));
            }
        }
    }
    (entered, refusals)
}

#[test]
fn both_ends_hear_of_a_mismatch_and_the_request_enters_once_it_is_mended() {
    let mut peers = peers(&[3, 5, 3]);
    peers[0].request(0).unwrap();
    assert_eq!(settle(&mut peers), (vec![], vec![(1, 0), (0, 1)]));
    peers[1] = Peer::restore(peers[1].state().clone(), majority_of(0..3)).unwrap();
    peers[0].reachable(1);
    assert_eq!(settle(&mut peers), (vec![0], vec![]));
}

#[test]
fn a_roll_call_stops_two_camps_that_never_ask_each_other_for_a_vote() {
    let enter = |mut peers: Vec<Peer>| {
        peers[0].request(0).unwrap();
        peers[2].request(0).unwrap();
        settle(&mut peers).0
    };
    assert_eq!(enter(peers(&[3, 3, 5, 5, 5])), [0, 2]);
    let careful = peers(&[3, 3, 5, 5, 5]).into_iter().map(Peer::with_roll_call);
    assert!(enter(careful.collect()).is_empty());
}

#[test]
fn with_a_roll_call_a_request_enters_exactly_if_all_on_its_list_agree() {
    for camps in 0..32_usize {
        let sizes: Vec<_> = (0..5).map(|node| [3, 5][(camps >> node) & 1]).collect();
        for node in 0..5 {
            let mut peers: Vec<_> = peers(&sizes).into_iter().map(Peer::with_roll_call).collect();
            peers[node].request(0).unwrap();
            let agree = sizes[..sizes[node]].iter().all(|&size| size == sizes[node]);
            assert_eq!(settle(&mut peers).0 == [node], agree, "{sizes:?}, node {node}");
        }
    }
}

#[test]
fn a_lost_roll_call_is_repeated_and_its_answers_survive_a_restart() {
    let mut peers = peers(&[3, 3, 3]);
    peers[0] = peers[0].clone().with_roll_call();
    assert_eq!(peers[0].actions().count(), 2);
    peers[0].reachable(1);
    settle(&mut peers);
    let restored = Peer::restore(peers[0].state().clone(), majority_of(0..3)).unwrap();
    assert_eq!(restored.absent().collect::<Vec<_>>(), [2]);
    let moved = Peer::restore(peers[0].state().clone(), majority_of(0..5)).unwrap();
    assert_eq!(moved.absent().collect::<Vec<_>>(), [1, 2, 3, 4]);
}

#[test]
fn the_order_of_a_list_does_not_matter_but_seats_do() {
    let refusals = |other: Arc<LocalCoterie>| {
        let mut peers = peers(&[3, 3, 3]);
        peers[1] = Peer::new(1, other, Voting::Single);
        peers[0].request(0).unwrap();
        settle(&mut peers).1.len()
    };
    assert_eq!(refusals(majority_of([2, 0, 1])), 0);
    let graph = ResourceGraph::on_nodes([(2, [0])]).with_seats(0, 2).unwrap();
    let roomy = LocalCoterie::new(&graph, [Coterie::majority(0..3).unwrap()]).unwrap();
    assert_eq!(refusals(Arc::new(roomy)), 2);
}

#[test]
fn a_peer_with_a_vote_out_is_not_restored_under_another_list() {
    let mut peers = peers(&[3, 3, 3]);
    peers[0].request(0).unwrap();
    settle(&mut peers);
    let refusal = Peer::restore(peers[1].state().clone(), majority_of(0..5)).unwrap_err();
    assert!(refusal.to_string().starts_with("the state was saved with other members"));
}

#[test]
fn an_arbiter_of_format_1_keeps_its_vote() {
    let named = json!({
        "format": 1, "node": 1, "voting": "per-resource", "clock": 1, "requests": {},
        "claims": {"0": {"1": {"process": 0, "round": 1, "answer": "Granted"}}},
        "asked": [], "unreachable": [],
    });
    let positional = json!([1, 1, "per-resource", 1, {}, named["claims"], [], []]);
    let graph = ResourceGraph::new([[0], [0], [0]]);
    let local = Arc::new(LocalCoterie::nondominated(&graph, Family::Majority));
    for saved in [named, positional] {
        let state: State = serde_json::from_str(&saved.to_string()).unwrap();
        let mut peer = Peer::restore(state, local.clone()).unwrap();
        let mut others = [0, 2].map(|node| Peer::new(node, local.clone(), Voting::PerResource));
        let holder = others[0].request(0).unwrap();
        others[0].actions().for_each(drop);
        others[0].release(holder);
        others[1].unreachable(0);
        others[1].request(2).unwrap();
        let mut hear = |from: usize, sender: &mut Peer| {
            let Some(Action::Send(1, message)) = sender.actions().next() else { panic!() };
            peer.receive(from, message).unwrap();
            let Some(Action::Send(to, answer)) = peer.actions().next() else { panic!() };
            (to, answer.kind())
        };
        assert_eq!(hear(2, &mut others[1]), (2, "failed"));
        assert_eq!(hear(0, &mut others[0]), (2, "grant"));
    }
}
