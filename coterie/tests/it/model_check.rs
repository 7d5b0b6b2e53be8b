//! Every interleaving of small clusters, explored by stateright on the real [`Peer`].
//!
//! Each yield starts a new round, so a livelock would make the states endless. A search that ends
//! without a deadlock therefore shows that every request enters. `--nocapture` prints the sizes.
//!
//! [`Peer`]: gridweave_coterie::protocol::Peer

use gridweave_coterie::protocol::Voting;
use gridweave_coterie::{Family, LocalCoterie, ResourceGraph};
use stateright::{Checker, HasDiscoveries, Model, Property};

use crate::brute_force::{sets, written};
use crate::cluster::{Cluster, Flaw, Script, Step};

const BOTH: [Voting; 2] = [Voting::Single, Voting::PerResource];
const EXCLUSION: &str = "no resource has more holders than seats";
const PROGRESS: &str = "there is no deadlock";

impl Model for Script {
    type State = Cluster;
    type Action = Step;

    fn init_states(&self) -> Vec<Cluster> {
        vec![self.start()]
    }

    fn actions(&self, cluster: &Cluster, steps: &mut Vec<Step>) {
        steps.extend(self.steps(cluster));
    }

    fn next_state(&self, cluster: &Cluster, step: Step) -> Option<Cluster> {
        let mut next = cluster.clone();
        self.take(&mut next, step);
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let mut properties = vec![
            Property::always(EXCLUSION, Self::is_exclusive),
            Property::always("tokens rise", Self::is_fenced),
            Property::always(PROGRESS, |script: &Self, cluster| !script.is_deadlocked(cluster)),
            Property::sometimes("every request is served", Self::is_finished),
        ];
        let graph = self.local.graph();
        if graph.seats(0) > 1 {
            properties.push(Property::sometimes(
                "all seats are taken",
                |script: &Self, cluster| {
                    script.holders_of(cluster, 0) == script.local.graph().seats(0)
                },
            ));
        }
        if graph.seats(0) > 1
            && graph.users().len() == 1
            && !self.evicts
            && self.mortal.is_empty()
            && self.greedy.is_empty()
        {
            let is_thrifty = |script: &Self, cluster: &Cluster| !script.wastes_a_seat(cluster);
            properties.push(Property::always("nobody waits beside a free seat", is_thrifty));
        }
        if self.evicts && graph.seats(0) == 1 {
            let overlap = |_: &Self, cluster: &Cluster| cluster.holders().count() > 1;
            properties.push(Property::sometimes("an evicted holder is still inside", overlap));
        }
        properties
    }
}

fn verify(name: &str, script: impl Fn(Voting) -> Script) {
    for voting in BOTH {
        let checker =
            script(voting).checker().finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
        println!("{name}, {voting:?}: {} states", checker.unique_state_count());
        checker.assert_properties();
    }
}

/// A way to break the property.
fn refute(script: Script, property: &'static str) -> Vec<Step> {
    let checker =
        script.checker().finish_when(HasDiscoveries::AnyOf([property].into())).spawn_dfs();
    checker.join().assert_any_discovery(property).into_actions()
}

/// Processes with these resources, which all ask the same arbiters.
fn with_arbiters(resources: &str, quorums: &str) -> LocalCoterie {
    let graph = ResourceGraph::new(sets(resources));
    LocalCoterie::new(&graph, vec![written(quorums); graph.processes()]).unwrap()
}

fn majority(count: usize) -> LocalCoterie {
    LocalCoterie::nondominated(&ResourceGraph::new(vec![[0]; count]), Family::Majority)
}

/// Three requesters, each of which needs both of two other nodes.
fn two_arbiters(voting: Voting) -> Script {
    Script::new(with_arbiters("0", "34"), voting, &[&[0], &[0], &[0], &[], &[]])
}

/// Two requesters whose quorums meet only in the third node, which may crash.
fn fragile_arbiter(voting: Voting) -> Script {
    let script = Script::new(with_arbiters("0", "2"), voting, &[&[0], &[0], &[]]);
    Script { faults: 1, fragile: vec![2], restarts_connected: true, ..script }
}

/// Two requesters in a majority of three, any of which may crash.
fn fragile_majority(voting: Voting) -> Script {
    let script = Script::new(majority(3), voting, &[&[0], &[1], &[]]);
    Script { faults: 1, fragile: vec![0, 1, 2], ..script }
}

#[test]
fn three_requesters_share_two_arbiters() {
    verify("two arbiters", two_arbiters);
}

#[test]
fn without_sanders_fix_they_deadlock() {
    for voting in BOTH {
        let steps =
            refute(Script { flaw: Some(Flaw::NoSandersFix), ..two_arbiters(voting) }, PROGRESS);
        assert!(steps.iter().all(|step| step.is_certain()), "it takes no fault");
    }
}

#[test]
fn the_usual_triangle_passes_even_without_the_fix() {
    let triangle = |voting| Script::new(majority(3), voting, &[&[0], &[1], &[2]]);
    verify("triangle", triangle);
    verify("triangle without the fix", |v| Script {
        flaw: Some(Flaw::NoSandersFix),
        ..triangle(v)
    });
}

#[test]
fn requests_for_overlapping_sets_of_resources_take_turns() {
    verify("overlapping sets", |voting| {
        Script::new(with_arbiters("0 01 1", "12"), voting, &[&[0], &[1], &[2]])
    });
}

#[test]
fn a_node_may_have_two_requests_and_withdraw_one() {
    verify("two requests and a withdrawal", |voting| {
        let script = Script::new(with_arbiters("0 01 1", "01"), voting, &[&[0, 2], &[1]]);
        Script { faults: 1, requests_are_withdrawn: true, ..script }
    });
}

#[test]
fn any_node_of_a_majority_may_crash_and_restart() {
    verify("majority with a crash", |voting| Script {
        restarts_connected: true,
        ..fragile_majority(voting)
    });
}

#[test]
fn a_requester_or_an_arbiter_may_crash_among_overlapping_sets() {
    verify("overlapping sets with a crash", |voting| {
        let script = Script::new(with_arbiters("0 01 1", "1"), voting, &[&[0, 2], &[1]]);
        Script { faults: 1, fragile: vec![0, 1], ..script }
    });
}

#[test]
fn any_link_of_a_majority_may_lose_its_messages() {
    verify("majority with a broken link", |voting| {
        let script = Script::new(majority(3), voting, &[&[0], &[1], &[]]);
        Script { faults: 1, links_break: true, ..script }
    });
}

#[test]
fn an_arbiter_keeps_exclusion_through_a_restart_only_with_its_saved_state() {
    verify("one arbiter with a crash", fragile_arbiter);
    for voting in BOTH {
        let forgetful = Script { flaw: Some(Flaw::NoSavedState), ..fragile_arbiter(voting) };
        assert!(refute(forgetful, EXCLUSION).contains(&Step::Restart(2)));
    }
}

/// Resource 0 has two seats.
fn two_seats(resources: &str, quorums: &str) -> LocalCoterie {
    let graph = ResourceGraph::new(sets(resources)).with_seats(0, 2).unwrap();
    LocalCoterie::new(&graph, vec![written(quorums); graph.processes()]).unwrap()
}

#[test]
fn three_requesters_share_two_seats() {
    verify("two seats, a majority", |voting| {
        Script::new(two_seats("0", "01 02 12"), voting, &[&[0], &[0], &[0]])
    });
    verify("two seats, two arbiters", |voting| {
        Script::new(two_seats("0", "12"), voting, &[&[0], &[0], &[0]])
    });
}

#[test]
fn a_request_may_take_both_seats_through_a_restart() {
    verify("one request for both seats, a majority", |voting| {
        let script = Script::new(two_seats("0 0", "01 02 12"), voting, &[&[0], &[1], &[0]]);
        Script { greedy: vec![1], ..script }
    });
    verify("one request for both seats, and a crash", |voting| {
        let script = Script::new(two_seats("0 0", "1"), voting, &[&[1], &[0]]);
        Script { greedy: vec![1], faults: 1, fragile: vec![0, 1], ..script }
    });
}

#[test]
fn a_request_may_need_a_seat_and_a_lock() {
    verify("a seat and a lock", |voting| {
        Script::new(two_seats("0 01 1", "1"), voting, &[&[0, 1], &[1, 2]])
    });
}

#[test]
fn seats_survive_a_crash_or_a_broken_link() {
    verify("two seats with a fault", |voting| {
        let script = Script::new(two_seats("0", "1"), voting, &[&[0, 0], &[0]]);
        Script { faults: 1, fragile: vec![0, 1], links_break: true, ..script }
    });
}

#[test]
fn a_dead_holder_blocks_the_others_until_it_is_evicted() {
    let mortal = |voting| {
        let script = Script::new(majority(3), voting, &[&[0], &[1], &[2]]);
        Script { faults: 1, mortal: vec![0, 1, 2], ..script }
    };
    verify("majority with a death", mortal);
    let steps = refute(
        Script { flaw: Some(Flaw::DeadAreOnlyUnreachable), ..mortal(Voting::Single) },
        PROGRESS,
    );
    assert!(steps.iter().any(|step| matches!(step, Step::Die(_))));
}

#[test]
fn eviction_frees_the_seats_of_a_dead_node() {
    verify("two seats with a death", |voting| {
        let script = Script::new(two_seats("0", "01 02 12"), voting, &[&[0, 0], &[0], &[]]);
        Script { faults: 1, mortal: vec![0], ..script }
    });
}

#[test]
fn tokens_fence_off_a_holder_that_is_evicted_while_alive() {
    verify("majority with a wrong eviction", |voting| {
        let script = Script::new(majority(3), voting, &[&[0], &[1], &[]]);
        Script { faults: 1, evicts: true, ..script }
    });
}

#[test]
fn tokens_rise_though_a_link_loses_the_news_of_an_eviction() {
    verify("an eviction and a broken link", |voting| {
        let script = Script::new(with_arbiters("0", "1"), voting, &[&[0], &[0]]);
        Script { faults: 2, evicts: true, links_break: true, ..script }
    });
}

#[test]
#[ignore = "takes a minute"]
fn a_restarted_node_may_regain_its_links_one_by_one() {
    verify("majority with a crash and slow links", fragile_majority);
}

#[test]
#[ignore = "takes minutes"]
fn three_requests_for_overlapping_sets_survive_a_crash_of_either_arbiter() {
    verify("overlapping sets, two arbiters and a crash", |voting| {
        let script = Script::new(with_arbiters("0 01 1", "12"), voting, &[&[0], &[1], &[2]]);
        Script { faults: 1, fragile: vec![1, 2], restarts_connected: true, ..script }
    });
}
