//! What `multifactor` charges and weighs on a cluster.

use serde_json::{Value, json};

use super::*;

/// Which of the last two jobs starts first, as 0 or 1. Only the weights given count.
fn first(cluster: Cluster, weights: Value, jobs: &[JobSpec<'static>]) -> usize {
    let mut order = json!({ "type": "multifactor", "age": 0, "fair_share": 0, "partition": 0, "qos": 0, "calc_period": "10s" });
    order.as_object_mut().unwrap().extend(weights.as_object().cloned().unwrap());
    let mut site = site(Discipline::Fcfs, cluster);
    site.set_own_policy(Role::Priority, Some(serde_json::from_value(order).unwrap()));
    let starts = start_s(&run_ordered(&on(site, jobs.to_vec()), None));
    usize::from(starts[jobs.len() - 1] < starts[jobs.len() - 2])
}

fn user(account: &str, name: &str, change: impl FnOnce(&mut Association)) -> Association {
    let mut association = with(change);
    (association.account, association.user) = (account.into(), Some(name.into()));
    association
}

/// Ann and Bob run these side by side, and then each waits for all of two nodes, Ann first.
fn after(cluster: Cluster, weights: Value, [ann, bob]: [JobSpec<'static>; 2]) -> usize {
    let next = [of("ann", job(A, 1, 10, 16)), of("bob", job(A, 2, 10, 16))];
    first(cluster, weights, &[&[of("ann", ann), of("bob", bob)][..], &next].concat())
}

fn by_usage(cluster: Cluster, past: [JobSpec<'static>; 2]) -> usize {
    let [tree, classic] = [true, false].map(|is_tree| {
        after(cluster.clone(), json!({ "fair_share": 10_000, "fair_tree": is_tree }), past.clone())
    });
    assert_eq!(tree, classic);
    tree
}

#[test]
fn fair_share_charges_what_a_job_was_given_by_its_partitions_weights() {
    let (two, four) = (cluster(&[(8, 8, 2); 2]), job(A, 0, 100, 4));
    let whole = asks(job(A, 0, 100, 1), |request| request.exclusive = true);
    let gpus = asks(job(A, 0, 100, 1), |request| request.gpus = 2);
    assert_eq!(by_usage(two.clone(), [whole, four.clone()]), 1);
    assert_eq!(by_usage(two.clone(), [gpus.clone(), four.clone()]), 0);
    let mut billed = two;
    let weights = with(|w: &mut Weights| (w.cores, w.gpus) = (1.0, 2.0));
    billed
        .partitions
        .push(with(|p: &mut Partition| (p.name, p.billing) = ("p".into(), Some(weights))));
    assert_eq!(by_usage(billed, [gpus, four]), 1);
}

#[test]
fn users_who_take_their_accounts_shares_tie_whatever_they_have_used() {
    let first = |shares_parent| {
        let mut two = cluster(&[(8, 8, 0); 2]);
        two.associations.extend(
            ["ann", "bob"].map(|name| user("lab", name, |a| a.shares_parent = shares_parent)),
        );
        by_usage(two, [job(A, 0, 100, 8), job(A, 0, 100, 1)])
    };
    assert_eq!([first(false), first(true)], [1, 0]);
}

#[test]
fn the_users_of_an_account_that_takes_its_parents_shares_count_as_the_parents() {
    let first = |shares_parent| {
        let mut two = cluster(&[(8, 8, 0); 2]);
        two.associations.push(with(|a: &mut Association| {
            (a.account, a.shares, a.shares_parent) = ("big".into(), 100, shares_parent)
        }));
        two.associations.extend([user("big", "ann", |_| {}), user("small", "bob", |_| {})]);
        by_usage(two, [job(A, 0, 100, 8), job(A, 0, 100, 4)])
    };
    assert_eq!([first(false), first(true)], [0, 1]);
}

#[test]
fn a_jobs_share_of_each_resource_is_weighed_and_its_nice_is_taken_off() {
    let first = |weights, nice| {
        let gpu = asks(job(A, 2, 10, 8), |request| (request.gpus, request.nice) = (1, nice));
        first(cluster(&[(8, 8, 4)]), weights, &[job(A, 0, 100, 8), job(A, 1, 10, 8), gpu])
    };
    let weights = json!({ "resources": { "cores": 5000, "gpus": 1000 } });
    // One GPU of four adds 250.
    assert_eq!([first(weights.clone(), 249), first(weights, 250)], [1, 0]);
    let whole =
        json!({ "resources": { "cores": 5000, "gpus": 1000 }, "normalize_resources": false });
    assert_eq!([first(whole.clone(), 999), first(whole, 1000)], [1, 0]);
}

#[test]
fn a_user_has_the_priority_of_the_account_above() {
    let mut two = cluster(&[(8, 8, 0); 2]);
    two.associations
        .push(with(|a: &mut Association| (a.account, a.priority) = ("vip".into(), Some(5))));
    two.associations
        .extend([user("lab", "ann", |a| a.priority = Some(4)), user("vip", "bob", |_| {})]);
    assert_eq!(
        after(two, json!({ "association": 100 }), [job(A, 0, 100, 8), job(A, 0, 100, 8)]),
        1
    );
}

#[test]
fn only_so_many_of_a_users_jobs_gain_age() {
    let first = |most| {
        let mut one = cluster(&[(8, 8, 0)]);
        one.per_user.accruing = most;
        let jobs = [("w", 0), ("u", 1), ("u", 2), ("v", 50)]
            .map(|(user, at)| of(user, job(A, at, 100, 8)));
        first(one, json!({ "age": 1000, "max_age": "1000s" }), &jobs)
    };
    // The second job of `u` begins to gain age at second 100, when the first starts.
    assert_eq!([first(None), first(Some(1))], [0, 1]);
}

#[test]
fn size_can_count_over_the_time_limit() {
    let first = |is_relative| {
        let jobs = [job(A, 0, 100, 8), job(A, 1, 600, 8), job(A, 2, 120, 5)];
        first(
            cluster(&[(4, 8, 0); 2]),
            json!({ "size": 10_000, "size_relative_to_time": is_relative }),
            &jobs,
        )
    };
    assert_eq!([first(false), first(true)], [0, 1]);
}
