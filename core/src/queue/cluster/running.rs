//! What happens at a site when a job starts or ends.

use smallvec::SmallVec;

use super::records::{Record, Run};
use super::state::{ClusterState, snapshot};
use crate::model::room::Room;
use crate::model::{Allocation, Bytes, Cores, JobId, Span, Time};
use crate::queue::decisions::{Decisions, Stop, Waiting};
use crate::queue::forecast::{Lent, Load};
use crate::queue::nodes::{Holding, NodeCounts, total};
use crate::queue::order::{Entry, Spot};

impl ClusterState {
    /// Starts the job at that place in the queue. Of the cores in `holding` it takes those that are free,
    /// and shares the others.
    pub(super) fn start(
        &mut self,
        spot: Spot,
        mut holding: Holding,
        now: Time,
        decisions: &mut Decisions,
    ) {
        let Entry { job, slot, class, duration: least, .. } = self.waiting[spot];
        let limit = self.time_limit(&self.waiting[spot]);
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
        self.waiting.strike_out(spot, record.has_several_places);
        self.plan.note_start(now, end - now, &holding);
        decisions.started.push(Waiting { job, cores: Cores(cores), duration });
        self.occupy(slot, holding);
        self.tell_policy(slot, |policy, job| policy.on_started(job, now));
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
        self.tell_plans(end, &holding, Room::minus);
        self.nodes.take(slot, end, holding);
    }

    pub(super) fn vacate(&mut self, slot: u32) -> Holding {
        let Run { end, expected_end, .. } = *self.records[slot as usize].run();
        let holding = self.nodes.release(slot, end);
        self.tell_plans(end, &holding, Room::plus);
        self.running.remove(total(&holding), expected_end.as_micros());
        self.count_running_guest(slot, &holding, Lent::stop, Load::remove);
        if let Some(ends) = &mut self.expected_ends {
            ends.remove(ends.partition_point(|&other| other < (expected_end, slot)));
        }
        holding
    }

    #[inline]
    fn tell_plans(
        &mut self,
        end: Time,
        holding: &Holding,
        change: impl Fn(Room, Room) -> Room + Copy,
    ) {
        self.plan.note_running(&self.nodes, (end, holding), change);
        if let Some(plan) = &mut self.spare_plan {
            plan.note_running(&self.nodes, (end, holding), change);
        }
    }

    /// Takes running jobs off their nodes and out of all counts, and gives what they held.
    pub(super) fn take_off(&mut self, slots: &[u32]) -> Vec<Holding> {
        let take_off = |&slot| {
            let holding = self.vacate(slot);
            self.count_out(slot, &holding);
            holding
        };
        slots.iter().map(take_off).collect()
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
    fn count_out(&mut self, slot: u32, holding: &Holding) {
        let record = &self.records[slot as usize];
        let (run, class) = (record.run(), self.classes.get(record.class));
        let given = run.given.as_ref().unwrap_or(holding);
        self.counters.release((record.job, &class.claim), &run.charge, given);
        self.tenancy.count(class, given, NodeCounts::remove);
    }

    /// Frees all that a running job holds.
    pub(super) fn finish(&mut self, job: JobId, now: Time) {
        let slot = self.slots.remove(&job).expect("a job ended twice");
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
        let Record { class, run, .. } = self.records.remove(slot as usize);
        if let Some(stopped) = &mut self.stopped {
            stopped.push((job, class, run.and_then(|run| run.given).unwrap_or(holding)));
        }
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
        Some(self.allocation_of(
            record.class,
            run.given.as_ref().unwrap_or(self.nodes.holding(slot)),
            true,
        ))
    }

    /// The same of a job that has just stopped.
    pub(super) fn take_allocation(&mut self, job: JobId, lists_nodes: bool) -> Option<Allocation> {
        let stopped = self.stopped.as_mut()?;
        let (_, class, holding) = stopped.swap_remove(stopped.iter().position(|own| own.0 == job)?);
        Some(self.allocation_of(class, &holding, lists_nodes))
    }

    #[inline]
    fn allocation_of(&self, class: u32, holding: &Holding, lists_nodes: bool) -> Allocation {
        let (cores, gpus) = total(holding);
        let mut allocation = Allocation {
            partition: self.classes.get(class).place.partition,
            nodes: Vec::new(),
            pilot: None,
            shares: SmallVec::new(),
            cores: Cores(cores),
            gpus,
            memory: Bytes(holding.iter().fold(0, |sum, part| part.1.memory.saturating_add(sum))),
        };
        if lists_nodes {
            let on_nodes = holding.iter().filter(|_| self.classes.layout.has_nodes());
            allocation.nodes.extend(on_nodes.map(|part| part.0 as usize));
            allocation.shares.extend(holding.iter().map(|part| Cores(part.1.cores)));
        }
        allocation
    }
}
