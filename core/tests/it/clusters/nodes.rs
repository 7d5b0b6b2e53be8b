//! Threads, types of GPU, uneven spreads, and the rules on whose jobs a node may have.

use super::*;

/// The starts under every discipline that backfills, which must agree.
fn starts(cluster: Cluster, jobs: &[JobSpec<'static>]) -> Vec<f64> {
    let [easy, others @ ..] = BACKFILLING.map(|queue| {
        let mut cluster = cluster.clone();
        cluster.passes.bf_interval = Span::from_secs(1);
        start_s(&run(queue, cluster, jobs.to_vec()))
    });
    assert!(others.iter().all(|other| *other == easy), "{easy:?} {others:?}");
    easy
}

fn gpus(name: &str, count: u32, spec: JobSpec<'static>) -> JobSpec<'static> {
    asks(spec, |request| {
        request.gpus = count;
        request.gpu_types.extend((!name.is_empty()).then(|| (name.into(), count)));
    })
}

#[test]
fn a_job_gets_every_thread_of_the_cores_that_it_touches() {
    let mut threads = cluster(&[(4, 8, 0)]);
    threads.nodes[0].threads = 2;
    let jobs = [job(A, 0, 100, 1), job(A, 0, 200, 1), job(A, 0, 10, 1)];
    assert_eq!(starts(threads.clone(), &jobs), [0.0, 0.0, 100.0]);
    assert_eq!(
        run(Discipline::Easy, threads, [job(A, 0, 1, 3)]).allocations[&JobId::new(0)].cores,
        Cores(4)
    );
}

#[test]
fn a_type_of_gpu_is_met_only_by_that_type_in_any_letter_case() {
    let mut mixed = cluster(&[(8, 8, 3)]);
    mixed.nodes[0].gpu_types.extend([("A100".into(), 2), ("t4".into(), 1)]);
    let typed = [
        gpus("t4", 1, job(A, 0, 100, 1)),
        gpus("T4", 1, job(A, 0, 10, 1)),
        gpus("a100", 2, job(A, 1, 50, 1)),
    ];
    let outcome = run(Discipline::Easy, mixed.clone(), typed);
    assert_eq!(start_s(&outcome), [0.0, 100.0, 1.0]);
    let any = [
        gpus("a100", 1, job(A, 0, 100, 1)),
        gpus("", 2, job(A, 0, 50, 1)),
        gpus("t4", 1, job(A, 0, 10, 1)),
    ];
    assert_eq!(starts(mixed, &any), [0.0, 0.0, 50.0]);
}

#[test]
fn cores_and_gpus_are_spread_unevenly_where_the_job_or_the_nodes_say_so() {
    let three = asks(job(A, 0, 100, 4), |request| (request.nodes, request.gpus) = (Some(2), 3));
    assert_eq!(
        starts(cluster(&[(8, 8, 2), (8, 8, 1)]), &[three, gpus("", 1, job(A, 0, 1, 1))]),
        [0.0, 100.0]
    );
    let beside = |uneven| {
        let wide =
            asks(job(A, 1, 10, 10), |request| (request.nodes, request.uneven) = (Some(2), uneven));
        starts(cluster(&[(8, 8, 0); 2]), &[on_nodes(1, job(A, 0, 100, 6)), wide])[1]
    };
    assert_eq!([beside(true), beside(false)], [1.0, 100.0]);
}

#[test]
fn no_job_is_spread_past_the_most_nodes_of_its_partition() {
    let start = |most| {
        let mut three = cluster(&[(8, 8, 0); 3]);
        three.partitions.push(partition("p", &[], 1));
        three.partitions[0].max_nodes = Some(most);
        let fill = |runtime| on_nodes(1, job(A, 0, runtime, 5));
        starts(three, &[fill(100), fill(200), fill(300), job(A, 1, 10, 7)])[3]
    };
    assert_eq!([start(1), start(2), start(3)], [100.0, 100.0, 1.0]);
}

#[test]
fn a_job_that_takes_all_memory_has_no_neighbor_that_needs_any() {
    let memory = |memory, spec| asks(spec, |request| request.memory = Some(memory));
    let jobs = [
        memory(Memory::All, job(A, 0, 100, 1)),
        memory(Memory::PerCore(Bytes(G)), job(A, 0, 10, 1)),
    ];
    assert_eq!(starts(cluster(&[(8, 8, 0)]), &jobs), [0.0, 100.0]);
}

#[test]
fn a_job_that_asks_for_much_memory_for_each_core_gets_more_cores() {
    let mut capped = cluster(&[(8, 16, 0)]);
    capped.partitions.push(with(|p: &mut Partition| {
        (p.name, p.max_memory_per_core) = ("p".into(), Some(Bytes(2 * G)))
    }));
    let large =
        asks(job(A, 0, 100, 1), |request| request.memory = Some(Memory::PerJob(Bytes(9 * G))));
    assert_eq!(run(Discipline::Easy, capped, [large]).allocations[&JobId::new(0)].cores, Cores(5));
}

#[test]
fn a_node_has_one_user_at_a_time_where_a_partition_or_a_job_says_so() {
    let mut private = cluster(&[(8, 8, 0)]);
    private
        .partitions
        .push(with(|p: &mut Partition| (p.name, p.exclusive_user) = ("p".into(), true)));
    let jobs = [of("u", job(A, 0, 100, 2)), of("u", job(A, 1, 200, 2)), of("v", job(A, 2, 10, 2))];
    assert_eq!(starts(private, &jobs), [0.0, 1.0, 201.0]);
    let alone = |spec| asks(spec, |request| request.exclusive_user = true);
    let jobs = [
        of("u", job(A, 0, 100, 2)),
        of("v", alone(job(A, 1, 100, 2))),
        of("u", job(A, 150, 10, 2)),
    ];
    assert_eq!(starts(cluster(&[(8, 8, 0)]), &jobs), [0.0, 100.0, 200.0]);
}

#[test]
fn a_node_in_no_partition_is_no_part_of_the_site() {
    let mut login = cluster(&[(24, 8, 0), (4, 8, 0)]);
    login.partitions.push(partition("p", &["n1"], 1));
    login.outages.push(with(|o: &mut Outage| {
        (o.nodes, o.duration) = (vec!["n0".into()], Span::from_secs(50))
    }));
    let metrics = run(Discipline::Easy, login, [job(A, 0, 100, 4)]).metrics;
    assert_eq!((metrics.utilization, metrics.wait_s.max), (1.0, 0.0));
}

#[test]
fn named_and_excluded_nodes_bind_and_a_job_that_names_all_its_nodes_closes_only_those() {
    let named = |name: &str, spec| asks(spec, |request| request.named_nodes = vec![name.into()]);
    let excluding = asks(job(A, 2, 100, 4), |request| request.excluded_nodes = vec!["n0".into()]);
    let jobs = [
        named("n1", job(A, 0, 100, 4)),
        named("n1", job(A, 1, 100, 4)),
        job(A, 1, 500, 4),
        excluding,
    ];
    let outcome = run(Discipline::Fcfs, cluster(&[(4, 8, 0); 2]), jobs);
    assert_eq!(start_s(&outcome), [0.0, 100.0, 1.0, 200.0]);
    assert_eq!(nodes_of(&outcome), [[1], [1], [0], [1]]);
    let with_one = asks(job(A, 1, 10, 8), |request| {
        (request.nodes, request.named_nodes) = (Some(2), vec!["n2".into()])
    });
    let jobs = [named("n2", job(A, 0, 100, 4)), with_one];
    assert_eq!(starts(cluster(&[(4, 8, 0); 3]), &jobs), [0.0, 100.0]);
    assert_eq!(nodes_of(&run(Discipline::Slurm, cluster(&[(4, 8, 0); 3]), jobs))[1], [0, 2]);
}

#[test]
fn a_partition_holds_no_more_cores_of_a_node_than_its_cap() {
    let mut shared = cluster(&[(8, 8, 0)]);
    shared.partitions = vec![partition("cpu", &[], 1), partition("gpu", &[], 1)];
    shared.partitions[0].max_cores_per_node = Some(6);
    let jobs = [("gpu", 2), ("cpu", 4), ("cpu", 2)]
        .map(|(name, cores)| within(&[name], job(A, 0, 100, cores)));
    assert_eq!(starts(shared.clone(), &jobs), [0.0; 3]);
    let jobs = [4, 4, 7].map(|cores| within(&["cpu"], job(A, 0, 100, cores)));
    let outcome = run(Discipline::Easy, shared, jobs);
    assert_eq!((&start_s(&outcome)[..2], outcome.metrics.jobs.unfit), (&[0.0, 100.0][..], 1));
}

#[test]
fn jobs_share_cores_as_far_as_their_partition_lets_them() {
    let starts = |rule, asks_to| {
        let mut shared = cluster(&[(4, 8, 0)]);
        shared.partitions = vec![partition("shared", &[], 1), partition("other", &[], 1)];
        shared.partitions[0].oversubscribe = Some(rule);
        let sharing = |runtime| {
            asks(job(A, 0, runtime, 4), |r| {
                (r.partitions, r.oversubscribe) = (vec!["shared".into()], asks_to)
            })
        };
        let other = within(&["other"], job(A, 1, 10, 1));
        start_s(&run(Discipline::Slurm, shared, [sharing(100), sharing(300), sharing(100), other]))
    };
    // The cores stay taken until the last of those that share them has ended.
    assert_eq!(starts(Oversubscribe::Force(2), false), [0.0, 0.0, 100.0, 300.0]);
    assert_eq!(starts(Oversubscribe::Yes(3), true), [0.0, 0.0, 0.0, 300.0]);
    assert_eq!(starts(Oversubscribe::Yes(3), false), [0.0, 100.0, 400.0, 500.0]);
}

#[test]
fn the_parts_of_a_heterogeneous_job_start_together() {
    let part = |gpus| {
        asks(job(A, 1, 10, 4), |request| (request.heterogeneous, request.gpus) = (Some(1), gpus))
    };
    let jobs = [gpus("", 1, job(A, 0, 100, 1)), part(0), part(1)];
    assert_eq!(starts(cluster(&[(4, 8, 0), (4, 8, 1)]), &jobs), [0.0, 100.0, 100.0]);
    assert_eq!(starts(cluster(&[(4, 8, 0)]), &[part(0), part(0)]), [1.0, 11.0]);
}

#[test]
fn a_node_that_never_came_back_runs_only_a_job_that_cannot_do_without_it() {
    let mut two = cluster(&[(4, 8, 0); 2]);
    two.outages.push(with(|o: &mut Outage| {
        (o.nodes, o.duration, o.drains) = (vec!["n1".into()], Span::LIMIT, true)
    }));
    let jobs = [
        job(A, 0, 100, 4),
        job(A, 1, 100, 4),
        job(A, 300, 100, 8),
        job(A, 500, 100, 4),
        job(A, 500, 100, 4),
    ];
    assert_eq!(starts(two, &jobs), [0.0, 100.0, 300.0, 500.0, 600.0]);
}

#[test]
fn a_job_runs_in_the_next_time_of_a_reservation_that_repeats() {
    let mut booked = cluster(&[(8, 8, 0)]);
    booked.reservations.extend([100, 300].map(|at| {
        with(|r: &mut Reservation| {
            (r.name, r.at, r.duration) = ("class".into(), Span::from_secs(at), Span::from_secs(50))
        })
    }));
    let own = |at| asks(job(A, at, 10, 1), |request| request.reservation = Some("class".into()));
    assert_eq!(starts(booked, &[own(0), own(200), own(400)]), [100.0, 300.0, 400.0]);
}
