//! What a guest is told is what a guest can get.

use std::sync::{Arc, Mutex};

use gridweave_core::*;

use super::{asking, gib, gpu_host, gpus, lender, partition};
use crate::support::{A, B, job, recording, run, starts};

/// What site b says as the last job is offered to it.
#[derive(Debug, Clone, Copy)]
struct Told {
    usual: Status,
    /// Whether the job starts at once, by the usual status and by the site's own reckoning.
    starts_now: [bool; 2],
    /// Its expected wait in seconds, in the same way.
    wait_s: [f64; 2],
}

struct Listener(Arc<Mutex<Option<Told>>>);

impl Scheduler for Listener {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Offer(B)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        _: Option<()>,
    ) -> bool {
        let (usual, now) = (cx.advertised_status(), cx.now());
        let starts_now = [usual.starts_now(job, now), cx.starts_now(job)];
        let wait_s = [usual.expected_wait(job, now), cx.expected_wait(job)].map(Span::as_secs_f64);
        *self.0.lock().unwrap() = Some(Told { usual, starts_now, wait_s });
        true
    }
}

/// What the last job is told, and how long it then waits.
fn told(world: &WorldBuilder) -> (Told, f64) {
    let last = Arc::new(Mutex::new(None));
    let shared = last.clone();
    let build = move |_: &_, setup: &mut Setup| Ok(setup.each_site(|_| Listener(shared.clone())));
    let listener = Plugin::new("listener", "").build(roles::scheduler, build).unwrap();
    let world = world.clone().build().unwrap();
    let outcome = simulate(&world, &Policies::default().with(listener), &recording(1)).unwrap();
    let wait = outcome.records.last().unwrap().start - world.jobs().next_back().unwrap().submit();
    (last.lock().unwrap().unwrap(), wait.as_secs_f64())
}

#[test]
fn a_status_counts_only_the_cores_under_the_cap() {
    let mut world = lender(&[8, 100], |terms| terms.lend_at_most = 0.04);
    world.job(job(B, 0, 1000, 50)).job(job(A, 0, 1000, 1)).job(job(A, 10, 10, 3));
    let (told, wait_s) = told(&world);
    assert_eq!((told.usual.cores, told.usual.free), (Cores(4), Cores(3)));
    assert_eq!((told.starts_now, wait_s), ([true; 2], 0.0));
}

#[test]
fn the_guests_that_wait_for_the_cap_are_its_queued_work() {
    let mut world = lender(&[8, 100], |terms| terms.lend_at_most = 0.01);
    (0..5).for_each(|_| _ = world.job(job(A, 0, 100, 1)));
    world.job(job(A, 10, 100, 1));
    let (told, wait_s) = told(&world);
    assert_eq!(
        (told.usual.free, told.usual.queued_work, told.usual.running_work),
        (Cores(0), 400.0, 90.0)
    );
    assert_eq!((told.wait_s, wait_s), ([490.0; 2], 490.0));
}

#[test]
fn a_cap_does_not_hide_or_inflate_the_owners_queue() {
    let mut world = lender(&[8, 8], |terms| terms.lend_at_most = 0.25);
    world.job(job(B, 0, 100, 8)).job(job(B, 0, 300, 8)).job(job(A, 10, 1000, 2));
    let (told, wait_s) = told(&world);
    assert_eq!(told.usual.queued_work / f64::from(told.usual.cores.0), 300.0);
    assert_eq!((told.wait_s[1], wait_s), (390.0, 390.0));
}

#[test]
fn guests_that_come_in_one_instant_are_not_promised_the_same_room() {
    let mut world = lender(&[8, 100], |terms| terms.lend_at_most = 0.04);
    world.job(job(A, 0, 100, 3)).job(job(A, 0, 100, 2));
    let (told, wait_s) = told(&world);
    assert_eq!((told.starts_now, wait_s), ([false; 2], 100.0));
}

#[test]
fn a_guest_is_told_of_the_cap_on_gpus_and_on_memory() {
    let needs: [fn(JobSpec<'static>) -> JobSpec<'static>; 2] =
        [|job| gpus(job, 1), |job| gib(job, 12)];
    for need in needs {
        let mut world = gpu_host(4, |site, _| site.sharing.lend_at_most = 0.25);
        world.job(need(job(A, 0, 130, 1))).job(need(job(A, 10, 100, 1)));
        let (told, wait_s) = told(&world);
        assert_eq!((told.starts_now, told.wait_s[1], wait_s), ([false; 2], 120.0, 120.0));
    }
}

#[test]
fn a_status_leaves_out_the_nodes_that_are_closed_to_guests() {
    let mut world = gpu_host(3, |_, cluster| {
        cluster.partitions =
            vec![partition("batch", &["n1"], true), partition("own", &["n2", "n3"], false)];
        cluster.partitions[1].restricted = true;
    });
    world.job(job(B, 0, 100, 3)).job(job(A, 10, 100, 2));
    let (told, wait_s) = told(&world);
    assert_eq!((told.usual.cores, told.usual.free), (Cores(4), Cores(1)));
    assert_eq!((told.starts_now, wait_s), ([false; 2], 90.0));
}

#[test]
fn idle_nodes_of_another_partition_draw_no_job() {
    let site_of_last = |partition_name: &str| {
        let mut world = gpu_host(2, |_, cluster| {
            cluster.partitions =
                vec![partition("batch", &["n1"], true), partition("long", &["n2"], false)];
        });
        world.job(job(A, 0, 100, 64)).job(job(B, 0, 9000, 4));
        world.job(asking(job(A, 10, 50, 4), |request| {
            request.partitions = vec![partition_name.into()]
        }));
        starts(&run(&world, &["least-wait"]))[2]
    };
    assert_eq!([site_of_last("batch"), site_of_last("long")], [(A, 100.0), (B, 10.0)]);
}
