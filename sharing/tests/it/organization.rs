use gridweave_sharing::{Contribution, Criterion, Organization, Rules};

use crate::{assert_near, rng};

/// Organization 0, which has listed `neighbors` since time 0.
fn listing(neighbors: &[u32], rules: Rules) -> Organization<u32> {
    let mut organization = Organization::new(0, rules);
    for &peer in neighbors {
        assert!(organization.on_invitation(peer, 0.0, &mut rng(1)));
    }
    organization
}

fn explore_fully(organization: &mut Organization<u32>) -> Vec<u32> {
    let mut rng = rng(1);
    std::iter::from_fn(|| organization.explore(0.0, &mut rng)).collect()
}

#[test]
fn exploring_stops_at_n_or_at_the_end_of_the_view() {
    let mut organization = Organization::new(0, Rules::new(3, 1).unwrap());
    organization.learn(&[2, 0, 1, 2], &mut rng(1));
    assert_eq!(organization.view(), [1, 2]);
    assert_eq!(explore_fully(&mut organization).len(), 2);
    organization.learn(&[3, 4, 5], &mut rng(1));
    assert!(matches!(explore_fully(&mut organization)[..], [3..=5]));
}

#[test]
fn a_full_set_declines_an_invitation_but_remembers_the_newcomer() {
    let mut organization = listing(&[1, 2], Rules::new(2, 1).unwrap());
    assert!(!organization.on_invitation(3, 0.0, &mut rng(1)));
    assert!(organization.on_invitation(2, 0.0, &mut rng(1)));
    assert!(!organization.on_invitation(0, 0.0, &mut rng(1)));
    assert_eq!((organization.neighbors(), organization.view()), (&[1, 2][..], &[1, 2, 3][..]));
}

#[test]
fn selection_drops_only_those_beyond_n_minus_r() {
    let mut organization = listing(&[1, 2, 3, 4], Rules::new(5, 2).unwrap());
    for (peer, amount) in [(1, 2.0), (2, 1.0), (3, 4.0), (4, 3.0), (9, 99.0), (2, f64::NAN)] {
        organization.record(peer, Contribution::new(amount));
    }
    assert_eq!(organization.select(1.0, &mut rng(1)), [2]);
    assert_eq!(organization.neighbors(), [3, 4, 1]);
    assert!(organization.select(2.0, &mut rng(1)).is_empty());
}

#[test]
fn each_criterion_has_its_own_favorite_and_none_favors_a_free_rider() {
    let small = Contribution::new(1.0).with_distance(5.0);
    let gifts = [
        (Criterion::Amount, Contribution::new(9.0).with_distance(5.0)),
        (Criterion::Quality, small.with_quality(2.0)),
        (Criterion::Proximity, small.with_distance(1.0)),
        (Criterion::Availability, small.with_demand(20.0)),
    ];
    for (favorite, (criterion, _)) in (1..).zip(gifts) {
        let rules = Rules::new(5, 1).unwrap().with_criterion(criterion);
        let mut organization = listing(&[1, 2, 3, 4, 5], rules);
        (1..).zip(gifts).for_each(|(peer, (_, gift))| organization.record(peer, gift));
        assert_eq!(organization.select(1.0, &mut rng(1)), [5], "{criterion:?}");
        assert_eq!(organization.neighbors()[0], favorite, "{criterion:?}");
    }
}

#[test]
fn a_latecomer_is_judged_by_its_rate() {
    let mut organization = listing(&[1], Rules::new(2, 1).unwrap());
    organization.on_invitation(2, 9.0, &mut rng(1));
    organization.record(1, Contribution::new(10.0));
    organization.record(2, Contribution::new(2.0));
    assert_eq!(organization.select(10.0, &mut rng(1)), [1]);
}

#[test]
fn earlier_rounds_count_only_with_memory() {
    for (memory, best) in [(0.0, 2), (0.5, 1)] {
        let rules = Rules::new(3, 1).unwrap().with_memory(memory).unwrap();
        let mut organization = listing(&[1, 2], rules);
        organization.record(1, Contribution::new(10.0));
        organization.select(1.0, &mut rng(1));
        organization.record(2, Contribution::new(4.0));
        organization.select(2.0, &mut rng(1));
        assert_eq!(organization.neighbors()[0], best);
    }
}

#[test]
fn a_forgotten_peer_leaves_the_set_and_the_view() {
    let mut organization = listing(&[1, 2], Rules::new(2, 1).unwrap());
    organization.record(2, Contribution::new(1.0));
    assert!(organization.forget(1));
    assert!(explore_fully(&mut organization).is_empty());
    organization.on_invitation(3, 0.0, &mut rng(1));
    assert_eq!(organization.select(1.0, &mut rng(1)), [3]);
}

#[test]
fn a_capped_view_is_a_uniform_sample_and_an_uncapped_one_keeps_everyone() {
    let (rules, everyone) = (Rules::new(2, 1).unwrap(), Vec::from_iter(1..=200));
    let mut uncapped = Organization::new(0, rules.with_uncapped_view());
    uncapped.learn(&everyone, &mut rng(1));
    assert_eq!(uncapped.view(), everyone);

    let mut kept = [0.0; 10];
    for seed in 0..2000 {
        let mut capped = Organization::new(10, rules.with_view(4).unwrap());
        capped.learn(&[0, 1, 2, 3], &mut rng(seed));
        capped.learn(&[2, 3, 4, 5, 6, 7, 8, 9], &mut rng(seed));
        assert_eq!(capped.view().len(), 4);
        capped.view().iter().for_each(|&peer| kept[peer] += 1.0 / 2000.0);
    }
    kept.iter().for_each(|&share| assert_near(share, 0.4, 0.04));
}

#[test]
fn impossible_rules_are_refused_by_name() {
    let message = |rules: Result<Rules, gridweave_sharing::Error>| rules.unwrap_err().to_string();
    assert_eq!(message(Rules::new(0, 0)), "neighbors is 0, but must be at least 1");
    assert_eq!(message(Rules::new(2, 3)), "replace is 3, but must be at most neighbors (2)");
    let rules = Rules::default();
    assert_eq!(message(rules.with_view(9)), "view is 9, but must be at least neighbors (10)");
    assert_eq!(message(rules.with_memory(1.5)), "memory is 1.5, but must be between 0 and 1");
}
