//! The terms of sharing, against schedules that are worked by hand.

mod data;
mod everywhere;
mod lending;
mod licenses;
mod members;
mod moving;

use std::sync::Arc;

use gridweave_core::*;

use crate::support::{A, B, plugin, run};

plugin!(scheduler, "all-to-b", AllToB {});

/// Heeds no terms at all.
impl Scheduler for AllToB {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn on_job(&mut self, _: &mut SchedulerContext<Self>, _: Job) -> Placement {
        Placement::Offer(B)
    }

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }
}

/// Sites named a, b, c... with these cores, between which messages take no time.
fn federation(cores: &[u32], change: impl Fn(SiteId, &mut Site)) -> WorldBuilder {
    let mut world = World::builder();
    for (index, (name, &cores)) in ('a'..).zip(cores).enumerate() {
        let mut site = Site::new(name, cores);
        change(SiteId::new(index), &mut site);
        world.site(site);
    }
    world.network(Network::with_latency(Span::ZERO));
    world
}

/// Two sites, of which b has these terms.
fn lender(cores: &[u32; 2], change: impl Fn(&mut Terms)) -> WorldBuilder {
    federation(cores, |id, site| {
        if id != A {
            change(&mut site.sharing)
        }
    })
}

fn asking(mut job: JobSpec<'static>, change: impl FnOnce(&mut Request)) -> JobSpec<'static> {
    change(Arc::make_mut(job.request.get_or_insert_default()));
    job
}

fn push_all(world: &WorldBuilder) -> Outcome {
    run(world, &["all-to-b"])
}
