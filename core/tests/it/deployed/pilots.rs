//! The pilots of glideinWMS.

use gridweave_core::*;

use super::{asking, pinned, run_with, sites_with};
use crate::support::{A, B, crash, job, recording, run, sites, starts};

fn idle_core_s(outcome: &Outcome) -> f64 {
    outcome.metrics.policy_metrics["idle_pilot_core_s"]
}

/// Site a is full for a long time, and one job of two cores waits there.
fn one_waiting(mut world: WorldBuilder, runtime: u64) -> WorldBuilder {
    world.job(job(A, 0, 50_000, 2)).job(job(A, 0, runtime, 2));
    world
}

#[test]
fn a_pilot_holds_its_cores_for_400_s_after_its_last_job() {
    let mut world = one_waiting(sites(&[2, 2]), 100);
    world.job(pinned(job(B, 200, 10, 1)));
    let outcome = run(&world, &["pilots"]);
    // The pilot starts at 61 s, and fetches its job in a round trip.
    assert_eq!(starts(&outcome)[1..], [(B, 63.0), (B, 563.0)]);
    assert_eq!(idle_core_s(&outcome), 2.0 * (2.0 + 400.0));
    assert_eq!(outcome.metrics.sites[1].lent_core_s, 200.0);
}

#[test]
fn a_pilot_that_comes_too_late_waits_1200_s_for_a_first_job() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(A, 0, 10, 1)).job(job(B, 0, 200, 1));
    world.job(pinned(job(B, 300, 10, 1)));
    let outcome = run(&world, &["pilots"]);
    assert_eq!((starts(&outcome)[1], starts(&outcome)[3]), ((A, 100.0), (B, 1400.0)));
    assert_eq!(idle_core_s(&outcome), 1200.0);
}

#[test]
fn a_pilot_that_still_queues_is_removed_after_ten_quiet_cycles() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(A, 0, 10, 1)).job(job(B, 0, 800, 1));
    world.job(pinned(job(B, 300, 10, 1)));
    let outcome = run(&world, &["pilots"]);
    assert_eq!((starts(&outcome)[3], idle_core_s(&outcome)), ((B, 800.0), 0.0));
}

#[test]
fn a_third_of_the_idle_jobs_get_pilots_at_each_cycle_and_at_most_100() {
    let first_cycles = |jobs: usize| {
        let mut world = sites(&[1, 1000]);
        (0..=jobs).for_each(|_| _ = world.job(job(A, 0, 5000, 1)));
        let starts = starts(&run(&world, &["pilots"]));
        [63.0, 123.0, 183.0].map(|at| starts.iter().filter(|&&start| start == (B, at)).count())
    };
    assert_eq!(first_cycles(27), [9, 6, 4]);
    assert_eq!(first_cycles(450), [100, 100, 83]);
    assert_eq!(first_cycles(2), [1, 1, 0]);
}

#[test]
fn a_pilot_runs_several_narrow_jobs_at_once_until_it_retires() {
    let mut world = one_waiting(sites(&[2, 2]), 100);
    world.job(job(A, 300, 50, 1)).job(job(A, 300, 50, 1));
    assert_eq!(starts(&run(&world, &["pilots"]))[2..], [(B, 301.0), (B, 301.0)]);
    // Now the next cycle asks for one pilot of one core, which runs them in turn.
    let retired = run_with(&world, "pilots", "retire", "2m".into());
    assert_eq!(starts(&retired)[2..], [(B, 363.0), (B, 415.0)]);
}

#[test]
fn a_pilot_is_idle_while_its_job_fetches_its_input() {
    let mut network = Network::with_latency(Span::from_secs(1));
    network.bandwidth = Some(Bytes(100));
    let mut world = sites(&[1, 1]);
    world.network(network).job(job(A, 0, 5000, 1));
    world.job(asking(job(A, 0, 10, 1), |request| request.data = Bytes(3000)));
    let outcome = run(&world, &["pilots"]);
    assert_eq!((starts(&outcome)[1], idle_core_s(&outcome)), ((B, 93.0), 2.0 + 30.0 + 400.0));
}

#[test]
fn an_owner_reclaims_a_pilot_with_the_job_in_it() {
    let reclaims = |_, site: &mut Site| site.sharing.reclaim_after = Some(Span::from_secs(30));
    let mut world = one_waiting(sites_with(&[2, 2], reclaims), 1000);
    world.job(pinned(job(B, 200, 10, 1)));
    let outcome = run(&world, &["pilots"]);
    assert_eq!((starts(&outcome)[2], outcome.records[1].evictions), ((B, 230.0), 1));
    assert_eq!(outcome.metrics.evictions.unwrap().lost_core_s, 2.0 * (230.0 - 63.0));
}

#[test]
fn a_crash_kills_a_pilot_and_its_job_gets_another() {
    let mut world = one_waiting(sites(&[2, 2]), 1000);
    world.fault(crash(B, 100, 100));
    let outcome = run(&world, &["pilots"]);
    assert_eq!((starts(&outcome)[1], outcome.records[1].resubmissions), ((B, 243.0), 1));
}

#[derive(Default)]
struct Fickle {
    asked: u32,
}

/// Site b keeps the cores of its first guest as a pilot. It finds room there for every later offer, but
/// then refuses the first of those.
impl Scheduler for Fickle {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, cx: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        assert!(!cx.admit_to_pilot(JobId::new(0)), "no job is being admitted");
        Placement::Offer(B)
    }

    fn admit(&mut self, cx: &mut SchedulerContext<Self>, _: Job, _: SiteId, _: Option<()>) -> bool {
        self.asked += 1;
        self.asked == 1 || cx.admit_to_pilot(JobId::new(0)) && self.asked > 2
    }

    fn on_started(&mut self, cx: &mut SchedulerContext<Self>, job: Job) {
        let hour = Span::from_hours(1);
        cx.wrap_in_pilot(job.id(), Lease { first_idle: hour, next_idle: hour, retire: hour });
    }
}

#[test]
fn a_job_that_is_refused_after_all_leaves_its_room_in_a_pilot_free() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 10, 1)).job(job(A, 100, 10, 1)).job(job(A, 200, 10, 1));
    let build = |_: &_, setup: &mut Setup| Ok(setup.each_site(|_| Fickle::default()));
    let fickle = Plugin::new("fickle", "").build(roles::scheduler, build).unwrap();
    let outcome =
        simulate(&world.build().unwrap(), &Policies::default().with(fickle), &recording(1));
    assert_eq!(starts(&outcome.unwrap()), [(B, 1.0), (A, 102.0), (B, 201.0)]);
}
