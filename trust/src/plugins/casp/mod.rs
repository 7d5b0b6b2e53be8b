//! The `casp` Scheduler: the community-aware scheduling protocol.

mod choice;
mod parameters;
mod promises;
mod rescheduling;
mod submission;

use std::rc::Rc;

use gridweave_core::{
    Attempt, Candidate, Cores, Ending, Job, JobId, Placement, Reply, Report, Scheduler,
    SchedulerContext, SiteId, Span, Status, Time,
};
use rustc_hash::FxHashMap;

use choice::{Forecast, Offer};
use parameters::Parameters;
use promises::Promises;
use rescheduling::Rescheduling;
use submission::Submission;

gridweave_core::register!(
    scheduler,
    "casp",
    Parameters,
    build = Parameters::build,
    partner = "critical-friends"
);

type Context<'a> = SchedulerContext<'a, Casp>;

enum Message {
    /// The terms of an ASSIGN: the job is to be refused if it would wait longer.
    Assign { longest_wait: Span },
    /// Waiting jobs, each with how it is expected to fare where it is.
    Inform(Rc<[(JobId, Forecast)]>),
    /// The load of a site at which one of them would fare better.
    Accept(Status),
}

enum Timer {
    /// The INFORM that was set for that time.
    Inform(Time),
    /// The ACCEPTs that answer an INFORM are in.
    Reassign,
}

#[derive(Default)]
struct Counts {
    requests: u64,
    accepts: u64,
    assigns: u64,
    informs: u64,
    rescheduled: u64,
    /// This site's jobs, each as often as it was submitted.
    submitted: u64,
    resubmitted: u64,
    /// The jobs that completed here, and the core-seconds that they used.
    completed: u64,
    core_seconds: f64,
}

struct Casp {
    parameters: Parameters,
    cores: Cores,
    submissions: FxHashMap<JobId, Submission>,
    promises: Promises,
    next_widening: Time,
    rescheduling: Rescheduling,
    counts: Counts,
}

impl Casp {
    fn new(parameters: Parameters, cores: Cores) -> Self {
        Self {
            parameters,
            cores,
            submissions: FxHashMap::default(),
            promises: Promises::default(),
            next_widening: Time::ZERO,
            rescheduling: Rescheduling::default(),
            counts: Counts::default(),
        }
    }

    /// An ACCEPT reserves nothing, so the ASSIGN says what the job was promised.
    fn assign(
        &mut self,
        cx: &mut Context<'_>,
        job: Job<'_>,
        to: Offer,
        longest_wait: Span,
    ) -> Placement {
        let (name, trust) = (cx.roster().name(to.site), to.trust);
        cx.note(job.id(), format_args!("ASSIGN to {name}, trusted at {trust:.2}"));
        cx.attach(job.id(), Message::Assign { longest_wait });
        let arrival = cx.now() + cx.roster().latency(cx.here(), to.site);
        self.promises.add(to, job, cx.now(), arrival);
        self.counts.assigns += 1;
        Placement::Offer(to.site)
    }

    /// Passes a placement on, and starts the rescheduling phase if it leaves the job waiting here.
    fn watch(&mut self, cx: &mut Context<'_>, job: Job<'_>, placement: Placement) -> Placement {
        if placement == Placement::Here && job.fits(cx.site()) {
            self.on_queued(cx);
        }
        placement
    }
}

impl Scheduler for Casp {
    type Message = Message;
    type Timer = Timer;

    fn on_job(&mut self, cx: &mut Context<'_>, job: Job<'_>) -> Placement {
        self.counts.submitted += 1;
        if self.parameters.run_at_home && cx.starts_now(job) {
            return Placement::Here;
        }
        self.submissions.insert(job.id(), Submission::new(cx.now()));
        Placement::Discover
    }

    fn place(&mut self, cx: &mut Context<'_>, job: Job<'_>, sites: &[Candidate]) -> Placement {
        let placement = self.gather(cx, job, sites);
        self.watch(cx, job, placement)
    }

    fn admit(
        &mut self,
        cx: &mut Context<'_>,
        job: Job<'_>,
        _: SiteId,
        terms: Option<Message>,
    ) -> bool {
        let wait = cx.expected_wait(job);
        if matches!(terms, Some(Message::Assign { longest_wait }) if wait > longest_wait) {
            return false;
        }
        if !wait.is_zero() || cx.overstates() {
            self.on_queued(cx);
        }
        true
    }

    fn on_accepted(&mut self, cx: &mut Context<'_>, job: Job<'_>, _: &Reply) {
        if self.submissions.remove(&job.id()).is_none() {
            self.on_moved(cx);
        }
    }

    fn on_refused(&mut self, cx: &mut Context<'_>, job: Job<'_>, reply: &Reply) -> Placement {
        if let Some(status) = reply.status {
            self.promises.correct(reply.site, status);
        }
        let mut submission = match self.submissions.remove(&job.id()) {
            Some(submission) => submission,
            None if self.parameters.strict => Submission::new(cx.now()),
            None => {
                self.on_returned(cx);
                return Placement::Here;
            }
        };
        submission.note_refusal(reply);
        let placement = self.decide(cx, job, submission);
        self.watch(cx, job, placement)
    }

    fn on_peers(&mut self, cx: &mut Context<'_>, peers: &[Candidate]) {
        self.inform(cx, peers);
    }

    fn on_message(&mut self, cx: &mut Context<'_>, from: SiteId, message: Message) {
        match message {
            Message::Inform(jobs) => self.on_inform(cx, from, &jobs),
            Message::Accept(status) => self.on_accept(cx, from, status),
            Message::Assign { .. } => unreachable!("terms travel with an offer"),
        }
    }

    fn on_timer(&mut self, cx: &mut Context<'_>, timer: Timer) {
        match timer {
            Timer::Inform(due) => self.on_inform_due(cx, due),
            Timer::Reassign => self.reassign(cx),
        }
    }

    fn on_outcome(&mut self, _: &mut Context<'_>, _: Job<'_>, attempt: &Attempt) {
        self.counts.resubmitted += u64::from(!attempt.is_last);
    }

    fn on_hosted(&mut self, _: &mut Context<'_>, _: Job<'_>, attempt: &Attempt) {
        if attempt.ending == Ending::Completed {
            self.counts.completed += 1;
            self.counts.core_seconds += attempt.core_seconds;
        }
    }

    fn report(&self, report: &mut Report) {
        let counts = &self.counts;
        report.sum("requests", counts.requests as f64);
        report.sum("accepts", counts.accepts as f64);
        report.sum("assigns", counts.assigns as f64);
        report.sum("informs", counts.informs as f64);
        report.sum("rescheduled", counts.rescheduled as f64);
        let jobs = counts.submitted as f64 - counts.resubmitted as f64;
        report.ratio("rjc", counts.completed as f64, jobs);
        let capacity = self.cores.core_seconds(report.now() - Time::ZERO);
        report.ratio("ce", counts.core_seconds, capacity);
    }
}
