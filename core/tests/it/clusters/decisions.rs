//! Predictors, backfill orders, allocators, orders that preempt, and checkpoints.

use super::*;
use crate::support::{policy, priority};

fn played(site: Site, jobs: &[JobSpec<'static>], own: impl IntoIterator<Item = Policy>) -> Outcome {
    let policies = own.into_iter().fold(Policies::default(), Policies::with);
    simulate(&on(site, jobs.to_vec()), &policies, &recording(1)).unwrap()
}

fn estimated(seconds: u64, mut spec: JobSpec<'static>) -> JobSpec<'static> {
    spec.estimate = Span::from_secs(seconds);
    spec
}

/// Gives every job that many seconds, and that many more each time. It counts the jobs that end.
struct Steps(u64, u32);

impl Predictor for Steps {
    fn predict(&mut self, _: Job, _: Time) -> Span {
        Span::from_secs(self.0)
    }

    fn correct(&mut self, _: Job, overrun: Overrun) -> Span {
        overrun.last + Span::from_secs(self.0)
    }

    fn on_ended(&mut self, _: Job, _: Span, _: Time) {
        self.1 += 1;
    }

    fn report(&self, report: &mut Report) {
        report.sum("ended", self.1.into());
    }
}

fn steps(seconds: u64) -> Option<Policy> {
    Plugin::new("steps", "").build(roles::predictor, move |_, _| Ok(vec![Steps(seconds, 0)])).ok()
}

#[test]
fn a_job_passes_by_what_its_users_last_two_jobs_took() {
    let ann = |submit| of("ann", estimated(1000, job(A, submit, 10, 2)));
    let jobs = [ann(0), ann(0), job(A, 20, 100, 6), job(A, 21, 10, 8), ann(22)];
    let last_start = |own| start_s(&played(Site::new("a", 8), &jobs, own))[4];
    assert_eq!(last_start(None), 130.0);
    assert_eq!(last_start(Some(policy("estimate"))), 130.0);
    assert_eq!(last_start(Some(policy("user-history"))), 22.0);
}

#[test]
fn a_predictor_corrects_itself_hears_of_ends_and_reports() {
    // At 150 the first job is expected to end at 200, and at 200 at 300.
    let jobs = [job(A, 0, 290, 6), job(A, 1, 10, 8), job(A, 150, 10, 2), job(A, 200, 10, 1)];
    let outcome = played(Site::new("a", 8), &jobs, steps(100));
    assert_eq!(start_s(&outcome), [0.0, 290.0, 200.0, 300.0]);
    assert_eq!(outcome.metrics.policy_metrics["ended"], 4.0);
    assert_eq!(outcome.metrics.predictor.unwrap().name, "steps");
    assert_eq!(played(Site::new("a", 8), &jobs, steps(0)).metrics.jobs.completed, 4);
}

#[test]
fn a_reservation_goes_by_the_users_estimate_whatever_is_predicted() {
    let mut one = cluster(&[(8, 8, 0)]);
    one.reservations.push(with(|own: &mut Reservation| {
        (own.at, own.duration) = (Span::from_secs(100), Span::from_secs(100))
    }));
    let jobs = [estimated(150, job(A, 0, 10, 1))];
    for queue in [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative, Discipline::Slurm] {
        let start = start_s(&played(site(queue, one.clone()), &jobs, steps(10)))[0];
        assert!(start >= 200.0, "{queue}: {start}");
    }
}

#[test]
fn a_backfill_order_chooses_who_passes_and_leaves_the_first_its_place() {
    let jobs =
        [job(A, 0, 100, 6), job(A, 0, 5, 2), job(A, 1, 500, 8), job(A, 2, 90, 2), job(A, 3, 20, 2)];
    let starts = |own| start_s(&played(Site::new("a", 8), &jobs, own))[2..].to_vec();
    assert_eq!(starts(None), [100.0, 5.0, 600.0]);
    assert_eq!(
        starts(Policy::new(Role::BackfillOrder, "shortest-first").ok()),
        [100.0, 600.0, 5.0]
    );
}

#[test]
fn an_allocator_chooses_the_nodes() {
    let three = || site(Discipline::Easy, cluster(&[(8, 8, 0), (2, 8, 0), (4, 8, 0)]));
    let nodes =
        |name, spec| nodes_of(&played(three(), &[spec], Policy::new(Role::Allocator, name).ok()));
    assert_eq!(nodes("first-fit", on_nodes(1, job(A, 0, 10, 3))), [[0]]);
    assert_eq!(nodes("best-fit", on_nodes(1, job(A, 0, 10, 3))), [[2]]);
    assert_eq!(nodes("first-fit", job(A, 0, 10, 5)), [[0]]);
    assert_eq!(nodes("best-fit", job(A, 0, 10, 5)), [[1, 2]]);
}

#[test]
fn least_attained_service_preempts_and_a_checkpoint_keeps_the_progress() {
    let order = priority("least-attained-service").with("threshold", "800s").unwrap();
    let jobs = [job(A, 0, 1000, 8), job(A, 250, 10, 8)];
    let ends = |checkpoint: Option<(u64, u64)>| {
        let mut site = Site::new("a", 8);
        site.checkpoint = checkpoint.map(|(every, cost)| {
            with(|own: &mut Checkpoint| {
                (own.every, own.cost) = (Span::from_secs(every), Span::from_secs(cost))
            })
        });
        let outcome = played(site, &jobs, [order.clone()]);
        assert_eq!(start_s(&outcome), [260.0, 250.0]);
        (outcome.records[0].end.as_secs_f64(), outcome.metrics.wait_s.max)
    };
    assert_eq!(ends(None), (1260.0, 260.0));
    assert_eq!(ends(Some((0, 0))), (1010.0, 10.0));
    assert_eq!(ends(Some((0, 7))), (1017.0, 10.0));
    // Two checkpoints were made, and the other 800 s need seven more.
    assert_eq!(ends(Some((100, 5))), (1095.0, 60.0));
}

#[test]
fn a_job_that_an_outage_kills_goes_on_from_its_checkpoint() {
    let mut one = cluster(&[(8, 8, 0)]);
    one.outages.push(with(|own: &mut Outage| {
        (own.at, own.duration) = (Span::from_secs(250), Span::from_secs(50))
    }));
    let mut site = site(Discipline::Easy, one);
    site.checkpoint = Some(with(|own: &mut Checkpoint| own.every = Span::from_secs(100)));
    let record = &played(site, &[job(A, 0, 1000, 8)], None).records[0];
    assert_eq!(
        (record.end - record.start, record.saved),
        (Span::from_secs(800), Span::from_secs(200))
    );
}

struct Lottery(Randomness);

impl QueuePolicy for Lottery {
    fn rank(&mut self, _: QueuedJob, _: Time) -> f64 {
        rand::RngExt::random(self.0.rng())
    }
}

#[test]
fn an_order_draws_from_the_seed() {
    let build = |_: &_, setup: &mut Setup| Ok(vec![Lottery(setup.randomness(A))]);
    let lottery =
        Policies::default().with(Plugin::new("lottery", "").build(roles::priority, build).unwrap());
    let world = on(Site::new("a", 1), vec![job(A, 0, 10, 1); 20]);
    let starts = |seed| start_s(&simulate(&world, &lottery, &recording(seed)).unwrap());
    assert_eq!(starts(1), starts(1));
    assert_ne!(starts(1), starts(2));
}
