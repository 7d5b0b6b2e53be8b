//! The terms of sharing, against schedules that are worked by hand.

mod at_random;
mod data;
mod everywhere;
mod lending;
mod licenses;
mod members;
mod moving;
mod resources;
mod told;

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

/// Site a has 64 bare cores, and b that many nodes with 4 cores, 1 GPU and 16 GiB each.
fn gpu_host(nodes: u32, change: impl Fn(&mut Site, &mut Cluster)) -> WorldBuilder {
    federation(&[64, 1], |id, site| {
        if id == B {
            let mut cluster = Cluster::default();
            for index in 1..=nodes {
                let mut node = Node::new(format!("n{index}"), 4);
                (node.gpus, node.memory) = (1, Some(Bytes(16 << 30)));
                cluster.nodes.push(node);
            }
            change(site, &mut cluster);
            site.cluster = Some(Arc::new(cluster));
        }
    })
}

fn partition(name: &str, nodes: &[&str], is_default: bool) -> Partition {
    let mut partition = Partition::default();
    partition.name = name.into();
    (partition.nodes, partition.default) =
        (nodes.iter().map(|&node| node.into()).collect(), is_default);
    partition
}

fn gpus(job: JobSpec<'static>, gpus: u32) -> JobSpec<'static> {
    asking(job, |request| request.gpus = gpus)
}

fn gib(job: JobSpec<'static>, gib: u64) -> JobSpec<'static> {
    asking(job, |request| request.memory = Some(Memory::PerJob(Bytes(gib << 30))))
}

fn push_all(world: &WorldBuilder) -> Outcome {
    run(world, &["all-to-b"])
}
