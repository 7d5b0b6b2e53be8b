//! All that is at a site. `waiting.rs` and `running.rs` have what happens to it when a job comes, starts or ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::classes::Classes;
use super::records::{Loads, Record};
use super::tenancy::Tenancy;
use crate::model::layout::Layout;
use crate::model::{
    Cluster, Cores, Discipline, GuestPriority, Job, JobId, Passes, Preemption, Request, Resources,
    SiteId, Span, Time, World,
};
use crate::queue::backfill::Plan;
use crate::queue::calendar::{Calendar, Period};
use crate::queue::forecast::{Lent, Load};
use crate::queue::limits::Counters;
use crate::queue::nodes::{Holding, Nodes};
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
    /// How many entries were left loose when they were last filed.
    pub(super) unfiled: usize,
    pub(super) nodes: Nodes,
    pub(super) counters: Counters,
    pub(super) tenancy: Tenancy,
    pub(super) calendar: Calendar,
    pub(super) plan: Plan,
    /// For the questions that are asked between passes.
    pub(super) spare_plan: Option<Box<Plan>>,
    pub(super) records: Slab<Record>,
    pub(super) slots: FxHashMap<JobId, u32>,
    /// The slots of the jobs that have come since the last pass.
    pub(super) arrived: Vec<u32>,
    /// The slots of the running jobs that hold fewer cores than they were given, oldest first.
    pub(super) short_of_cores: Vec<u32>,
    /// The jobs that were requeued and are yet to come back, with the time of that.
    pub(super) requeued: FxHashMap<JobId, Time>,
    /// How long the jobs that the queue order preempted have run here, until they come back.
    pub(super) attained: FxHashMap<JobId, Span>,
    /// The times at which a job may start though nothing else has happened.
    pub(super) alarms: BTreeSet<Time>,
    pub(super) queued: Loads,
    /// Its microseconds are those from the clock's zero to the jobs' expected ends.
    pub(super) running: Loads,
    /// The guests, if there is a cap on them.
    pub(super) lent: Option<Lent>,
    /// Whether no job of the site ever stands behind a guest.
    pub(super) guests_stand_last: bool,
    /// The GPUs of those that wait, and of those that run.
    pub(super) lent_gpus: [Load; 2],
    /// The running jobs by their expected ends, once a job has come whose planned end is another.
    pub(super) expected_ends: Option<Vec<(Time, u32)>>,
    /// The jobs that have just stopped, with their classes and what they held, at a site that has a cluster.
    pub(super) stopped: Option<Vec<(JobId, u32, Holding)>>,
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
        let nodes = Nodes::new(&layout);
        Self {
            guests_stand_last: layout.cluster.guest_priority == GuestPriority::Last
                && layout.cluster.preemption == Preemption::None
                && !policies.backfill_order.is_filled(),
            world: world.clone(),
            policies,
            waiting: WaitingList::new(&layout.cluster),
            unfiled: 0,
            counters: Counters::new(&layout.cluster),
            tenancy: Tenancy::default(),
            calendar: Calendar::new(&layout),
            plan,
            spare_plan: None,
            classes: Classes::new(layout, &nodes, slurm.is_some()),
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

    /// How long plans take a job to run in one of its classes.
    #[inline]
    pub(super) fn planned(&self, slot: u32, class: u32) -> Span {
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

    /// Whether the cap holds this job and all that stand behind it.
    #[inline]
    pub(super) fn is_rest_held(&self, entry: &Entry) -> bool {
        self.guests_stand_last
            && self.lent.is_some_and(|lent| lent.room() == Cores(0))
            && self.classes.get(entry.class).is_guest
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

    /// Looks at the site with a plan that has no reservations, and leaves that of the last pass as it is.
    #[inline]
    pub(super) fn with_spare_plan<R>(&mut self, look: impl FnOnce(&mut Self, &mut Plan) -> R) -> R {
        let new = || Box::new(Plan::new(&self.classes.layout, self.slurm.as_ref()));
        let mut plan = self.spare_plan.take().unwrap_or_else(new);
        plan.clear();
        let result = look(self, &mut plan);
        self.spare_plan = Some(plan);
        result
    }

    /// What accounting counts a job of a class as, on the nodes of `holding`.
    pub(super) fn resources(&self, class: u32, holding: &Holding) -> Resources {
        let (layout, place) = (&self.classes.layout, &self.classes.get(class).place);
        let mut held = layout.resources(holding.iter().map(|&(node, part)| (node as usize, part)));
        held.memory = held.memory.max(place.resources.memory);
        held.licenses.clone_from(&place.resources.licenses);
        layout.billed(held, place.partition.map(|index| &layout.cluster.partitions[index]))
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
}
