//! Sites whose nodes start on demand, and the energy of sites.

use super::*;

/// Its nodes boot in 300 s, and stop after 600 s.
fn cloud(mut site: Site) -> Site {
    let (boot, idle) = (Span::from_secs(300), Span::from_secs(600));
    (site.elastic, site.price) =
        (Some(with(|own: &mut Elastic| (own.boot, own.idle) = (boot, idle))), 0.5);
    site
}

fn rented_core_s(outcome: &Outcome, site: SiteId) -> f64 {
    (outcome.metrics.sites[site.index()].rented_core_h.unwrap() * 3600.0).round()
}

#[test]
fn cores_boot_unless_they_are_still_up_and_are_paid_for_until_they_stop() {
    let jobs = [job(A, 0, 100, 4), job(A, 500, 100, 2), job(A, 1100, 100, 3)];
    let outcome = run_ordered(&on(cloud(Site::new("a", 8)), jobs), None);
    assert_eq!(start_s(&outcome), [300.0, 500.0, 1400.0]);
    // Two cores are up until 1,000, two until 2,100, and one from 1,100 until then.
    assert_eq!(rented_core_s(&outcome, A), 2.0 * 1000.0 + 2.0 * 2100.0 + 1000.0);
    assert_eq!(outcome.metrics.sites[0].bill, Some(1.0));
}

#[test]
fn a_whole_node_is_rented_for_the_jobs_that_share_it() {
    let site = cloud(site(Discipline::Easy, cluster(&[(8, 8, 0); 2])));
    let outcome = run_ordered(&on(site, [job(A, 0, 100, 1), job(A, 100, 200, 1)]), None);
    assert_eq!(start_s(&outcome), [300.0, 300.0]);
    assert_eq!(rented_core_s(&outcome, A), 8.0 * 1100.0);
}

#[test]
fn a_job_stays_home_for_a_wait_that_is_shorter_than_the_boot() {
    for (busy_s, host, rented) in [(50, A, 0.0), (5000, B, 4.0 * 1000.0)] {
        let mut world = World::builder();
        world.site(Site::new("a", 4));
        world.site(cloud(Site::new("b", 8)));
        world.job(job(A, 0, busy_s, 4));
        world.job(job(A, 10, 100, 4));
        let outcome = crate::support::run(&world, &["least-wait"]);
        assert_eq!((outcome.records[1].site, rented_core_s(&outcome, B)), (host, rented));
    }
}

#[test]
fn a_crash_in_the_boot_loses_no_job() {
    let mut world = World::builder();
    world.site(cloud(Site::new("a", 4)));
    world.job(job(A, 0, 100, 4));
    world.fault(crate::support::crash(A, 100, 2000));
    let outcome = crate::support::run(&world, &[]);
    assert_eq!(start_s(&outcome), [2400.0]);
}

#[test]
fn energy_is_that_of_busy_and_idle_cores_and_gpus_while_they_are_up() {
    let mut fixed = site(Discipline::Easy, cluster(&[(8, 8, 2)]));
    fixed.power = Some(with(|own: &mut Power| {
        (own.idle, own.busy, own.gpu_idle, own.gpu_busy) = (2.0, 10.0, 50.0, 400.0)
    }));
    let jobs = [asks(job(A, 0, 3600, 2), |request| request.gpus = 1)];
    let watt_hours = |site| {
        (run_ordered(&on(site, jobs.clone()), None).metrics.sites[0].energy_kwh.unwrap() * 1e3)
            .round()
    };
    assert_eq!(watt_hours(fixed.clone()), 6.0 * 2.0 + 2.0 * 10.0 + 50.0 + 400.0);
    // A rented node also idles for a quarter of an hour.
    assert_eq!(watt_hours(cloud(fixed)), 482.0 + (8.0 * 2.0 + 2.0 * 50.0) / 4.0);
}
