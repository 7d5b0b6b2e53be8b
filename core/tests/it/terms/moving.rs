//! Which jobs may leave home, and how long they run elsewhere.

use gridweave_core::*;

use super::{asking, federation, push_all};
use crate::support::{A, B, job, run, starts};

fn movable(share: f64, seed: u64) -> Vec<bool> {
    let mut world = federation(&[1, 1], |_, site| site.sharing.movable = share);
    (0..3000).for_each(|submit| _ = world.job(job(A, submit, 1, 1)));
    world.seed(seed);
    world.build().unwrap().jobs().map(Job::is_movable).collect()
}

#[test]
fn the_movable_share_is_drawn_from_the_seed_and_only_grows_with_the_share() {
    let count = |jobs: &[bool]| jobs.iter().filter(|&&is_movable| is_movable).count();
    let (third, half) = (movable(1.0 / 3.0, 1), movable(0.5, 1));
    // The binomial's standard deviation is 26.
    assert!(count(&third).abs_diff(1000) < 80, "{}", count(&third));
    assert!(third.iter().zip(&half).all(|(few, more)| few <= more));
    assert_eq!(third, movable(1.0 / 3.0, 1));
    assert_ne!(third, movable(1.0 / 3.0, 2));
    assert_eq!([0.0, 1.0].map(|share| count(&movable(share, 1))), [0, 3000]);
}

#[test]
fn rules_pin_jobs_under_any_scheduler_and_a_jobs_own_value_wins() {
    let mut world = federation(&[99, 99], |_, site| {
        site.sharing.pinned_users.insert("ann".into());
        site.sharing.pinned_partitions.insert("secure".into());
        site.sharing.pinned_above_cores = Some(Cores(4));
    });
    let mut of_ann = job(A, 0, 9, 1);
    of_ann.user = Some("ann");
    world
        .job(job(A, 0, 9, 4))
        .job(job(A, 0, 9, 5))
        .job(of_ann.clone())
        .job(asking(job(A, 0, 9, 1), |request| request.partitions.push("secure".into())))
        .job(asking(job(A, 0, 9, 1), |request| request.movable = Some(false)))
        .job(asking(of_ann, |request| request.movable = Some(true)));
    assert_eq!(starts(&push_all(&world)), [B, A, A, A, A, B].map(|site| (site, 0.0)));
}

#[test]
fn a_list_of_movable_users_pins_all_others() {
    let mut world =
        federation(&[9, 9], |_, site| site.sharing.movable_users = Some(["ann".into()].into()));
    for user in [Some("ann"), Some("bob"), None] {
        let mut spec = job(A, 0, 9, 1);
        spec.user = user;
        world.job(spec);
    }
    assert_eq!(starts(&push_all(&world)), [B, A, A].map(|site| (site, 0.0)));
}

#[test]
fn a_pinned_job_that_is_too_wide_for_its_home_fits_nowhere() {
    let mut world = federation(&[1, 8], |_, site| site.sharing.movable = 0.0);
    world.job(job(A, 0, 9, 2));
    assert_eq!(run(&world, &["least-wait"]).metrics.jobs.unfit, 1);
}

#[test]
fn a_job_is_slowed_as_its_home_says_and_only_away_from_it() {
    let mut world = federation(&[1, 8], |id, site| {
        (site.sharing.remote_slowdown, site.speed) = if id == A { (1.5, 1.0) } else { (7.0, 2.0) };
    });
    world.job(job(A, 0, 100, 1)).job(job(B, 0, 100, 1));
    let ends = push_all(&world).records.iter().map(|r| r.end.as_secs_f64()).collect::<Vec<_>>();
    assert_eq!(ends, [75.0, 50.0]);
}

#[test]
fn schedulers_keep_a_job_that_would_lose_more_by_its_slowdown_than_by_waiting() {
    for name in ["least-wait", "two-choices", "work-stealing", "standing-requests"] {
        let site_at = |slowdown| {
            let mut world = federation(&[2, 2], |_, site| site.sharing.remote_slowdown = slowdown);
            world.job(job(A, 0, 1000, 2)).job(job(A, 1, 1000, 2));
            run(&world, &[name]).records[1].site
        };
        assert_eq!([1.1, 5.0].map(site_at), [B, A], "{name}");
    }
}
