//! Sites that are no members, or are for a while, and sites with their own schedulers.

use gridweave_core::Role;
use gridweave_core::*;

use super::{federation, push_all};
use crate::support::{A, B, C, job, plugin, policies, recording, run, starts};

#[test]
fn a_site_that_is_no_member_neither_lends_nor_borrows() {
    for outsider in [A, B] {
        let mut world = federation(&[1, 9], |id, site| site.member = id != outsider);
        world.job(job(A, 0, 10, 1)).job(job(A, 0, 10, 1));
        assert_eq!(starts(&push_all(&world)), [(A, 0.0), (A, 10.0)]);
    }
}

#[test]
fn a_site_shares_between_its_dates_and_waiting_guests_then_go_home() {
    for dated in [A, B] {
        let mut world = federation(&[1, 1], |id, site| {
            if id == dated {
                (site.joins, site.leaves) = (Some(Time::from_secs(10)), Some(Time::from_secs(50)));
            }
        });
        world.job(job(A, 9, 1, 1)).job(job(A, 10, 100, 1)).job(job(A, 11, 5, 1));
        world.job(job(A, 200, 1, 1));
        let outcome = push_all(&world);
        assert_eq!(starts(&outcome), [(A, 9.0), (B, 10.0), (A, 50.0), (A, 200.0)]);
        assert_eq!((outcome.metrics.jobs.completed, outcome.metrics.evictions), (4, None));
    }
}

/// Each of a and b has two jobs for its one core, and c is idle.
fn with_own_scheduler(own: &Choice) -> WorldBuilder {
    let mut world = federation(&[1, 1, 9], |id, site| {
        site.set_own_policy(Role::Scheduler, (id == A).then(|| own.clone()))
    });
    world
        .job(job(A, 0, 900, 1))
        .job(job(B, 0, 900, 1))
        .job(job(A, 1, 900, 1))
        .job(job(B, 1, 900, 1));
    world
}

fn sites_of_the_late(outcome: &Outcome) -> [SiteId; 2] {
    [2, 3].map(|index| outcome.records[index].site)
}

#[test]
fn a_sites_own_scheduler_wins_unless_the_runs_is_imposed() {
    let world = with_own_scheduler(&Choice::new("least-wait"));
    assert_eq!(sites_of_the_late(&run(&world, &["local"])), [C, B]);
    let mut alone = Policies::default();
    alone.impose_scheduler(true);
    let outcome = simulate(&world.build().unwrap(), &alone, &recording(1)).unwrap();
    assert_eq!(sites_of_the_late(&outcome), [A, B]);
}

#[test]
fn only_sites_with_one_scheduler_hear_each_other_whatever_its_parameters() {
    let mut own = Choice::new("standing-requests");
    own.parameters.insert("pause".into(), "1s".into());
    let world = with_own_scheduler(&own);
    assert_eq!(sites_of_the_late(&run(&world, &["standing-requests"])), [C, C]);
    assert_eq!(sites_of_the_late(&run(&world, &["work-stealing"])), [A, C]);
}

plugin!(scheduler, "caller", Caller { waiting: Vec<JobId> });

/// Holds each job until it hears that its message to b was lost, and gives up on the third.
impl Scheduler for Caller {
    type Message = ();
    type Timer = ();

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        assert!(!cx.is_reachable(B) && job.id().index() < 4, "too many");
        cx.send(B, ());
        self.waiting.push(job.id());
        Placement::Hold
    }

    fn on_unreachable(&mut self, cx: &mut SchedulerContext<Self>, _: SiteId) {
        self.waiting.drain(..).for_each(|job| _ = cx.place(job, Placement::Here));
    }
}

#[test]
fn a_message_to_another_scheduler_comes_back_and_a_breach_names_the_sites_own() {
    let mut world = with_own_scheduler(&Choice::new("caller"));
    assert_eq!(starts(&run(&world, &["local"]))[0], (A, 5.0));
    world.job(job(A, 9, 1, 1));
    let error = simulate(&world.build().unwrap(), &policies(&[]), &recording(1)).unwrap_err();
    assert!(error.to_string().starts_with("scheduler `caller` panicked"), "{error}");
}
