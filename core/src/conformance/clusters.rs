//! Nodes, limits, licenses, calendars and dependencies for a derived world.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::blueprint::Blueprint;
use crate::model::Role;
use crate::model::{
    Bytes, Choice, Cluster, Discipline, Gate, Limits, Memory, Milestone, Node, Outage, Partition,
    Passes, PreemptMode, Preemption, Qos, Request, Reservation, Span, Time,
};

const ORDERS: [&str; 5] = ["shortest-first", "smallest-area", "wfp", "multifactor", "last-two"];
const GIB: u64 = 1 << 30;

impl Blueprint {
    /// Turns some sites of one world in three into clusters, and has jobs ask for what they offer. No
    /// site's number of cores changes.
    pub(super) fn with_clusters(mut self) -> Self {
        let Self { seed, sites, jobs, .. } = &mut self;
        let last = jobs.iter().map(|job| job.submit + job.runtime).max().unwrap_or_default();
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(17) ^ 0xc1a5);
        let mut dice = Dice { rng, tick: ((last - Time::ZERO) / 20).max(Span::from_millis(1)) };
        if !dice.one_in(3) {
            return self;
        }
        for site in sites.iter_mut() {
            if !dice.one_in(4) {
                site.cluster = Some(Arc::new(dice.cluster(site.cores.0)));
                site.queue = dice.pick(&[site.queue, Discipline::Slurm]);
            }
            site.set_own_policy(
                Role::Priority,
                dice.one_in(2).then(|| Choice::new(dice.pick(&ORDERS))),
            );
        }
        let has_gates = dice.one_in(2);
        for (position, job) in jobs.iter_mut().enumerate() {
            job.request =
                Some(Arc::new(dice.request(job.request.as_deref().cloned().unwrap_or_default())));
            job.gate = (has_gates && position > 0 && dice.one_in(3))
                .then(|| Box::new(dice.gate(position)));
        }
        self
    }
}

struct Dice {
    rng: Xoshiro256PlusPlus,
    /// A twentieth of the time in which the jobs would end if none waited.
    tick: Span,
}

impl Dice {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.random_range(0..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len() as u32) as usize]
    }

    fn maybe<T: Copy>(&mut self, odds: u32, choices: &[T]) -> Option<T> {
        self.one_in(odds).then(|| self.pick(choices))
    }

    fn ticks(&mut self, most: u64) -> Span {
        self.tick * self.rng.random_range(1..=most)
    }

    fn cluster(&mut self, cores: u32) -> Cluster {
        let count = self.pick(&[0, 1, 2, 4, 4]).min(cores);
        let nodes: Vec<Node> = (0..count).map(|index| self.node(index, cores / count)).collect();
        let mut some_nodes = || -> Vec<String> {
            nodes.iter().filter(|_| self.one_in(2)).map(|node| node.name.clone()).collect()
        };
        let [of_partition, reserved, down] = [(); 3].map(|()| some_nodes());
        let mut cluster = Cluster { nodes, ..Cluster::default() };
        let preempt_mode =
            self.pick(&[PreemptMode::Requeue, PreemptMode::Requeue, PreemptMode::Cancel]);
        if self.one_in(2) {
            let all = Partition {
                name: "all".into(),
                default: true,
                preempt_mode,
                ..Partition::default()
            };
            let time_limit = self.one_in(3).then(|| self.ticks(10));
            let top = Partition {
                name: "top".into(),
                nodes: of_partition,
                tier: 2,
                time_limit,
                ..Partition::default()
            };
            cluster.partitions = vec![all, top];
        }
        let per_user = Limits { jobs: self.maybe(3, &[1, 2]), ..Limits::default() };
        let urgent = Qos {
            name: "urgent".into(),
            priority: 1,
            preempts: vec!["normal".into()],
            ..Qos::default()
        };
        cluster.qos =
            vec![Qos { name: "normal".into(), per_user, preempt_mode, ..Qos::default() }, urgent];
        cluster.preemption = self.pick(&[
            Preemption::None,
            Preemption::None,
            Preemption::Qos,
            Preemption::Partition,
        ]);
        cluster.per_user.jobs = self.maybe(4, &[1, 3]);
        cluster.licenses.extend(self.maybe(2, &[1, 2]).map(|seats| ("solver".to_owned(), seats)));
        let part = self.maybe(2, &[1, 2]).filter(|_| count == 0);
        if self.one_in(4) {
            let (at, duration) = (self.ticks(20), self.ticks(10));
            cluster.reservations.push(Reservation {
                name: "class".into(),
                at,
                duration,
                nodes: reserved,
                cores: part,
            });
        }
        if self.one_in(3) {
            let (at, duration, drains) = (self.ticks(20), self.ticks(10), self.one_in(3));
            cluster.outages.push(Outage { at, duration, nodes: down, cores: part, drains });
        }
        cluster.passes = Passes {
            sched_interval: self.ticks(4),
            bf_interval: self.ticks(2),
            bf_resolution: self.ticks(2),
            default_queue_depth: self.pick(&[1, 100]),
            bf_max_job_test: self.pick(&[2, 500]),
            ..Passes::default()
        };
        cluster
    }

    fn node(&mut self, index: u32, cores: u32) -> Node {
        let memory = self.maybe(2, &[2, 4]).map(|each| Bytes(each * u64::from(cores) * GIB));
        let (gpus, weight) = (self.pick(&[0, 1, 2]), self.pick(&[0, 0, 0, 1]));
        Node { memory, gpus, weight, ..Node::new(format!("n{index}"), cores) }
    }

    fn request(&mut self, mut request: Request) -> Request {
        let memory = [
            Memory::PerCore(Bytes(3 * GIB)),
            Memory::PerNode(Bytes(GIB)),
            Memory::PerJob(Bytes(4 * GIB)),
        ];
        request.nodes = self.maybe(4, &[1, 2]);
        request.memory = self.maybe(3, &memory);
        request.gpus = self.maybe(5, &[1, 2]).unwrap_or(0);
        request.exclusive = self.one_in(6);
        let partitions = self.maybe(3, &[&["top"][..], &["all", "top"]]).unwrap_or_default();
        request.partitions = partitions.iter().map(|&name| name.to_owned()).collect();
        request.qos = self.one_in(4).then(|| "urgent".into());
        request.reservation = self.one_in(10).then(|| "class".into());
        request.licenses.extend(self.maybe(6, &[1, 2]).map(|seats| ("solver".to_owned(), seats)));
        request
    }

    fn gate(&mut self, position: usize) -> Gate {
        let milestone = self.maybe(2, &[Milestone::Start, Milestone::End, Milestone::Success]);
        let other = self.rng.random_range(0..position as u32) as usize;
        Gate {
            after: milestone.map(|milestone| (other, milestone)).into_iter().collect(),
            not_before: self.one_in(4).then(|| Time::ZERO + self.ticks(20)),
            throttle: self.one_in(2).then_some((0, 2)),
        }
    }
}
