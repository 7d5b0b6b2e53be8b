use gridweave_sharing::IdealNeighborhoods;
use proptest::prelude::*;

use crate::rng;

/// Algorithm 2 line by line, for distinct contributions in decreasing order.
fn as_printed(count: usize, n: usize) -> Vec<Vec<usize>> {
    let mut sets = vec![Vec::new(); count];
    for i in 0..count {
        while sets[i].len() < n {
            let has_room = |&d: &usize| d != i && sets[d].len() < n && !sets[i].contains(&d);
            let Some(j) = (0..count).find(has_room) else { break };
            sets[i].push(j);
            sets[j].push(i);
        }
    }
    sets
}

#[test]
fn distinct_contributions_give_the_sets_of_the_printed_algorithm() {
    for count in 0..20 {
        let contributions: Vec<_> = (0..count).rev().map(|c| c as f64).collect();
        for n in 0..8 {
            let ideal = IdealNeighborhoods::form(&contributions, n, &mut rng(1)).unwrap();
            assert_eq!(ideal.sets(), as_printed(count, n));
        }
    }
}

#[test]
fn gains_follow_the_order_of_the_input() {
    let ideal = IdealNeighborhoods::form(&[1.0, 6.0, 2.0, 5.0, 3.0, 4.0], 2, &mut rng(1)).unwrap();
    assert_eq!(ideal.gains(), [5.0, 9.0, 4.0, 10.0, 3.0, 11.0]);
}

#[test]
fn among_equals_the_one_with_fewest_neighbors_is_chosen() {
    // 9 takes 8 and one of the 1s. 8 must then take the other, which has no neighbor yet.
    for seed in 0..20 {
        let ideal = IdealNeighborhoods::form(&[9.0, 8.0, 1.0, 1.0], 2, &mut rng(seed)).unwrap();
        assert_ne!(ideal.sets()[0][1], ideal.sets()[1][1]);
    }
}

#[test]
fn the_observations_fail_with_one_neighbor() {
    // The group of 16s is large enough, yet the smallest contributor gains as much as its members.
    let contributions = [19.0, 16.0, 16.0, 16.0, 16.0, 2.0];
    let ideal = IdealNeighborhoods::form(&contributions, 1, &mut rng(1)).unwrap();
    let mut group = ideal.gains()[1..5].to_vec();
    group.sort_by(f64::total_cmp);
    assert_eq!(group, [2.0, 16.0, 16.0, 19.0]);
    let (least, mean, last) = (group[0], group.iter().sum::<f64>() / 4.0, ideal.gains()[5]);
    assert!(least < last, "Observation 3.1 would have {least} ≥ {last}");
    assert!(mean < last, "Observation 3.2 would have {mean} > {last}");
}

#[test]
fn a_contribution_that_is_not_a_number_is_refused() {
    assert!(IdealNeighborhoods::form(&[1.0, f64::NAN], 1, &mut rng(1)).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn observations_3_1_and_3_2_hold_from_two_neighbors_up(
        n in 2..7usize,
        above in prop::collection::vec(17..22u8, 0..12),
        extra in 0..8usize,
        below in prop::collection::vec(10..16u8, 1..12),
        seed: u64,
    ) {
        // The paper's j − i > n + 1 is a group of n + 3 or more.
        let group = above.len()..above.len() + n + 3 + extra;
        let contributions: Vec<f64> = (above.iter().chain(&vec![16; group.len()]).chain(&below))
            .map(|&c| f64::from(c))
            .collect();
        let ideal = IdealNeighborhoods::form(&contributions, n, &mut rng(seed)).unwrap();
        let gains = &ideal.gains()[group.clone()];
        let mean = gains.iter().sum::<f64>() / gains.len() as f64;
        // Any of the largest contributors below the group could be d_(j+1).
        let next = f64::from(*below.iter().max().unwrap());
        for peer in (group.end..contributions.len()).filter(|&peer| contributions[peer] == next) {
            let next_gain = ideal.gains()[peer];
            prop_assert!(gains.iter().all(|&gain| gain >= next_gain), "{gains:?}, {next_gain}");
            prop_assert!(gains.iter().any(|&gain| gain > next_gain));
            prop_assert!(mean > next_gain);
        }
    }

    #[test]
    fn sets_are_mutual_and_at_most_n_stay_short(
        contributions in prop::collection::vec((0..4u8).prop_map(f64::from), 0..30),
        n in 1..8usize,
        seed: u64,
    ) {
        let ideal = IdealNeighborhoods::form(&contributions, n, &mut rng(seed)).unwrap();
        let sets = ideal.sets();
        for (own, set) in sets.iter().enumerate() {
            prop_assert!(set.len() <= n && !set.contains(&own));
            for &peer in set {
                prop_assert_eq!(sets[peer].iter().filter(|&&back| back == own).count(), 1);
            }
        }
        prop_assert!(sets.iter().filter(|set| set.len() < n).count() <= n);
    }
}
