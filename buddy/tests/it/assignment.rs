//! The three methods over whole pools.

use gridweave_buddy::{Method, Pool, Population, Resource, ResourceId, Selection};
use proptest::prelude::*;

fn world(seed: u64) -> Pool {
    Pool::new(Population::even(5).computers(seed)).unwrap()
}

fn mean_first_gain(pool: &Pool, method: Method) -> f64 {
    let assignment = pool.assign(Selection::new(method));
    let gain = |owner| pool[owner].availability_gain(&pool[assignment.buddies(owner)[0]]);
    pool.ids().map(gain).sum::<f64>() / pool.resources().len() as f64
}

#[test]
fn balanced_makes_each_machine_a_buddy_once_at_each_rank() {
    for seed in 0..20 {
        let assignment = world(seed).assign(Selection::default().count(3));
        for rank in 0..3 {
            assert_eq!(assignment.owners_per_host(rank), [1; 120], "seed {seed}, rank {rank}");
        }
    }
}

#[test]
fn balanced_holds_where_zones_are_of_unequal_population() {
    let shares = std::array::from_fn(|zone| if zone == 12 { 23.0 } else { 1.0 });
    let pool = Pool::new(Population::in_proportion(120, shares).unwrap().computers(1)).unwrap();
    assert_eq!(pool.assign(Selection::default()).owners_per_host(0), [1; 120]);
    let piled = pool.assign(Selection::new(Method::Paper)).owners_per_host(0);
    assert!(piled.into_iter().max().unwrap() > 2);
}

#[test]
fn balanced_buddies_add_more_availability_than_random_ones() {
    let pool = world(1);
    assert!(
        mean_first_gain(&pool, Method::Balanced) > 1.2 * mean_first_gain(&pool, Method::Random)
    );
}

#[test]
fn a_large_host_stands_in_for_small_owners_up_to_its_size() {
    let site = |name: String, size, level: f64| {
        Resource::builder(name).size(size).availability([level; 24]).build().unwrap()
    };
    let small = (0..6).map(|nth| site(format!("small-{nth}"), 2, 0.5));
    let pool = Pool::new([site("large".into(), 8, 1.0)].into_iter().chain(small)).unwrap();
    assert_eq!(pool.assign(Selection::default()).owners_per_host(0)[0], 4);
}

#[test]
fn random_buddies_follow_the_seed_and_favor_no_host() {
    let pool =
        Pool::new((0..4).map(|nth| Resource::builder(nth.to_string()).build().unwrap())).unwrap();
    let draw = |seed| pool.assign(Selection::new(Method::Random).seed(seed));
    assert_eq!(draw(7), draw(7));
    let owner = pool.find("0").unwrap();
    let mut first = [0_i32; 4];
    (0..3000).for_each(|seed| first[draw(seed).buddies(owner)[0].index()] += 1);
    // A count's standard deviation is 26.
    assert!(first[1..].iter().all(|count| (count - 1000).abs() < 100), "{first:?}");
}

#[test]
fn an_empty_pool_has_an_empty_assignment() {
    assert!(Pool::new([]).unwrap().assign(Selection::default()).owners_per_host(0).is_empty());
}

/// Up to seven resources of two kinds, with requirements that rule out some pairs.
fn pools(largest: u32) -> impl Strategy<Value = Pool> {
    let levels = || [0.0..3.0, 0.0..3.0];
    let resource = (0..5, levels(), levels(), 1..=largest, prop::collection::vec(0.0..=1.0, 24));
    prop::collection::vec(resource, 1..8).prop_map(|resources| {
        let resources = resources.into_iter().enumerate();
        Pool::new(resources.map(|(nth, (kind, attributes, minimum, size, hours))| {
            Resource::builder(nth.to_string())
                .kind(if kind == 0 { "rare" } else { "common" })
                .attributes(attributes)
                .minimum(minimum.map(|least: f64| least - 1.0))
                .size(size)
                .availability(hours)
                .build()
                .unwrap()
        }))
        .unwrap()
    })
}

/// The most `owners` that can each have a host of their own, by trying every way.
fn largest_matching(pool: &Pool, owners: &[ResourceId], taken: u32) -> usize {
    let Some((&owner, rest)) = owners.split_first() else { return 0 };
    pool.ids()
        .filter(|&host| taken >> host.index() & 1 == 0 && pool.score(owner, host).is_some())
        .map(|host| 1 + largest_matching(pool, rest, taken | 1 << host.index()))
        .fold(largest_matching(pool, rest, taken), usize::max)
}

proptest! {
    #[test]
    fn every_method_gives_as_many_distinct_eligible_buddies_as_there_are(
        pool in pools(4),
        count in prop_oneof![0..5_usize, Just(usize::MAX)],
    ) {
        for method in [Method::Paper, Method::Balanced, Method::Random] {
            let assignment = pool.assign(Selection::new(method).count(count));
            for owner in pool.ids() {
                let eligible: Vec<_> = pool.ids().filter(|&host| pool.score(owner, host).is_some()).collect();
                let buddies = assignment.buddies(owner);
                prop_assert_eq!(buddies.len(), count.min(eligible.len()));
                let chosen = eligible.iter().filter(|host| buddies.contains(host));
                prop_assert_eq!(chosen.count(), buddies.len());
            }
        }
    }

    #[test]
    fn balanced_uses_as_many_first_buddies_as_brute_force(pool in pools(1)) {
        let owners = pool.assign(Selection::default()).owners_per_host(0);
        let used = owners.iter().filter(|&&owners| owners > 0).count();
        prop_assert_eq!(used, largest_matching(&pool, &pool.ids().collect::<Vec<_>>(), 0));
    }
}
