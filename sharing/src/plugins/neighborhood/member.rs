//! One site's instance of `neighborhood`.

use gridweave_core::{
    Attempt, Candidate, Discovery, DiscoveryContext, Job, Query, Reply, Report, SiteId, Span, Time,
    Verdict,
};
use rand::RngExt;
use rand::seq::index;

use super::loans::Loans;
use crate::{Criterion, Organization, Rules};

type Cx<'a> = DiscoveryContext<'a, Member>;

/// Each message says whether its sender lists the receiver. Links keep their order, so the last
/// one is right.
#[derive(Debug)]
pub(super) enum Message {
    /// I list you now.
    Invite,
    /// The answer to an invitation.
    Welcome { lists_you: bool, view: Vec<SiteId> },
    /// I no longer list you.
    Dropped,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Timer {
    /// A phase of Algorithm 1, and the time for which it was set.
    Explore(Time),
    Select(Time),
    /// Links have come back, and all news of that instant is in.
    Rejoin,
}

#[derive(Debug)]
pub(super) struct Member {
    organization: Organization<SiteId>,
    rules: Rules,
    contacts: usize,
    period: Span,
    /// The sites that list this one, the earliest first.
    lenders: Vec<SiteId>,
    /// The exploration under way waits for this site's view.
    invited: Option<SiteId>,
    /// Queries that wait for the first exploration to end; none once it has.
    early: Option<Vec<Query>>,
    /// Sites that left the view because they were unreachable, to return when they do.
    lost: Vec<SiteId>,
    loans: Loans,
}

impl Member {
    pub(super) fn new(site: SiteId, rules: Rules, contacts: usize, period: Span) -> Self {
        Self {
            organization: Organization::new(site, rules),
            rules,
            contacts,
            period,
            lenders: Vec::new(),
            invited: None,
            early: Some(Vec::new()),
            lost: Vec::new(),
            loans: Loans::default(),
        }
    }

    /// One turn of the exploration loop. The next comes with the answer, which leaves room
    /// meanwhile for the invitations of others.
    fn explore(&mut self, cx: &mut Cx<'_>) {
        if self.invited.is_some() {
            return;
        }
        while let Some(peer) = self.organization.explore(cx.now().as_secs_f64(), cx.rng()) {
            if cx.is_reachable(peer) {
                self.invited = Some(peer);
                return cx.send(peer, Message::Invite);
            }
            self.lose(peer);
        }
        for query in self.early.take().unwrap_or_default() {
            self.discover(cx, query);
        }
    }

    /// Goes on exploring, if it was `peer` that the exploration waited for.
    fn resume(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        if self.invited.take_if(|invited| *invited == peer).is_some() {
            self.explore(cx);
        }
    }

    /// Sets a phase's timer again. After a sleep it returns to its own place in the period, or the
    /// two phases would run back to back from then on.
    fn repeat(&self, cx: &mut Cx<'_>, was_due: Time, timer: fn(Time) -> Timer) {
        let late = (cx.now() - was_due).as_micros() % self.period.as_micros();
        let delay = self.period - Span::from_micros(late);
        cx.set_background_timer(delay, timer(cx.now() + delay));
    }

    fn set_lender(&mut self, peer: SiteId, lists_this_site: bool) {
        if !lists_this_site {
            self.lenders.retain(|&lender| lender != peer);
        } else if !self.lenders.contains(&peer) {
            self.lenders.push(peer);
        }
    }

    fn lose(&mut self, peer: SiteId) {
        let was_known = self.organization.view().binary_search(&peer).is_ok();
        if (self.organization.forget(peer) || was_known) && !self.lost.contains(&peer) {
            self.lost.push(peer);
        }
    }
}

impl Discovery for Member {
    type Message = Message;
    type Timer = Timer;

    /// Names the sites that list this one: first its own neighbors, by rank.
    fn discover(&mut self, cx: &mut Cx<'_>, query: Query) {
        if let Some(early) = &mut self.early {
            return early.push(query);
        }
        let mutual = self.organization.neighbors().iter().filter(|s| self.lenders.contains(s));
        let others = self.lenders.iter().filter(|&&site| !self.organization.lends_to(site));
        cx.answer(query, mutual.chain(others).map(|&site| Candidate::new(site)));
    }

    fn lends_to(&self, peer: SiteId) -> bool {
        self.organization.lends_to(peer)
    }

    fn on_start(&mut self, cx: &mut Cx<'_>) {
        let (here, others) = (cx.here().index(), cx.roster().count() - 1);
        let contacts = index::sample(cx.rng(), others, self.contacts.min(others));
        let contacts: Vec<_> =
            contacts.iter().map(|i| SiteId::new(i + usize::from(i >= here))).collect();
        self.organization.learn(&contacts, cx.rng());
        self.explore(cx);
        if others == 0 {
            return;
        }
        for timer in [Timer::Explore, Timer::Select] {
            let delay = Span::from_micros(cx.rng().random_range(1..=self.period.as_micros()));
            cx.set_background_timer(delay, timer(cx.now() + delay));
        }
    }

    fn on_timer(&mut self, cx: &mut Cx<'_>, timer: Timer) {
        match timer {
            Timer::Explore(due) => {
                self.explore(cx);
                self.repeat(cx, due, Timer::Explore);
            }
            Timer::Select(due) => {
                for peer in self.organization.select(cx.now().as_secs_f64(), cx.rng()) {
                    cx.send(peer, Message::Dropped);
                }
                self.repeat(cx, due, Timer::Select);
            }
            Timer::Rejoin => self.explore(cx),
        }
    }

    fn on_message(&mut self, cx: &mut Cx<'_>, from: SiteId, message: Message) {
        match message {
            Message::Invite => {
                self.set_lender(from, true);
                let now = cx.now().as_secs_f64();
                let lists_you = self.organization.on_invitation(from, now, cx.rng());
                let view = self.organization.view().to_vec();
                let entries = view.len();
                cx.send_entries(from, Message::Welcome { lists_you, view }, entries);
            }
            Message::Welcome { lists_you, view } => {
                self.set_lender(from, lists_you);
                self.organization.learn(&view, cx.rng());
                self.resume(cx, from);
            }
            Message::Dropped => self.set_lender(from, false),
        }
    }

    fn on_reply(&mut self, cx: &mut Cx<'_>, job: Job<'_>, reply: &Reply) {
        let needs_terms =
            matches!(self.rules.criterion, Criterion::Quality | Criterion::Availability);
        if needs_terms
            && reply.verdict == Verdict::Accepted
            && job.home() == cx.here()
            && let Some(lender) = &reply.status
        {
            self.loans.open(job.id(), lender, &cx.status());
        }
    }

    fn on_outcome(&mut self, cx: &mut Cx<'_>, job: Job<'_>, attempt: &Attempt) {
        if attempt.site != cx.here() {
            let distance = cx.roster().latency(cx.here(), attempt.site);
            self.organization.record(attempt.site, self.loans.close(job.id(), attempt, distance));
        }
    }

    fn on_unreachable(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        self.set_lender(peer, false);
        self.lose(peer);
        self.resume(cx, peer);
    }

    /// Both ends hear this, so each forgets what the other said and says its own part again.
    fn on_reachable(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        self.set_lender(peer, false);
        if self.organization.lends_to(peer) {
            cx.send(peer, Message::Invite);
        }
        self.resume(cx, peer);
        if let Some(place) = self.lost.iter().position(|&lost| lost == peer) {
            self.lost.swap_remove(place);
            self.organization.learn(&[peer], cx.rng());
            if self.organization.neighbors().len() < self.rules.neighbors - self.rules.replace {
                cx.set_timer(Span::from_millis(1), Timer::Rejoin);
            }
        }
    }

    fn report(&self, report: &mut Report) {
        let neighbors = self.organization.neighbors();
        let mutual = neighbors.iter().filter(|site| self.lenders.contains(site)).count();
        report.mean("neighbors", neighbors.len() as f64);
        report.mean("contributing_neighbors", mutual as f64);
    }
}
