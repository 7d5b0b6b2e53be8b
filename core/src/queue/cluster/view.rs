//! What a forecast sees of a cluster: all of it, or the nodes that one job may use and its rivals for them.

use super::classes::Class;
use super::records::Record;
use super::state::{ClusterState, snapshot};
use crate::model::{Cores, Job, JobId, Site, Span, Time};
use crate::queue::backfill::Plan;
use crate::queue::forecast::{DEPTH, GuestLoad, Load, NodeLoad, Size, Status, View};
use crate::queue::nodes::total;

pub(super) struct ClusterView<'a> {
    pub(super) state: &'a ClusterState,
    pub(super) now: Time,
    /// That of the job that asks.
    pub(super) class: Option<&'a Class>,
}

impl ClusterView<'_> {
    fn may_use(&self, node: usize) -> bool {
        self.class.is_none_or(|own| self.state.classes.demand(own.need).allowed[node])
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
        is_rival.then(|| Size { cores: Cores(cores), gpus, duration, may_fit: may_fit() })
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
        if classes.layout.has_nodes() {
            let gpu_work = running.gpus.left_at(now).seconds() + queued.gpus.seconds();
            let rooms = nodes.with_free_cores().ones().map(|node| nodes.free(node));
            let gpu_wait_s = gpu_work / nodes.gpus().max(1) as f64;
            status.nodes = NodeLoad::new(rooms, nodes.idle_count() as usize, gpu_wait_s);
        }
        if let Some(allowed) = self.class.map(|own| classes.demand(own.need).allowed) {
            status.cores = Cores(allowed.ones().map(|node| nodes.all(node).cores).sum());
            status.free = Cores(allowed.ones().map(|node| nodes.free(node).cores).sum());
        }
        status
    }

    fn queued(&self) -> Load {
        let all = self.state.queued.cores;
        if self.class.is_none() {
            return all;
        }
        let (mut rivals, arrived) = (Load::default(), self.arrivals());
        for job in
            self.waiting().chain((0..arrived.min(DEPTH)).filter_map(|index| self.arrival(index)))
        {
            rivals.add(Load::of(job.cores.0, job.duration.as_micros()));
        }

        let looked_at = ((all.jobs as usize - arrived).min(DEPTH) + arrived.min(DEPTH)) as u32;
        if rivals.jobs == looked_at {
            return all;
        }
        // The jobs beyond those that were looked at are taken to be like them.
        let scale = |sum: u128| sum * u128::from(all.jobs) / u128::from(looked_at);
        let (jobs, units) = (scale(rivals.jobs.into()) as u32, scale(rivals.units.into()) as u64);
        Load { jobs, units, micros: scale(rivals.micros) }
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
        for &(end, slot) in self.state.expected_ends() {
            if freed >= lacking && end > time {
                break;
            }
            let usable = nodes.holding(slot).iter().filter(|part| self.may_use(part.0 as usize));
            freed += Cores(usable.map(|part| part.1.cores).sum());
            time = end.max(now);
        }
        (freed >= lacking).then(|| (time, freed - lacking))
    }
}

/// How long a job would wait, in the partition where that is least.
pub(super) fn expected_wait(
    state: &mut ClusterState,
    site: &Site,
    (job, guests): (Job<'_>, GuestLoad),
    now: Time,
) -> Span {
    let classes = state.classes_of(job);
    let waits = classes.into_iter().map(|index| {
        let class = state.classes.get(index);
        let mut view = ClusterView { state, now, class: Some(class) };
        let duration = site.time_to_run(job.estimate(), now);
        let mut least = wait_in_class(state, index, duration, now);
        if view.lacks_only_cores(class, least) {
            least = Span::ZERO;
        } else if !state.plans_by_estimates() {
            // The plan gives a year to a job that has no time limit, so it tells only that there is no room.
            least = least.min(Span::from_secs(1));
        }
        if state.counters.hold(&class.claim, duration).is_some() {
            // A job that a limit holds waits at least for some job to end.
            let first_end = state.expected_ends().first().map_or(now, |own| own.0);
            least = least.max(first_end - now).max(Span::from_secs(1));
        }
        view.expected_wait(site, (job, guests), least, now)
    });
    waits.min().unwrap_or(Span::LIMIT)
}

/// The same if no other job waited.
pub(super) fn wait_for_room(
    state: &mut ClusterState,
    site: &Site,
    job: Job<'_>,
    now: Time,
) -> Span {
    let (duration, classes) = (site.time_to_run(job.estimate(), now), state.classes_of(job));
    let waits = classes.into_iter().map(|class| wait_in_class(state, class, duration, now));
    waits.min().unwrap_or(Span::LIMIT)
}

fn wait_in_class(state: &ClusterState, class: u32, duration: Span, now: Time) -> Span {
    let demand = state.classes.demand(state.classes.get(class).need);
    let mut plan = Plan::new(&state.classes.layout, state.slurm.as_ref());
    if plan.lets_start(snapshot!(state, now), demand, duration) {
        return Span::ZERO;
    }
    let start =
        plan.reserve(snapshot!(state, now), JobId::new(0), demand, (duration, Time::NEVER), true);
    // With no start in sight, nodes are down.
    (start.unwrap_or(state.calendar.next_time()) - now).clamp(Span::from_micros(1), Span::LIMIT)
}
