//! Who is preempted, when, and what becomes of them.

use super::*;

/// `low` may be preempted by `high`, on these nodes.
fn tiers(nodes: &[(u32, u64, u32)], change: impl FnOnce(&mut Cluster)) -> Cluster {
    let mut tiers = cluster(nodes);
    tiers.preemption = Preemption::Partition;
    tiers.partitions =
        vec![partition("low", &[], 1), partition("high", &[], 2), partition("top", &[], 3)];
    change(&mut tiers);
    tiers
}

fn high(spec: JobSpec<'static>) -> JobSpec<'static> {
    within(&["high"], spec)
}

fn ends(outcome: &Outcome) -> Vec<f64> {
    outcome.records.iter().map(|record| record.end.as_secs_f64()).collect()
}

fn evictions(outcome: &Outcome) -> Vec<u32> {
    outcome.records.iter().map(|record| record.evictions).collect()
}

#[test]
fn a_victim_is_safe_for_its_exempt_time_and_keeps_its_cores_for_its_grace_time() {
    let outcome = |runtime| {
        let slow = tiers(&[(4, 8, 0)], |tiers| {
            (tiers.preempt_exempt_time, tiers.partitions[0].grace_time) =
                (Span::from_secs(600), Span::from_secs(300));
        });
        run(Discipline::Easy, slow, [job(A, 0, runtime, 4), high(job(A, 100, 50, 4))])
    };
    assert_eq!(
        (start_s(&outcome(5000)), evictions(&outcome(5000))),
        (vec![950.0, 900.0], vec![1, 0])
    );
    assert_eq!((start_s(&outcome(700)), evictions(&outcome(700))), (vec![0.0, 700.0], vec![0, 0]));
}

#[test]
fn no_second_victim_is_chosen_while_the_first_has_its_grace() {
    let slow =
        tiers(&[(4, 8, 0); 2], |tiers| tiers.partitions[0].grace_time = Span::from_secs(300));
    let jobs =
        [job(A, 0, 5000, 4), job(A, 0, 5000, 4), high(job(A, 100, 50, 4)), job(A, 200, 1, 1)];
    let outcome = run(Discipline::Slurm, slow, jobs);
    assert_eq!((start_s(&outcome)[2], evictions(&outcome)), (400.0, vec![1, 0, 0, 0]));
}

#[test]
fn the_victim_has_the_fewest_nodes_unless_the_youngest_go_first() {
    let evicted = |youngest| {
        let three = tiers(&[(4, 8, 0); 3], |tiers| tiers.preempt_youngest_first = youngest);
        evictions(&run(
            Discipline::Slurm,
            three,
            [job(A, 0, 500, 4), job(A, 1, 500, 8), high(job(A, 9, 9, 4))],
        ))
    };
    assert_eq!([evicted(false), evicted(true)], [[1, 0, 0], [0, 1, 0]]);
}

#[test]
fn under_slurm_a_requeued_job_stands_behind_those_that_wait_and_is_held() {
    let starts = |queue, runtime| {
        let jobs = [
            job(A, 0, 1000, 4),
            job(A, 10, runtime, 4),
            high(job(A, 60, 20, 4)),
            job(A, 70, 10, 4),
        ];
        start_s(&run(queue, tiers(&[(4, 8, 0)], |_| {}), jobs))
    };
    assert_eq!(starts(Discipline::Slurm, 300), [380.0, 80.0, 60.0, 1380.0]);
    assert_eq!(starts(Discipline::Slurm, 10), [180.0, 80.0, 60.0, 90.0]);
    assert_eq!(starts(Discipline::Easy, 300), [80.0, 1080.0, 60.0, 1380.0]);
}

#[test]
fn a_job_that_may_not_be_requeued_ends() {
    let once = asks(job(A, 0, 100, 4), |request| request.no_requeue = true);
    let outcome =
        run(Discipline::Slurm, tiers(&[(4, 8, 0)], |_| {}), [once, high(job(A, 10, 10, 4))]);
    assert_eq!((outcome.records[0].ending, ends(&outcome)), (Ending::Evicted, vec![10.0, 20.0]));
}

#[test]
fn a_waiting_job_goes_ahead_of_just_those_that_it_could_preempt() {
    let order = |names: [&str; 3]| {
        let mut one = cluster(&[(4, 8, 0)]);
        one.preemption = Preemption::Qos;
        one.qos = vec![
            qos("normal", |qos| qos.preempts = vec!["spare".into()]),
            qos("spare", |_| {}),
            qos("other", |_| {}),
        ];
        let waiting = (1..).zip(names).map(|(at, name)| in_qos(name, job(A, at, 10, 4)));
        start_s(&run(Discipline::Fcfs, one, [job(A, 0, 100, 4)].into_iter().chain(waiting)))[1..]
            .to_vec()
    };
    assert_eq!(order(["other", "normal", "spare"]), [100.0, 110.0, 120.0]);
    assert_eq!(order(["spare", "normal", "other"]), [110.0, 100.0, 120.0]);
}

fn suspending(nodes: &[(u32, u64, u32)]) -> Cluster {
    tiers(nodes, |tiers| {
        tiers.partitions.iter_mut().for_each(|own| own.preempt_mode = PreemptMode::Suspend)
    })
}

#[test]
fn a_suspended_job_keeps_its_progress_and_its_cores_go_to_no_other() {
    for queue in BACKFILLING {
        let jobs = [job(A, 0, 100, 4), high(job(A, 40, 50, 1)), job(A, 41, 10, 1)];
        let outcome = run(queue, suspending(&[(4, 8, 0)]), jobs);
        assert_eq!(
            (start_s(&outcome), ends(&outcome)),
            (vec![0.0, 40.0, 150.0], vec![150.0, 90.0, 160.0])
        );
        assert_eq!(outcome.metrics.utilization, (400.0 + 50.0 + 10.0) / (4.0 * 160.0));
    }
}

#[test]
fn a_suspended_job_keeps_its_memory() {
    let needs = |name: &str, spec| {
        asks(spec, |r| {
            (r.memory, r.partitions) = (Some(Memory::PerNode(Bytes(5 * G))), vec![name.into()])
        })
    };
    let jobs = [needs("low", job(A, 0, 100, 4)), needs("high", job(A, 40, 50, 4))];
    assert_eq!(start_s(&run(Discipline::Slurm, suspending(&[(4, 8, 0)]), jobs)), [0.0, 100.0]);
}

#[test]
fn the_last_job_to_be_suspended_goes_on_first() {
    let jobs = [job(A, 0, 100, 4), high(job(A, 10, 100, 4)), within(&["top"], job(A, 20, 100, 4))];
    assert_eq!(
        ends(&run(Discipline::Slurm, suspending(&[(4, 8, 0)]), jobs)),
        [300.0, 210.0, 120.0]
    );
}
