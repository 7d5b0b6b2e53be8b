//! The `casp` Scheduler: the community-aware scheduling protocol.

mod choice;
mod message;
mod parameters;
mod promises;
mod rescheduling;
mod site;
mod submission;

use gridweave_core::{
    Attempt, Candidate, Ending, Job, ParameterError, Placement, Reply, Report, Scheduler, Setup,
    SiteId, Span, Time,
};

use message::{Context, Message, Timer};
use parameters::Parameters;
use site::{Casp, Submission};

gridweave_core::register!(
    scheduler,
    "casp",
    Parameters,
    build = build,
    partner = "critical-friends"
);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Casp>, ParameterError> {
    if parameters.inform_every < Span::from_secs(1) {
        let problem = format!("must be at least 1s, not {}", parameters.inform_every);
        return Err(ParameterError::new("inform_every", problem));
    }
    Ok(setup.sites().iter().map(|site| Casp::new(*parameters, site.cores)).collect())
}

impl Casp {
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
        let Parameters { run_at_home, strict, .. } = self.parameters;
        if !strict && !job.is_movable() || run_at_home && cx.starts_now(job) {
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

    fn on_accepted(&mut self, cx: &mut Context<'_>, job: Job<'_>, reply: &Reply) {
        if self.parameters.avoids_liars && reply.hides(job) {
            self.liars.insert(reply.site);
        }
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
