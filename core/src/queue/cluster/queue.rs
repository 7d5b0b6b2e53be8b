//! When each pass is made.

use std::fmt;

use super::backfill_pass::BackfillPass;
use super::main_pass::MainPass;
use super::outages::{self, EndlessOutages};
use super::preemption::{self, Victim};
use super::starting::Outcome;
use super::state::ClusterState;
use super::view::{self, ClusterView};
use super::{obstacles, predictions, reasons, reclaim, sharing};
use crate::model::{Allocation, Cause, Job, JobId, Report, Site, SiteId, Span, Time, World};
use crate::queue::decisions::{Claimants, Decisions, Reason, Stop, Waiter};
use crate::queue::forecast::{Inbound, Status, View};
use crate::queue::order::Refresh;
use crate::queue::policies::QueuePolicies;

pub(crate) struct ClusterQueue {
    state: ClusterState,
    main: MainPass,
    backfill: Option<BackfillPass>,
    endless: EndlessOutages,
    site: Site,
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
    pub(crate) fn new(world: &World, id: SiteId, policies: QueuePolicies) -> Self {
        let (site, state) = (world.site(id), ClusterState::new(world, id, policies));
        Self {
            main: MainPass::new(&state),
            backfill: BackfillPass::new(site.queue, &state),
            endless: EndlessOutages::default(),
            state,
            site: site.clone(),
            refresh: Refresh::Never,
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

    pub(crate) fn withdraw(&mut self, job: JobId, now: Time) {
        self.state.withdraw(job, now);
        self.state.has_news = true;
    }

    #[inline]
    pub(crate) fn learn_from(&mut self, job: JobId, now: Time) {
        predictions::learn(&mut self.state, job, now);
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

    pub(crate) fn take_allocation(&mut self, job: JobId, lists_nodes: bool) -> Option<Allocation> {
        self.state.take_allocation(job, lists_nodes)
    }

    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        let state = &mut self.state;
        if state.calendar.next_time() <= now {
            outages::follow_calendar(state, &mut self.endless, now, decisions);
            state.has_news = true;
        }
        self.endless.review(state);
        state.arrived.drain(..).for_each(|slot| state.records[slot as usize].is_seen = true);
        preemption::end_grace(state, &mut self.main.signalled, now, decisions);
        sharing::resume(state, now, decisions);
        let mut is_due = state.counters.advance(now);
        while state.alarms.first().is_some_and(|&alarm| alarm <= now) {
            is_due |= state.alarms.pop_first().is_some();
        }
        let has_news = std::mem::take(&mut state.has_news);
        if state.waiting.is_empty() {
            (self.full_pass_at, self.backfill_at, self.had_candidate) =
                (Time::NEVER, Time::NEVER, false);
        } else {
            predictions::correct(state, now);
            is_due |= now >= self.stale_from && self.rerank(now);
            if has_news || is_due {
                self.state.sort();
            }
            self.serve(has_news, is_due, now, decisions);
            // Those that cannot be filed are looked at again only when as many have come.
            let state = &mut self.state;
            state.unfiled = state.unfiled.min(state.waiting.loose_count());
            if self.refresh == Refresh::Never
                && state.may_file()
                && state.waiting.loose_count() > 2 * state.unfiled
            {
                state.file(None, now);
            }
        }
        self.ask_for_pass(now)
    }

    /// Whether any job could start if it stood first.
    fn any_has_room(&mut self, now: Time) -> bool {
        let state = &mut self.state;
        let is_reserved = |state: &ClusterState| {
            let reserved =
                state.waiting.loose().filter(|own| state.reservation_of(own.1, now).is_some());
            reserved
                .map(|own| state.classes.demand(own.1.need))
                .any(|demand| state.nodes.has_room(demand))
        };
        self.main.may_overcommit
            || state.nodes.free_cores() > 0
                && (state.any_with_room(now, |_, _| true)
                    || state.calendar.first_reserved() < Time::NEVER && is_reserved(state))
    }

    /// Has the jobs ranked anew, unless no order could start one. Gives whether their order changed.
    fn rerank(&mut self, now: Time) -> bool {
        let traits = self.state.policies.order.ask(|policy| (policy.refresh(), policy.preempts()));
        (self.refresh, self.state.order_preempts) = traits.unwrap_or((Refresh::Never, false));
        self.main.may_overcommit |= self.state.order_preempts;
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
        self.had_candidate = self.any_has_room(now);
        if !self.had_candidate {
            return false;
        }
        self.stale_from = stale_from;
        let status = Status { as_of, ..self.status(&self.site, now) };
        // The ranks of running jobs may have changed too.
        let is_changed = self.state.rerank(&status) || self.state.order_preempts;
        if self.state.may_file() {
            self.state.file(Some(as_of), now);
        }
        is_changed
    }

    /// Makes the passes that are due. `is_due` says that time alone may have let a job start.
    fn serve(&mut self, has_news: bool, is_due: bool, now: Time, decisions: &mut Decisions) {
        let Self { state, main, backfill, site, .. } = self;
        let Some(slurm) = &state.slurm else {
            if has_news || is_due {
                main.run(state, usize::MAX, now, decisions);
                self.had_candidate = match backfill {
                    Some(backfill) => in_backfill_order(state, site, now, |state| {
                        backfill.run(state, &mut main.signalled, now, decisions)
                    }),
                    None => matches!(self.refresh, Refresh::Every(_)),
                };
            }
            return;
        };
        let (sched_interval, bf_interval, depth) =
            (slurm.sched_interval, slurm.bf_interval, slurm.default_queue_depth);
        if has_news || is_due {
            self.had_candidate = true;
            if backfill.is_some() {
                self.backfill_at = self.backfill_at.min(next_multiple(now, bf_interval));
            }
        }
        if is_due {
            self.full_pass_at = self.full_pass_at.min(next_multiple(now, sched_interval));
        }
        let after_now = |interval| next_multiple(now + Span::from_micros(1), interval);
        if self.full_pass_at <= now {
            self.full_pass_at = Time::NEVER;
            main.run(state, usize::MAX, now, decisions);
        } else if has_news && main.run(state, depth as usize, now, decisions) {
            self.full_pass_at = after_now(sched_interval);
        }
        if let Some(backfill) = backfill.as_mut().filter(|_| self.backfill_at <= now) {
            let started = decisions.started.len();
            self.had_candidate = in_backfill_order(state, site, now, |state| {
                backfill.run(state, &mut main.signalled, now, decisions)
            });
            let is_unsettled = decisions.started.len() > started;
            self.backfill_at = if is_unsettled { after_now(bf_interval) } else { Time::NEVER };
        }
        if state.waiting.is_empty() || state.nodes.free_cores() == 0 && !main.may_overcommit {
            self.backfill_at = Time::NEVER;
        }
    }

    /// The time of the next pass, unless an earlier one has been asked for or none is needed.
    fn ask_for_pass(&mut self, now: Time) -> Option<Time> {
        let state = &self.state;
        let mut next = self.full_pass_at.min(self.backfill_at);
        if !state.records.is_empty() {
            next = next
                .min(state.calendar.next_time())
                .min(state.alarms.first().copied().unwrap_or(Time::NEVER));
        }
        if !state.waiting.is_empty() {
            next = next.min(state.counters.next_fall());
        }
        // While nothing runs, only the calendar keeps a job waiting, and no order changes that.
        let is_contested = (self.had_candidate || state.order_preempts)
            && !state.waiting.is_empty()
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
        let Some(spot) = state.spot(job) else { return false };
        let running = victims
            .iter()
            .filter_map(|&victim| state.slot(victim))
            .filter(|&slot| state.records[slot as usize].run.is_some());
        let (slots, entry): (Vec<u32>, _) = (running.collect(), state.waiting[spot]);
        let signalled = &mut self.main.signalled;
        let mut start = |state: &mut ClusterState, slots: &[u32], decisions: &mut Decisions| {
            let victim = |&slot| Victim { slot, stop: Some(Stop::Requeue), grace: Span::ZERO };
            let victims: Vec<Victim> = slots.iter().map(victim).collect();
            sharing::give_back(state);
            state.plan.clear();
            let victims = (&victims[..], &mut *signalled);
            preemption::start_by_evicting(state, (spot, None), victims, now, decisions)
                == Outcome::Started
        };
        let mut has_started = !state.is_held(&entry, now) && start(state, &slots, decisions);
        if !has_started {
            let Some(needed) = reclaim::in_the_way(state, &entry, &slots, now) else {
                return false;
            };
            needed.into_iter().for_each(|slot| state.stop(slot, Stop::Requeue, now, decisions));
            has_started = start(state, &[], decisions);
        }
        state.waiting.close_up();
        state.arrived.retain(|&slot| !has_started || slot != entry.slot);
        self.state.has_news |= has_started || !decisions.stopped.is_empty();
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
        ClusterView { state: &self.state, now, class: None, is_guest: false }.status(site, now)
    }

    pub(crate) fn status_for_guests(&self, site: &Site, inbound: &Inbound, now: Time) -> Status {
        ClusterView { state: &self.state, now, class: None, is_guest: true }
            .status_for_guests(site, inbound, now)
    }

    pub(crate) fn status_for(&mut self, asker: (Job<'_>, Option<&Inbound>), now: Time) -> Status {
        view::status_for(&mut self.state, &self.site, asker, now)
    }

    pub(crate) fn treats_as_any_guest(&mut self, job: Job<'_>) -> bool {
        self.state.classes_of(job).into_iter().all(|class| {
            let (classes, class) = (&self.state.classes, self.state.classes.get(class));
            *classes.demand(class.need).allowed == classes.open_to_guests
                && class.claim.has_only_the_cap()
        })
    }

    pub(crate) fn claimants(&mut self, who: Claimants<'_>, now: Time) -> Vec<JobId> {
        reclaim::claimants(&mut self.state, self.site.queue, who, now)
    }

    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        view::wait_for_room(&mut self.state, &self.site, job, now)
    }

    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        self.state.allocation(self.state.slot(job)?)
    }

    pub(crate) fn reason(&mut self, job: JobId, now: Time) -> Option<Reason> {
        reasons::reason(&mut self.state, job, now)
    }

    pub(crate) fn waiter(&mut self, job: Job<'_>, now: Time) -> Waiter {
        obstacles::waiter(&mut self.state, job, now)
    }

    pub(crate) fn cause(&mut self, waiter: &Waiter, now: Time) -> Cause {
        obstacles::nearest(&mut self.state, waiter, now).1.cause()
    }

    pub(crate) fn looks(&self) -> u64 {
        self.state.waiting.looks() + self.state.calendar.looks()
    }

    pub(crate) fn policies(&self) -> &QueuePolicies {
        &self.state.policies
    }

    pub(crate) fn report(&mut self, report: &mut Report) {
        self.state.policies.report(report);
    }
}

/// Makes a pass with the waiting jobs in the site's backfill order, if it has one.
#[inline]
fn in_backfill_order(
    state: &mut ClusterState,
    site: &Site,
    now: Time,
    pass: impl FnOnce(&mut ClusterState) -> bool,
) -> bool {
    // Behind the first job, it takes two to have an order.
    if !state.policies.backfill_order.is_filled()
        || state.waiting.len() < 3
        || state.nodes.free_cores() == 0
    {
        return pass(state);
    }
    let status = ClusterView { state, now, class: None, is_guest: false }.status(site, now);
    state.sort_for_backfill(&status);
    let had_candidate = pass(state);
    state.sort();
    had_candidate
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
