//! A site taking its cores back from its guests.

use super::backlog::{sort_by_urgency, waited};
use super::ledger::Ledger;
use super::message::{Cx, Timer};
use super::parameters::Parameters;
use super::stake::Stake;
use crate::{Cores, Job, JobId, Span, Time};

/// A job that may move has this long to find cores elsewhere before guests are evicted for it.
const GRACE: Span = Span::from_secs(10);
/// How far into its queue a site looks for its own jobs.
const DEPTH: usize = 128;
/// How many of them, the most urgent, may try to displace guests at one time.
const DISPLACERS: usize = 4;
/// Once the first job has waited this long, only a job that is this many times shorter than its wait
/// may delay it.
const PATIENCE: Span = Span::from_hours(6);
const BREVITY: u64 = 20;

pub(super) struct Guard {
    parameters: Parameters,
    pub(super) ledger: Ledger,
    /// The site's jobs that its guests kept from starting when its queue last changed.
    kept_out: Vec<JobId>,
    /// When the earliest timer is due, until it has fired.
    alarm: Option<Time>,
}

impl Guard {
    pub(super) fn new(parameters: Parameters) -> Self {
        Self { parameters, ledger: Ledger::default(), kept_out: Vec::new(), alarm: None }
    }

    pub(super) fn stake(&self) -> Stake {
        if self.parameters.guards { self.ledger.stake() } else { Stake::UNLIMITED }
    }

    pub(super) fn audit(&mut self, cx: &Cx) {
        if self.parameters.guards {
            self.ledger.audit(cx);
        }
    }

    /// Whether a timer that was set for `due` still counts.
    pub(super) fn take_alarm(&mut self, due: Time) -> bool {
        self.alarm.take_if(|alarm| *alarm == due).is_some()
    }

    pub(super) fn on_change(&mut self, cx: &mut Cx) {
        let may_lose = self.ledger.guest_cores() > Cores(0) && cx.queue().next().is_some();
        self.kept_out = if may_lose { cx.kept_out() } else { Vec::new() };
    }

    /// Brings the ledger up to date, and evicts guests for a job that they keep out if the site's credit
    /// has run out. Gives whether it did. So many of its jobs are `yielding`, and wait outside the queue.
    pub(super) fn settle(&mut self, cx: &mut Cx, yielding: usize) -> bool {
        let status = cx.status();
        // A job that starts late ends late, so all that wait are taken to be delayed with it.
        let delayed = status.queued_jobs as usize + yielding;
        self.ledger.update(&status, if self.kept_out.is_empty() { 0 } else { delayed });
        let Some(&job) = self.kept_out.first().filter(|_| self.parameters.guards) else {
            return false;
        };
        self.audit(cx);
        let Some(credit) = self.ledger.credit() else { return false };
        let grace = if cx.job(job).is_movable() { GRACE } else { Span::ZERO };
        let due = (cx.now() + credit).max(cx.job(job).submit() + grace);
        if due == cx.now() {
            return cx.start_by_evicting(job, &self.ledger.guests());
        }
        if self.alarm.is_none_or(|alarm| due < alarm) {
            self.alarm = Some(due);
            cx.set_timer(due - cx.now(), Timer::Guard(due));
        }
        false
    }

    /// Evicts guests for an urgent job, if together they lose at most half the time that it has waited.
    pub(super) fn displace(&self, cx: &mut Cx) {
        let (here, now) = (cx.here(), cx.now());
        let Some(newest) = self.ledger.newest_guest().filter(|_| self.parameters.displaces) else {
            return;
        };
        let least_wait = (now - newest) * 2;
        let mut jobs = Vec::from_iter(cx.queue().take(DEPTH).filter(|job| job.home() == here));
        let Some(longest) = jobs.first().map(|&first| waited(first, now)) else { return };
        let free = cx.status().free;
        let room = free + self.ledger.guest_cores();
        let may_pass = |job: &Job| longest < PATIENCE || job.estimate() * BREVITY < longest;
        jobs.retain(|job| {
            waited(*job, now) >= least_wait
                && (may_pass(job) && free < job.cores() && job.cores() <= room
                    || self.kept_out.contains(&job.id()))
        });
        sort_by_urgency(&mut jobs, now);
        jobs.into_iter().take(DISPLACERS).any(|job| {
            let (guests, cores): (Vec<_>, Vec<_>) =
                self.ledger.fresh_guests(waited(job, now) / 2).unzip();
            let room = cores.into_iter().fold(free, |room, cores| room + cores);
            !guests.is_empty() && job.cores() <= room && cx.start_by_evicting(job.id(), &guests)
        });
    }
}
