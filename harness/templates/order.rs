//! The order keeps the rules, and does what it did when its snapshot was last read.

use gridweave_core::*;
use my_policy as _;

fn order() -> Extension {
    Extension::new(ExtensionKind::Priority, "my-policy").unwrap()
}

#[test]
fn it_is_safe_through_crashes_and_partitions_and_repeats_with_its_seed() {
    conformance::assert_extension_conforms(order(), 200);
}

/// After a change, run with `INSTA_UPDATE=always` and read what moved in `tests/snapshots`.
#[test]
fn it_orders_the_queue_of_a_busy_site() {
    let mut world = World::builder();
    let busy = world.site(Site::new("busy", 4));
    for (submit, minutes) in (0..).zip([10, 30, 5, 20, 2]) {
        world.job(JobSpec::new(busy, Time::from_secs(60 * submit), Span::from_mins(minutes), 4));
    }

    let mut policies = Policies::default();
    policies.set_priority(Some(order()));
    let mut options = Options::default();
    options.record_jobs = true;
    let outcome = simulate(&world.build().unwrap(), &policies, &options).unwrap();

    let mut text = String::new();
    for JobRecord { job, start, .. } in outcome.records {
        text += &format!("job {} starts at {start}\n", job.index());
    }
    insta::assert_snapshot!("hot_spot", text);
}
