//! What Slurm's passes look at and protect.

use super::*;

/// One node of two is busy until second 600. Gives the starts of `jobs`.
fn starts(
    change: impl FnOnce(&mut Cluster),
    jobs: impl IntoIterator<Item = JobSpec<'static>>,
) -> Vec<f64> {
    let mut two = cluster(&[(4, 8, 0); 2]);
    change(&mut two);
    start_s(&run(Discipline::Slurm, two, [job(A, 0, 600, 4)].into_iter().chain(jobs)))[1..].to_vec()
}

fn wide() -> JobSpec<'static> {
    job(A, 1, 60, 8)
}

#[test]
fn a_large_array_hides_no_later_job_from_backfill() {
    let last = |array| {
        let tasks = vec![asks(wide(), |request| request.array = array); 60];
        starts(|two| two.passes.bf_max_job_test = 50, tasks.into_iter().chain([job(A, 2, 10, 1)]))
            [60]
    };
    assert_eq!([last(Some(1)), last(None)], [30.0, 600.0 + 60.0 * 60.0]);
}

#[test]
fn backfill_starts_more_tasks_of_an_array_than_it_reserves_for() {
    let tasks = vec![asks(job(A, 2, 100, 1), |request| request.array = Some(1)); 4];
    let starts =
        starts(|two| two.passes.bf_max_job_array_resv = 1, [wide()].into_iter().chain(tasks));
    assert_eq!(starts[1..], [30.0; 4]);
}

#[test]
fn a_job_with_no_time_limit_is_planned_at_its_partitions_or_a_year() {
    let start = |limit: Option<u64>| {
        let partition = with(|p: &mut Partition| {
            (p.name, p.time_limit) = ("p".into(), limit.map(Span::from_secs))
        });
        let endless = asks(job(A, 2, 10, 4), |request| request.no_time_limit = true);
        let mut two = cluster(&[(4, 8, 0); 2]);
        two.partitions.push(partition);
        start_s(&run(Discipline::Slurm, two, [job(A, 0, 300, 4), wide(), endless]))[2]
    };
    assert_eq!([start(None), start(Some(300))], [360.0, 360.0]);
    let mut two = cluster(&[(4, 8, 0); 2]);
    two.partitions = vec![partition("long", &[], 1), partition("short", &[], 1)];
    two.partitions[1].time_limit = Some(Span::from_secs(100));
    let short =
        asks(job(A, 2, 10, 4), |r| (r.no_time_limit, r.partitions) = (true, vec!["short".into()]));
    assert_eq!(start_s(&run(Discipline::Slurm, two, [job(A, 0, 600, 4), wide(), short]))[2], 30.0);
}

#[test]
fn a_job_starts_in_a_gap_of_the_least_time_that_it_accepts() {
    let start = |least: Option<u64>| {
        let mut long =
            asks(job(A, 2, 100, 4), |request| request.min_time = least.map(Span::from_secs));
        long.estimate = Span::from_secs(5000);
        starts(|_| {}, [wide(), long])
    };
    assert_eq!([start(None), start(Some(120))], [[600.0, 660.0], [600.0, 30.0]]);
}

#[test]
fn a_job_counts_against_the_limits_of_a_pass_only_if_it_is_within_them_all() {
    let last = |change: fn(&mut Passes)| {
        let jobs = [of("u", wide()), of("u", wide()), of("v", job(A, 2, 10, 1))];
        starts(|two| change(&mut two.passes), jobs)[2]
    };
    assert_eq!(last(|passes| passes.bf_max_job_part = Some(2)), 720.0);
    assert_eq!(
        last(|passes| (passes.bf_max_job_part, passes.bf_max_job_user) = (Some(2), Some(1))),
        30.0
    );
    assert_eq!(
        last(|passes| (passes.bf_max_job_part, passes.bf_max_job_user_part) = (Some(2), Some(1))),
        30.0
    );
    let of_associations = |passes: &mut Passes| {
        (passes.bf_max_job_part, passes.bf_max_job_user, passes.bf_max_job_assoc) =
            (Some(2), Some(1), Some(2));
    };
    assert_eq!(last(of_associations), 720.0);
}

#[test]
fn a_pass_starts_no_more_jobs_than_it_may() {
    let jobs = [wide(), job(A, 2, 100, 1), job(A, 2, 100, 1)];
    assert_eq!(starts(|two| two.passes.bf_max_job_start = Some(1), jobs)[1..], [30.0, 60.0]);
}

#[test]
fn young_jobs_and_those_of_some_qualities_of_service_are_not_protected() {
    let long = |change: fn(&mut Cluster)| starts(change, [wide(), job(A, 2, 1000, 4)])[1];
    assert_eq!(long(|_| {}), 660.0);
    assert_eq!(long(|two| two.passes.bf_min_age_reserve = Span::from_secs(100)), 2.0);
    assert_eq!(long(|two| two.qos.push(qos("normal", |qos| qos.no_reserve = true))), 30.0);
}

#[test]
fn a_job_that_a_limit_holds_closes_its_partition_if_slurm_is_told_so() {
    let last = |stops| {
        let limit =
            |two: &mut Cluster| (two.per_user.jobs, two.passes.assoc_limit_stop) = (Some(1), stops);
        starts(limit, [job(A, 1, 10, 1), of("v", job(A, 2, 10, 1))])[1]
    };
    assert_eq!([last(false), last(true)], [2.0, 30.0]);
}
