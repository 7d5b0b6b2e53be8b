//! When each pass is made.

use std::fmt;

use super::floor::Floor;
use super::line::Entry;
use super::passes::{Depth, Scratch};
use super::{evicting, outlook, passes};
use crate::model::{
    Allocation, Discipline, Job, JobId, Passes, Preemption, Site, Span, Time, World,
};
use crate::queue::decisions::{Decisions, Reason, Stop};
use crate::queue::queue_policy::{QueuePolicy, Refresh};
use crate::queue::status::Status;

pub(crate) struct ClusterQueue {
    floor: Floor,
    scratch: Scratch,
    site: Site,
    depth: Option<Depth>,
    /// Slurm's intervals. With none, every pass is a whole one.
    timing: Option<Passes>,
    refresh: Refresh,
    /// When the ranks are next out of date.
    stale_from: Time,
    /// Whether a job has come, gone or ended since the last pass.
    has_news: bool,
    /// When the main pass next goes through the whole line, and when backfilling is next due. Neither is
    /// due while it could only repeat itself, so an idle stretch costs nothing.
    whole_pass_at: Time,
    backfill_at: Time,
    /// Whether some job had room at the last backfill pass, so that another order might start it.
    had_hope: bool,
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
            floor: Floor::new(world, site, policy, on_nodes),
            scratch: Scratch::default(),
            site: site.clone(),
            depth,
            timing,
            stale_from: Time::ZERO,
            has_news: false,
            whole_pass_at: Time::NEVER,
            backfill_at: Time::NEVER,
            had_hope: false,
            alarm: Time::NEVER,
        }
    }

    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, eligible: Time, now: Time) {
        self.floor.push(job, duration, eligible, now);
        self.has_news = true;
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        self.floor.withdraw(job);
        self.has_news = true;
    }

    pub(crate) fn finish(&mut self, job: JobId, now: Time) {
        self.floor.finish(job, now);
        self.has_news = true;
    }

    pub(crate) fn has_closed(&self, job: JobId, since: Time, now: Time) -> bool {
        let Floor { calendar, machines, .. } = &self.floor;
        let mut held = self.floor.slot(job).into_iter().flat_map(|slot| machines.holding(slot));
        held.any(|&(node, _)| calendar.has_closed(node as usize, since, now))
    }

    pub(crate) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        self.floor.take_allocation(job)
    }

    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        let floor = &mut self.floor;
        floor.arrived.drain(..).for_each(|slot| floor.records[slot as usize].is_seen = true);
        if floor.calendar.next_time() <= now {
            evicting::follow_calendar(floor, now, decisions);
            self.has_news = true;
        }
        let has_news = std::mem::take(&mut self.has_news);
        if self.floor.line.entries().is_empty() {
            (self.whole_pass_at, self.backfill_at, self.had_hope) =
                (Time::NEVER, Time::NEVER, false);
        } else {
            self.floor.correct_predictions(now);
            let is_reordered = now >= self.stale_from && self.rerank(now);
            self.serve(has_news, is_reordered, now, decisions);
        }
        self.ask_for_pass(now)
    }

    /// Has the jobs ranked anew, unless no order could start one. Gives whether their order changed.
    fn rerank(&mut self, now: Time) -> bool {
        self.refresh = self.floor.order.ask(|policy| policy.refresh()).unwrap_or(Refresh::Never);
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
        let may_preempt = self.floor.cluster().preemption != Preemption::None;
        self.had_hope = may_preempt || passes::has_hope(&mut self.floor, now);
        if !self.had_hope {
            return false;
        }
        self.stale_from = stale_from;
        let status = Status { as_of, ..outlook::status(&self.floor, &self.site, now) };
        self.floor.rerank(&status)
    }

    fn serve(&mut self, has_news: bool, is_reordered: bool, now: Time, decisions: &mut Decisions) {
        let (floor, scratch) = (&mut self.floor, &mut self.scratch);
        let Some(timing) = self.timing else {
            if has_news || is_reordered {
                passes::main(floor, scratch, usize::MAX, now, decisions);
                self.had_hope = match self.depth {
                    Some(depth) => passes::backfill(floor, scratch, depth, now, decisions),
                    None => matches!(self.refresh, Refresh::Every(_)),
                };
            }
            return;
        };
        if has_news || is_reordered {
            self.had_hope = true;
            if self.depth.is_some() {
                self.backfill_at = self.backfill_at.min(next_multiple(now, timing.bf_interval));
            }
        }
        if is_reordered {
            self.whole_pass_at = self.whole_pass_at.min(next_multiple(now, timing.sched_interval));
        }
        if self.whole_pass_at <= now {
            self.whole_pass_at = Time::NEVER;
            passes::main(floor, scratch, usize::MAX, now, decisions);
        } else if has_news
            && passes::main(floor, scratch, timing.default_queue_depth as usize, now, decisions)
        {
            self.whole_pass_at = next_multiple(now + Span::from_micros(1), timing.sched_interval);
        }
        if let Some(depth) = self.depth.filter(|_| self.backfill_at <= now) {
            let started = decisions.started.len();
            self.had_hope = passes::backfill(floor, scratch, depth, now, decisions);
            let is_unsettled = decisions.started.len() > started;
            self.backfill_at = if is_unsettled {
                next_multiple(now + Span::from_micros(1), timing.bf_interval)
            } else {
                Time::NEVER
            };
        }
        if floor.line.entries().is_empty() || floor.machines.free_cores() == 0 {
            self.backfill_at = Time::NEVER;
        }
    }

    /// The time of the next pass, unless an earlier one has been asked for or none is needed.
    fn ask_for_pass(&mut self, now: Time) -> Option<Time> {
        let floor = &self.floor;
        let mut next = self.whole_pass_at.min(self.backfill_at);
        if !floor.records.is_empty() {
            next = next.min(floor.calendar.next_time());
        }
        // While nothing runs, only the calendar keeps a job waiting, and no order changes that.
        let is_contested =
            self.had_hope && !floor.line.entries().is_empty() && floor.running.jobs > 0;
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
        let floor = &mut self.floor;
        let is_free_to_start = |index: &usize| !floor.is_held(&floor.line.entries()[*index], now);
        let Some(index) = floor.line.find(job).filter(is_free_to_start) else { return false };
        let running = victims
            .iter()
            .filter_map(|&victim| floor.slot(victim))
            .filter(|&slot| floor.records[slot as usize].run.is_some());
        let victims: Vec<(u32, Stop)> = running.map(|slot| (slot, Stop::Requeue)).collect();
        let entry = floor.line.entries()[index];
        let allowed = floor.classes.demand(entry.need).allowed.clone();
        let has_started =
            evicting::start_by_evicting(floor, (index, &allowed), &victims, now, decisions);
        floor.line.close_up();
        floor.arrived.retain(|&slot| !has_started || slot != entry.slot);
        self.has_news |= has_started;
        has_started
    }

    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        let is_shown = |entry: &&Entry| {
            let record = &self.floor.records[entry.slot as usize];
            record.is_seen && record.class == entry.class
        };
        self.floor.line.entries().iter().filter(is_shown).map(|entry| entry.job)
    }

    pub(crate) fn running_jobs(&self) -> Vec<JobId> {
        self.floor
            .machines
            .ends()
            .iter()
            .map(|&(_, slot)| self.floor.records[slot as usize].job)
            .collect()
    }

    pub(crate) fn status(&self, now: Time) -> Status {
        outlook::status(&self.floor, &self.site, now)
    }

    pub(crate) fn expected_wait(&mut self, job: Job<'_>, now: Time) -> Span {
        outlook::least_wait(&mut self.floor, &self.site, job, now, outlook::wait_in_line)
    }

    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        outlook::least_wait(&mut self.floor, &self.site, job, now, outlook::wait_for_room)
    }

    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        self.floor.allocation(self.floor.slot(job)?)
    }

    pub(crate) fn reason(&self, job: JobId, now: Time) -> Option<Reason> {
        outlook::reason(&self.floor, job, now)
    }

    pub(crate) fn is_in_policy(&self) -> bool {
        self.floor.order.is_active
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
