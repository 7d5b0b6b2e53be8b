//! Queue orders, and the queue that serves them, against the plain queue and against formulas.

use std::sync::Arc;

use gridweave_core::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{A, job, on, priority, run_ordered, start_s};

/// Jobs with poor estimates that keep 16 cores overloaded.
fn crowd(seed: u64) -> Vec<JobSpec<'static>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw = || {
        let runtime = rng.random_range(1..100);
        let widest = [2, 16][rng.random_range(0..2usize)];
        let mut spec = job(A, rng.random_range(0..600), runtime, rng.random_range(1..=widest));
        spec.estimate = Span::from_secs(runtime * rng.random_range(1..5));
        spec
    };
    (0..60).map(|_| draw()).collect()
}

fn site(queue: Discipline, cluster: Option<Cluster>) -> Site {
    let mut site = Site::new("a", 16);
    (site.queue, site.cluster) = (queue, cluster.map(Arc::new));
    site
}

fn nodes(count: u32) -> Option<Cluster> {
    let mut cluster = Cluster::default();
    cluster.nodes = (0..count).map(|index| Node::new(format!("n{index}"), 16 / count)).collect();
    Some(cluster)
}

#[test]
fn a_cluster_that_adds_nothing_starts_every_job_when_bare_cores_do() {
    for seed in 0..200 {
        for queue in [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative] {
            let starts =
                |cluster| start_s(&run_ordered(&on(site(queue, cluster), crowd(seed)), None));
            let plain = starts(None);
            assert_eq!(starts(Some(Cluster::default())), plain, "{queue} {seed}");
            assert_eq!(starts(nodes(1)), plain, "{queue} {seed}");
            if queue == Discipline::Fcfs {
                assert_eq!(starts(nodes(4)), plain, "{seed}");
            }
        }
    }
}

#[test]
fn on_many_nodes_backfilling_delays_no_job_that_it_protects() {
    for seed in 0..200 {
        let mut jobs = crowd(seed);
        jobs.iter_mut().for_each(|job| job.estimate = job.runtime);
        jobs.sort_by_key(|job| job.submit);
        let starts = |count| {
            start_s(&run_ordered(
                &on(site(Discipline::Conservative, nodes(4)), jobs[..count].to_vec()),
                None,
            ))
        };
        // With true estimates a reservation is kept, so the first job that waits starts as if no later
        // one had come.
        let all = starts(60);
        let first = (0..60).find(|&index| all[index] > jobs[index].submit.as_secs_f64()).unwrap();
        assert_eq!(all[first], starts(first + 1)[first], "{seed}");
    }
}

/// One job fills the site until second 100, and the others each need more than half of it.
fn order_of(name: &str, jobs: &[(u64, u64, u32)]) -> Vec<usize> {
    let all = [job(A, 0, 100, 16)]
        .into_iter()
        .chain(jobs.iter().map(|&(at, runtime, cores)| job(A, at, runtime, cores)));
    let starts =
        start_s(&run_ordered(&on(site(Discipline::Easy, None), all), Some(priority(name))));
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order.sort_by(|&a, &b| starts[a + 1].total_cmp(&starts[b + 1]));
    order
}

#[test]
fn each_order_follows_its_formula_and_ties_go_by_submission() {
    let jobs = [(1, 50, 9), (2, 30, 16), (3, 40, 10), (4, 30, 16)];
    assert_eq!(order_of("submit-order", &jobs), [0, 1, 2, 3]);
    assert_eq!(order_of("shortest-first", &jobs), [1, 3, 2, 0]);
    // The areas are 450, 480, 400 and 480.
    assert_eq!(order_of("smallest-area", &jobs), [2, 0, 1, 3]);
    // At second 100, (90 / 60)³ × 9 = 30 is less than (10 / 7)³ × 16 = 47 and more than (20 / 20)³ × 16.
    // At second 107, (27 / 20)³ × 16 = 39 has passed (97 / 60)³ × 9 = 38.
    assert_eq!(order_of("wfp", &[(10, 60, 9), (80, 20, 16), (90, 7, 16)]), [2, 1, 0]);
}

fn of(user: &'static str, mut spec: JobSpec<'static>) -> JobSpec<'static> {
    spec.user = Some(user);
    spec
}

#[test]
fn the_mean_of_the_last_two_runtimes_lets_a_modest_user_backfill() {
    let boastful = |at, runtime| {
        let mut spec = of("u", job(A, at, runtime, 8));
        spec.estimate = Span::from_secs(1000);
        spec
    };
    let jobs = [
        boastful(0, 10),
        boastful(0, 30),
        job(A, 50, 100, 8),
        job(A, 51, 10, 16),
        boastful(130, 5),
        boastful(136, 5),
    ];
    let world = on(site(Discipline::Easy, None), jobs);
    assert_eq!(start_s(&run_ordered(&world, None))[4..], [160.0, 160.0]);
    // (10 + 30) / 2 = 20 s fit before second 150, and then (30 + 5) / 2 = 17.5 s do not.
    assert_eq!(start_s(&run_ordered(&world, Some(priority("last-two"))))[4..], [130.0, 160.0]);
}

fn association(account: &str, user: Option<&str>, shares: u32) -> Association {
    let mut association = Association::default();
    (association.account, association.user, association.shares) =
        (account.into(), user.map(Into::into), shares);
    association
}

#[test]
fn fair_tree_puts_every_user_of_the_account_that_is_owed_more_first() {
    let mut cluster = Cluster::default();
    cluster.associations = vec![association("big", None, 3), association("small", None, 1)];
    cluster.associations.extend(
        [("big", "hog"), ("big", "new"), ("small", "mild")]
            .map(|(account, user)| association(account, Some(user), 1)),
    );
    let starts = |hog_s: u64| {
        let past = [
            of("hog", job(A, 0, hog_s, 8)),
            of("mild", job(A, 0, 100, 8)),
            of("new", job(A, 0, 1, 1)),
            job(A, 1000, 100, 16),
        ];
        let next = ["mild", "hog", "new"].map(|user| of(user, job(A, 1050, 1, 16)));
        let order = priority("multifactor").with("age", 0).unwrap().with("half_life", 0).unwrap();
        start_s(&run_ordered(
            &on(site(Discipline::Easy, Some(cluster.clone())), past.into_iter().chain(next)),
            Some(order),
        ))[4..]
            .to_vec()
    };
    // With three times the shares, `big` is owed more until it has used three times as much.
    assert_eq!(starts(290), [1102.0, 1101.0, 1100.0]);
    assert_eq!(starts(310), [1100.0, 1102.0, 1101.0]);
}

#[test]
fn past_usage_halves_in_each_half_life() {
    let first = |recent_s: u64| {
        let past = [
            of("old", job(A, 0, 100, 16)),
            of("recent", job(A, 20_100 - recent_s, recent_s, 16)),
            job(A, 20_100, 100, 16),
        ];
        let next = ["old", "recent"].map(|user| of(user, job(A, 20_150, 1, 16)));
        let order = priority("multifactor")
            .with("half_life", 10_000)
            .unwrap()
            .with("calc_period", 10)
            .unwrap();
        let starts = start_s(&run_ordered(
            &on(site(Discipline::Easy, None), past.into_iter().chain(next)),
            Some(order),
        ));
        if starts[3] < starts[4] { "old" } else { "recent" }
    };
    // After two half-lives, 100 s count as 25.
    assert_eq!([first(24), first(26)], ["recent", "old"]);
}

#[test]
fn age_outweighs_size_once_its_factor_has_grown_enough() {
    let first = |wide_at: u64| {
        let jobs = [job(A, 0, 1000, 16), job(A, 100, 10, 12), job(A, wide_at, 10, 16)];
        let weights = [
            ("fair_share", 0),
            ("size", 1000),
            ("age", 1000),
            ("max_age", 2000),
            ("calc_period", 1),
        ];
        let order = weights
            .into_iter()
            .fold(priority("multifactor"), |order, (key, value)| order.with(key, value).unwrap());
        let starts = start_s(&run_ordered(&on(site(Discipline::Easy, None), jobs), Some(order)));
        if starts[1] < starts[2] { "older" } else { "wider" }
    };
    // A quarter of the cores is worth 250, and so is being 500 s older.
    assert_eq!([first(590), first(610)], ["wider", "older"]);
}

struct Ranks(fn(QueuedJob) -> f64);

impl QueuePolicy for Ranks {
    fn rank(&mut self, job: QueuedJob, _: Time) -> f64 {
        self.0(job)
    }
}

#[test]
fn an_order_that_panics_or_ranks_nan_is_named() {
    let nan = Plugin::new("nan", "").build(roles::priority, |_, _| Ok(vec![Ranks(|_| f64::NAN)]));
    let policies = Policies::default().with(nan.unwrap());
    let error =
        simulate(&on(site(Discipline::Easy, None), crowd(1)), &policies, &Options::default());
    let error = error.unwrap_err().to_string();
    assert!(
        error.starts_with("priority `nan` panicked at") && error.contains("rank NaN"),
        "{error}"
    );
}

/// Reads its site's load before it keeps each job.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Reads {}
register!(scheduler, "reads", Reads);

impl Scheduler for Reads {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        let _ = (cx.status(), cx.expected_wait(job), cx.queue().count());
        Placement::Here
    }
}

#[test]
fn reading_the_load_changes_no_start_under_a_queue_order() {
    for seed in 0..50 {
        let mut jobs = crowd(seed);
        jobs.iter_mut().for_each(|job| {
            job.submit = Time::from_secs(job.submit.as_secs_f64() as u64 / 100 * 100)
        });
        let world = on(site(Discipline::Easy, nodes(4)), jobs);
        let mut policies = Policies::named("reads", "directory", "central").unwrap();
        policies.set(priority("shortest-first"));
        let read = simulate(&world, &policies, &crate::support::recording(1)).unwrap();
        assert_eq!(read.records, run_ordered(&world, Some(priority("shortest-first"))).records);
    }
}
