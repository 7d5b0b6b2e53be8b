//! All that is at a site, and what happens to it when one job comes, starts or ends.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::classes::Classes;
use crate::model::job::StoredJob;
use crate::model::layout::Layout;
use crate::model::shape::Room;
use crate::model::{
    Allocation, Bytes, Cluster, Cores, Job, JobId, Passes, Site, SiteId, Span, Time, World,
};
use crate::queue::backfill::Plan;
use crate::queue::calendar::{Calendar, Period};
use crate::queue::decisions::{Decisions, Stop, Waiting};
use crate::queue::forecast::{DEPTH, Load, Status};
use crate::queue::limits::Counters;
use crate::queue::nodes::{Holding, Nodes};
use crate::queue::order::{Entry, WaitingList};
use crate::queue::order::{QueuePolicy, QueuedJob};

/// A job that waits or runs here.
#[derive(Debug)]
pub(super) struct Record {
    pub(super) job: JobId,
    stored: StoredJob,
    estimate: Span,
    eligible: Time,
    /// How long it would take here by its user's estimate.
    limit: Span,
    /// Of its first place in the queue, or of the one from which it started.
    pub(super) class: u32,
    has_several_places: bool,
    /// Whether a pass has seen it.
    pub(super) is_seen: bool,
    /// When it started, and when it is expected to end.
    pub(super) run: Option<(Time, Time)>,
    duration: Span,
}

/// The cores and the GPUs of some jobs.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Loads {
    pub(super) cores: Load,
    pub(super) gpus: Load,
}

impl Loads {
    fn add(&mut self, cores: u32, gpus: u32, micros: u64) {
        self.cores.add(Load::of(cores, micros));
        self.gpus.add(Load::of(gpus, micros));
    }

    pub(super) fn remove(&mut self, cores: u32, gpus: u32, micros: u64) {
        self.cores.remove(Load::of(cores, micros));
        self.gpus.remove(Load::of(gpus, micros));
    }
}

/// The site's queue policy, if it has one.
pub(super) struct Order {
    policy: Option<Box<dyn QueuePolicy>>,
    /// Whether its code runs, to blame it for a panic.
    pub(super) is_active: bool,
}

impl Order {
    #[inline]
    pub(super) fn ask<R>(&mut self, call: impl FnOnce(&mut dyn QueuePolicy) -> R) -> Option<R> {
        let policy = self.policy.as_deref_mut()?;
        self.is_active = true;
        let answer = call(policy);
        self.is_active = false;
        Some(answer)
    }
}

pub(super) struct ClusterState {
    world: World,
    pub(super) order: Order,
    pub(super) classes: Classes,
    pub(super) waiting: WaitingList,
    pub(super) nodes: Nodes,
    pub(super) counters: Counters,
    pub(super) calendar: Calendar,
    pub(super) plan: Plan,
    pub(super) records: Slab<Record>,
    slots: FxHashMap<JobId, u32>,
    /// The slots of the jobs that have come since the last pass.
    pub(super) arrived: Vec<u32>,
    pub(super) queued: Loads,
    /// Its microseconds are those from the clock's zero to the jobs' expected ends.
    pub(super) running: Loads,
    /// What the jobs that have just stopped held, at a site that has a cluster.
    stopped: Option<Vec<(JobId, Allocation)>>,
    has_predictions: bool,
    /// Whether a job has come, gone or ended since the last pass.
    pub(super) has_news: bool,
    /// Slurm's settings, if waiting jobs reserve whole nodes.
    pub(super) slurm: Option<Passes>,
}

const NO_NAN: &str = "it gave a job the rank NaN";

impl ClusterState {
    /// With `slurm`, waiting jobs reserve whole nodes.
    pub(super) fn new(
        world: &World,
        site: &Site,
        policy: Option<Box<dyn QueuePolicy>>,
        slurm: Option<Passes>,
    ) -> Self {
        // With no cluster, nothing tells guests from the site's own jobs, so any id will do.
        let bare = || {
            Arc::new(Layout::new(Arc::default(), (SiteId::new(0), site.cores, &site.tags), |_| {
                None
            }))
        };
        let layout = site.derived.layout.clone().unwrap_or_else(bare);
        let nodes = Nodes::new(site, slurm.is_none());
        Self {
            world: world.clone(),
            order: Order { policy, is_active: false },
            waiting: WaitingList::default(),
            counters: Counters::new(&layout.cluster),
            calendar: Calendar::new(&layout),
            plan: Plan::new(nodes.count(), slurm.as_ref()),
            nodes,
            classes: Classes::new(layout),
            records: Slab::new(),
            slots: FxHashMap::default(),
            arrived: Vec::new(),
            queued: Loads::default(),
            running: Loads::default(),
            stopped: site.cluster.is_some().then(Vec::new),
            has_predictions: false,
            has_news: false,
            slurm,
        }
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.classes.layout.cluster
    }

    pub(super) fn slot(&self, job: JobId) -> Option<u32> {
        self.slots.get(&job).copied()
    }

    /// Adds a job to the queue. By its user's estimate it would take `limit`.
    pub(super) fn push(&mut self, job: Job<'_>, limit: Span, eligible: Time, now: Time) {
        let classes = self.classes.of(job, &mut self.counters);
        let class = *classes.first().expect("a job was queued at a site that it does not fit");
        let estimate = self
            .order
            .ask(|policy| policy.estimate(job).min(Span::LIMIT))
            .unwrap_or(job.estimate());
        let duration = match job.estimate() {
            given if given == estimate => limit,
            Span::ZERO => estimate,
            given => limit.mul_f64(estimate.as_secs_f64() / given.as_secs_f64()),
        };
        self.has_predictions |= duration < limit;
        let has_several_places = classes.len() > 1;
        let record = Record {
            job: job.id(),
            stored: *job.stored,
            estimate,
            eligible,
            limit,
            class,
            has_several_places,
            is_seen: false,
            run: None,
            duration,
        };
        let slot = self.records.insert(record) as u32;
        self.slots.insert(job.id(), slot);
        self.arrived.push(slot);
        let (cores, gpus, _) = self.size(slot);
        self.queued.add(cores, gpus, duration.as_micros());
        for index in classes {
            let queued = view(&self.world, &self.classes, &self.records[slot as usize], index);
            let rank = self.order.ask(|policy| {
                Some(policy.rank(queued, now)).filter(|rank| !rank.is_nan()).expect(NO_NAN)
            });
            let class = self.classes.get(index);
            self.waiting.insert(Entry {
                precedence: class.precedence,
                rank: rank.unwrap_or(0.0),
                duration,
                job: job.id(),
                slot,
                class: index,
                need: class.need,
                is_conditional: !class.claim.is_empty() || class.reservation.is_some(),
                is_gone: false,
            });
        }
    }

    fn dequeue(&mut self, slot: u32) {
        let (cores, gpus, duration) = self.size(slot);
        self.queued.remove(cores, gpus, duration.as_micros());
    }

    /// The first of the jobs that the last pass left waiting, but for those that something holds.
    pub(super) fn contenders(&self, now: Time) -> impl Iterator<Item = &Entry> {
        let seen = self.queued.cores.jobs as usize - self.arrived.len();
        self.seen_entries().take(seen.min(DEPTH)).filter(move |entry| !self.is_held(entry, now))
    }

    /// The first place of each job that the last pass left waiting.
    pub(super) fn seen_entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.waiting.entries().iter().filter(|entry| {
            let record = &self.records[entry.slot as usize];
            record.is_seen && record.class == entry.class
        })
    }

    /// A waiting job's cores, GPUs and duration.
    pub(super) fn size(&self, slot: u32) -> (u32, u32, Span) {
        let record = &self.records[slot as usize];
        let shape = self.classes.demand(self.classes.get(record.class).need).shape;
        (shape.cores, shape.gpus, record.duration)
    }

    pub(super) fn withdraw(&mut self, job: JobId) {
        let Some((slot, index)) = self.slots.remove(&job).zip(self.waiting.find(job)) else {
            return;
        };
        self.dequeue(slot);
        self.arrived.retain(|&other| other != slot);
        self.waiting.strike_out(index, self.records.remove(slot as usize).has_several_places);
        self.waiting.close_up();
    }

    /// Has the queue policy rank all waiting jobs anew. Gives whether their order changed.
    pub(super) fn rerank(&mut self, status: &Status) -> bool {
        let queued = |entry: &Entry| {
            view(&self.world, &self.classes, &self.records[entry.slot as usize], entry.class)
        };
        let jobs: Vec<QueuedJob<'_>> = self.waiting.entries().iter().map(queued).collect();
        let mut ranks = vec![0.0; jobs.len()];
        self.order.ask(|policy| {
            policy.rank_all(&jobs, status, &mut ranks);
            assert!(!ranks.iter().any(|rank| rank.is_nan()), "{NO_NAN}");
        });
        self.waiting.rerank(&ranks)
    }

    /// Whether a limit, a license or its own reservation keeps a job from starting as others do.
    #[inline]
    pub(super) fn is_held(&self, entry: &Entry, now: Time) -> bool {
        entry.is_conditional
            && (self.counters.hold(&self.classes.get(entry.class).claim).is_some()
                || self.reservation_of(entry, now).is_some())
    }

    /// The reservation that a job runs in, until that ends.
    #[inline]
    pub(super) fn reservation_of(&self, entry: &Entry, now: Time) -> Option<&Period> {
        let index = self.classes.get(entry.class).reservation?;
        Some(&self.calendar.reservations[index]).filter(|own| now < own.end)
    }

    /// Starts the job at that place in the queue.
    pub(super) fn start(
        &mut self,
        index: usize,
        holding: Holding,
        now: Time,
        decisions: &mut Decisions,
    ) {
        let Entry { job, slot, class, duration, .. } = self.waiting.entries()[index];
        self.dequeue(slot);
        let record = &mut self.records[slot as usize];
        (record.class, record.run) = (class, Some((now, now + duration)));
        self.waiting.strike_out(index, record.has_several_places);
        self.counters.take(&self.classes.get(class).claim);
        self.plan.note_start(now, duration, &holding);
        decisions.started.push(Waiting { job, cores: Cores(total(&holding).cores), duration });
        self.occupy(slot, now + duration, holding);
        let queued = view(&self.world, &self.classes, &self.records[slot as usize], class);
        self.order.ask(|policy| policy.on_started(queued, now));
    }

    pub(super) fn occupy(&mut self, slot: u32, end: Time, holding: Holding) {
        let Room { cores, gpus, .. } = total(&holding);
        self.running.add(cores, gpus, end.as_micros());
        self.nodes.take(slot, end, holding);
    }

    pub(super) fn vacate(&mut self, slot: u32, end: Time) -> Holding {
        let holding = self.nodes.release(slot, end);
        let Room { cores, gpus, .. } = total(&holding);
        self.running.remove(cores, gpus, end.as_micros());
        holding
    }

    /// Frees all that a running job holds.
    pub(super) fn finish(&mut self, job: JobId, now: Time) {
        let slot = self.slots.remove(&job).expect("a job ended twice");
        let held = self.allocation(slot).map(|held| (job, held));
        self.stopped.iter_mut().zip(held).for_each(|(stopped, held)| stopped.push(held));
        let record = self.records.remove(slot as usize);
        let (start, end) = record.run.expect("a job ended before it started");
        self.vacate(slot, end);
        self.counters.release(&self.classes.get(record.class).claim);
        let queued = view(&self.world, &self.classes, &record, record.class);
        self.order.ask(|policy| policy.on_ended(queued, start, now));
    }

    /// Stops a running job by the queue's own decision.
    pub(super) fn stop(&mut self, slot: u32, why: Stop, now: Time, decisions: &mut Decisions) {
        let job = self.records[slot as usize].job;
        self.finish(job, now);
        decisions.stopped.push((job, why));
    }

    /// What a running job holds, at a site that has a cluster.
    pub(super) fn allocation(&self, slot: u32) -> Option<Allocation> {
        let record = &self.records[slot as usize];
        self.stopped.as_ref().and(record.run)?;
        let (holding, has_nodes) = (self.nodes.holding(slot), self.classes.layout.has_nodes());
        let Room { cores, gpus, memory } = total(holding);
        let nodes = holding.iter().filter(|_| has_nodes).map(|part| part.0 as usize).collect();
        let partition = self.classes.get(record.class).place.partition;
        Some(Allocation { partition, nodes, cores: Cores(cores), gpus, memory: Bytes(memory) })
    }

    pub(super) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        let stopped = self.stopped.as_mut()?;
        Some(stopped.swap_remove(stopped.iter().position(|own| own.0 == job)?).1)
    }

    /// A job that has outlived its prediction is expected to run to its user's estimate.
    pub(super) fn correct_predictions(&mut self, now: Time) {
        if !self.has_predictions {
            return;
        }
        let overdue = self.nodes.ends().iter().take_while(|own| own.0 <= now).copied();
        for (end, slot) in overdue.collect::<Vec<_>>() {
            let record = &mut self.records[slot as usize];
            if let Some((start, _)) = record.run.filter(|run| run.0 + record.limit > end) {
                let later = start + record.limit;
                record.run = Some((start, later));
                let holding = self.vacate(slot, end);
                self.occupy(slot, later, holding);
            }
        }
    }
}

#[inline]
fn view<'a>(
    world: &'a World,
    classes: &'a Classes,
    record: &'a Record,
    class: u32,
) -> QueuedJob<'a> {
    QueuedJob {
        job: world.job_from(record.job, &record.stored),
        estimate: record.estimate,
        eligible: record.eligible,
        place: &classes.get(class).place,
        cluster: &classes.layout.cluster,
    }
}

/// What a job holds on all its nodes together.
pub(super) fn total(holding: &Holding) -> Room {
    holding.iter().fold(Room::default(), |sum, part| Room {
        memory: sum.memory.saturating_add(part.1.memory),
        cores: sum.cores + part.1.cores,
        gpus: sum.gpus.saturating_add(part.1.gpus),
    })
}

/// What a plan is drawn from. It borrows fields one by one, so that the plan can be changed beside it.
macro_rules! snapshot {
    ($state:expr, $now:expr) => {
        crate::queue::backfill::Snapshot {
            nodes: &$state.nodes,
            calendar: &$state.calendar,
            now: $now,
        }
    };
}
pub(super) use snapshot;
