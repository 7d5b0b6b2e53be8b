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
    let mut sites = ["busy", "east", "west"].map(|name| Site::new(name, 4));
    // An allocator needs nodes to choose from.
    if policy().role() == Role::Allocator {
        let mut cluster = Cluster::default();
        cluster.nodes = vec![Node::new("small", 4), Node::new("large", 8)];
        sites[0].cluster = Some(cluster.into());
    }
    let [busy, east, _] = sites.map(|site| world.site(site));
    // A filter is best seen beside a site that fails its guests.
    if policy().role() == Role::Filter {
        world.fault(Fault::dishonest(east, true, 1.0));
    }
    for (number, minutes) in (0..).zip([30, 10, 20, 5, 10, 2]) {
        let submit = Time::from_secs(300 * number);
        let mut job = JobSpec::new(busy, submit, Span::from_mins(minutes), 4);
        job.locks.extend((number >= 4).then_some("tape"));
        world.job(job);
    }
    let world = world.build().unwrap();

    // What a site's own queue decides is best seen where every job stays at home.
    let scheduler = if policy().role().info().is_key_of_sites { "local" } else { "least-wait" };
    let policies = Policies::named(scheduler, "directory", "central").unwrap().with(policy());
    let mut options = Options::default();
    options.record_jobs = true;
    let outcome = simulate(&world, &policies, &options).unwrap();

    let mut text = format!("{} messages\n", outcome.metrics.messages.total);
    for JobRecord { job, site, start, resubmissions, .. } in outcome.records {
        let (job, site) = (job.index(), &world.site(site).name);
        text += &format!("job {job} starts at {start} at {site} after {resubmissions} failures\n");
    }
    for (job, held) in outcome.allocations {
        text += &format!("job {} has the nodes {:?}\n", job.index(), held.nodes);
    }
    insta::assert_snapshot!("hot_spot", text);
}
