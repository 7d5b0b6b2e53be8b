//! Generated jobs have the statistics that their keys ask for.

use gridweave_core::{Job, Policies, World};
use gridweave_harness::scenario::Scenario;

fn generate(sites: &str, workload: &str, seed: u64) -> World {
    let text = format!("[[site]]\nname = 'site'\n{sites}\n[[workload]]\n{workload}");
    Scenario::parse(&text).unwrap().world(seed).unwrap()
}

fn share(world: &World, test: impl Fn(Job<'_>) -> bool) -> f64 {
    world.jobs().filter(|&job| test(job)).count() as f64 / world.jobs().len() as f64
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() < tolerance, "{measured} is not near {expected}");
}

#[test]
fn poisson_jobs_wait_as_long_as_erlang_says() {
    let text = "site = [{name = 'a', cores = 2}]\n\
                workload = [{generator = 'poisson', jobs = 100000, load = 0.5, runtime = 600}]";
    let metrics = Scenario::parse(text).unwrap().run(&Policies::default()).unwrap();
    // In M/M/2 the mean wait is the mean runtime times load² / (1 - load²).
    assert_near(metrics.wait_s.mean, 200.0, 0.05);
    assert_near(metrics.utilization, 0.5, 0.02);
}

#[test]
fn realistic_jobs_bring_each_site_its_load_and_follow_its_sun() {
    let sites = "count = 2\ncores = [12, 64]\nspeed = [2, 0.5]\nutc_offset = [-8, 9]";
    let workload = "generator = 'realistic'\nduration = '280d'\nload = 0.8\nruntime_spread = 0.7";
    let world = generate(sites, workload, 1);
    for (index, site) in world.sites().iter().enumerate() {
        let jobs = world.jobs().filter(|job| job.home().index() == index);
        let work: f64 = jobs.map(|job| job.cores().core_seconds(world.runtime(job.id()))).sum();
        assert_near(work / (f64::from(site.cores.0) * site.speed * 280.0 * 86_400.0), 0.8, 0.06);
    }
    let hour =
        |job: Job<'_>| job.submit().as_secs_f64() / 3600.0 + world.site(job.home()).utc_offset;
    // The mean of 1 + 0.6 cos over the half of the day around its peak is 1 + 1.2 / pi.
    let by_day = share(&world, |job| (8.0..20.0).contains(&hour(job).rem_euclid(24.0)));
    assert_near(by_day, 0.5 + 0.6 / std::f64::consts::PI, 0.02);
    assert_near(share(&world, |job| hour(job).rem_euclid(168.0) >= 120.0), 1.2 / 6.2, 0.05);
    assert_near(share(&world, |job| job.deadline().is_some()), 0.2, 0.05);
    assert_near(share(&world, |job| !job.locks().is_empty()), 0.02, 0.1);
    assert!(world.jobs().all(|job| job.estimate() >= world.runtime(job.id())));
    assert!(world.jobs().all(|job| job.fits(world.site(job.home()))));
}

#[test]
fn locks_leave_arrivals_and_sizes_alone_and_a_seed_changes_them() {
    let shape = |locks: f64, seed| {
        let world =
            generate("cores = 16", &format!("generator = 'realistic'\nlock_share = {locks}"), seed);
        Vec::from_iter(world.jobs().map(|job| (job.submit(), job.cores(), world.runtime(job.id()))))
    };
    assert_eq!(shape(0.0, 1), shape(0.9, 1));
    assert_ne!(shape(0.0, 1), shape(0.0, 2));
}

#[test]
fn a_large_world_gets_enough_locks() {
    let workload =
        "generator = 'poisson'\njobs = 5000\nload = 0.5\nlock_share = 0.5\nlocks_per_job = 1";
    // Of 100 running jobs, 50 hold a lock.
    assert_near(generate("count = 50\ncores = 4", workload, 1).lock_count() as f64, 200.0, 0.01);
    assert_eq!(generate("cores = 4", workload, 1).lock_count(), 8);
}
