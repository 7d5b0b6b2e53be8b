//! Which nodes of an elastic site are up, and for how long they have been.
//!
//! A queue gives out nodes as if all were up, and a job then waits for those that must boot. Idle nodes that are
//! alike stand in for each other, so a job gets one that is up if there is any.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::model::{Allocation, Cores, Elastic, JobId, Site, Span, Time, Usage};

#[derive(Debug)]
pub(super) struct Rental {
    elastic: Elastic,
    /// One for each kind of node, or one of single cores at a site that has no nodes.
    fleets: Vec<Fleet>,
    nodes: Vec<RentedNode>,
    leases: FxHashMap<JobId, Lease>,
}

#[derive(Debug)]
struct RentedNode {
    fleet: usize,
    jobs: u32,
    ready: Time,
}

/// What a running job holds, and when all of it is up.
#[derive(Debug)]
struct Lease {
    nodes: Vec<usize>,
    cores: u32,
    ready: Time,
}

/// Machines that are alike.
#[derive(Debug)]
struct Fleet {
    elastic: Elastic,
    cores: u32,
    gpus: u32,
    /// Those that are up and have no job: since when, and how many. The longest idle come first.
    idle: VecDeque<(Time, u32)>,
    idle_count: u32,
    /// The times at which machines stopped, less those at which they started, in microseconds.
    up_micros: i128,
    /// No time before this is paid for.
    from: Time,
}

impl Fleet {
    /// Takes that many machines, and gives when they are all up.
    fn take(&mut self, mut count: u32, now: Time) -> Time {
        self.stop_idle(now);
        let mut ready = now;
        while let Some((since, idle)) = self.idle.back_mut().filter(|_| count > 0) {
            let taken = count.min(*idle);
            (*idle, count, ready) = (*idle - taken, count - taken, ready.max(*since));
            self.idle_count -= taken;
            self.idle.pop_back_if(|own| own.1 == 0);
        }
        self.up_micros -= self.micros(count, now);
        if count == 0 { ready } else { now + self.elastic.boot }
    }

    fn give_back(&mut self, count: u32, since: Time) {
        self.idle.insert(self.idle.partition_point(|own| own.0 <= since), (since, count));
        self.idle_count += count;
    }

    /// Stops the machines whose idle time was over before `now`.
    fn stop_idle(&mut self, now: Time) {
        let patience = self.elastic.idle;
        while let Some((since, count)) = self.idle.pop_front_if(|own| own.0 + patience < now) {
            self.idle_count -= count;
            self.up_micros += self.micros(count, since + patience);
        }
    }

    fn micros(&self, count: u32, time: Time) -> i128 {
        i128::from(count) * i128::from(time.max(self.from).as_micros())
    }
}

impl Rental {
    /// For a site that is elastic. The time before `from` is not paid for.
    pub(super) fn new(site: &Site, from: Time) -> Option<Self> {
        let elastic = site.elastic?;
        let fleet = |cores, gpus| Fleet {
            elastic,
            cores,
            gpus,
            idle: VecDeque::new(),
            idle_count: 0,
            up_micros: 0,
            from,
        };
        let (fleets, kind_of) = match site.derived.layout.as_ref().filter(|own| own.has_nodes()) {
            Some(layout) => {
                let kinds =
                    layout.kinds.iter().map(|kind| fleet(kind.all.cores, kind.all.gpus.total()));
                (kinds.collect(), &layout.kind_of[..])
            }
            None => (vec![fleet(1, 0)], &[][..]),
        };
        let nodes = kind_of.iter().map(|&fleet| RentedNode { fleet, jobs: 0, ready: Time::ZERO });
        Some(Self { elastic, fleets, nodes: nodes.collect(), leases: FxHashMap::default() })
    }

    /// A job has been given these cores, which at a site with nodes are those of `allocation`.
    pub(super) fn take(
        &mut self,
        job: JobId,
        cores: Cores,
        allocation: Option<Allocation>,
        now: Time,
    ) {
        let nodes = allocation.map(|held| held.nodes).unwrap_or_default();
        let mut ready = if self.nodes.is_empty() { self.fleets[0].take(cores.0, now) } else { now };
        for &node in &nodes {
            let node = &mut self.nodes[node];
            if node.jobs == 0 {
                node.ready = self.fleets[node.fleet].take(1, now);
            }
            node.jobs += 1;
            ready = ready.max(node.ready);
        }
        self.leases.insert(job, Lease { nodes, cores: cores.0, ready });
    }

    pub(super) fn release(&mut self, job: JobId, now: Time) {
        let Some(Lease { nodes, cores, ready }) = self.leases.remove(&job) else { return };
        if self.nodes.is_empty() {
            self.fleets[0].give_back(cores, now.max(ready));
        }
        for node in nodes {
            let node = &mut self.nodes[node];
            node.jobs -= 1;
            if node.jobs == 0 {
                self.fleets[node.fleet].give_back(1, now.max(node.ready));
            }
        }
    }

    /// When all the nodes of a running job are up.
    pub(super) fn ready(&self, job: JobId) -> Option<Time> {
        Some(self.leases.get(&job)?.ready)
    }

    /// The cores of the idle nodes that are up, and how long any others take to boot.
    pub(super) fn warm(&mut self, now: Time) -> (Cores, Span) {
        let warm = self.fleets.iter_mut().map(|fleet| {
            fleet.stop_idle(now);
            fleet.idle_count * fleet.cores
        });
        (Cores(warm.sum()), self.elastic.boot)
    }

    /// What has been rented, once no job runs and the last node has stopped.
    pub(super) fn close(&mut self) -> Usage {
        let mut usage = Usage::default();
        for fleet in &mut self.fleets {
            fleet.stop_idle(Time::NEVER);
            let seconds = fleet.up_micros as f64 / 1e6;
            usage.core_s += seconds * f64::from(fleet.cores);
            usage.gpu_s += seconds * f64::from(fleet.gpus);
        }
        usage
    }
}
