//! Slurm's submission to the cluster that promises the earliest start.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::peers;
use crate::{
    Candidate, Job, JobId, Placement, Reply, Scheduler, SchedulerContext, SiteId, Span, Time,
    UserId,
};

/// As `sbatch -M all` does, it asks every site when a job would start, and submits the job once, to
/// the earliest.
///
/// Ties stay home, and the job never moves again. A site answers as Slurm does: with the time at which
/// the job would fit if the running jobs ran to their limits, plus the work that waits in the job's
/// partition divided by that partition's cores, in whole minutes. A user's jobs are submitted one after
/// another, and all tasks of an array go where the first does. Jobs that depend on each other,
/// heterogeneous jobs and jobs in reservations stay home. A job that would wait costs two messages for
/// each site, so the time that a run takes grows with the square of the sites.
///
/// It leaves out priorities in the work that waits, and the rule that breaks a tie by the number of
/// jobs to preempt. A site's answer counts its cap on guests, where Slurm's overlooks limits. A job that
/// can start at home at once asks nobody, so its messages are not counted.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct EarliestStart {
    /// How long a site waits for the answers: Slurm's `MessageTimeout`.
    timeout: Span,
    /// Each user's jobs that are not yet submitted. The first is being asked about.
    #[serde(skip)]
    lines: BTreeMap<Option<UserId>, VecDeque<JobId>>,
    #[serde(skip)]
    polls: FxHashMap<JobId, Poll>,
    #[serde(skip)]
    poll_count: u64,
    #[serde(skip)]
    backlog: Backlog,
    /// Where each array was submitted.
    #[serde(skip)]
    arrays: FxHashMap<u64, SiteId>,
}

impl Default for EarliestStart {
    fn default() -> Self {
        Self {
            timeout: Span::from_secs(10),
            lines: BTreeMap::new(),
            polls: FxHashMap::default(),
            poll_count: 0,
            backlog: Backlog::default(),
            arrays: FxHashMap::default(),
        }
    }
}

register!(
    scheduler,
    "earliest-start",
    EarliestStart,
    deployment = "Give all clusters one slurmdbd, the same users and a common authentication key. \
                  Users submit with `sbatch -M all`, or set `SLURM_CLUSTERS=all`."
);

/// One asking of all sites about one job.
#[derive(Clone, Copy)]
struct Question {
    job: JobId,
    /// Tells it from an earlier asking about the same job.
    number: u64,
}

enum Message {
    Ask(Question),
    /// With the expected start, unless the site would not take the job.
    Answer(Question, Option<Time>),
}

#[derive(Clone)]
struct Poll {
    number: u64,
    unanswered: usize,
    /// The earliest start so far, whether that is away from home, and where.
    best: Option<(Time, bool, SiteId)>,
}

impl EarliestStart {
    fn expected_start(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Time {
        if job.home() != cx.here() && cx.overstates() {
            return cx.now();
        }
        let wait = cx.wait_for_room(job);
        cx.now() + wait + self.backlog.delay(cx, job)
    }

    fn keep_or_hand_on(&mut self, cx: &SchedulerContext<Self>, job: Job) -> Placement {
        if job.fits(cx.site()) {
            self.backlog.add(cx, job);
        }
        peers::here_or_first_that_fits(cx, job)
    }

    fn submit(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        let is_dependent = cx.gate(job).is_some_and(|gate| !gate.after.is_empty());
        if is_dependent || cx.has_dependents(job) || !peers::may_leave(job) {
            return self.keep_or_hand_on(cx, job);
        }
        let line = self.lines.entry(job.user()).or_default();
        line.push_back(job.id());
        if line.len() == 1 {
            self.serve(cx, job.user());
        }
        Placement::Hold
    }

    /// Submits the user's jobs until one needs answers from other sites.
    fn serve(&mut self, cx: &mut SchedulerContext<Self>, user: Option<UserId>) {
        while let Some(&id) = self.lines[&user].front() {
            let (job, here) = (cx.job(id), cx.here());
            if let Some(&site) = peers::array_of(cx, job).and_then(|array| self.arrays.get(&array))
            {
                self.send(cx, job, site);
                continue;
            }
            let best = job.fits(cx.site()).then(|| (self.expected_start(cx, job), false, here));
            self.poll_count += 1;
            let question = Question { job: id, number: self.poll_count };
            let mut poll = Poll { number: question.number, unanswered: 0, best };
            if best.is_none_or(|(start, ..)| start > cx.now()) {
                for site in peers::in_order(cx) {
                    if cx.is_reachable(site) && cx.roster().fits(job, site) {
                        cx.send(site, Message::Ask(question));
                        poll.unanswered += 1;
                    }
                }
            }
            if poll.unanswered > 0 {
                self.polls.insert(id, poll);
                return cx.set_timer(self.timeout, question);
            }
            self.decide(cx, job, &poll);
        }
    }

    fn decide(&mut self, cx: &mut SchedulerContext<Self>, job: Job, poll: &Poll) {
        let site = poll.best.map_or(cx.here(), |(.., site)| site);
        if let Some((start, true, _)) = poll.best {
            let name = cx.roster().name(site);
            cx.note(job.id(), format_args!("{name} expects to start it first, at {start}"));
        }
        self.arrays.extend(peers::array_of(cx, job).map(|array| (array, site)));
        self.send(cx, job, site);
    }

    /// Submits the first job of its user's line.
    fn send(&mut self, cx: &mut SchedulerContext<Self>, job: Job, site: SiteId) {
        self.lines.entry(job.user()).or_default().pop_front();
        let placement =
            if site == cx.here() { self.keep_or_hand_on(cx, job) } else { Placement::Offer(site) };
        cx.place(job.id(), placement);
    }

    fn open_poll(&mut self, question: Question) -> Option<&mut Poll> {
        self.polls.get_mut(&question.job).filter(|poll| poll.number == question.number)
    }

    fn close_poll(&mut self, cx: &mut SchedulerContext<Self>, id: JobId) {
        if let Some(poll) = self.polls.remove(&id) {
            let job = cx.job(id);
            self.decide(cx, job, &poll);
            self.serve(cx, job.user());
        }
    }
}

impl Scheduler for EarliestStart {
    const USES_DISCOVERY: bool = false;
    type Message = Message;
    type Timer = Question;

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        self.submit(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.submit(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.keep_or_hand_on(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        _: Option<Message>,
    ) -> bool {
        self.backlog.add(cx, job);
        true
    }

    fn on_started(&mut self, _: &mut SchedulerContext<Self>, job: Job) {
        self.backlog.remove(job.id());
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        self.backlog.follow(cx);
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Ask(question) => {
                let job = cx.job(question.job);
                let start = cx.lends_to(from).then(|| self.expected_start(cx, job));
                cx.send(from, Message::Answer(question, start));
            }
            Message::Answer(question, start) => {
                let Some(poll) = self.open_poll(question) else { return };
                poll.best = poll.best.into_iter().chain(start.map(|at| (at, true, from))).min();
                poll.unanswered -= 1;
                if poll.unanswered == 0 {
                    self.close_poll(cx, question.job);
                }
            }
        }
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, question: Question) {
        if self.open_poll(question).is_some() {
            self.close_poll(cx, question.job);
        }
    }
}
