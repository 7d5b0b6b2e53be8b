//! The policy keeps the rules, and does what it did when its snapshot was last read.

use gridweave_core::*;
use my_policy as _;

fn policy() -> Policy {
    Policy::new(Role::Scheduler, "my-policy").unwrap()
}

#[test]
fn it_is_safe_through_crashes_and_partitions_and_repeats_with_its_seed() {
    conformance::assert_conforms(policy(), 200);
}

/// After a change, run with `INSTA_UPDATE=always` and read what moved in `tests/snapshots`.
#[test]
fn it_serves_a_busy_site_beside_two_idle_ones() {
    let mut world = World::builder();
    let [_, busy, _] = ["east", "busy", "west"].map(|name| world.site(Site::new(name, 4)));
    for number in 0..6 {
        let mut job = JobSpec::new(busy, Time::from_secs(60 * number), Span::from_mins(10), 4);
        job.locks.extend((number < 2).then_some("tape"));
        world.job(job);
    }
    let world = world.build().unwrap();

    let policies = Policies::named("least-wait", "directory", "central").unwrap().with(policy());
    let mut options = Options::default();
    options.record_jobs = true;
    let outcome = simulate(&world, &policies, &options).unwrap();

    let mut text = format!("{} messages\n", outcome.metrics.messages.total);
    for JobRecord { job, site, start, .. } in outcome.records {
        text += &format!("job {} starts at {start} at {}\n", job.index(), world.site(site).name);
    }
    insta::assert_snapshot!("hot_spot", text);
}
