//! When each pass is made.

use std::fmt;

use super::passes::{Depth, Scratch};
use super::state::ClusterState;
use super::view::{self, ClusterView};
use super::{passes, preemption, reasons};
use crate::model::{
    Allocation, Discipline, Job, JobId, Passes, Preemption, Site, Span, Time, World,
};
use crate::queue::decisions::{Decisions, Reason, Stop};
use crate::queue::forecast::{GuestLoad, Status, View};
use crate::queue::order::{QueuePolicy, Refresh};

pub(crate) struct ClusterQueue {
    state: ClusterState,
    scratch: Scratch,
    site: Site,
    depth: Option<Depth>,
    /// Slurm's intervals. With none, every pass is a full one.
    timing: Option<Passes>,
    refresh: Refresh,
    /// When the ranks are next out of date.
    stale_from: Time,

    /// When the main pass next goes through the whole line, and when backfilling is next due. Neither is
    /// due while it could only repeat itself, so an idle stretch costs nothing.
    full_pass_at: Time,
    backfill_at: Time,
    /// Whether some job had room at the last backfill pass, so that another order might start it.
    had_candidate: bool,
    /// The time of the pass that has been asked for.
    alarm: Time,
}

impl ClusterQueue {
    pub(crate) fn new(world: &World, site: &Site, policy: Option<Box<dyn QueuePolicy>>) -> Self {
        let passes = site.cluster.as_ref().map(|cluster| cluster.passes).unwrap_or_default();
        let timing = (site.queue == Discipline::Slurm).then_some(passes);
        let on_nodes = timing.filter(|_| !site.nodes().is_empty());
        let all = Depth {
            jobs: u32::MAX,
            of_a_user: None,
            of_a_partition: None,
            reservations: u32::MAX,
            is_easy: false,
            window: None,
            resolution: Span::ZERO,
        };
        let depth = match site.queue {
            Discipline::Fcfs => None,
            Discipline::Easy => Some(Depth { is_easy: true, window: Some(Span::LIMIT), ..all }),
            Discipline::Conservative => Some(all),
            Discipline::Slurm => passes.backfill.then_some(Depth {
                jobs: passes.bf_max_job_test,
                of_a_user: passes.bf_max_job_user,
                of_a_partition: passes.bf_max_job_part,
                reservations: passes.reservations.unwrap_or(u32::MAX),
                is_easy: false,
                window: Some(passes.bf_window),
                resolution: on_nodes.map_or(Span::ZERO, |passes| passes.bf_resolution),
            }),
        };
        Self {
            refresh: Refresh::Never,
            state: ClusterState::new(world, site, policy, on_nodes),
            scratch: Scratch::default(),
            site: site.clone(),
            depth,
            timing,
            stale_from: Time::ZERO,

            full_pass_at: Time::NEVER,
            backfill_at: Time::NEVER,
            had_candidate: false,
            alarm: Time::NEVER,
        }
    }

    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, eligible: Time, now: Time) {
        self.state.push(job, duration, eligible, now);
        self.state.has_news = true;
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        self.state.withdraw(job);
        self.state.has_news = true;
    }

    pub(crate) fn finish(&mut self, job: JobId, now: Time) {
        self.state.finish(job, now);
        self.state.has_news = true;
    }

    pub(crate) fn has_closed(&self, job: JobId, since: Time, now: Time) -> bool {
        let ClusterState { calendar, nodes, .. } = &self.state;
        let mut held = self.state.slot(job).into_iter().flat_map(|slot| nodes.holding(slot));
        held.any(|&(node, _)| calendar.has_closed(node as usize, since, now))
    }

    pub(crate) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        self.state.take_allocation(job)
    }

    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        let state = &mut self.state;
        state.arrived.drain(..).for_each(|slot| state.records[slot as usize].is_seen = true);
        if state.calendar.next_time() <= now {
            preemption::follow_calendar(state, now, decisions);
            self.state.has_news = true;
        }
        let has_news = std::mem::take(&mut self.state.has_news);
        if self.state.waiting.entries().is_empty() {
            (self.full_pass_at, self.backfill_at, self.had_candidate) =
                (Time::NEVER, Time::NEVER, false);
        } else {
            self.state.correct_predictions(now);
            let is_reordered = now >= self.stale_from && self.rerank(now);
            self.serve(has_news, is_reordered, now, decisions);
        }
        self.ask_for_pass(now)
    }

    /// Has the jobs ranked anew, unless no order could start one. Gives whether their order changed.
    fn rerank(&mut self, now: Time) -> bool {
        self.refresh = self.state.order.ask(|policy| policy.refresh()).unwrap_or(Refresh::Never);
        let (as_of, stale_from) = match self.refresh {
            Refresh::Never => {
                self.stale_from = Time::NEVER;
                return false;
            }
            Refresh::Every(period) => {
                let period = period.max(Span::from_secs(1));
                let next = next_multiple(now + Span::from_micros(1), period);
                (Time::from_micros(next.as_micros() - period.as_micros()), next)
            }
            Refresh::EveryPass => (now, now),
        };
        let may_preempt = self.state.cluster().preemption != Preemption::None;
        self.had_candidate = may_preempt || passes::any_has_room(&mut self.state, now);
        if !self.had_candidate {
            return false;
        }
        self.stale_from = stale_from;
        let status = Status { as_of, ..self.status(&self.site, now) };
        self.state.rerank(&status)
    }

    fn serve(&mut self, has_news: bool, is_reordered: bool, now: Time, decisions: &mut Decisions) {
        let (state, scratch) = (&mut self.state, &mut self.scratch);
        let Some(timing) = self.timing else {
            if has_news || is_reordered {
                passes::main(state, scratch, usize::MAX, now, decisions);
                self.had_candidate = match self.depth {
                    Some(depth) => passes::backfill(state, scratch, depth, now, decisions),
                    None => matches!(self.refresh, Refresh::Every(_)),
                };
            }
            return;
        };
        if has_news || is_reordered {
            self.had_candidate = true;
            if self.depth.is_some() {
                self.backfill_at = self.backfill_at.min(next_multiple(now, timing.bf_interval));
            }
        }
        if is_reordered {
            self.full_pass_at = self.full_pass_at.min(next_multiple(now, timing.sched_interval));
        }
        if self.full_pass_at <= now {
            self.full_pass_at = Time::NEVER;
            passes::main(state, scratch, usize::MAX, now, decisions);
        } else if has_news
            && passes::main(state, scratch, timing.default_queue_depth as usize, now, decisions)
        {
            self.full_pass_at = next_multiple(now + Span::from_micros(1), timing.sched_interval);
        }
        if let Some(depth) = self.depth.filter(|_| self.backfill_at <= now) {
            let started = decisions.started.len();
            self.had_candidate = passes::backfill(state, scratch, depth, now, decisions);
            let is_unsettled = decisions.started.len() > started;
            self.backfill_at = if is_unsettled {
                next_multiple(now + Span::from_micros(1), timing.bf_interval)
            } else {
                Time::NEVER
            };
        }
        if state.waiting.entries().is_empty() || state.nodes.free_cores() == 0 {
            self.backfill_at = Time::NEVER;
        }
    }

    /// The time of the next pass, unless an earlier one has been asked for or none is needed.
    fn ask_for_pass(&mut self, now: Time) -> Option<Time> {
        let state = &self.state;
        let mut next = self.full_pass_at.min(self.backfill_at);
        if !state.records.is_empty() {
            next = next.min(state.calendar.next_time());
        }
        // While nothing runs, only the calendar keeps a job waiting, and no order changes that.
        let is_contested = self.had_candidate
            && !state.waiting.entries().is_empty()
            && state.running.cores.jobs > 0;
        if is_contested && matches!(self.refresh, Refresh::Every(_)) && self.stale_from > now {
            next = next.min(self.stale_from);
        }
        if self.alarm <= now {
            self.alarm = Time::NEVER;
        }
        (next < self.alarm).then(|| {
            self.alarm = next;
            next
        })
    }

    pub(crate) fn start_by_evicting(
        &mut self,
        job: JobId,
        victims: &[JobId],
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        let state = &mut self.state;
        let is_free_to_start =
            |index: &usize| !state.is_held(&state.waiting.entries()[*index], now);
        let Some(index) = state.waiting.find(job).filter(is_free_to_start) else { return false };
        let running = victims
            .iter()
            .filter_map(|&victim| state.slot(victim))
            .filter(|&slot| state.records[slot as usize].run.is_some());
        let victims: Vec<(u32, Stop)> = running.map(|slot| (slot, Stop::Requeue)).collect();
        let entry = state.waiting.entries()[index];
        let allowed = state.classes.demand(entry.need).allowed.clone();
        let has_started =
            preemption::start_by_evicting(state, (index, &allowed), &victims, now, decisions);
        state.waiting.close_up();
        state.arrived.retain(|&slot| !has_started || slot != entry.slot);
        self.state.has_news |= has_started;
        has_started
    }

    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.state.seen_entries().map(|entry| entry.job)
    }

    pub(crate) fn running_jobs(&self) -> Vec<JobId> {
        let job = |&(end, slot): &(Time, u32)| (end, self.state.records[slot as usize].job);
        let mut running: Vec<_> = self.state.nodes.ends().iter().map(job).collect();
        running.sort_unstable();
        running.into_iter().map(|(_, job)| job).collect()
    }

    pub(crate) fn status(&self, site: &Site, now: Time) -> Status {
        ClusterView { state: &self.state, now, class: None }.status(site, now)
    }

    pub(crate) fn wait_behind_queue(
        &mut self,
        site: &Site,
        asker: (Job<'_>, GuestLoad),
        now: Time,
    ) -> Span {
        view::expected_wait(&mut self.state, site, asker, now)
    }

    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        view::wait_for_room(&mut self.state, &self.site, job, now)
    }

    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        self.state.allocation(self.state.slot(job)?)
    }

    pub(crate) fn reason(&self, job: JobId, now: Time) -> Option<Reason> {
        reasons::reason(&self.state, job, now)
    }

    pub(crate) fn is_in_policy(&self) -> bool {
        self.state.order.is_active
    }
}

impl fmt::Debug for ClusterQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClusterQueue").field("site", &self.site.name).finish_non_exhaustive()
    }
}

/// The first multiple of `period` that is not before `time`.
fn next_multiple(time: Time, period: Span) -> Time {
    Time::from_micros(
        time.as_micros().div_ceil(period.as_micros()).saturating_mul(period.as_micros()),
    )
}
