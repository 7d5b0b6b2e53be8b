//! One job in several queues.

use gridweave_core::*;

use super::{asking, pinned, sites_with};
use crate::support::{A, B, C, crash, job, plugin, run, sites, starts};

/// Three sites of one core that are busy for that long, and a fourth job that comes to a at 1 s.
fn busy(mut world: WorldBuilder, seconds: [u64; 3]) -> WorldBuilder {
    for (site, runtime) in [A, B, C].into_iter().zip(seconds) {
        world.job(job(site, 0, runtime, 1));
    }
    world.job(job(A, 1, 10, 1));
    world
}

fn federate(world: &WorldBuilder) -> Outcome {
    run(world, &["slurm-federation"])
}

fn cut_off(site: SiteId, at: u64, duration: u64) -> Fault {
    Fault::partition([site], Time::from_secs(at), Span::from_secs(duration))
}

#[test]
fn a_job_starts_a_round_trip_after_the_first_site_has_cores() {
    let outcome = federate(&busy(sites(&[1; 3]), [100, 50, 30]));
    assert_eq!(starts(&outcome)[3], (C, 32.0));
    // Two copies, a request, a grant, a revocation and the outcome.
    assert_eq!(outcome.metrics.messages.total, 6);
}

#[test]
fn of_two_sites_that_ask_at_once_one_wins_and_the_other_holds_its_cores_until_it_hears() {
    let mut world = busy(sites(&[1; 3]), [100, 30, 30]);
    world.job(pinned(job(C, 31, 10, 1)));
    assert_eq!(starts(&federate(&world))[3..], [(B, 32.0), (C, 32.0)]);
}

#[test]
fn the_home_needs_no_grant_and_so_wins_a_tie() {
    let outcome = federate(&busy(sites(&[1; 3]), [30, 30, 30]));
    assert_eq!(starts(&outcome)[3], (A, 30.0));
    assert_eq!(outcome.metrics.sites[1].lent_core_s, 0.0);
}

#[test]
fn a_copy_whose_home_is_cut_off_or_down_leaves_the_cores_to_others() {
    for fault in [cut_off(A, 10, 100), crash(A, 10, 100)] {
        let mut world = sites(&[1, 2]);
        world.job(job(B, 0, 30, 2)).job(job(A, 1, 10, 2)).job(job(B, 20, 10, 2)).fault(fault);
        // The link is back at 115 s.
        assert_eq!(starts(&federate(&world))[1..], [(B, 117.0), (B, 30.0)]);
    }
}

#[test]
fn a_job_whose_grant_is_delayed_by_a_partition_starts_nowhere_else() {
    let mut world = busy(sites(&[1; 3]), [40, 30, 40]);
    world.fault(cut_off(B, 31, 50));
    let outcome = federate(&world);
    assert_eq!(starts(&outcome)[3], (B, 87.0));
    let busy_s: f64 = outcome.metrics.sites.iter().map(|site| site.utilization * 97.0).sum();
    assert!((busy_s - 120.0).abs() < 1e-9, "{busy_s}");
}

#[test]
fn a_job_that_a_crash_kills_is_copied_anew() {
    let mut world = busy(sites(&[1; 3]), [1000, 30, 60]);
    world.fault(crash(B, 35, 500));
    let outcome = federate(&world);
    assert_eq!((starts(&outcome)[3], outcome.records[3].resubmissions), ((C, 62.0), 1));
}

#[test]
fn a_job_that_does_not_fit_at_home_is_rejected_if_every_site_refuses_its_copy() {
    let mut world = sites_with(&[1, 2, 2], |_, site| site.free_rider = true);
    world.job(job(A, 0, 10, 2));
    assert_eq!(federate(&world).records[0].ending, Ending::Rejected);
}

#[test]
fn pinned_jobs_and_the_tasks_of_an_array_stay_home() {
    let mut task = job(A, 2, 10, 1);
    task.gate.get_or_insert_default().throttle = Some((7, 5));
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(pinned(job(A, 1, 10, 1))).job(task);
    let outcome = federate(&world);
    assert_eq!(starts(&outcome)[1..], [(A, 100.0), (A, 110.0)]);
    assert_eq!(outcome.metrics.messages.total, 0);
}

#[test]
fn a_copy_waits_for_its_input_and_for_room_under_the_cap() {
    let mut world = sites_with(&[1, 4], |_, site| site.sharing.lend_at_most = 0.25);
    let mut network = Network::with_latency(Span::from_secs(1));
    network.bandwidth = Some(Bytes(100));
    world.network(network).job(job(A, 0, 1000, 1));
    world.job(asking(job(A, 0, 50, 1), |request| request.data = Bytes(2000))).job(job(A, 30, 5, 1));
    let outcome = federate(&world);
    assert_eq!(starts(&outcome)[1..], [(B, 23.0), (B, 75.0)]);
    assert_eq!(outcome.records[1].transfer_wait, Span::from_secs(20));
}

#[test]
fn a_federation_has_at_most_63_sites() {
    let mut world = World::builder();
    (0..100).for_each(|index| _ = world.site(Site::new(format!("s{index}"), 1)));
    (0..63).for_each(|index| _ = world.job(job(SiteId::new(index), 0, 100 + index as u64, 1)));
    world.job(job(A, 1, 10, 1));
    let outcome = federate(&world);
    assert_eq!((starts(&outcome)[63], outcome.metrics.messages.total), ((A, 100.0), 2 * 62));
}

plugin!(scheduler, "second-thoughts", SecondThoughts {});

/// Copies every job to the first two sites, to the others after 10 s, and gives the job up after 20 s.
impl Scheduler for SecondThoughts {
    type Message = ();
    type Timer = (JobId, bool);

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        cx.set_timer(Span::from_secs(10), (job.id(), false));
        cx.set_timer(Span::from_secs(20), (job.id(), true));
        cx.replicate(job.id(), cx.roster().sites().take(2))
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, (job, gives_up): Self::Timer) {
        if gives_up {
            cx.place(job, Placement::Reject);
        } else {
            cx.replicate(job, cx.roster().sites());
        }
    }
}

#[test]
fn a_later_call_adds_copies_and_another_placement_revokes_them() {
    let outcome = |c_is_busy_for| {
        run(&busy(sites(&[1; 3]), [100, 100, c_is_busy_for]), &["second-thoughts", "random-k"])
    };
    assert_eq!(starts(&outcome(5))[3], (C, 14.0));
    let given_up = outcome(30);
    assert_eq!(given_up.records[3].ending, Ending::Rejected);
    assert_eq!(given_up.metrics.sites[2].lent_core_s, 0.0);
}

#[test]
fn copies_conform_beside_searches_and_second_thoughts() {
    conformance::assert_conforms(crate::support::policy("second-thoughts"), 300);
}

/// As Slurm 22.05 does: see the recordings of `harness/tests/it/deploy`.
#[test]
fn a_federation_holds_an_evicted_guest_for_two_minutes() {
    let reclaims = |_, site: &mut gridweave_core::Site| {
        site.sharing.reclaim_after = Some(gridweave_core::Span::ZERO);
    };
    let mut world = super::sites_with(&[1, 1], reclaims);
    world.job(job(A, 0, 60, 1)).job(job(A, 1, 500, 1)).job(job(B, 50, 500, 1));
    // The news of the eviction takes a second.
    assert_eq!(starts(&run(&world, &["slurm-federation"]))[1..], [(A, 171.0), (B, 50.0)]);
}
