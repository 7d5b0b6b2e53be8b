//! Busy sites leave requests, and idle cores come to them.

use std::cmp::{Ordering, min_by, min_by_key};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::overhead::gains_by_moving;
use crate::{
    Attempt, Candidate, Cores, Ending, Job, JobId, ParameterError, Placement, Reply, Scheduler,
    SchedulerContext, Setup, Site, SiteId, Span, Status, Time, Verdict,
};

/// How far into its queue a site looks for jobs to send away.
const DEPTH: usize = 128;

/// How many sites are drawn in search of one that qualifies.
const DRAWS: usize = 16;

const LONGEST_PAUSE: Span = Span::from_mins(30);

/// Jobs queue at home. For each that must wait, its site leaves a request at another, drawn in
/// proportion to size. A site with cores to spare invites the most urgent request that stands there.
///
/// It needs no directory. A job is the more urgent the longer it has waited for each core-second that
/// it needs. It keeps its place and its reservation at home until it is invited, so a large job does
/// not starve. A guest is admitted only if it starts at once, so a host's own queue comes first. A job
/// that does not fit at home queues at a site that it fits. A site that fails a job is not asked
/// again. A job stays if its transfer and its slowdown would cost it more than it is expected to wait.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// A site with fewer cores invites nobody, since one guest would stop all its own work.
    smallest_lender: u32,
    /// How long a site whose jobs still wait lets pass before one more request; at least a second.
    /// Each later pause is half as long again, up to 30 minutes.
    pause: Span,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { smallest_lender: 2, pause: Span::from_secs(10) }
    }
}

register!(scheduler, "standing-requests", Parameters, build = build);

fn build(
    parameters: &Parameters,
    setup: &mut Setup,
) -> Result<Vec<StandingRequests>, ParameterError> {
    let add = |total: &mut u32, site: &Site| {
        *total += site.cores.0;
        Some(*total)
    };
    let cores_up_to: Arc<[u32]> = setup.sites().iter().scan(0, add).collect();
    Ok(setup.each_site(|_| StandingRequests {
        smallest_lender: Cores(parameters.smallest_lender),
        first_pause: parameters.pause.max(Span::from_secs(1)),
        cores_up_to: cores_up_to.clone(),
        asked: BTreeSet::new(),
        shunned: BTreeSet::new(),
        promising: None,
        is_asking: false,
        requests: BTreeMap::new(),
        invited: None,
    }))
}

struct StandingRequests {
    smallest_lender: Cores,
    first_pause: Span,
    /// The running total of the sites' cores.
    cores_up_to: Arc<[u32]>,

    /// The sites where this site's request stands.
    asked: BTreeSet<SiteId>,
    /// The sites that have failed one of its jobs.
    shunned: BTreeSet<SiteId>,
    /// A host that had cores left when this site's queue ran dry. It is the first to be asked again.
    promising: Option<SiteId>,
    is_asking: bool,

    /// The requests that stand here.
    requests: BTreeMap<SiteId, Demand>,
    /// The one site whose answer is awaited, so that no core is promised twice.
    invited: Option<SiteId>,
}

/// Two of a site's waiting jobs that fit the host: one ranks the request, and one says when to invite.
#[derive(Clone, Copy)]
struct Demand {
    most_urgent: JobId,
    smallest: JobId,
}

enum Message {
    Request(Demand),
    Invitation(Status),
    /// Ends the answer to an invitation, with the demand that remains. It rides on the last offer, if
    /// there is one.
    Answer(Option<Demand>),
    /// Marks the offer of a job that does not fit at home.
    Lodger,
}

type Cx<'a> = SchedulerContext<'a, StandingRequests>;

/// The waiting jobs that may leave. A guest is never passed on, so no job goes round in circles.
fn movable<'a>(cx: &mut Cx<'a>) -> impl Iterator<Item = Job<'a>> {
    let here = cx.here();
    cx.queue().take(DEPTH).filter(move |job| job.home() == here && job.is_movable())
}

/// The waiting jobs that may go to `host`, and would gain by it.
fn movable_to<'a>(cx: &mut Cx<'a>, host: SiteId) -> impl Iterator<Item = Job<'a>> {
    let (roster, own) = (cx.roster(), cx.status());
    movable(cx)
        .filter(move |&job| roster.fits(job, host) && gains_by_moving(job, host, roster, &own))
}

/// Orders jobs with the most urgent first.
fn by_urgency(a: Job, b: Job, now: Time) -> Ordering {
    // Both count for at least a minute, so that neither a new nor a very short job is an extreme.
    let minute = Span::from_mins(1);
    let work = |job: Job| job.cores().core_seconds(job.estimate().max(minute));
    let wait = |job: Job| (now - job.submit() + minute).as_micros() as f64;
    (work(a) * wait(b)).total_cmp(&(work(b) * wait(a)))
}

fn demand_for(cx: &mut Cx, host: SiteId) -> Option<Demand> {
    let now = cx.now();
    let mut jobs = movable_to(cx, host);
    let first = jobs.next()?;
    let (most_urgent, smallest) =
        jobs.by_ref().fold((first, first), |(most_urgent, smallest), job| {
            (
                min_by(most_urgent, job, |&a, &b| by_urgency(a, b, now)),
                min_by_key(smallest, job, |job| (job.cores(), job.estimate())),
            )
        });
    drop(jobs);
    let demand = Demand { most_urgent: most_urgent.id(), smallest: smallest.id() };
    cx.may_offer(smallest, host).then_some(demand)
}

impl StandingRequests {
    /// The owner of a core that is drawn uniformly from the whole federation.
    fn draw(&self, cx: &mut Cx) -> SiteId {
        let core = cx.rng().random_range(0..self.cores_up_to[self.cores_up_to.len() - 1]);
        SiteId::new(self.cores_up_to.partition_point(|&total| total <= core))
    }

    /// While jobs wait, leaves one more request and looks again after `pause`.
    fn keep_asking(&mut self, cx: &mut Cx, pause: Span) {
        self.is_asking = cx.roster().count() > 1 && movable(cx).next().is_some();
        if self.is_asking {
            cx.set_timer(pause, pause);
            self.ask(cx);
        }
    }

    fn ask(&mut self, cx: &mut Cx) {
        for _ in 0..DRAWS {
            let host = self.promising.take().unwrap_or_else(|| self.draw(cx));
            let is_new = host != cx.here() && cx.is_reachable(host) && !self.asked.contains(&host);
            let may_lend = is_new
                && !self.shunned.contains(&host)
                && cx.roster().cores(host) >= self.smallest_lender;
            if let Some(demand) = may_lend.then(|| demand_for(cx, host)).flatten() {
                self.asked.insert(host);
                return cx.send(host, Message::Request(demand));
            }
        }
    }

    fn invite(&mut self, cx: &mut Cx) {
        if self.invited.is_some() || self.requests.is_empty() || cx.site().free_rider {
            return;
        }
        let (status, now) = (cx.advertised_status(), cx.now());
        if status.free == Cores(0) {
            return;
        }
        let servable = self
            .requests
            .iter()
            .filter(|&(&site, d)| status.starts_now(cx.job(d.smallest), now) && cx.lends_to(site));
        let jobs = servable.map(|(_, demand)| cx.job(demand.most_urgent));
        self.invited = jobs.min_by(|&a, &b| by_urgency(a, b, now)).map(Job::home);
        if let Some(site) = self.invited {
            self.requests.remove(&site);
            cx.send(site, Message::Invitation(status));
        }
    }

    /// Offers the host the most urgent jobs that it can start.
    fn answer(&mut self, cx: &mut Cx, host: SiteId, mut status: Status) {
        if self.shunned.contains(&host) {
            return cx.send(host, Message::Answer(None));
        }
        let (now, roster) = (cx.now(), cx.roster());
        let mut waiting: Vec<Job> = movable_to(cx, host).collect();
        waiting.retain(|&job| cx.may_offer(job, host));
        let mut last = None;
        loop {
            waiting.retain(|&job| Some(job.id()) != last && status.starts_now(job, now));
            let Some(&job) = waiting.iter().min_by(|&&a, &&b| by_urgency(a, b, now)) else { break };
            status.add(job, now);
            cx.note(job.id(), format_args!("invited by {}", roster.name(host)));
            cx.place(job.id(), Placement::Offer(host));
            last = Some(job.id());
        }
        let demand = demand_for(cx, host);
        if demand.is_none() {
            self.asked.remove(&host);
            self.promising = (status.free > Cores(0)).then_some(host).or(self.promising);
        }
        match last {
            Some(job) => cx.attach(job, Message::Answer(demand)),
            None => cx.send(host, Message::Answer(demand)),
        }
    }

    fn take_answer(&mut self, from: SiteId, demand: Option<Demand>) {
        self.invited.take_if(|invited| *invited == from);
        self.requests.extend(demand.map(|demand| (from, demand)));
    }

    /// Both ends of a broken link drop what stood between them, since messages may have been lost.
    fn forget(&mut self, cx: &mut Cx, peer: SiteId) {
        self.asked.remove(&peer);
        self.requests.remove(&peer);
        self.take_answer(peer, None);
        self.invite(cx);
    }
}

impl Scheduler for StandingRequests {
    type Message = Message;
    /// The pause that has just passed.
    type Timer = Span;
    const USES_DISCOVERY: bool = false;

    fn on_job(&mut self, cx: &mut Cx, job: Job) -> Placement {
        if self.is_asking && job.fits(cx.site()) {
            cx.place(job.id(), Placement::Here);
            if movable(cx).next().is_some() {
                self.ask(cx);
            }
            return Placement::Here;
        }
        self.place(cx, job, &[])
    }

    fn place(&mut self, cx: &mut Cx, job: Job, _: &[Candidate]) -> Placement {
        if job.fits(cx.site()) {
            return Placement::Here;
        }
        let roster = cx.roster();
        let will_do =
            |cx: &Cx, site| roster.fits(job, site) && !cx.refused_by(job.id()).contains(&site);
        let drawn = (0..DRAWS).find_map(|_| Some(self.draw(cx)).filter(|&site| will_do(cx, site)));
        let Some(host) = drawn.or_else(|| roster.sites().find(|&site| will_do(cx, site))) else {
            return Placement::Here;
        };
        cx.attach(job.id(), Message::Lodger);
        Placement::Offer(host)
    }

    fn on_refused(&mut self, cx: &mut Cx, job: Job, reply: &Reply) -> Placement {
        // The host's filter has kept the offer, and so the end of the answer, from its scheduler.
        if reply.verdict == Verdict::NotLending && job.fits(cx.site()) {
            self.asked.remove(&reply.site);
            cx.send(reply.site, Message::Answer(None));
        }
        self.place(cx, job, &[])
    }

    fn admit(&mut self, cx: &mut Cx, job: Job, from: SiteId, terms: Option<Message>) -> bool {
        let is_welcome = matches!(terms, Some(Message::Lodger)) || cx.starts_now(job);
        if let Some(Message::Answer(demand)) = terms {
            self.take_answer(from, demand);
            // An admitted job changes the queue, and the next invitation waits for that. So it does
            // if the status cannot tell the borrower why the same offer would be declined again.
            if !is_welcome && !cx.advertised_status().starts_now(job, cx.now()) {
                self.invite(cx);
            }
        }
        is_welcome
    }

    fn on_outcome(&mut self, _: &mut Cx, _: Job, attempt: &Attempt) {
        self.shunned.extend((attempt.ending == Ending::Failed).then_some(attempt.site));
    }

    fn on_change(&mut self, cx: &mut Cx) {
        if !self.is_asking {
            self.keep_asking(cx, self.first_pause);
        }
        self.invite(cx);
    }

    fn on_timer(&mut self, cx: &mut Cx, pause: Span) {
        self.keep_asking(cx, pause.mul_f64(1.5).min(LONGEST_PAUSE).max(self.first_pause));
    }

    fn on_message(&mut self, cx: &mut Cx, from: SiteId, message: Message) {
        match message {
            Message::Request(demand) => _ = self.requests.insert(from, demand),
            Message::Invitation(status) => return self.answer(cx, from, status),
            Message::Answer(demand) => self.take_answer(from, demand),
            Message::Lodger => {}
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
