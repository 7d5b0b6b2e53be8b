//! The named coteries.

use gridweave_coterie::{Coterie, Family};

use crate::brute_force::*;

#[test]
fn the_families_have_their_known_availabilities() {
    let majority = |nodes| Coterie::majority(nodes).unwrap();
    let expected = [
        (Family::Majority, 3, Coterie::majority(0..3), 0.972),
        (Family::Majority, 5, Coterie::weighted_majority((0..5).map(|node| (node, 3))), 0.99144),
        (Family::Tree, 7, Coterie::tree(0..7, 2), 0.9937728),
        (Family::Hierarchical, 9, Coterie::hierarchical(0..9, &[3, 3]), 0.997691904),
        (Family::Composite, 5, majority(0..3).composite(2, &majority(2..5)), 0.98496),
        (Family::Cohorts, 7, Coterie::cohorts([0..1, 1..4, 4..7]), 0.99144),
        (Family::Lovasz, 10, Coterie::cohorts([0..1, 1..3, 3..6, 6..10]), 0.996957072),
        (Family::Level, 7, Coterie::level(&majority(0..3), [3..5, 5..7]), 0.9872928),
    ];
    for (family, count, shaped, availability) in expected {
        let (standard, shaped) = (family.over(0..count).unwrap(), shaped.unwrap());
        assert_eq!(listed(&standard), listed(&shaped), "{family}");
        assert_close(standard.availability(|_| 0.9).unwrap(), availability, 1e-12);
    }
}

#[test]
fn every_family_but_the_grid_is_nondominated_at_every_size() {
    for &family in Family::ALL {
        for count in 1..=10 {
            let quorums = listed(&family.over(0..count).unwrap());
            assert!(all_meet(&quorums, &quorums), "{family} of {count}");
            let is_dominated = (0..1 << count).any(|set| is_witness(set, &quorums, &[]));
            // A grid of three happens to be their majority.
            let is_true_grid = family == Family::Grid && count != 1 && count != 3;
            assert_eq!(is_dominated, is_true_grid, "{family} of {count}");
        }
        for count in 11..=40 {
            let witness = family.over(0..count).unwrap().witness().unwrap();
            assert_eq!(witness.is_some(), family == Family::Grid, "{family} of {count}");
        }
    }
}

#[test]
fn every_family_gives_each_of_three_or_more_nodes_a_part() {
    for &family in Family::ALL {
        for count in 3..=13 {
            let used = listed(&family.over(0..count).unwrap()).iter().fold(0, |all, set| all | set);
            assert_eq!(used, (1 << count) - 1, "{family} of {count}");
        }
    }
}

#[test]
fn small_shapes_have_the_quorums_of_their_definitions() {
    let expected = [
        (Coterie::majority(1..=4), "12 13 14 234"),
        (Coterie::weighted_majority([(1, 1), (2, 1), (3, 1), (4, 1)]), "123 124 134 234"),
        (Coterie::weighted_majority([(1, 3), (2, 2), (3, 2), (4, 0)]), "12 13 23"),
        (Coterie::weighted_majority([(1, u32::MAX), (2, u32::MAX), (3, 1)]), "12 13 23"),
        (Coterie::tree(1..=5, 2), "13 124 125 145 234 235 345"),
        (Coterie::tree(1..=4, 3), "12 13 14 234"),
        (Coterie::cohorts([1..3, 3..5]), "34 123 124"),
        (Coterie::grid(1..=4, 2), "123 124 134 234"),
        (Coterie::grid(1..=6, 3), "1234 1235 1236 1456 2456 3456"),
        (written("12 13 23").composite(3, &written("45")), "12 145 245"),
    ];
    for (coterie, quorums) in expected {
        assert_eq!(coterie.unwrap().quorums().unwrap(), sets(quorums));
    }
}

#[test]
fn wide_trees_and_even_hierarchies_are_nondominated() {
    let trees =
        (1..=12).flat_map(|count| [3, 4, usize::MAX].map(|fan| Coterie::tree(0..count, fan)));
    let hierarchies =
        [&[4, 3][..], &[3, 4], &[2, 3, 2]].map(|fans| Coterie::hierarchical(0..12, fans));
    for coterie in trees.chain(hierarchies) {
        let quorums = listed(&coterie.unwrap());
        assert!(all_meet(&quorums, &quorums));
        assert!(!(0..1 << 12).any(|set| is_witness(set, &quorums, &[])));
    }
}

#[test]
fn a_family_is_shown_by_the_name_that_files_use() {
    for family in Family::ALL {
        assert_eq!(serde_json::from_value(family.to_string().into()).ok(), Some(*family));
    }
}
