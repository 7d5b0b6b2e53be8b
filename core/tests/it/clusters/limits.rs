//! Limits, the flags that lift them, and who may use a partition.

use super::*;

fn per_user(nodes: &[(u32, u64, u32)], change: impl FnOnce(&mut Limits)) -> Cluster {
    let mut limited = cluster(nodes);
    limited.qos.push(qos("normal", |qos| change(&mut qos.per_user)));
    limited
}

#[test]
fn a_limit_on_nodes_counts_a_shared_node_once() {
    let limited = per_user(&[(8, 8, 0); 2], |limits| limits.nodes = Some(1));
    let outcome = run(
        Discipline::Slurm,
        limited,
        [2, 1, 4, 2].map(|cores| on_nodes(1, job(A, 0, 100, cores))),
    );
    assert_eq!(start_s(&outcome), [0.0, 0.0, 0.0, 100.0]);
    assert_eq!(nodes_of(&outcome)[..3], [[0], [0], [0]]);
}

#[test]
fn a_limit_on_a_type_of_gpu_holds_only_the_jobs_that_ask_for_it_but_counts_all_that_have_it() {
    let mut limited =
        per_user(&[(8, 8, 4), (8, 8, 4)], |limits| _ = limits.gpu_types.insert("a100".into(), 2));
    limited.nodes[0].gpu_types.insert("a100".into(), 4);
    limited.nodes[1].gpu_types.insert("v100".into(), 4);
    let gpus = |name: Option<&str>, count| {
        let typed = name.map(|name| (name.to_owned(), count));
        asks(job(A, 0, 100, 1), |request| {
            (request.gpus, request.gpu_types) = (count, typed.into_iter().collect())
        })
    };
    let jobs = [gpus(Some("v100"), 4), gpus(None, 2), gpus(Some("a100"), 1), gpus(None, 1)];
    assert_eq!(start_s(&run(Discipline::Fcfs, limited, jobs)), [0.0, 0.0, 100.0, 0.0]);
}

#[test]
fn a_limit_counts_the_cores_that_jobs_were_given() {
    let limited = per_user(&[(4, 8, 0), (16, 8, 0), (16, 8, 0)], |limits| limits.cores = Some(24));
    let whole =
        asks(job(A, 0, 100, 1), |request| (request.nodes, request.exclusive) = (Some(1), true));
    let mut starts = start_s(&run(Discipline::Fcfs, limited, vec![whole; 3]));
    starts.sort_by(f64::total_cmp);
    assert_eq!(starts, [0.0, 0.0, 100.0]);
}

#[test]
fn running_minutes_fall_at_each_period_and_let_a_held_job_start() {
    let limited = per_user(&[(16, 8, 0)], |limits| limits.running_minutes.cores = Some(600));
    // The first holds 4 × 120 and the second needs 4 × 61, so 31 minutes must pass: seven periods.
    let jobs = [job(A, 0, 7200, 4), job(A, 10, 3660, 4), job(A, 20, 36_060, 1)];
    let outcome = run(Discipline::Easy, limited, jobs);
    assert_eq!((&start_s(&outcome)[..2], outcome.metrics.jobs.unfit), (&[0.0, 2100.0][..], 1));
}

#[test]
fn a_limit_on_billing_goes_by_the_partitions_weights() {
    let starts = |bills_greatest| {
        let mut limited = per_user(&[(16, 64, 4)], |limits| limits.billing = Some(20));
        let weights = with(|w: &mut Weights| (w.cores, w.gpus, w.memory) = (1.0, 10.0, 0.25));
        limited
            .partitions
            .push(with(|p: &mut Partition| (p.name, p.billing) = ("p".into(), Some(weights))));
        limited.bills_greatest = bills_greatest;
        let one = asks(job(A, 0, 100, 2), |r| {
            (r.gpus, r.memory) = (1, Some(Memory::PerJob(Bytes(8 * G))))
        });
        start_s(&run(Discipline::Easy, limited, vec![one; 3]))
    };
    // Each is billed 2 + 10 + 2, or else 10.
    assert_eq!([starts(false), starts(true)], [[0.0, 100.0, 200.0], [0.0, 0.0, 100.0]]);
}

#[test]
fn flags_of_a_qos_lift_or_replace_its_partitions_limits() {
    let outcome = |change: fn(&mut Qos), jobs: Vec<JobSpec<'static>>| {
        let mut two = cluster(&[(4, 8, 0); 2]);
        two.partitions.push(with(|p: &mut Partition| {
            (p.name, p.qos) = ("p".into(), Some("part".into()));
            (p.time_limit, p.max_nodes) = (Some(Span::from_secs(100)), Some(1));
        }));
        two.qos = vec![qos("part", |qos| qos.per_user.jobs = Some(1)), qos("normal", change)];
        two.qos[1].per_user.jobs = Some(2);
        run(Discipline::Easy, two, jobs)
    };
    let unfit = |change, spec| outcome(change, vec![spec]).metrics.jobs.unfit;
    let (long, wide) = (job(A, 0, 101, 1), on_nodes(2, job(A, 0, 10, 2)));
    assert_eq!(
        [unfit(|_| {}, long.clone()), unfit(|qos| qos.lifts_time_limit = true, long)],
        [1, 0]
    );
    assert_eq!(
        [unfit(|_| {}, wide.clone()), unfit(|qos| qos.lifts_max_nodes = true, wide)],
        [1, 0]
    );
    let second = |change| start_s(&outcome(change, vec![job(A, 0, 10, 1); 2]))[1];
    assert_eq!([second(|_| {}), second(|qos| qos.over_partition_qos = true)], [10.0, 0.0]);
}

#[test]
fn a_qos_scales_the_limits_of_an_association() {
    let second = |factor| {
        let mut limited = cluster(&[(8, 8, 0)]);
        limited.qos.push(qos("normal", |qos| qos.limit_factor = factor));
        limited
            .associations
            .push(with(|a: &mut Association| (a.account, a.total.cores) = ("x".into(), Some(2))));
        let own = asks(job(A, 0, 100, 2), |request| request.account = Some("x".into()));
        start_s(&run(Discipline::Easy, limited, vec![own; 2]))[1]
    };
    assert_eq!([second(None), second(Some(2.0))], [100.0, 0.0]);
}

#[test]
fn a_job_goes_to_a_partition_that_admits_its_account_and_its_qos() {
    let partition_of = |change: fn(&mut Partition)| {
        let mut two = cluster(&[(8, 8, 0)]);
        two.partitions = vec![partition("first", &[], 1), partition("second", &[], 1)];
        change(&mut two.partitions[0]);
        two.qos.push(qos("normal", |_| {}));
        two.associations.push(with(|a: &mut Association| a.account = "faculty".into()));
        two.associations.push(with(|a: &mut Association| {
            (a.account, a.parent) = ("lab".into(), Some("faculty".into()))
        }));
        let own = asks(job(A, 0, 1, 1), |request| request.account = Some("lab".into()));
        run(Discipline::Easy, two, [own]).allocations[&JobId::new(0)].partition.unwrap()
    };
    assert_eq!(partition_of(|p| p.allow_accounts = vec!["faculty".into()]), 0);
    assert_eq!(partition_of(|p| p.allow_accounts = vec!["other".into()]), 1);
    assert_eq!(partition_of(|p| p.deny_accounts = vec!["faculty".into()]), 1);
    assert_eq!(
        partition_of(|p| (p.allow_qos, p.deny_qos) = (vec!["normal".into()], vec!["normal".into()])),
        0
    );
    assert_eq!(partition_of(|p| p.deny_qos = vec!["normal".into()]), 1);
    assert_eq!(partition_of(|p| p.restricted = true), 1);
}
