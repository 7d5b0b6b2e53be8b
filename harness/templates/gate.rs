//! The filter keeps the rules, and does what it did when its snapshot was last read.

use gridweave_core::*;
use my_policy as _;

fn filter() -> Extension {
    Extension::new(ExtensionKind::Filter, "my-policy").unwrap()
}

#[test]
fn it_is_safe_through_crashes_and_partitions_and_repeats_with_its_seed() {
    conformance::assert_extension_conforms(filter(), 200);
}

/// After a change, run with `INSTA_UPDATE=always` and read what moved in `tests/snapshots`.
#[test]
fn it_guards_a_busy_site_beside_one_that_fails_its_guests() {
    let mut world = World::builder();
    let [busy, liar, _] = ["busy", "liar", "helper"].map(|name| world.site(Site::new(name, 4)));
    world.fault(Fault::dishonest(liar, true, 1.0));
    for (hour, minutes) in (0..).zip([600, 10, 10]) {
        world.job(JobSpec::new(busy, Time::from_secs(3600 * hour), Span::from_mins(minutes), 4));
    }

    let mut policies = Policies::named("least-wait", "directory", "central").unwrap();
    policies.set_filters([filter()]);
    let mut options = Options::default();
    options.record_jobs = true;
    let world = world.build().unwrap();
    let outcome = simulate(&world, &policies, &options).unwrap();

    let mut text = String::new();
    for JobRecord { job, site, resubmissions, .. } in outcome.records {
        let site = &world.site(site).name;
        text += &format!("job {} ends at {site} after {resubmissions} failures\n", job.index());
    }
    insta::assert_snapshot!("hot_spot", text);
}
