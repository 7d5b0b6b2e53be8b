//! What a forecast sees of a cluster: all of it, or the nodes that one job may use and its rivals for them.

use fixedbitset::FixedBitSet;

use super::classes::Class;
use super::records::Record;
use super::state::{ClusterState, snapshot};
use crate::model::accounting::Scope;
use crate::model::cluster::{Measure, Resource};
use crate::model::{Cores, Job, Site, Span, Time};
use crate::queue::forecast::{Inbound, Lent, Load, NodeLoad, Size, Status, View};
use crate::queue::limits::Hold;
use crate::queue::nodes::total;

pub(super) struct ClusterView<'a> {
    pub(super) state: &'a ClusterState,
    pub(super) now: Time,
    /// That of the job that asks.
    pub(super) class: Option<&'a Class>,
    /// Whether a guest asks.
    pub(super) is_guest: bool,
}

impl ClusterView<'_> {
    /// The nodes that it sees, unless that is all.
    fn allowed(&self) -> Option<&FixedBitSet> {
        let classes = &self.state.classes;
        let open = self.is_guest.then_some(&classes.open_to_guests);
        self.class.map(|own| classes.demand(own.need).allowed).or(open).filter(|own| !own.is_full())
    }

    /// What the nodes offer to a guest, under the cap on GPUs and memory.
    fn under_cap(&self, nodes: NodeLoad) -> NodeLoad {
        let ClusterState { classes, counters, lent_gpus: [waiting, running], .. } = self.state;
        let caps = &classes.layout.guest_limits;
        let room = |cap: Option<u64>, resource| {
            cap.map_or(u64::MAX, |cap| cap.saturating_sub(counters.held_by_guests(resource)))
        };
        let gpus = room(caps.gpus.map(u64::from), Resource::Gpus);
        let gpu_work = running.left_at(self.now).seconds() + waiting.seconds();
        let gpu_wait_s = gpu_work / f64::from(caps.gpus.unwrap_or(0).max(1));
        nodes.under_cap((gpus, room(caps.memory.map(|cap| cap.0), Resource::Memory)), gpu_wait_s)
    }

    /// Whether a class would wait that long for its number of cores alone.
    fn lacks_only_cores(&mut self, class: &Class, wait: Span) -> bool {
        let (demand, now) = (self.state.classes.demand(class.need), self.now);
        let free = demand.allowed.ones().map(|node| self.state.nodes.free(node).cores).sum();
        let lacking = Cores(demand.shape.cores) - Cores(free);
        let freed = self.time_to_free(lacking, now).filter(|_| lacking > Cores(0));
        freed.is_some_and(|(time, _)| wait <= (time - now).max(Span::from_micros(1)))
    }

    /// The waiting job in `slot`, if it stands before the job that asks and wants some of the same nodes.
    fn rival(&self, slot: u32, class: u32) -> Option<Size> {
        let ClusterState { classes, nodes, .. } = self.state;
        let (other, demand) = (classes.get(class), classes.demand(classes.get(class).need));
        let is_rival = self.class.is_none_or(|own| {
            other.precedence >= own.precedence
                && !demand.allowed.is_disjoint(classes.demand(own.need).allowed)
        });
        let ((cores, gpus), duration) =
            (self.state.size(slot), self.state.records[slot as usize].duration);
        let may_fit = || self.state.has_news && nodes.has_room(demand);
        let is_capped = self.state.is_capped(class);
        is_rival.then(|| Size {
            cores: Cores(cores),
            gpus,
            duration,
            may_fit: may_fit(),
            is_capped,
        })
    }
}

impl View for ClusterView<'_> {
    fn running(&mut self, site: &Site, now: Time) -> Status {
        let ClusterState { nodes, classes, queued, running, .. } = self.state;
        let mut running = *running;
        for &(end, slot) in self.state.expected_ends().iter().take_while(|own| own.0 < now) {
            running.remove(total(nodes.holding(slot)), end.as_micros());
        }
        let mut status = Status::of_idle(site, now);
        status.free = Cores(nodes.free_cores());
        status.running_work = running.cores.left_at(now).seconds();
        let (allowed, mut idle) = (self.allowed(), nodes.idle_count() as usize);
        if let Some(allowed) = allowed {
            let (busy, mut idle_here) = (status.cores - status.free, 0);
            (status.cores, status.free) = (Cores(0), Cores(0));
            for (all, free) in
                allowed.ones().map(|node| (nodes.all(node).cores, nodes.free(node).cores))
            {
                status.cores += Cores(all);
                status.free += Cores(free);
                idle_here += usize::from(free == all);
            }
            idle = idle.min(idle_here);
            // The jobs on these nodes are taken to be like the others.
            status.running_work *=
                f64::from((status.cores - status.free).0) / f64::from(busy.0.max(1));
            status.cores = status.cores.max(Cores(1));
        }
        if classes.layout.has_nodes() {
            let gpu_work = running.gpus.left_at(now).seconds() + queued.gpus.seconds();
            let usable =
                nodes.with_free_cores().ones().filter(|&node| allowed.is_none_or(|own| own[node]));
            let gpu_wait_s = gpu_work / nodes.gpus().max(1) as f64;
            status.nodes = NodeLoad::new(usable.map(|node| nodes.free(node)), idle, gpu_wait_s);
            if self.is_guest && self.state.lent.is_some() {
                status.nodes = self.under_cap(status.nodes);
            }
        }
        status
    }

    fn queued(&self) -> Load {
        self.state.queued.cores
    }

    fn is_selective(&self) -> bool {
        true
    }

    fn lent(&self) -> Option<Lent> {
        self.state.lent
    }

    fn has_news(&self) -> bool {
        self.state.has_news
    }

    fn waiting(&self) -> impl Iterator<Item = Size> {
        self.state.contenders(self.now).filter_map(|entry| self.rival(entry.slot, entry.class))
    }

    fn arrivals(&self) -> usize {
        self.state.arrived.len()
    }

    fn arrival(&self, index: usize) -> Option<Size> {
        let slot = self.state.arrived[index];
        let Record { class, duration, eligible, .. } = self.state.records[slot as usize];
        let is_held = eligible > self.now
            || self.state.counters.hold(&self.state.classes.get(class).claim, duration).is_some();
        self.rival(slot, class).filter(|_| !is_held)
    }

    fn time_to_free(&mut self, lacking: Cores, now: Time) -> Option<(Time, Cores)> {
        let (nodes, mut freed, mut time) = (&self.state.nodes, Cores(0), now);
        let allowed = self.allowed();
        let may_use = |node: usize| allowed.is_none_or(|allowed| allowed[node]);
        for &(end, slot) in self.state.expected_ends() {
            if freed >= lacking && end > time {
                break;
            }
            let usable = nodes.holding(slot).iter().filter(|part| may_use(part.0 as usize));
            freed += Cores(usable.map(|part| part.1.cores).sum());
            time = end.max(now);
        }
        (freed >= lacking).then(|| (time, freed - lacking))
    }
}

/// The load that a job meets, in the partition where it would wait least.
pub(super) fn status_for(
    state: &mut ClusterState,
    site: &Site,
    (job, inbound): (Job<'_>, Option<&Inbound>),
    now: Time,
) -> Status {
    let (classes, limit) = (state.classes_of(job), site.time_to_run(job.estimate(), now));
    let duration = predicted(state, job, limit, now);
    let statuses = classes.into_iter().map(|index| {
        let mut least = wait_in_class(state, index, duration, now);
        let class = state.classes.get(index);
        let mut view = ClusterView { state, now, class: Some(class), is_guest: inbound.is_some() };
        if view.lacks_only_cores(class, least) {
            least = Span::ZERO;
        } else if !state.plans_by_estimates() {
            // The plan gives a year to a job that has no time limit, so it tells only that there is no room.
            least = least.min(Span::from_secs(1));
        }
        // The forecast knows more of the cap on cores than that it is full.
        let is_cap = |hold| matches!(hold, Hold::Limit(bound) if bound.scope == Scope::Guests && bound.measure == Measure::Held(Resource::Cores));
        if state.counters.hold(&class.claim, limit).is_some_and(|hold| !is_cap(hold)) {
            // A job that a limit holds waits at least for some job to end.
            let first_end = state.expected_ends().first().map_or(now, |own| own.0);
            least = least.max(first_end - now).max(Span::from_secs(1));
        }
        let mut status = view.status_for(site, (job, inbound), least, now);
        // A status goes by the job's estimate, so its window is as much longer as that is.
        if status.window_end > now {
            status.window_end += limit - duration;
        }
        status
    });
    statuses.min_by_key(|status| status.expected_wait(job, now)).expect("the job fits")
}

/// How long the site expects a job to take whose estimate comes to `limit`.
fn predicted(state: &mut ClusterState, job: Job<'_>, limit: Span, now: Time) -> Span {
    let prediction =
        state.policies.predictor.ask(|policy| policy.predict(job, now).min(Span::LIMIT));
    prediction.map_or(limit, |own| own.scaled(limit, job.estimate()))
}

/// How long a job would wait if no other did.
pub(super) fn wait_for_room(
    state: &mut ClusterState,
    site: &Site,
    job: Job<'_>,
    now: Time,
) -> Span {
    let (duration, classes) = (site.time_to_run(job.estimate(), now), state.classes_of(job));
    let waits = classes.into_iter().map(|class| {
        let lent = state.lent.filter(|_| state.is_capped(class));
        wait_in_class(state, class, duration, now)
            .max(lent.map_or(Span::ZERO, |lent| lent.wait_for(job.cores(), now)))
    });
    waits.min().unwrap_or(Span::LIMIT)
}

fn wait_in_class(state: &mut ClusterState, class: u32, duration: Span, now: Time) -> Span {
    state.with_spare_plan(|state, plan| {
        let demand = state.classes.demand(state.classes.get(class).need);
        if plan.lets_start(snapshot!(state, now), demand, duration) {
            return Span::ZERO;
        }
        let start = plan.earliest(snapshot!(state, now), demand, duration, Time::NEVER);
        // With no start in sight, nodes are down.
        (start.unwrap_or(state.calendar.next_time()) - now).clamp(Span::INSTANT, Span::LIMIT)
    })
}
