//! Idle cores go to the smallest waiting jobs of the whole federation.

mod backlog;
mod borrower;
mod demand;
mod guard;
mod history;
mod hosts;
mod ledger;
mod lender;
mod message;
mod parameters;
mod stake;
mod yielding;

use self::borrower::Borrower;
use self::guard::Guard;
use self::hosts::Hosts;
use self::lender::Lender;
use self::message::{Cx, Message, Timer};
use self::parameters::Parameters;
use crate::{
    Attempt, Candidate, Cores, Job, ParameterError, Placement, Reply, Scheduler, Setup, SiteId,
};

register!(scheduler, "weave", Parameters, build = build);

fn build(&parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Weave>, ParameterError> {
    let hosts =
        Hosts::new(setup.roster(), Cores(parameters.smallest_lender), parameters.memory as usize);
    Ok(setup.each_site(|_| Weave {
        borrower: Borrower::new(parameters, hosts.clone()),
        lender: Lender::default(),
        guard: Guard::new(parameters),
    }))
}

struct Weave {
    borrower: Borrower,
    lender: Lender,
    guard: Guard,
}

impl Weave {
    /// Gives whether guests were evicted.
    fn settle(&mut self, cx: &mut Cx) -> bool {
        let has_evicted = self.guard.settle(cx, self.borrower.yielding.count());
        self.borrower.stake = self.guard.stake();
        has_evicted
    }

    /// Starts at most one of this site's jobs in place of guests.
    fn reclaim(&mut self, cx: &mut Cx) {
        if !self.settle(cx) {
            self.guard.displace(cx);
        }
    }

    /// Both ends of a broken link drop what stood between them, since messages may have been lost.
    fn forget(&mut self, cx: &mut Cx, peer: SiteId) {
        self.borrower.forget(peer);
        if self.lender.forget(peer) {
            self.lender.invite(cx);
        }
    }
}

impl Scheduler for Weave {
    type Message = Message;
    type Timer = Timer;

    const USES_DISCOVERY: bool = false;
    const MINDS_ONLY_CONTACTS: bool = true;

    fn on_job(&mut self, cx: &mut Cx, job: Job) -> Placement {
        self.guard.ledger.job_comes(cx, job);
        self.borrower.stake = self.guard.stake();
        self.borrower.on_job(cx, job)
    }

    fn place(&mut self, cx: &mut Cx, job: Job, _: &[Candidate]) -> Placement {
        self.borrower.place(cx, job, false)
    }

    fn on_accepted(&mut self, cx: &mut Cx, job: Job, reply: &Reply) {
        self.borrower.on_accepted(job, reply);
        self.guard.ledger.job_leaves(cx, job, reply);
        self.settle(cx);
    }

    fn on_refused(&mut self, cx: &mut Cx, job: Job, reply: &Reply) -> Placement {
        self.borrower.on_refused(cx, job, reply)
    }

    fn admit(&mut self, cx: &mut Cx, job: Job, from: SiteId, terms: Option<Message>) -> bool {
        let is_welcome = !cx.roster().fits(job, job.home()) || cx.starts_now(job);
        // The next invitation waits for a change, or the same offer would be declined again and again.
        if let Some(Message::Answer(demand)) = terms {
            self.lender.take_answer(from, demand);
        }
        is_welcome
    }

    fn on_started(&mut self, cx: &mut Cx, job: Job) {
        self.borrower.forget_job(job);
        self.guard.ledger.job_starts(cx, job);
    }

    fn on_hosted(&mut self, _: &mut Cx, job: Job, attempt: &Attempt) {
        self.guard.ledger.guest_stops(job, attempt);
    }

    fn on_outcome(&mut self, cx: &mut Cx, job: Job, attempt: &Attempt) {
        self.borrower.on_outcome(job, attempt);
        self.guard.ledger.job_ends(job, attempt);
        if attempt.site != cx.here() {
            self.settle(cx);
        }
    }

    fn on_change(&mut self, cx: &mut Cx) {
        self.guard.on_change(cx);
        self.reclaim(cx);
        self.borrower.on_change(cx);
        self.lender.invite(cx);
    }

    fn on_timer(&mut self, cx: &mut Cx, timer: Timer) {
        match timer {
            Timer::Ask(pause) => {
                self.reclaim(cx);
                self.guard.audit(cx);
                self.borrower.after_pause(cx, pause);
            }
            Timer::Return(job) => self.borrower.yielding.release(cx, job),
            Timer::Guard(due) if self.guard.take_alarm(due) => self.reclaim(cx),
            Timer::Guard(_) => {}
        }
    }

    fn on_message(&mut self, cx: &mut Cx, from: SiteId, message: Message) {
        match message {
            Message::Request(demand) => self.lender.take_request(from, demand),
            Message::Invitation(status, job) => return self.borrower.answer(cx, from, status, job),
            Message::Answer(demand) => self.lender.take_answer(from, demand),
        }
        self.lender.invite(cx);
    }

    fn on_unreachable(&mut self, cx: &mut Cx, peer: SiteId) {
        self.forget(cx, peer);
    }

    fn on_reachable(&mut self, cx: &mut Cx, peer: SiteId) {
        self.forget(cx, peer);
    }
}
