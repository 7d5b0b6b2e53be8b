//! The `lending` scheduler: section 2.3 for whole jobs.

mod backlog;
mod balance;
mod borrower;
mod host;
mod message;

use gridweave_core::{
    Attempt, Candidate, Job, ParameterError, Placement, Reply, Scheduler, Setup, SiteId, Span, Time,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Lender, Strategy};
use balance::Balance;
use borrower::Borrower;
use host::Host;
use message::{Cx, Message};

/// Serves its own jobs first, borrows while they wait, and divides its idle cores among the
/// neighbors in demand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Lending {
    /// How idle cores are divided: `equal`, `round-robin` or `proportional`.
    pub strategy: Strategy,
    /// Lends no more to a peer that owes all this site's cores for this long. No limit by default.
    pub credit: Option<Span>,
    /// How often a site in demand asks Discovery again who lends to it; at least 1 s.
    pub refresh: Span,
    /// A site stops borrowing, or lending, once what it has borrowed and what it has lent differ by
    /// all its cores for this long. No limit by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub balance: Option<Span>,
}

impl Default for Lending {
    fn default() -> Self {
        Self {
            strategy: Strategy::Equal,
            credit: None,
            refresh: Span::from_mins(30),
            balance: None,
        }
    }
}

gridweave_core::register!(
    scheduler,
    "lending",
    Lending,
    build = Lending::build,
    partner = "neighborhood"
);

impl Lending {
    fn build(&self, setup: &mut Setup) -> Result<Vec<Site>, ParameterError> {
        super::period::require_a_second("refresh", self.refresh)?;
        let roster = setup.roster();
        let site = |site| {
            let mut accounts = Lender::new(self.strategy);
            if let Some(credit) = self.credit {
                let limit = accounts.with_credit_limit(roster.cores(site).core_seconds(credit));
                accounts = limit.expect("cores times a span is finite and not negative");
            }
            let limit = self.balance.map(|span| roster.cores(site).core_seconds(span));
            let balance = Balance::new(limit.unwrap_or(f64::INFINITY));
            let borrower = Borrower::new(self.refresh, balance.clone());
            Site { borrower, host: Host::new(accounts, self.strategy, balance) }
        };
        Ok(setup.each_site(site))
    }
}

/// One site's instance of the policy.
#[derive(Debug)]
struct Site {
    borrower: Borrower,
    host: Host,
}

impl Site {
    fn reset_link(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        self.host.on_done(cx, peer, None);
        self.borrower.reset(cx, peer);
    }
}

impl Scheduler for Site {
    type Message = Message;
    type Timer = Time;

    fn on_job(&mut self, cx: &mut Cx<'_>, job: Job<'_>) -> Placement {
        if job.fits(cx.site()) { self.borrower.queue(job) } else { Placement::Discover }
    }

    /// Only a job that does not fit its home is searched for. With no queue to wait in for a grant,
    /// it joins that of the lender that can end it first.
    fn place(&mut self, cx: &mut Cx<'_>, job: Job<'_>, candidates: &[Candidate]) -> Placement {
        if candidates.len() > 1 && candidates.iter().any(|candidate| candidate.status.is_none()) {
            return cx.probe(job.id(), candidates);
        }
        let turnaround = |c: &&Candidate| c.status.map(|s| s.expected_turnaround(job, cx.now()));
        let best = candidates.iter().min_by_key(turnaround);
        best.map_or(Placement::Here, |candidate| Placement::Offer(candidate.site))
    }

    fn admit(&mut self, cx: &mut Cx<'_>, job: Job<'_>, _: SiteId, _: Option<Message>) -> bool {
        self.host.admit(cx, job)
    }

    fn on_accepted(&mut self, cx: &mut Cx<'_>, job: Job<'_>, reply: &Reply) {
        self.borrower.on_accepted(job, reply);
        self.borrower.on_reply(cx, job);
        self.host.on_departure();
        self.host.lend(cx);
    }

    fn on_refused(&mut self, cx: &mut Cx<'_>, job: Job<'_>, _: &Reply) -> Placement {
        self.borrower.on_reply(cx, job);
        self.on_job(cx, job)
    }

    fn on_started(&mut self, _: &mut Cx<'_>, job: Job<'_>) {
        self.borrower.on_started(job);
    }

    fn on_hosted(&mut self, cx: &mut Cx<'_>, job: Job<'_>, attempt: &Attempt) {
        self.host.on_departure();
        if job.home() != cx.here() {
            self.host.on_guest_ended(job, attempt);
            self.borrower.on_lent(cx, attempt);
        }
    }

    fn on_outcome(&mut self, cx: &mut Cx<'_>, job: Job<'_>, attempt: &Attempt) {
        if attempt.site != cx.here() {
            self.borrower.on_borrowed(cx, job, attempt);
            self.host.on_borrowed(cx, attempt);
        }
    }

    fn on_change(&mut self, cx: &mut Cx<'_>) {
        self.borrower.on_change(cx);
        self.host.lend(cx);
    }

    fn on_peers(&mut self, cx: &mut Cx<'_>, peers: &[Candidate]) {
        self.borrower.on_peers(cx, peers);
    }

    fn on_message(&mut self, cx: &mut Cx<'_>, from: SiteId, message: Message) {
        match message {
            Message::Ask(need) => self.host.on_ask(cx, from, need),
            Message::Done(need) => self.host.on_done(cx, from, need),
            Message::Withdraw => self.host.on_withdraw(from),
            Message::Noted => self.borrower.on_noted(cx, from),
            Message::Grant(grant) => self.borrower.on_grant(cx, from, grant),
        }
    }

    fn on_timer(&mut self, cx: &mut Cx<'_>, due: Time) {
        self.borrower.on_timer(cx, due);
    }

    fn on_unreachable(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        self.reset_link(cx, peer);
    }

    fn on_reachable(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        self.reset_link(cx, peer);
    }
}
