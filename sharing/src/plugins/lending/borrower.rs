//! The side of a site that asks for cores and fills the grants that it gets.

use gridweave_core::{Attempt, Candidate, Job, JobId, Placement, Reply, SiteId, Span, Time};

use super::backlog::Backlog;
use super::balance::Balance;
use super::message::{Cx, Grant, Message, Need};

/// How long Discovery is given to find new lenders after a link breaks or comes back.
const REGROUPING: Span = Span::from_secs(10);

/// A site that Discovery named.
#[derive(Debug)]
struct Source {
    site: SiteId,
    /// The need that stands there.
    told: Option<Need>,
}

/// A job on offer under a grant.
#[derive(Debug)]
struct Offer {
    job: JobId,
    lender: SiteId,
}

#[derive(Debug)]
pub(super) struct Borrower {
    refresh: Span,
    balance: Balance,
    /// Jobs queued since the last pass. Most start in it, and never enter the backlog.
    arrived: Vec<JobId>,
    backlog: Backlog,
    /// In Discovery's order of preference.
    sources: Vec<Source>,
    /// How many of the first sources have no news to hear. Only a job or a link can make any.
    informed: usize,
    sources_expire: Time,
    /// When the latest timer is due, until it has fired. Earlier ones are stale.
    alarm: Option<Time>,
    /// Lenders are asked one at a time, so that one waiting job does not draw ten grants.
    asking: Option<SiteId>,
    offers: Vec<Offer>,
    /// The lenders that have taken a job and then claimed to be idle. They are asked no more.
    liars: Vec<SiteId>,
}

impl Borrower {
    pub(super) fn new(refresh: Span, balance: Balance) -> Self {
        Self {
            refresh,
            balance,
            arrived: Vec::new(),
            backlog: Backlog::default(),
            sources: Vec::new(),
            informed: 0,
            sources_expire: Time::ZERO,
            alarm: None,
            asking: None,
            offers: Vec::new(),
            liars: Vec::new(),
        }
    }

    /// Queues one of this site's jobs here, from where a grant may take it.
    pub(super) fn queue(&mut self, job: Job<'_>) -> Placement {
        self.arrived.extend(job.is_movable().then(|| job.id()));
        Placement::Here
    }

    pub(super) fn on_started(&mut self, job: Job<'_>) {
        self.backlog.remove(job);
    }

    pub(super) fn on_accepted(&mut self, job: Job<'_>, reply: &Reply) {
        self.balance.open(job);
        if reply.hides(job) && !self.liars.contains(&reply.site) {
            self.liars.push(reply.site);
            self.sources.retain(|source| source.site != reply.site);
            self.informed = 0;
        }
    }

    pub(super) fn on_borrowed(&mut self, cx: &mut Cx<'_>, job: Job<'_>, attempt: &Attempt) {
        self.book(cx, |balance| balance.close(job, attempt));
    }

    pub(super) fn on_lent(&mut self, cx: &mut Cx<'_>, attempt: &Attempt) {
        self.book(cx, |balance| balance.earn(attempt));
    }

    /// Changes the balance, and asks again if that lets this site borrow.
    fn book(&mut self, cx: &mut Cx<'_>, change: impl FnOnce(&mut Balance)) {
        let was_overdrawn = self.balance.allowance() <= 0.0;
        change(&mut self.balance);
        if was_overdrawn && self.balance.allowance() > 0.0 {
            self.seek(cx);
        }
    }

    pub(super) fn on_change(&mut self, cx: &mut Cx<'_>) {
        let mut has_grown = false;
        for job in self.arrived.drain(..) {
            if cx.holds(job) {
                self.backlog.insert(cx.job(job));
                has_grown = true;
            }
        }
        if has_grown {
            self.seek(cx);
        }
    }

    pub(super) fn on_timer(&mut self, cx: &mut Cx<'_>, due: Time) {
        if self.alarm.take_if(|alarm| *alarm == due).is_some() {
            self.seek(cx);
        }
    }

    /// While jobs wait, keeps the list of lenders fresh and asks them.
    fn seek(&mut self, cx: &mut Cx<'_>) {
        if self.backlog.is_empty() {
            return;
        }
        self.informed = 0;
        if cx.now() >= self.sources_expire {
            self.sources_expire = cx.now() + self.refresh;
            cx.find_peers();
        } else {
            self.ask_next(cx);
        }
        if self.alarm.is_none_or(|alarm| alarm > self.sources_expire) {
            self.alarm = Some(self.sources_expire);
            cx.set_background_timer(self.sources_expire - cx.now(), self.sources_expire);
        }
    }

    pub(super) fn on_peers(&mut self, cx: &mut Cx<'_>, peers: &[Candidate]) {
        let sites = || peers.iter().map(|peer| peer.site).filter(|site| !self.liars.contains(site));
        if !sites().eq(self.sources.iter().map(|source| source.site)) {
            let mut old = std::mem::take(&mut self.sources);
            old.retain(|source| source.told.is_some());
            self.sources.extend(sites().map(|site| {
                let place = old.iter().position(|source| source.site == site);
                place.map_or(Source { site, told: None }, |place| old.swap_remove(place))
            }));
            for source in old {
                cx.send(source.site, Message::Withdraw);
            }
            self.informed = 0;
        }
        self.ask_next(cx);
    }

    /// Asks the best lender that does not know what is needed, unless a talk is under way.
    fn ask_next(&mut self, cx: &mut Cx<'_>) {
        if self.asking.is_some() || !self.offers.is_empty() || self.balance.allowance() <= 0.0 {
            return;
        }
        let Some(most) = self.backlog.need(|_| true) else { return };
        for source in &mut self.sources[self.informed..] {
            self.informed += 1;
            let is_news = |need: Need| source.told.is_none_or(|told| need.outgrows(told));
            if is_news(most)
                && cx.is_reachable(source.site)
                && let Some(need) = self.backlog.need(fits(cx, source.site))
                && is_news(need)
            {
                source.told = Some(need);
                self.asking = Some(source.site);
                return cx.send(source.site, Message::Ask(need));
            }
        }
    }

    pub(super) fn on_noted(&mut self, cx: &mut Cx<'_>, lender: SiteId) {
        self.asking.take_if(|asked| *asked == lender);
        self.ask_next(cx);
    }

    /// Offers the oldest jobs that fit the grant.
    pub(super) fn on_grant(&mut self, cx: &mut Cx<'_>, lender: SiteId, mut grant: Grant) {
        self.asking.take_if(|asked| *asked == lender);
        let offered: f64 = self.offers.iter().map(|offer| cx.job(offer.job).work()).sum();
        grant.credit = grant.credit.min(self.balance.allowance() - offered);
        while grant.credit > 0.0 {
            let starts =
                |job| fits(cx, lender)(job) && grant.status.starts_now(cx.job(job), cx.now());
            let Some(id) = self.backlog.oldest(grant.cores, starts) else { break };
            let job = cx.job(id);
            self.backlog.remove(job);
            if cx.holds(id) {
                cx.note(id, format_args!("{} has idle cores to lend", cx.roster().name(lender)));
                cx.place(id, Placement::Offer(lender));
                self.offers.push(Offer { job: id, lender });
                grant.cores -= job.cores();
                grant.status.add(job, cx.now());
                grant.credit -= job.work();
            }
        }
        self.close_if_done(cx, lender);
    }

    /// An offer was answered, either way.
    pub(super) fn on_reply(&mut self, cx: &mut Cx<'_>, job: Job<'_>) {
        if let Some(place) = self.offers.iter().position(|offer| offer.job == job.id()) {
            let Offer { lender, .. } = self.offers.swap_remove(place);
            self.close_if_done(cx, lender);
        }
    }

    fn close_if_done(&mut self, cx: &mut Cx<'_>, lender: SiteId) {
        if self.offers.iter().any(|offer| offer.lender == lender) {
            return;
        }
        // A grant may cross the withdrawal of the need, which must then not be renewed.
        let may_borrow = self.balance.allowance() > 0.0;
        let source = self.sources.iter_mut().find(|source| source.site == lender);
        let need = source.and_then(|source| {
            source.told = self.backlog.need(fits(cx, lender)).filter(|_| may_borrow);
            source.told
        });
        cx.send(lender, Message::Done(need));
        self.ask_next(cx);
    }

    /// The link to `peer` broke or came back, so whatever was said may have been lost.
    pub(super) fn reset(&mut self, cx: &mut Cx<'_>, peer: SiteId) {
        if let Some(source) = self.sources.iter_mut().find(|source| source.site == peer) {
            source.told = None;
        }
        self.asking.take_if(|asked| *asked == peer);
        self.sources_expire = self.sources_expire.min(cx.now() + REGROUPING);
        self.seek(cx);
    }
}

fn fits<'a>(cx: &'a Cx<'_>, site: SiteId) -> impl Fn(JobId) -> bool + 'a {
    move |job| cx.roster().fits(cx.job(job), site) && cx.may_offer(cx.job(job), site)
}
