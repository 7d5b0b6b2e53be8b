//! The promises that the engine makes to policies and callers.

use std::sync::atomic::AtomicBool;

use gridweave_core::*;

use crate::support::*;

plugin!(scheduler, "ticks", Ticks { background: u32, plain: u32 });

impl Scheduler for Ticks {
    type Message = ();
    /// Whether it is a background timer.
    type Timer = bool;

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }

    fn on_start(&mut self, cx: &mut SchedulerContext<Self>) {
        cx.set_background_timer(Span::from_secs(100), true);
        cx.set_timer(Span::from_secs(100), false);
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, is_background: bool) {
        if is_background {
            self.background += 1;
            cx.set_background_timer(Span::from_secs(100), true);
        } else {
            self.plain += 1;
            cx.set_timer(Span::from_secs(100), false);
        }
    }

    fn report(&self, report: &mut Report) {
        report.sum("background", self.background.into());
        report.sum("plain", self.plain.into());
    }
}

#[test]
fn background_timers_sleep_through_idle_time_and_no_timer_keeps_a_run_going() {
    let mut world = sites(&[1]);
    world.job(job(A, 0, 10, 1)).job(job(A, 100_050, 10, 1));
    let ticks = run(&world, &["ticks"]).metrics.policy_metrics;
    assert_eq!((ticks["background"], ticks["plain"]), (2.0, 1000.0));
}

plugin!(discovery, "counts", Counts { received: u32 });

/// Never answers, and sends a numbered stream of messages.
impl Discovery for Counts {
    type Message = u32;
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, _: Query) {
        (0..500).for_each(|number| cx.send(B, number));
    }

    fn on_message(&mut self, _: &mut DiscoveryContext<Self>, _: SiteId, number: u32) {
        assert_eq!(number, self.received);
        self.received += 1;
    }

    fn report(&self, report: &mut Report) {
        report.sum("received", self.received.into());
    }
}

#[test]
fn jitter_keeps_a_links_order_and_an_unanswered_query_times_out() {
    let mut network = Network::with_latency(Span::from_secs(1));
    network.jitter = Span::from_secs(2);
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 10, 1)).network(network);
    let outcome = run(&world, &["random", "counts"]);
    assert_eq!(outcome.metrics.policy_metrics["received"], 500.0);
    assert_eq!(starts(&outcome), [(A, 60.0 + 10.0 * 6.0)]);
}

plugin!(scheduler, "insists", Insists {});

/// Offers each job to b for ever, where it is admitted only with terms, at the price in them.
impl Scheduler for Insists {
    type Message = f64;
    type Timer = ();

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        if job.cores() == Cores(1) {
            cx.attach(job.id(), 0.25);
        }
        Placement::Offer(B)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        price: Option<f64>,
    ) -> bool {
        price.inspect(|&price| cx.charge(job.id(), price)).is_some()
    }

    fn on_refused(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &Reply) -> Placement {
        Placement::Offer(B)
    }
}

#[test]
fn terms_travel_with_an_offer_and_endless_offers_are_cut_short() {
    let mut world = sites(&[2, 2]);
    world.job(job(A, 0, 3600, 1)).job(job(A, 0, 3600, 2));
    let outcome = run(&world, &["insists", "random-k"]);
    // One search and 63 offers of two seconds each.
    assert_eq!(starts(&outcome), [(B, 1.0), (A, 126.0)]);
    assert_eq!([outcome.records[0].cost, outcome.records[1].cost], [0.25, 2.0]);
}

#[test]
fn a_jobs_story_is_told_in_order() {
    let mut world = sites(&[1, 1, 1]);
    world.job(job(B, 0, 100, 1)).job(job(C, 0, 50, 1)).job(job(A, 0, 900, 1));
    world.job(locking(job(B, 5, 10, 1), &["tape"]));
    let mut options = Options::default();
    options.explain = Some(JobId::new(3));
    let world = world.build().unwrap();
    let story = simulate(&world, &policies(&["least-wait"]), &options).unwrap().story;
    let lines = story
        .iter()
        .map(|line| format!("{} {}: {}\n", line.at, world.site(line.site).name, line.text));
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn a_run_can_be_cancelled() {
    let mut world = sites(&[1]);
    (0..1000).for_each(|i| _ = world.job(job(A, i, 1, 1)));
    let cancel = AtomicBool::new(true);
    let mut options = Options::default();
    options.cancel = Some(&cancel);
    assert_eq!(
        simulate(&world.build().unwrap(), &policies(&[]), &options),
        Err(RunError::Cancelled)
    );
}

#[test]
fn a_run_says_whether_its_seed_mattered() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 1, 1));
    assert!(run(&world, &["random"]).used_randomness);
    assert!(!run(&world, &["least-wait"]).used_randomness);
}
