//! The side of a site that finds cores elsewhere for its waiting jobs.

use std::collections::BTreeMap;

use super::backlog::Backlog;
use super::demand::{Demand, needs_no_more, stands_for};
use super::hosts::{DRAWS, Hosts};
use super::message::{Cx, Message, Timer};
use super::parameters::Parameters;
use super::stake::Stake;
use super::yielding::Yielding;
use crate::{Attempt, Ending, Job, JobId, Placement, Reply, SiteId, Span, Status, Verdict};

/// The pauses between further requests grow by half, from the one to the other.
const PAUSES: (Span, Span) = (Span::from_secs(10), Span::from_mins(30));
/// How many of a site's requests may stand at once, and how many one new job may restate.
const MOST_REQUESTS: usize = 128;
const MOST_RESTATED: usize = 8;
/// How many sites get a copy of a job that does not fit at home.
const COPIES: usize = 3;

pub(super) struct Borrower {
    parameters: Parameters,
    hosts: Hosts,
    backlog: Backlog,
    /// The messages that it may still cause.
    allowance: f64,
    /// This site's requests, by where they stand.
    asked: BTreeMap<SiteId, Demand>,
    is_asking: bool,
    pub(super) yielding: Yielding,
    pub(super) stake: Stake,
}

/// Whether a job may go to `host`, and its transfer and slowdown cost less than the move saves: its own
/// `wait`, and the time for which its work would hold up the others where the load is `own`.
fn should_move(cx: &Cx, job: Job, host: SiteId, wait: Span, own: &Status) -> bool {
    let saved_s = || {
        let relief_s = job.work() * f64::from(own.queued_jobs) / f64::from(own.cores.0);
        wait.max(own.expected_wait(job, cx.now())).as_secs_f64() + relief_s
    };
    cx.roster().fits(job, host) && cx.may_offer(job, host) && {
        let overhead = cx.roster().overhead(job, host);
        overhead.is_zero() || overhead.as_secs_f64() < saved_s()
    }
}

impl Borrower {
    pub(super) fn new(parameters: Parameters, hosts: Hosts) -> Self {
        Self {
            parameters,
            hosts,
            backlog: Backlog::default(),
            allowance: 0.0,
            asked: BTreeMap::new(),
            is_asking: false,
            yielding: Yielding::default(),
            stake: Stake::UNLIMITED,
        }
    }

    pub(super) fn on_job(&mut self, cx: &mut Cx, job: Job) -> Placement {
        self.allowance += self.parameters.budget;
        self.yielding.see(job);
        self.place(cx, job, true)
    }

    /// Finds a job a place to wait or, if it `is_new`, a host that had room.
    pub(super) fn place(&mut self, cx: &mut Cx, job: Job, is_new: bool) -> Placement {
        if !job.fits(cx.site()) {
            return self.lodge(cx, job);
        }
        if !self.hosts.may_take(job) {
            return Placement::Here;
        }
        let wait = cx.expected_wait(job);
        if is_new && !wait.is_zero() && self.stake.covers(job, wait, Span::ZERO) {
            let own = cx.status();
            let will_do = |host| should_move(cx, job, host, wait, &own);
            if let Some(host) = self.hosts.take_room(job, cx.now(), will_do) {
                cx.note(job.id(), format_args!("{} had room", cx.roster().name(host)));
                return Placement::Offer(host);
            }
        }
        self.enqueue(cx, job, wait)
    }

    /// Whether a job of the backlog should go to `host` if that has room. It is dear, so it is asked last.
    fn wants_to_go(&self, cx: &Cx, job: Job, host: SiteId, own: &Status) -> bool {
        let (forecast, waited) = (self.backlog.forecast(job, cx.now()), cx.now() - job.submit());
        // A job that has outlived its forecast is taken to wait as long again.
        let wait = if self.yielding.contains(job) { Span::LIMIT } else { forecast.max(waited) };
        cx.holds(job.id())
            && self.stake.covers(job, forecast, waited * self.backlog.len() as u64)
            && should_move(cx, job, host, wait, own)
    }

    /// What this site wants of `host` for the `jobs` of a shortlist, which it must now be told.
    fn state_demand(&mut self, cx: &mut Cx, host: SiteId, jobs: &[Job]) -> Option<Demand> {
        let own = cx.status();
        let demand = Demand::of(jobs, cx.now(), |job| self.wants_to_go(cx, job, host, &own))?;
        self.asked.insert(host, demand.clone());
        Some(demand)
    }

    fn send(&mut self, cx: &mut Cx, host: SiteId, message: Message) {
        self.allowance -= 1.0;
        cx.send(host, message);
    }

    fn request(&mut self, cx: &mut Cx, host: SiteId, jobs: &[Job]) -> bool {
        let Some(demand) = self.state_demand(cx, host, jobs) else { return false };
        self.send(cx, host, Message::Request(demand));
        cx.describe("request");
        true
    }

    /// Leaves one more request.
    fn ask(&mut self, cx: &mut Cx) {
        let most = if self.allowance > 0.0 { MOST_REQUESTS } else { 1 };
        if self.asked.len() < most && !self.backlog.is_empty() {
            let (mut jobs, mut tried) = (None, Vec::new());
            for _ in 0..DRAWS {
                let is_new =
                    |host: &SiteId| !self.asked.contains_key(host) && !tried.contains(host);
                let Some(host) = self.hosts.draw(cx).filter(is_new) else { continue };
                let jobs = jobs.get_or_insert_with(|| self.backlog.shortlist(cx));
                if self.request(cx, host, jobs) {
                    return;
                }
                tried.push(host);
            }
        }
    }

    fn keep_asking(&mut self, cx: &mut Cx, pause: Span) {
        self.is_asking = cx.roster().count() > 1 && !self.backlog.is_empty();
        if self.is_asking {
            cx.set_timer(pause, Timer::Ask(pause));
            self.ask(cx);
        }
    }

    pub(super) fn after_pause(&mut self, cx: &mut Cx, pause: Span) {
        self.keep_asking(cx, pause.mul_f64(1.5).min(PAUSES.1));
    }

    pub(super) fn on_change(&mut self, cx: &mut Cx) {
        self.yielding.fill_gap(cx);
        if !self.is_asking {
            self.keep_asking(cx, PAUSES.0);
        }
    }

    fn enqueue(&mut self, cx: &mut Cx, job: Job, wait: Span) -> Placement {
        self.backlog.insert(job, cx.now() + wait);
        let yields = self.parameters.yields && !wait.is_zero() && self.yielding.take(cx, job, wait);
        let placement = if yields { Placement::Hold } else { Placement::Here };
        if !self.is_asking && placement == Placement::Here {
            return placement;
        }
        cx.place(job.id(), placement);
        if self.is_asking {
            self.ask(cx)
        } else {
            self.keep_asking(cx, PAUSES.0)
        }
        if self.parameters.restates && self.allowance > 0.0 && cx.holds(job.id()) {
            let is_outdated = |demand: &Demand| {
                !demand.samples.iter().any(|&(sample, _)| stands_for(cx.job(sample), job))
            };
            let outdated = self
                .asked
                .iter()
                .filter(|&(&host, demand)| is_outdated(demand) && cx.roster().fits(job, host));
            let mut jobs = None;
            for host in Vec::from_iter(outdated.map(|(&host, _)| host).take(MOST_RESTATED)) {
                if self.allowance > 0.0 {
                    let jobs = jobs.get_or_insert_with(|| self.backlog.shortlist(cx));
                    self.request(cx, host, jobs);
                }
            }
        }
        placement
    }

    /// Offers the host a job like the `sample` that it can start, and then the most urgent that its load
    /// leaves room for.
    pub(super) fn answer(&mut self, cx: &mut Cx, host: SiteId, mut status: Status, sample: JobId) {
        self.allowance -= 1.0;
        self.asked.remove(&host);
        if self.hosts.shuns(host) {
            return self.send(cx, host, Message::Answer(None));
        }
        let (now, own, sample) = (cx.now(), cx.status(), cx.job(sample));
        let jobs = self.backlog.shortlist(cx);
        let is_like = |job: Job| job.estimate() <= sample.estimate() && needs_no_more(job, sample);
        let like = jobs.iter().find(|&&job| is_like(job) && self.wants_to_go(cx, job, host, &own));
        let mut last = None;
        for &job in like.into_iter().chain(&jobs) {
            if last.is_none() && like.is_some()
                || status.starts_now(job, now) && self.wants_to_go(cx, job, host, &own)
            {
                status.add(job, now);
                cx.note(job.id(), format_args!("invited by {}", cx.roster().name(host)));
                self.forget_job(job);
                cx.place(job.id(), Placement::Offer(host));
                last = Some(job.id());
            }
        }
        self.hosts.hear(host, status);
        let may_ask = self.allowance > 0.0 || self.asked.is_empty();
        let answer = Message::Answer(may_ask.then(|| self.state_demand(cx, host, &jobs)).flatten());
        match last {
            Some(job) => cx.attach(job, answer),
            None => self.send(cx, host, answer),
        }
    }

    /// Gives a job that does not fit at home a place in a few queues. If no site that is trusted can
    /// take it, any will do.
    fn lodge(&mut self, cx: &mut Cx, job: Job) -> Placement {
        let will_do = |cx: &Cx, site| {
            cx.roster().fits(job, site)
                && cx.is_reachable(site)
                && cx.may_offer(job, site)
                && !cx.refused_by(job.id()).contains(&site)
        };
        let drawn =
            (0..DRAWS).filter_map(|_| self.hosts.draw(cx).filter(|&site| will_do(cx, site)));
        let sites = Vec::from_iter(drawn.take(COPIES));
        if !sites.is_empty() && cx.refused_by(job.id()).is_empty() {
            self.allowance -= 2.0 * sites.len() as f64;
            return cx.replicate(job.id(), sites);
        }
        let others = cx.roster().sites().filter(|&site| {
            cx.roster().fits(job, site) && !cx.refused_by(job.id()).contains(&site)
        });
        let best = || others.min_by_key(|&site| (!will_do(cx, site), self.hosts.shuns(site)));
        sites.first().copied().or_else(best).map_or(Placement::Here, Placement::Offer)
    }

    /// A job of this site waits no more.
    pub(super) fn forget_job(&mut self, job: Job) {
        self.backlog.remove(job);
        self.yielding.remove(job);
    }

    pub(super) fn on_accepted(&mut self, job: Job, reply: &Reply) {
        self.allowance -= 3.0;
        if reply.hides(job) {
            self.hosts.shun(reply.site);
        } else if let Some(status) = reply.status {
            self.hosts.hear(reply.site, status);
        }
    }

    pub(super) fn on_refused(&mut self, cx: &mut Cx, job: Job, reply: &Reply) -> Placement {
        self.allowance -= 2.0;
        self.hosts.forget(reply.site);
        // The host's scheduler has not seen the offer, and so not the end of the answer.
        if matches!(reply.verdict, Verdict::NotLending | Verdict::Unfit) && job.fits(cx.site()) {
            self.asked.remove(&reply.site);
            self.send(cx, reply.site, Message::Answer(None));
        }
        self.place(cx, job, false)
    }

    pub(super) fn on_outcome(&mut self, job: Job, attempt: &Attempt) {
        self.forget_job(job);
        if attempt.ending == Ending::Failed {
            self.hosts.shun(attempt.site);
        }
    }

    pub(super) fn forget(&mut self, peer: SiteId) {
        self.hosts.forget(peer);
        self.asked.remove(&peer);
    }
}
