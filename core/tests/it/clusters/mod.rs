//! Nodes, limits, dependencies and Slurm's passes, on schedules worked by hand.

mod backfill;
mod causes;
mod decisions;
mod elastic;
mod growth;
mod limits;
mod nodes;
mod preemption;
mod priorities;
mod waivers;

use std::sync::Arc;

use gridweave_core::*;

use crate::support::{A, B, job, on, policies, recording, run_ordered, start_s};

const G: u64 = 1 << 30;

/// Nodes named n0, n1... with these cores, GiB of memory and GPUs.
fn cluster(nodes: &[(u32, u64, u32)]) -> Cluster {
    let mut cluster = Cluster::default();
    for (index, &(cores, memory, gpus)) in nodes.iter().enumerate() {
        let mut node = Node::new(format!("n{index}"), cores);
        (node.memory, node.gpus) = (Some(Bytes(memory * G)), gpus);
        cluster.nodes.push(node);
    }
    cluster
}

fn site(queue: Discipline, cluster: Cluster) -> Site {
    let mut site = Site::new("a", 8);
    (site.queue, site.cluster) = (queue, Some(Arc::new(cluster)));
    site
}

fn with<T: Default>(change: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    change(&mut value);
    value
}

fn asks(mut spec: JobSpec<'static>, change: impl FnOnce(&mut Request)) -> JobSpec<'static> {
    spec.request = Some(Arc::new(with(change)));
    spec
}

fn on_nodes(count: u32, spec: JobSpec<'static>) -> JobSpec<'static> {
    asks(spec, |request| request.nodes = Some(count))
}

fn gated(mut spec: JobSpec<'static>, change: impl FnOnce(&mut Gate)) -> JobSpec<'static> {
    spec.gate = Some(Box::new(with(change)));
    spec
}

fn run(
    queue: Discipline,
    cluster: Cluster,
    jobs: impl IntoIterator<Item = JobSpec<'static>>,
) -> Outcome {
    run_ordered(&on(site(queue, cluster), jobs), None)
}

fn nodes_of(outcome: &Outcome) -> Vec<Vec<usize>> {
    outcome.allocations.values().map(|held| held.nodes.clone()).collect()
}

/// What `--explain` says of why the last job waits.
fn reasons(world: &World) -> Vec<String> {
    let mut options = recording(1);
    options.explain = world.jobs().next_back().map(Job::id);
    let story = simulate(world, &Policies::default(), &options).unwrap().story;
    story
        .into_iter()
        .filter_map(|line| Some(line.text.strip_prefix("waits for ")?.to_owned()))
        .collect()
}

#[test]
fn a_job_waits_for_memory_for_gpus_or_for_a_whole_node_while_cores_are_free() {
    type Need = fn(&mut Request);
    let needs: [(&str, Need); 3] = [
        ("memory", |request| request.memory = Some(Memory::PerCore(Bytes(10 * G)))),
        ("GPUs", |request| request.gpus = 2),
        ("whole nodes", |request| request.exclusive = true),
    ];
    for (name, need) in needs {
        let first = asks(job(A, 0, 100, 1), |request| {
            (request.memory, request.gpus) = (Some(Memory::PerJob(Bytes(8 * G))), 1)
        });
        let world = on(
            site(Discipline::Easy, cluster(&[(8, 16, 2)])),
            [first, asks(job(A, 1, 10, 1), need)],
        );
        assert_eq!(start_s(&run_ordered(&world, None)), [0.0, 100.0]);
        assert_eq!(reasons(&world), [name]);
    }
}

#[test]
fn results_count_what_was_held() {
    let spec = asks(job(A, 0, 100, 2), |request| {
        (request.memory, request.gpus, request.exclusive) =
            (Some(Memory::PerNode(Bytes(4 * G))), 1, true)
    });
    let metrics = run(Discipline::Easy, cluster(&[(8, 16, 4), (8, 16, 0)]), [spec]).metrics;
    assert_eq!(
        (metrics.utilization, metrics.gpu_utilization, metrics.memory_utilization),
        (0.5, Some(0.25), Some(0.125))
    );
}

#[test]
fn a_job_gets_the_tightest_run_of_neighbors_that_is_long_enough() {
    let mut nodes = cluster(&[(4, 8, 0); 8]);
    nodes.nodes[4].tags.insert("odd".into());
    let odd = asks(job(A, 0, 100, 4), |request| {
        request.features = vec![vec!["odd".into(), "rare".into()]]
    });
    let outcome = run(
        Discipline::Slurm,
        nodes,
        [odd, on_nodes(2, job(A, 1, 100, 8)), on_nodes(5, job(A, 2, 100, 20))],
    );
    assert_eq!(nodes_of(&outcome), [vec![4], vec![5, 6], vec![0, 1, 2, 3, 7]]);
}

#[test]
fn a_job_that_can_never_start_is_rejected_and_blocks_nobody() {
    let mut limited = cluster(&[(4, 8, 0), (4, 8, 0)]);
    limited.per_user.cores = Some(6);
    limited.partitions.push(with(|p: &mut Partition| {
        (p.name, p.time_limit) = ("p".into(), Some(Span::from_secs(50)))
    }));
    let never = [
        on_nodes(1, job(A, 0, 10, 5)),
        asks(job(A, 0, 10, 1), |r| r.gpus = 1),
        job(A, 0, 10, 7),
        job(A, 0, 51, 1),
    ];
    let outcome = run(Discipline::Fcfs, limited, never.into_iter().chain([job(A, 0, 50, 6)]));
    let jobs = outcome.metrics.jobs;
    assert_eq!(
        (jobs.rejected, jobs.unfit, jobs.completed, outcome.metrics.wait_s.max),
        (4, 4, 1, 0.0)
    );
}

fn partition(name: &str, nodes: &[&str], tier: u32) -> Partition {
    with(|p: &mut Partition| {
        (p.name, p.nodes, p.tier) = (name.into(), nodes.iter().map(|&n| n.into()).collect(), tier)
    })
}

fn within(names: &[&str], spec: JobSpec<'static>) -> JobSpec<'static> {
    asks(spec, |request| request.partitions = names.iter().map(|&name| name.into()).collect())
}

#[test]
fn a_waiting_job_closes_only_its_own_partition_and_a_higher_tier_goes_first() {
    let mut split = cluster(&[(4, 8, 0), (4, 8, 0)]);
    split.partitions =
        vec![partition("x", &["n0"], 1), partition("y", &["n1"], 1), partition("top", &["n0"], 2)];
    let jobs = [("x", 0, 3), ("x", 1, 4), ("x", 2, 1), ("y", 3, 1), ("top", 4, 4)];
    let jobs = jobs.map(|(name, at, cores)| within(&[name], job(A, at, 100, cores)));
    let either = within(&["x", "y"], job(A, 5, 100, 2));
    assert_eq!(
        start_s(&run(Discipline::Fcfs, split, jobs.into_iter().chain([either]))),
        [0.0, 200.0, 300.0, 3.0, 100.0, 5.0]
    );
}

#[test]
fn a_job_that_a_limit_or_a_license_holds_is_skipped() {
    let mut limited = cluster(&[(8, 8, 0)]);
    limited
        .qos
        .push(with(|qos: &mut Qos| (qos.name, qos.per_user.jobs) = ("normal".into(), Some(1))));
    limited.licenses.insert("sim".into(), 3);
    let of = |user, seats| {
        let mut spec = asks(job(A, 0, 100, 1), |r| {
            r.licenses.extend((seats > 0).then(|| ("sim".into(), seats)))
        });
        spec.user = Some(user);
        spec
    };
    let jobs = [of("u", 2), of("u", 0), of("v", 2), of("w", 1)];
    assert_eq!(
        start_s(&run(Discipline::Fcfs, limited.clone(), jobs.clone())),
        [0.0, 100.0, 100.0, 0.0]
    );
    let why = |count| reasons(&on(site(Discipline::Fcfs, limited.clone()), jobs[..count].to_vec()));
    assert_eq!(why(2), ["room in the limit on running jobs for each user in the QOS normal"]);
    assert_eq!(why(3), ["a seat of the license sim"]);
}

#[test]
fn an_account_limits_the_accounts_within_it() {
    let mut limited = Cluster::default();
    limited
        .associations
        .push(with(|a: &mut Association| (a.account, a.total.cores) = ("all".into(), Some(3))));
    limited.associations.extend(["x", "y"].map(|name| {
        with(|a: &mut Association| (a.account, a.parent) = (name.into(), Some("all".into())))
    }));
    let jobs =
        ["x", "y", "other"].map(|name| asks(job(A, 0, 100, 2), |r| r.account = Some(name.into())));
    assert_eq!(start_s(&run(Discipline::Easy, limited, jobs)), [0.0, 100.0, 0.0]);
}

#[test]
fn slurm_backfills_at_its_interval_and_reserves_whole_nodes() {
    let jobs = |last_s| {
        [
            on_nodes(1, job(A, 0, 600, 4)),
            on_nodes(2, job(A, 1, 60, 2)),
            on_nodes(1, job(A, 2, last_s, 1)),
        ]
    };
    let starts =
        |queue, last_s| start_s(&run(queue, cluster(&[(4, 8, 0), (4, 8, 0)]), jobs(last_s)));
    assert_eq!(starts(Discipline::Slurm, 100), [0.0, 600.0, 30.0]);
    // The second job needs one core of the idle node, which only an exact reservation can tell.
    assert_eq!(starts(Discipline::Slurm, 1000), [0.0, 600.0, 600.0]);
    assert_eq!(starts(Discipline::Easy, 1000), [0.0, 600.0, 2.0]);
    let world = on(site(Discipline::Slurm, cluster(&[(4, 8, 0), (4, 8, 0)])), jobs(1000));
    assert_eq!(
        reasons(&world).last().unwrap(),
        "nodes or cores that are in the reservation of job 2"
    );
}

#[test]
fn slurm_expects_a_start_at_the_end_of_a_group_of_running_jobs() {
    // The first group reaches 30 s past the multiple of 30 s after second 100, so to second 150.
    let start = |second_s| {
        let mut three = cluster(&[(4, 8, 0); 3]);
        (three.passes.bf_interval, three.passes.bf_resolution) =
            (Span::from_secs(1), Span::from_secs(1));
        let jobs = [
            job(A, 0, 100, 4),
            job(A, 0, second_s, 4),
            on_nodes(2, job(A, 1, 60, 8)),
            job(A, 2, 120, 4),
        ];
        start_s(&run(Discipline::Slurm, three, jobs))[3]
    };
    assert_eq!([start(150), start(151)], [2.0, 151.0]);
}

#[test]
fn slurm_protects_no_job_beyond_its_window_or_its_depth() {
    let start = |change: fn(&mut Passes)| {
        let mut two = cluster(&[(4, 8, 0); 2]);
        change(&mut two.passes);
        start_s(&run(
            Discipline::Slurm,
            two,
            [job(A, 0, 600, 4), job(A, 1, 60, 8), job(A, 2, 1000, 4), job(A, 3, 10, 4)],
        ))[2..]
            .to_vec()
    };
    assert_eq!(start(|_| {}), [660.0, 30.0]);
    assert_eq!(start(|passes| passes.bf_window = Span::from_secs(500))[0], 30.0);
    assert_eq!(start(|passes| passes.bf_max_job_test = 2), [660.0, 660.0]);
    assert_eq!(start(|passes| passes.backfill = false), [660.0, 660.0]);
}

#[test]
fn a_long_wait_costs_no_pass_at_each_interval() {
    let years = 900 * 365 * 86_400;
    let mut two = cluster(&[(4, 8, 0); 2]);
    (two.passes.bf_interval, two.passes.bf_window) = (Span::from_secs(1), Span::LIMIT);
    let world = on(
        site(Discipline::Slurm, two),
        [job(A, 0, years, 4), job(A, 1, 60, 8), job(A, 2, years, 4)],
    );
    assert_eq!(start_s(&run_ordered(&world, None)), [0.0, years as f64, years as f64 + 60.0]);
}

#[test]
fn a_preempted_job_starts_again_or_fails_and_no_other_is_stopped() {
    for (mode, ending, start) in [
        // The pass after its delay of two minutes starts it again.
        (PreemptMode::Requeue, Ending::Completed, 180.0),
        (PreemptMode::Cancel, Ending::Evicted, 10.0),
    ] {
        let mut tiers = cluster(&[(8, 8, 0)]);
        tiers.preemption = Preemption::Qos;
        tiers
            .qos
            .push(with(|qos: &mut Qos| (qos.name, qos.preempt_mode) = ("normal".into(), mode)));
        tiers.qos.push(with(|qos: &mut Qos| {
            (qos.name, qos.preempts) = ("urgent".into(), vec!["normal".into()])
        }));
        let urgent = asks(job(A, 50, 10, 4), |request| request.qos = Some("urgent".into()));
        let outcome = run(
            Discipline::Slurm,
            tiers,
            [job(A, 0, 100, 3), job(A, 10, 100, 4), job(A, 20, 100, 1), urgent],
        );
        assert_eq!(start_s(&outcome), [0.0, start, 20.0, 50.0]);
        assert_eq!((outcome.records[1].ending, outcome.records[1].evictions), (ending, 1));
        assert_eq!(
            outcome.metrics.evictions.map(|all| (all.count, all.lost_core_s)),
            Some((1, 160.0))
        );
    }
}

#[test]
fn a_higher_tier_preempts_a_lower_one() {
    let mut tiers = cluster(&[(8, 8, 0)]);
    (tiers.preemption, tiers.partitions) =
        (Preemption::Partition, vec![partition("low", &[], 1), partition("high", &[], 2)]);
    let jobs = [within(&["low"], job(A, 0, 100, 8)), within(&["high"], job(A, 50, 10, 1))];
    assert_eq!(start_s(&run(Discipline::Easy, tiers, jobs)), [60.0, 50.0]);
}

#[test]
fn no_job_runs_into_a_reservation_but_its_own() {
    for queue in [Discipline::Easy, Discipline::Conservative, Discipline::Slurm] {
        for mut booked in [cluster(&[(8, 8, 0)]), Cluster::default()] {
            booked.reservations.push(with(|r: &mut Reservation| {
                (r.name, r.at, r.duration) =
                    ("class".into(), Span::from_secs(120), Span::from_secs(480))
            }));
            let own = asks(job(A, 0, 10, 1), |request| request.reservation = Some("class".into()));
            assert_eq!(
                start_s(&run(queue, booked, [job(A, 0, 121, 1), job(A, 0, 120, 1), own])),
                [600.0, 0.0, 120.0],
                "{queue}"
            );
        }
    }
}

#[test]
fn an_outage_kills_the_jobs_on_its_node_unless_it_drains() {
    for (drains, starts) in [(false, [100.0, 0.0, 150.0]), (true, [0.0, 0.0, 100.0])] {
        let mut two = cluster(&[(4, 8, 0); 2]);
        two.outages.push(with(|o: &mut Outage| {
            (o.nodes, o.at, o.duration, o.drains) =
                (vec!["n0".into()], Span::from_secs(50), Span::from_secs(100), drains)
        }));
        let outcome =
            run(Discipline::Easy, two, [job(A, 0, 80, 4), job(A, 0, 100, 4), job(A, 60, 10, 4)]);
        assert_eq!(start_s(&outcome), starts);
        assert_eq!(outcome.records[0].resubmissions, u32::from(!drains));
    }
}

#[test]
fn jobs_wait_for_others_for_a_time_and_for_their_turn_in_an_array() {
    let after =
        |other, milestone| gated(job(A, 0, 10, 1), |gate| gate.after.push((other, milestone)));
    let task = || gated(job(A, 0, 10, 1), |gate| gate.throttle = Some((7, 2)));
    let held = gated(job(A, 0, 10, 1), |gate| gate.not_before = Some(Time::from_secs(33)));
    let jobs = [
        job(A, 5, 100, 1),
        after(0, Milestone::Start),
        after(0, Milestone::Success),
        task(),
        task(),
        task(),
        held,
    ];
    assert_eq!(
        start_s(&run_ordered(&on(Site::new("a", 8), jobs), None)),
        [5.0, 105.0, 0.0, 0.0, 10.0, 33.0, 5.0]
    );
    let jobs = [
        job(A, 0, 10, 9),
        after(0, Milestone::Success),
        after(1, Milestone::Success),
        after(2, Milestone::End),
    ];
    let endings: Vec<Ending> =
        run_ordered(&on(Site::new("a", 8), jobs), None).records.iter().map(|r| r.ending).collect();
    assert_eq!(endings, [Ending::Rejected, Ending::Rejected, Ending::Rejected, Ending::Completed]);
}

#[test]
fn a_cycle_of_dependencies_and_an_unknown_node_are_errors() {
    let error = |site, jobs: &[usize]| {
        let mut world = World::builder();
        world.site(site);
        jobs.iter().for_each(|&other| {
            _ = world.job(gated(job(A, 0, 1, 1), |gate| gate.after.push((other, Milestone::End))))
        });
        world.build().unwrap_err().to_string()
    };
    assert_eq!(
        error(Site::new("a", 1), &[1, 2, 1]),
        "job 2: `after` is part of a cycle of jobs that wait for each other"
    );
    let mut wrong = cluster(&[(4, 8, 0)]);
    wrong.partitions.push(partition("p", &["n7"], 1));
    assert_eq!(
        error(site(Discipline::Easy, wrong), &[]),
        "site \"a\": `partition` names the node \"n7\", which the site does not have"
    );
}

#[test]
fn a_gpu_job_goes_only_where_gpus_are_and_the_pool_has_all_of_them() {
    let mut world = World::builder();
    world.site(site(Discipline::Easy, cluster(&[(8, 8, 1)])));
    world.site(Site::new("bare", 64));
    let mut other = site(Discipline::Easy, cluster(&[(8, 8, 1)]));
    other.name = "other".into();
    let c = world.site(other);
    for (home, at) in [(A, 0), (A, 1), (A, 2), (B, 3)] {
        world.job(asks(job(home, at, 100, 1), |request| request.gpus = 1));
    }
    let world = world.build().unwrap();
    let outcome = simulate(&world, &policies(&["least-wait"]), &recording(1)).unwrap();
    let sites: Vec<SiteId> = outcome.records.iter().map(|record| record.site).collect();
    assert!(sites[..2] == [A, c] && sites[2] != B && sites[3] == B, "{sites:?}");
    assert!(matches!(&outcome.warnings[..], [one] if one.contains("GPUs") && one.contains("bare")));
    assert_eq!(start_s(&run_ordered(&world.pooled(), None)), [0.0, 1.0, 100.0, 3.0]);
}

fn of(user: &'static str, mut spec: JobSpec<'static>) -> JobSpec<'static> {
    spec.user = Some(user);
    spec
}

fn qos(name: &str, change: impl FnOnce(&mut Qos)) -> Qos {
    let mut qos = with(change);
    qos.name = name.into();
    qos
}

fn in_qos(name: &str, spec: JobSpec<'static>) -> JobSpec<'static> {
    asks(spec, |request| request.qos = Some(name.into()))
}

const BACKFILLING: [Discipline; 3] =
    [Discipline::Easy, Discipline::Conservative, Discipline::Slurm];
