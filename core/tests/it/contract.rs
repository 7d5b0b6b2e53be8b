//! The fast path for bare cores against the general queue, job for job.

use std::sync::Arc;

use gridweave_core::Role;
use gridweave_core::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{A, B, C, crash, job, on, policies, recording};

/// Ways to write a site that change nothing about it.
type Form = (&'static str, fn(&mut Site));

const EMPTY_CLUSTER: Form = ("an empty cluster", |site| site.cluster = Some(Arc::default()));
const ONE_NODE: Form = ("one node", |site| {
    let mut cluster = Cluster::default();
    cluster.nodes.push(Node::new("n", site.cores));
    site.cluster = Some(Arc::new(cluster));
});
const NO_WEIGHTS: Form = ("an order with no weights", |site| {
    let order = serde_json::json!({
        "type": "multifactor", "age": 0, "fair_share": 0, "partition": 0, "qos": 0
    });
    site.set_own_policy(Role::Priority, Some(serde_json::from_value(order).unwrap()));
});

/// Three busy sites whose jobs often come and end in one instant, and outlive their estimates. Some
/// seeds add terms of sharing, a crash, or a burst that is longer than a forecast looks.
fn world(seed: u64, queue: Discipline, form: fn(&mut Site)) -> World {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut world = World::builder();
    for name in ["a", "b", "c"] {
        let mut site = Site::new(name, 16);
        site.queue = queue;
        if seed % 3 == 1 {
            site.sharing.lend_at_most = 0.5;
            site.sharing.reclaim_after = Some(Span::from_secs(120));
            site.sharing.remote_slowdown = 1.5;
        }
        form(&mut site);
        world.site(site);
    }
    world.network(Network::with_latency(Span::from_secs(seed % 2 * 10)));
    if seed % 4 == 2 {
        world.fault(crash(B, 900, 300));
    }
    let burst = if seed % 6 == 5 { 300 } else { 0 };
    for index in 0..120 + burst {
        let home = [A, A, B, C][rng.random_range(0..4usize)];
        let submit = 30 * rng.random_range(0..80u64);
        let (home, submit) = if index < burst { (A, 600) } else { (home, submit) };
        let widest = [2, 16][rng.random_range(0..2usize)];
        let mut spec =
            job(home, submit, 10 * rng.random_range(0..30), rng.random_range(1..=widest));
        spec.estimate = spec.runtime.mul_f64([0.5, 1.0, 2.0, 4.0][rng.random_range(0..4usize)]);
        world.job(spec);
    }
    world.build().unwrap()
}

#[test]
fn a_site_gives_one_answer_however_it_is_written() {
    let schedulers = [
        "local",
        "least-wait",
        "two-choices",
        "work-stealing",
        "earliest-start",
        "slurm-federation",
        "flocking",
        "pilots",
        "cohort",
        "weave",
    ];
    let all = [EMPTY_CLUSTER, ONE_NODE, NO_WEIGHTS];
    let disciplines: [(Discipline, &[Form]); 4] = [
        (Discipline::Fcfs, &all),
        (Discipline::Easy, &all),
        (Discipline::Conservative, &all),
        // Slurm reserves whole nodes, so one node is another machine than its cores.
        (Discipline::Slurm, &[EMPTY_CLUSTER, NO_WEIGHTS]),
    ];
    for seed in 0..6 {
        // Bursts take long, and matter only to forecasts.
        for &scheduler in &schedulers[..if seed == 5 { 2 } else { schedulers.len() }] {
            for (queue, forms) in disciplines {
                let records = |form| {
                    let world = world(seed, queue, form);
                    simulate(&world, &policies(&[scheduler]), &recording(seed)).unwrap().records
                };
                let bare = records(|_| {});
                for (name, form) in forms {
                    let first =
                        bare.iter().zip(records(*form)).find(|(bare, other)| *bare != other);
                    assert_eq!(first, None, "{scheduler}, {queue}, {name}, seed {seed}");
                }
            }
        }
    }
}

/// Keeps each job, and notes what its site expects of it.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Forecasts {}
register!(scheduler, "forecasts", Forecasts);

impl Scheduler for Forecasts {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        let wait = cx.expected_wait(job).as_secs_f64();
        cx.note(job.id(), format_args!("expects {wait}"));
        Placement::Here
    }
}

#[test]
fn a_forecast_is_the_time_until_there_is_room_plus_the_queued_work_over_the_cores() {
    let of_last = |jobs: &[JobSpec<'static>]| {
        let world = on(Site::new("a", 10), jobs.to_vec());
        let mut options = recording(1);
        options.explain = world.jobs().next_back().map(Job::id);
        let story = simulate(&world, &policies(&["forecasts"]), &options).unwrap().story;
        story.iter().find_map(|line| line.text.split("expects ").nth(1)?.parse::<f64>().ok())
    };
    let before = [job(A, 0, 100, 4), job(A, 0, 300, 4), job(A, 1, 50, 10)];
    let behind = |last| of_last(&[&before[..], &[last]].concat()).unwrap();
    // Four more cores come free at second 100, and 500 core-seconds wait for 10 cores.
    assert_eq!(behind(job(A, 10, 1000, 6)), 90.0 + 50.0);
    assert_eq!(behind(job(A, 10, 1000, 2)), 50.0);
    assert_eq!(behind(job(A, 10, 290, 2)), 0.0);
    // The jobs of one instant are not promised the same cores.
    assert_eq!(of_last(&[job(A, 0, 100, 8), job(A, 0, 100, 2)]), Some(0.0));
    assert!(of_last(&[job(A, 0, 100, 8), job(A, 0, 100, 3)]) > Some(0.0));
}
