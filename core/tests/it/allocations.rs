//! Messages cost no allocation.

use gridweave_core::*;

use crate::support::{A, job, plugin, policies, sites};

plugin!(scheduler, "chatters", Chatters {});

impl Scheduler for Chatters {
    type Message = [u64; 8];
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }

    fn on_start(&mut self, cx: &mut SchedulerContext<Self>) {
        cx.send(SiteId::new(1 - cx.here().index()), [0; 8]);
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, message: [u64; 8]) {
        cx.send(from, message);
    }
}

#[test]
fn a_hundred_times_the_messages_take_no_more_allocations() {
    let policies = policies(&["chatters"]);
    let allocations = |seconds| {
        let mut world = sites(&[1, 1]);
        world.job(job(A, 0, seconds, 1));
        let world = world.build().unwrap();
        let run = || {
            let outcome = simulate(&world, &policies, &Options::default()).unwrap();
            assert!(outcome.metrics.messages.scheduler >= 2 * seconds);
        };
        allocation_counter::measure(run).count_total
    };
    assert!(allocations(1000) >= allocations(100_000));
}
