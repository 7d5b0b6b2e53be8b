//! All that is at a site, and what happens to it when one job comes, starts or ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::classes::Classes;
use super::records::{Loads, Record, Run};
use super::tenancy::Tenancy;
use crate::model::layout::Layout;
use crate::model::room::Room;
use crate::model::{
    Allocation, Bytes, Cluster, Cores, Discipline, Job, JobId, Passes, Request, Resources, SiteId,
    Span, Time, World,
};
use crate::queue::backfill::Plan;
use crate::queue::calendar::{Calendar, Period};
use crate::queue::decisions::{Decisions, Stop, Waiting};
use crate::queue::forecast::{DEPTH, Lent, Load, Status};
use crate::queue::limits::Counters;
use crate::queue::nodes::{Holding, NodeCounts, Nodes, total};
use crate::queue::order::{Entry, QueuePolicy, QueuedJob, WaitingList};
use crate::queue::policies::QueuePolicies;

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

pub(super) struct ClusterState {
    pub(super) world: World,
    pub(super) policies: QueuePolicies,
    pub(super) classes: Classes,
    pub(super) waiting: WaitingList,
    pub(super) nodes: Nodes,
    pub(super) counters: Counters,
    pub(super) tenancy: Tenancy,
    pub(super) calendar: Calendar,
    pub(super) plan: Plan,
    pub(super) records: Slab<Record>,
    slots: FxHashMap<JobId, u32>,
    /// The slots of the jobs that have come since the last pass.
    pub(super) arrived: Vec<u32>,
    /// The slots of the running jobs that hold fewer cores than they were given, oldest first.
    pub(super) short_of_cores: Vec<u32>,
    /// The jobs that were requeued and are yet to come back, with the time of that.
    requeued: FxHashMap<JobId, Time>,
    /// How long the jobs that the queue order preempted have run here, until they come back.
    pub(super) attained: FxHashMap<JobId, Span>,
    /// The times at which a job may start though nothing else has happened.
    pub(super) alarms: BTreeSet<Time>,
    pub(super) queued: Loads,
    /// Its microseconds are those from the clock's zero to the jobs' expected ends.
    pub(super) running: Loads,
    /// The guests, if there is a cap on them.
    pub(super) lent: Option<Lent>,
    /// The GPUs of those that wait, and of those that run.
    pub(super) lent_gpus: [Load; 2],
    /// The running jobs by their expected ends, once a job has come whose planned end is another.
    expected_ends: Option<Vec<(Time, u32)>>,
    /// What the jobs that have just stopped held, at a site that has a cluster.
    stopped: Option<Vec<(JobId, Allocation)>>,
    pub(super) has_predictions: bool,
    /// Whether the queue order may preempt running jobs.
    pub(super) order_preempts: bool,
    /// Whether a job has come, gone or ended since the last pass.
    pub(super) has_news: bool,
    /// Slurm's settings, if that is the discipline.
    pub(super) slurm: Option<Passes>,
}

/// How long Slurm plans for a job that nothing limits.
const YEAR: Span = Span::from_hours(365 * 24);

impl ClusterState {
    pub(super) fn new(world: &World, id: SiteId, policies: QueuePolicies) -> Self {
        let site = world.site(id);
        let bare = || {
            Layout::new(Arc::default(), (id, site.cores, &site.tags), &|_| None)
                .with_cap(site.guest_limits())
        };
        let layout = site.derived.layout.clone().unwrap_or_else(|| Arc::new(bare()));
        let slurm = (site.queue == Discipline::Slurm).then_some(layout.cluster.passes);
        let plan = Plan::new(&layout, slurm.as_ref());
        let nodes = Nodes::new(&layout, plan.reads_parts());
        Self {
            world: world.clone(),
            policies,
            waiting: WaitingList::new(&layout.cluster),
            counters: Counters::new(&layout.cluster),
            tenancy: Tenancy::default(),
            calendar: Calendar::new(&layout),
            plan,
            classes: Classes::new(layout, &nodes),
            nodes,
            records: Slab::new(),
            slots: FxHashMap::default(),
            arrived: Vec::new(),
            short_of_cores: Vec::new(),
            requeued: FxHashMap::default(),
            attained: FxHashMap::default(),
            alarms: BTreeSet::new(),
            queued: Loads::default(),
            running: Loads::default(),
            lent: site.cap().map(Lent::new),
            lent_gpus: Default::default(),
            expected_ends: None,
            stopped: site.cluster.is_some().then(Vec::new),
            has_predictions: false,
            order_preempts: false,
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

    #[inline]
    pub(super) fn request(&self, slot: u32) -> &Request {
        let record = &self.records[slot as usize];
        self.world.job_from(record.job, &record.stored).request()
    }

    pub(super) fn classes_of(&mut self, job: Job<'_>) -> SmallVec<[u32; 2]> {
        self.classes.of(job, &mut self.counters, (&self.nodes, &self.calendar))
    }

    /// Adds a job to the queue. By its user's estimate it would take `limit`.
    pub(super) fn push(&mut self, job: Job<'_>, limit: Span, mut eligible: Time, now: Time) {
        let (classes, request) = (self.classes_of(job), job.request());
        let class = *classes.first().expect("a job was queued at a site that it does not fit");
        let estimate = self.policies.predictor.ask(|policy| policy.predict(job, now));
        let estimate = estimate.or_else(|| self.policies.order.ask(|policy| policy.estimate(job)));
        let estimate = estimate.map_or(job.estimate(), |own| own.min(Span::LIMIT));
        let duration = estimate.scaled(limit, job.estimate());
        self.has_predictions |= duration < limit || self.policies.predictor.is_filled();
        let mut seniority = job.id();
        if let Some((stop, slurm)) = self.requeued.remove(&job.id()).zip(self.slurm) {
            seniority =
                JobId::new(self.world.stored_jobs().partition_point(|own| own.submit <= stop));
            eligible = eligible.max(stop + slurm.requeue_delay);
            self.alarms.insert(eligible);
        }
        let accrues = self.counters.begin_accruing(job.id(), &self.classes.get(class).claim);
        let slot = self.records.insert(Record {
            job: job.id(),
            stored: *job.stored,
            estimate,
            eligible,
            accrues_from: if accrues { eligible } else { Time::NEVER },
            limit,
            duration,
            attained: self.attained.remove(&job.id()).unwrap_or_default(),
            class,
            has_several_places: classes.len() > 1,
            is_seen: false,
            run: None,
        }) as u32;
        self.slots.insert(job.id(), slot);
        self.arrived.push(slot);
        self.queued.add(self.size(slot), duration.as_micros());
        self.count_waiting_guest(slot, Load::add);
        for index in classes {
            let queued = self.records[slot as usize].view(&self.world, &self.classes, index);
            let rank = self.policies.order.rank(queued, now);
            let planned = self.planned(slot, index);
            let least = request.min_time.filter(|_| self.slurm.is_some()).unwrap_or(planned);
            if self.expected_ends.is_none() && (planned != duration || least < planned) {
                self.expected_ends = Some(self.nodes.ends().to_vec());
            }
            let class = self.classes.get(index);
            if class.is_exclusive_user && !self.tenancy.counts_users() {
                let of = |slot| {
                    (self.classes.get(self.records[slot as usize].class), self.nodes.holding(slot))
                };
                self.tenancy.count_users(self.nodes.ends().iter().map(|own| of(own.1)));
            }
            self.waiting.insert(Entry {
                precedence: class.precedence,
                rank,
                duration: least.min(planned),
                seniority,
                job: job.id(),
                slot,
                class: index,
                need: class.need,
                is_conditional: !class.claim.is_empty()
                    || class.reservation.is_some()
                    || eligible > now,
                is_task: request.array.is_some(),
                is_part: request.heterogeneous.is_some(),
                is_gone: false,
            });
        }
    }

    /// How long plans take a job to run in one of its classes.
    #[inline]
    fn planned(&self, slot: u32, class: u32) -> Span {
        let duration = self.records[slot as usize].duration;
        match self.slurm.is_some() && self.request(slot).no_time_limit {
            true => self.classes.get(class).time_limit.min(YEAR).max(duration),
            false => duration,
        }
    }

    /// A waiting job's cores and GPUs.
    #[inline]
    pub(super) fn size(&self, slot: u32) -> (u32, u32) {
        let shape =
            self.classes.demand(self.classes.get(self.records[slot as usize].class).need).shape;
        (shape.cores, shape.gpus)
    }

    /// Whether a job counts against a cap on guests.
    #[inline]
    pub(super) fn is_capped(&self, class: u32) -> bool {
        self.lent.is_some() && self.classes.get(class).is_guest
    }

    #[inline]
    fn count_waiting_guest(&mut self, slot: u32, count: fn(&mut Load, Load)) {
        let Record { class, duration, .. } = self.records[slot as usize];
        if self.is_capped(class) {
            let (cores, gpus) = self.size(slot);
            self.lent
                .iter_mut()
                .for_each(|lent| count(&mut lent.queued, Load::of(cores, duration.as_micros())));
            count(&mut self.lent_gpus[0], Load::of(gpus, duration.as_micros()));
        }
    }

    #[inline]
    fn count_running_guest(
        &mut self,
        slot: u32,
        holding: &Holding,
        count_cores: fn(&mut Lent, Cores, Time),
        count_gpus: fn(&mut Load, Load),
    ) {
        let record = &self.records[slot as usize];
        if self.is_capped(record.class) {
            let ((cores, gpus), end) = (total(holding), record.run().expected_end);
            self.lent.iter_mut().for_each(|lent| count_cores(lent, Cores(cores), end));
            count_gpus(&mut self.lent_gpus[1], Load::of(gpus, end.as_micros()));
        }
    }

    /// A job no longer waits, so another may gain age in its place.
    fn dequeue(&mut self, slot: u32, now: Time) {
        let Record { duration, accrues_from, class, .. } = self.records[slot as usize];
        self.queued.remove(self.size(slot), duration.as_micros());
        self.count_waiting_guest(slot, Load::remove);
        if accrues_from == Time::NEVER {
            return;
        }
        let Self { counters, classes, records, slots, .. } = self;
        let parked = |job| {
            let record = &records[*slots.get(&job)? as usize];
            (record.run.is_none() && record.accrues_from == Time::NEVER)
                .then(|| &classes.get(record.class).claim)
        };
        for job in counters.end_accruing(&classes.get(class).claim, parked) {
            let record = &mut records[slots[&job] as usize];
            record.accrues_from = now.max(record.eligible);
        }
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

    pub(super) fn withdraw(&mut self, job: JobId, now: Time) {
        let Some((slot, index)) = self.slots.remove(&job).zip(self.waiting.find(job)) else {
            return;
        };
        self.dequeue(slot, now);
        self.arrived.retain(|&other| other != slot);
        self.waiting.strike_out(index, self.records.remove(slot as usize).has_several_places);
        self.waiting.close_up();
    }

    /// Has the queue policy rank all waiting jobs anew. Gives whether their order changed.
    pub(super) fn rerank(&mut self, status: &Status) -> bool {
        let queued = |entry: &Entry| {
            self.records[entry.slot as usize].view(&self.world, &self.classes, entry.class)
        };
        let jobs: Vec<QueuedJob<'_>> = self.waiting.entries().iter().map(queued).collect();
        let ranks = self.policies.order.rank_all(&jobs, status);
        self.waiting.rerank(&ranks)
    }

    /// Puts the first job of each partition that nothing holds first, and the others in the backfill order.
    pub(super) fn sort_for_backfill(&mut self, status: &Status) {
        let queued = |entry: &Entry| {
            self.records[entry.slot as usize].view(&self.world, &self.classes, entry.class)
        };
        let jobs: Vec<QueuedJob<'_>> = self.waiting.entries().iter().map(queued).collect();
        let ranks = self.policies.backfill_order.rank_all(&jobs, status);
        let mut has_first = vec![false; self.classes.partitions().len()];
        let key = |(entry, rank): (&Entry, f64)| {
            let partition = self.classes.get(entry.class).place.partition.unwrap_or(0);
            let is_first = !has_first[partition] && !self.is_held(entry, status.as_of);
            has_first[partition] |= is_first;
            (!is_first).then_some(rank)
        };
        let keys = self.waiting.entries().iter().zip(ranks).map(key).collect();
        self.waiting.sort_by(keys);
    }

    /// Puts the waiting jobs in their order.
    #[inline]
    pub(super) fn sort(&mut self) {
        self.waiting.put_preemptors_first(|class| self.classes.get(class).place.qos);
    }

    /// The time limit that limits and the calendar go by, whatever has been predicted.
    #[inline]
    pub(super) fn time_limit(&self, entry: &Entry) -> Span {
        let record = &self.records[entry.slot as usize];
        if entry.duration == record.duration { record.limit } else { entry.duration }
    }

    /// Whether a limit, a license, its requeueing or its own reservation keeps a job from starting as
    /// others do.
    #[inline]
    pub(super) fn is_held(&self, entry: &Entry, now: Time) -> bool {
        entry.is_conditional
            && (self.is_barred(entry, now) || self.reservation_of(entry, now).is_some())
    }

    /// Whether it could not start in its own reservation either.
    pub(super) fn is_barred(&self, entry: &Entry, now: Time) -> bool {
        self.records[entry.slot as usize].eligible > now
            || self
                .counters
                .hold(&self.classes.get(entry.class).claim, self.time_limit(entry))
                .is_some()
    }

    /// The present or next time of the reservation that a job runs in.
    #[inline]
    pub(super) fn reservation_of(&self, entry: &Entry, now: Time) -> Option<&Period> {
        self.calendar.next_time_of(self.classes.get(entry.class).reservation?, now)
    }

    /// What accounting counts a job of a class as, on the nodes of `holding`.
    pub(super) fn resources(&self, class: u32, holding: &Holding) -> Resources {
        let (layout, place) = (&self.classes.layout, &self.classes.get(class).place);
        let mut held = layout.resources(holding.iter().map(|&(node, part)| (node as usize, part)));
        held.memory = held.memory.max(place.resources.memory);
        held.licenses.clone_from(&place.resources.licenses);
        layout.billed(held, place.partition.map(|index| &layout.cluster.partitions[index]))
    }

    /// Starts the job at that place in the queue. Of the cores in `holding` it takes those that are free,
    /// and shares the others.
    pub(super) fn start(
        &mut self,
        index: usize,
        mut holding: Holding,
        now: Time,
        decisions: &mut Decisions,
    ) {
        let Entry { job, slot, class, duration: least, .. } = self.waiting.entries()[index];
        let limit = self.time_limit(&self.waiting.entries()[index]);
        self.dequeue(slot, now);
        let mut end = now + self.planned(slot, class);
        if now + least < end {
            end = end.min(self.plan.booked_from(snapshot!(self, now), &holding)).max(now + least);
        }
        let (own, cores) = (self.classes.get(class), total(&holding).0);
        let is_billed =
            own.place.partition.is_some_and(|own| self.cluster().partitions[own].billing.is_some());
        let (mut billing, mut charge) = (f64::from(cores), SmallVec::new());
        if is_billed || !own.claim.is_empty() {
            let held = self.resources(class, &holding);
            charge = self.counters.take(
                (job, &own.claim),
                (&held, &holding),
                (now, end.max(now + limit)),
            );
            billing = held.billing;
        }
        self.tenancy.count(own, &holding, NodeCounts::add);
        let is_short =
            |&(node, part): &(u32, Room)| part.cores > self.nodes.free(node as usize).cores;
        let given =
            (own.jobs_per_core > 1 && holding.iter().any(is_short)).then(|| holding.clone());
        if given.is_some() {
            holding.iter_mut().for_each(|(node, part)| {
                part.cores = part.cores.min(self.nodes.free(*node as usize).cores)
            });
            self.short_of_cores.push(slot);
        }
        let record = &mut self.records[slot as usize];
        let (duration, expected_end) = (record.duration, end.min(now + record.duration));
        record.class = class;
        record.run = Some(Run {
            start: now,
            end,
            expected_end,
            billing,
            charge,
            given,
            suspended: None,
            suspended_at: now,
            paused: Span::ZERO,
            prediction: record.estimate,
            corrections: 0,
            is_signalled: false,
        });
        self.waiting.strike_out(index, record.has_several_places);
        self.plan.note_start(now, end - now, &holding);
        decisions.started.push(Waiting { job, cores: Cores(cores), duration });
        self.occupy(slot, holding);
        self.tell_policy(slot, |policy, job| policy.on_started(job, now));
    }

    #[inline]
    pub(super) fn tell_policy(
        &mut self,
        slot: u32,
        tell: impl Fn(&mut dyn QueuePolicy, QueuedJob<'_>),
    ) {
        let record = &self.records[slot as usize];
        for order in [&mut self.policies.order, &mut self.policies.backfill_order] {
            order.ask(|policy| tell(policy, record.view(&self.world, &self.classes, record.class)));
        }
    }

    /// Puts a running job on its nodes, until the ends that its record has.
    pub(super) fn occupy(&mut self, slot: u32, holding: Holding) {
        let Run { end, expected_end, .. } = *self.records[slot as usize].run();
        self.running.add(total(&holding), expected_end.as_micros());
        self.count_running_guest(slot, &holding, Lent::start, Load::add);
        if let Some(ends) = &mut self.expected_ends {
            ends.insert(
                ends.partition_point(|&other| other < (expected_end, slot)),
                (expected_end, slot),
            );
        }
        self.nodes.take(slot, end, holding);
    }

    pub(super) fn vacate(&mut self, slot: u32) -> Holding {
        let Run { end, expected_end, .. } = *self.records[slot as usize].run();
        let holding = self.nodes.release(slot, end);
        self.running.remove(total(&holding), expected_end.as_micros());
        self.count_running_guest(slot, &holding, Lent::stop, Load::remove);
        if let Some(ends) = &mut self.expected_ends {
            ends.remove(ends.partition_point(|&other| other < (expected_end, slot)));
        }
        holding
    }

    /// Gives a running job another planned and another expected end.
    pub(super) fn retime(&mut self, slot: u32, ends: (Time, Time)) {
        let holding = self.vacate(slot);
        let run = self.records[slot as usize].run_mut();
        (run.end, run.expected_end) = ends;
        self.occupy(slot, holding);
    }

    /// The running jobs' slots, in the order in which forecasts take them to end.
    #[inline]
    pub(super) fn expected_ends(&self) -> &[(Time, u32)] {
        self.expected_ends.as_deref().unwrap_or(self.nodes.ends())
    }

    /// Whether plans take every job to end when forecasts do.
    pub(super) fn plans_by_estimates(&self) -> bool {
        self.expected_ends.is_none()
    }

    /// Has limits, licenses and the rules on sharing nodes no longer count a job that had `holding`.
    #[inline]
    pub(super) fn count_out(&mut self, slot: u32, holding: &Holding) {
        let record = &self.records[slot as usize];
        let (run, class) = (record.run(), self.classes.get(record.class));
        let given = run.given.as_ref().unwrap_or(holding);
        self.counters.release((record.job, &class.claim), &run.charge, given);
        self.tenancy.count(class, given, NodeCounts::remove);
    }

    /// Frees all that a running job holds.
    pub(super) fn finish(&mut self, job: JobId, now: Time) {
        let slot = self.slots.remove(&job).expect("a job ended twice");
        let held = self.allocation(slot).map(|held| (job, held));
        self.stopped.iter_mut().zip(held).for_each(|(stopped, held)| stopped.push(held));
        let holding = self.vacate(slot);
        self.count_out(slot, &holding);
        let run = self.records[slot as usize].run();
        let (start, is_suspended) = (run.start, run.suspended.is_some());
        if run.given.is_some() {
            self.short_of_cores.retain(|&other| other != slot);
        }
        if is_suspended {
            self.tell_policy(slot, |policy, job| policy.on_resumed(job, now));
        }
        self.tell_policy(slot, |policy, job| policy.on_ended(job, start, now));
        self.records.remove(slot as usize);
    }

    /// Stops a running job by the queue's own decision. Slurm takes one that comes back as submitted anew.
    pub(super) fn stop(&mut self, slot: u32, why: Stop, now: Time, decisions: &mut Decisions) {
        let Record { job, class, .. } = self.records[slot as usize];
        if self.slurm.is_some() && why != Stop::Cancel && !self.classes.get(class).is_guest {
            self.requeued.insert(job, now);
        }
        if self.order_preempts {
            let record = &self.records[slot as usize];
            self.attained.insert(job, record.view(&self.world, &self.classes, class).attained(now));
        }
        self.finish(job, now);
        decisions.stopped.push((job, why));
    }

    /// What a running job was given, at a site that has a cluster.
    pub(super) fn allocation(&self, slot: u32) -> Option<Allocation> {
        let record = &self.records[slot as usize];
        let run = self.stopped.as_ref().and(record.run.as_ref())?;
        let holding = run.given.as_ref().unwrap_or(self.nodes.holding(slot));
        let ((cores, gpus), has_nodes) = (total(holding), self.classes.layout.has_nodes());
        Some(Allocation {
            partition: self.classes.get(record.class).place.partition,
            nodes: holding.iter().filter(|_| has_nodes).map(|part| part.0 as usize).collect(),
            pilot: None,
            shares: holding.iter().map(|part| Cores(part.1.cores)).collect(),
            cores: Cores(cores),
            gpus,
            memory: Bytes(holding.iter().fold(0, |sum, part| part.1.memory.saturating_add(sum))),
        })
    }

    pub(super) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        let stopped = self.stopped.as_mut()?;
        Some(stopped.swap_remove(stopped.iter().position(|own| own.0 == job)?).1)
    }
}
