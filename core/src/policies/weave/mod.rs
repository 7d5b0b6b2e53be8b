//! Idle cores go to the smallest waiting jobs of the whole federation.

mod backlog;
mod hosts;
mod ledger;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::backlog::{Backlog, urgency, waited};
use self::hosts::{DRAWS, Hosts};
use self::ledger::Ledger;
use super::overhead::gains_by_moving;
use crate::{
    Attempt, Candidate, Cores, Ending, Job, JobId, ParameterError, Placement, Reply, Scheduler,
    SchedulerContext, Setup, SiteId, Span, Status, Verdict,
};

/// The pauses between further requests grow by half, from the one to the other.
const PAUSES: (Span, Span) = (Span::from_secs(10), Span::from_mins(30));
/// How many of a site's requests may stand at once, and how many one new job may restate.
const MOST_REQUESTS: usize = 128;
const MOST_RESTATED: usize = 8;
/// How many sites get a copy of a job that does not fit at home.
const COPIES: usize = 3;
/// How far into its queue a site looks for its own jobs.
const DEPTH: usize = 128;
/// How many of them, the most urgent, may try to displace guests at one time.
const DISPLACERS: usize = 4;

/// Jobs queue at home, and idle cores anywhere go to the smallest that wait. A site that sharing has not
/// helped takes its cores back from its guests.
///
/// It needs no directory. A site with waiting jobs leaves requests at others, keeps them up to date, and
/// offers its jobs when it is invited. A guest is admitted only if it starts at once. A site that fails
/// a job, or that claims to be idle when it has just taken one, gets no more.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// A site with fewer cores is asked for none, since one guest would stop all its own work.
    smallest_lender: u32,
    /// What a site may spend on messages for each of its jobs. Beyond that it keeps only one request.
    #[schemars(range(min = 0))]
    budget: f64,
    /// Whether a site tells its hosts of a new job that is narrower or much shorter than those they know of.
    restates: bool,
    /// How many hosts with free cores a site remembers, to offer a new job there without an invitation.
    #[schemars(range(max = 1000))]
    memory: u32,
    /// Whether a site with pinned jobs evicts guests for its first job, until sharing has saved it some waiting.
    guards: bool,
    /// Whether a waiting job takes the place of guests that have only just started, ahead of its turn.
    /// On a machine that often drains for very wide jobs, this shortens most waits and lengthens theirs.
    displaces: bool,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            smallest_lender: 2,
            budget: 4.5,
            restates: true,
            memory: 8,
            guards: true,
            displaces: true,
        }
    }
}

register!(scheduler, "weave", Parameters, build = build);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Weave>, ParameterError> {
    let hosts =
        Hosts::new(setup.roster(), Cores(parameters.smallest_lender), parameters.memory as usize);
    Ok(setup.each_site(|_| Weave {
        parameters: parameters.clone(),
        hosts: hosts.clone(),
        backlog: Backlog::default(),
        ledger: Ledger::default(),
        has_pinned_jobs: false,
        allowance: 0.0,
        asked: BTreeMap::new(),
        is_asking: false,
        requests: BTreeMap::new(),
        invited: None,
    }))
}

struct Weave {
    parameters: Parameters,
    hosts: Hosts,
    backlog: Backlog,
    ledger: Ledger,
    has_pinned_jobs: bool,
    /// The messages that it may still cause.
    allowance: f64,
    /// This site's requests, by where they stand.
    asked: BTreeMap<SiteId, Demand>,
    is_asking: bool,
    /// The requests that stand here.
    requests: BTreeMap<SiteId, Demand>,
    /// The one site whose answer is awaited, so that no core is promised twice.
    invited: Option<SiteId>,
}

/// Of a site's waiting jobs that may go to a host, the two that most easily fill a gap there.
#[derive(Clone, Copy)]
struct Demand {
    narrowest: JobId,
    shortest: JobId,
    /// The highest of them all.
    urgency: f64,
}

enum Message {
    Request(Demand),
    Invitation(Status),
    /// Ends the answer to an invitation, with the demand that remains. It rides on the last offer, if
    /// there is one.
    Answer(Option<Demand>),
}

type Cx<'a> = SchedulerContext<'a, Weave>;

/// Whether a job may go to `host`, and loses less by that than by waiting where the load is `own`.
fn should_move(cx: &Cx, job: Job, host: SiteId, own: &Status) -> bool {
    cx.roster().fits(job, host)
        && gains_by_moving(job, host, cx.roster(), own)
        && cx.may_offer(job, host)
}

/// As a borrower.
impl Weave {
    fn movable_to<'a>(&self, cx: &mut Cx<'a>, host: SiteId) -> Vec<Job<'a>> {
        let own = cx.status();
        let held = self.backlog.shortlist().into_iter().filter(|&job| cx.holds(job));
        held.map(|job| cx.job(job)).filter(|&job| should_move(cx, job, host, &own)).collect()
    }

    /// What this site wants of `host`, which it must now be told.
    fn state_demand(&mut self, cx: &mut Cx, host: SiteId) -> Option<Demand> {
        let jobs = self.movable_to(cx, host);
        let demand = Demand {
            narrowest: jobs.iter().min_by_key(|job| (job.cores(), job.estimate()))?.id(),
            shortest: jobs.iter().min_by_key(|job| (job.estimate(), job.cores()))?.id(),
            urgency: jobs.iter().map(|&job| urgency(job, cx.now())).fold(0.0, f64::max),
        };
        self.asked.insert(host, demand);
        Some(demand)
    }

    fn send(&mut self, cx: &mut Cx, host: SiteId, message: Message) {
        self.allowance -= 1.0;
        cx.send(host, message);
    }

    fn request(&mut self, cx: &mut Cx, host: SiteId) -> bool {
        let Some(demand) = self.state_demand(cx, host) else { return false };
        self.send(cx, host, Message::Request(demand));
        cx.describe("request");
        true
    }

    /// Leaves one more request.
    fn ask(&mut self, cx: &mut Cx) {
        let most = if self.allowance > 0.0 { MOST_REQUESTS } else { 1 };
        if self.asked.len() < most && !self.backlog.is_empty() {
            (0..DRAWS).any(|_| {
                self.hosts
                    .draw(cx)
                    .is_some_and(|host| !self.asked.contains_key(&host) && self.request(cx, host))
            });
        }
    }

    fn keep_asking(&mut self, cx: &mut Cx, pause: Span) {
        self.is_asking = cx.roster().count() > 1 && !self.backlog.is_empty();
        if self.is_asking {
            cx.set_timer(pause, pause);
            self.ask(cx);
        }
    }

    fn enqueue(&mut self, cx: &mut Cx, job: Job) -> Placement {
        self.backlog.insert(job);
        if !self.is_asking {
            return Placement::Here;
        }
        cx.place(job.id(), Placement::Here);
        self.ask(cx);
        if self.parameters.restates && job.is_movable() && cx.holds(job.id()) {
            let is_outdated = |demand: &Demand| {
                job.cores() < cx.job(demand.narrowest).cores()
                    || job.estimate() * 2 < cx.job(demand.shortest).estimate()
            };
            let outdated = self
                .asked
                .iter()
                .filter(|&(&host, demand)| is_outdated(demand) && cx.roster().fits(job, host));
            for host in Vec::from_iter(outdated.map(|(&host, _)| host).take(MOST_RESTATED)) {
                if self.allowance > 0.0 {
                    self.request(cx, host);
                }
            }
        }
        Placement::Here
    }

    /// Offers the host the most urgent jobs that it can start.
    fn answer(&mut self, cx: &mut Cx, host: SiteId, mut status: Status) {
        self.allowance -= 1.0;
        self.asked.remove(&host);
        if self.hosts.shuns(host) {
            return self.send(cx, host, Message::Answer(None));
        }
        let (now, mut jobs, mut last) = (cx.now(), self.movable_to(cx, host), None);
        jobs.retain(|&job| status.starts_now(job, now));
        jobs.sort_by(|&a, &b| urgency(b, now).total_cmp(&urgency(a, now)));
        for job in jobs {
            if status.starts_now(job, now) {
                status.add(job, now);
                cx.note(job.id(), format_args!("invited by {}", cx.roster().name(host)));
                self.backlog.remove(job);
                cx.place(job.id(), Placement::Offer(host));
                last = Some(job.id());
            }
        }
        self.hosts.hear(host, status);
        let may_ask = self.allowance > 0.0 || self.asked.is_empty();
        let answer = Message::Answer(may_ask.then(|| self.state_demand(cx, host)).flatten());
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
}

/// As a host.
impl Weave {
    fn invite(&mut self, cx: &mut Cx) {
        if self.invited.is_some() || self.requests.is_empty() {
            return;
        }
        let (status, now) = (cx.advertised_status(), cx.now());
        if status.free == Cores(0) {
            return;
        }
        let mut best: Option<(SiteId, f64)> = None;
        for (&home, demand) in &self.requests {
            let mut jobs = [demand.narrowest, demand.shortest].into_iter();
            if best.is_none_or(|(_, urgency)| demand.urgency > urgency)
                && jobs.any(|job| status.starts_now(cx.job(job), now) && cx.starts_now(cx.job(job)))
                && cx.lends_to(home)
            {
                best = Some((home, demand.urgency));
            }
        }
        if let Some((home, _)) = best {
            self.invited = Some(home);
            self.requests.remove(&home);
            cx.send(home, Message::Invitation(status));
            cx.describe("invitation");
        }
    }

    fn take_answer(&mut self, from: SiteId, demand: Option<Demand>) {
        self.invited.take_if(|invited| *invited == from);
        self.requests.extend(demand.map(|demand| (from, demand)));
    }

    /// Brings the ledger up to date, and starts at most one of this site's jobs in place of guests.
    fn reclaim(&mut self, cx: &mut Cx) {
        let (status, here) = (cx.status(), cx.here());
        let own = cx.queue().take(DEPTH).filter(|job| job.home() == here);
        self.ledger.update(&status, own.map(Job::cores));
        if self.ledger.guest_cores() > Cores(0) && !self.guard(cx, status.free) {
            self.displace(cx, status.free);
        }
    }

    /// Evicts guests for this site's first job if the ledger shows no gain, and gives whether it did.
    /// Where all jobs may move, one that a guest keeps waiting mostly finds cores elsewhere.
    fn guard(&self, cx: &mut Cx, free: Cores) -> bool {
        if !(self.parameters.guards && self.has_pinned_jobs) {
            return false;
        }
        let here = cx.here();
        let first = cx.queue().take(DEPTH).find(|job| job.home() == here);
        first.is_some_and(|job| {
            let guests = self.ledger.evictable(job.cores() - free);
            !guests.is_empty() && cx.start_by_evicting(job.id(), &guests)
        })
    }

    /// Evicts guests for an urgent job, if together they lose at most half the time that it has waited.
    fn displace(&self, cx: &mut Cx, free: Cores) {
        if !self.parameters.displaces {
            return;
        }
        let (here, now, room) = (cx.here(), cx.now(), free + self.ledger.guest_cores());
        let is_kept_out =
            |job: &Job| job.home() == here && free < job.cores() && job.cores() <= room;
        let jobs = cx.queue().take(DEPTH).filter(is_kept_out);
        let mut jobs = Vec::from_iter(jobs.map(|job| (urgency(job, now), job)));
        jobs.sort_by(|a, b| b.0.total_cmp(&a.0));
        jobs.into_iter().take(DISPLACERS).any(|(_, job)| {
            let guests = self.ledger.fresh_guests(job.cores() - free, waited(job, now) / 2);
            guests.is_some_and(|guests| cx.start_by_evicting(job.id(), &guests))
        });
    }

    /// Both ends of a broken link drop what stood between them, since messages may have been lost.
    fn forget(&mut self, cx: &mut Cx, peer: SiteId) {
        self.hosts.forget(peer);
        self.asked.remove(&peer);
        self.requests.remove(&peer);
        self.take_answer(peer, None);
        self.invite(cx);
    }
}

impl Scheduler for Weave {
    type Message = Message;
    /// The pause that has just passed.
    type Timer = Span;

    const USES_DISCOVERY: bool = false;

    fn on_job(&mut self, cx: &mut Cx, job: Job) -> Placement {
        self.allowance += self.parameters.budget;
        self.has_pinned_jobs |= !job.is_movable();
        if job.is_movable() && job.fits(cx.site()) && !cx.starts_now(job) {
            let own = cx.status();
            if let Some(host) =
                self.hosts.take_room(job, cx.now(), |host| should_move(cx, job, host, &own))
            {
                cx.note(job.id(), format_args!("{} had room", cx.roster().name(host)));
                return Placement::Offer(host);
            }
        }
        self.place(cx, job, &[])
    }

    fn place(&mut self, cx: &mut Cx, job: Job, _: &[Candidate]) -> Placement {
        if job.fits(cx.site()) { self.enqueue(cx, job) } else { self.lodge(cx, job) }
    }

    fn on_accepted(&mut self, cx: &mut Cx, job: Job, reply: &Reply) {
        self.allowance -= 3.0;
        self.ledger.job_leaves(job);
        let claims_idleness =
            |status: &Status| status.free == status.cores && status.queued_jobs == 0;
        match reply.status {
            // A guest that waits for its input is in no queue yet.
            Some(status) if claims_idleness(&status) && job.transfer_time(reply.site).is_zero() => {
                self.hosts.shun(reply.site)
            }
            Some(status) => self.hosts.hear(reply.site, status),
            None => {}
        }
        self.reclaim(cx);
    }

    fn on_refused(&mut self, cx: &mut Cx, job: Job, reply: &Reply) -> Placement {
        self.allowance -= 2.0;
        self.hosts.forget(reply.site);
        // The host's scheduler has not seen the offer, and so not the end of the answer.
        if matches!(reply.verdict, Verdict::NotLending | Verdict::Unfit) && job.fits(cx.site()) {
            self.asked.remove(&reply.site);
            self.send(cx, reply.site, Message::Answer(None));
        }
        self.place(cx, job, &[])
    }

    fn admit(&mut self, cx: &mut Cx, job: Job, from: SiteId, terms: Option<Message>) -> bool {
        let is_welcome = !cx.roster().fits(job, job.home()) || cx.starts_now(job);
        // The next invitation waits for a change, or the same offer would be declined again and again.
        if let Some(Message::Answer(demand)) = terms {
            self.take_answer(from, demand);
        }
        is_welcome
    }

    fn on_started(&mut self, cx: &mut Cx, job: Job) {
        if job.home() == cx.here() {
            self.backlog.remove(job)
        } else {
            self.ledger.guest_starts(job, cx.now())
        }
    }

    fn on_hosted(&mut self, _: &mut Cx, job: Job, attempt: &Attempt) {
        self.ledger.guest_stops(job, attempt);
    }

    fn on_outcome(&mut self, cx: &mut Cx, job: Job, attempt: &Attempt) {
        self.backlog.remove(job);
        self.ledger.job_returns(job, attempt);
        if attempt.ending == Ending::Failed {
            self.hosts.shun(attempt.site);
        }
        if attempt.site != cx.here() {
            self.reclaim(cx);
        }
    }

    fn on_change(&mut self, cx: &mut Cx) {
        self.reclaim(cx);
        if !self.is_asking {
            self.keep_asking(cx, PAUSES.0);
        }
        self.invite(cx);
    }

    fn on_timer(&mut self, cx: &mut Cx, pause: Span) {
        self.keep_asking(cx, pause.mul_f64(1.5).min(PAUSES.1));
        self.reclaim(cx);
    }

    fn on_message(&mut self, cx: &mut Cx, from: SiteId, message: Message) {
        match message {
            Message::Request(demand) => _ = self.requests.insert(from, demand),
            Message::Invitation(status) => return self.answer(cx, from, status),
            Message::Answer(demand) => self.take_answer(from, demand),
        }
        self.invite(cx);
    }

    fn on_unreachable(&mut self, cx: &mut Cx, peer: SiteId) {
        self.forget(cx, peer);
    }

    fn on_reachable(&mut self, cx: &mut Cx, peer: SiteId) {
        self.forget(cx, peer);
    }
}
