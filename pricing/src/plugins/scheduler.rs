//! The scheduler behind all five schemes.
//!
//! Arriving jobs start the solves, so it sets no timer and an idle site does nothing.

use std::collections::BTreeSet;

use gridweave_core::{
    Attempt, Candidate, Ending, Job, JobId, Placement, Reply, Report, Scheduler, SiteId, Span,
    Verdict,
};

use super::coordinator::Coordinator;
use super::host::Host;
use super::message::{Cx, Demand, Message, Seller};
use super::meter::{Accuracy, Meter};
use super::plan::{Plan, draw};
use super::round::{Deals, Round};
use super::settings::Settings;
use super::split::split;
use super::{partners, talks};
use crate::Scheme;

#[derive(Debug)]
enum Phase {
    Idle,
    /// Discovery has been asked for peers.
    Searching,
    Polling(Round),
}

#[derive(Debug)]
pub(super) struct Splitter {
    settings: Settings,
    host: Host,
    coordinator: Coordinator,
    meter: Meter,
    /// Of the estimates of this site's jobs.
    accuracy: Accuracy,
    deals: Deals,
    /// The sites that have taken a job and then claimed to be idle.
    liars: BTreeSet<SiteId>,
    plan: Plan,
    phase: Phase,
    /// Jobs that wait for the solve under way.
    held: Vec<JobId>,
    solves: u32,
    market_solves: u32,
}

impl Splitter {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            settings,
            host: Host::default(),
            coordinator: Coordinator::default(),
            meter: Meter::default(),
            accuracy: Accuracy::default(),
            deals: Deals::default(),
            liars: BTreeSet::new(),
            plan: Plan::default(),
            phase: Phase::Idle,
            held: Vec::new(),
            solves: 0,
            market_solves: 0,
        }
    }

    /// φ.
    fn arrivals(&self) -> f64 {
        self.meter.rate(self.settings.window, self.settings.interval) * self.accuracy.factor()
    }

    fn avoids(&self, site: SiteId) -> bool {
        self.deals.broken.contains(&site) || self.liars.contains(&site)
    }

    fn route(&self, cx: &mut Cx, job: Job<'_>) -> Placement {
        if self.settings.offers > 0 && job.fits(cx.site()) {
            return self.route_if_sooner(cx, job).unwrap_or(Placement::Here);
        }
        match self.plan.route(cx, job, |site| !self.avoids(site)) {
            Some(seller) if seller.site == cx.here() => Placement::Here,
            Some(seller) => offer(cx, job, seller.site, seller.price, Span::LIMIT),
            None if job.fits(cx.site()) => Placement::Here,
            None => Placement::Discover,
        }
    }

    /// The shares are right on average, but say nothing of this job's width or of this minute's queues.
    /// So a job leaves only to start sooner or, if it can start at home, to pay less.
    fn route_if_sooner(&self, cx: &mut Cx, job: Job<'_>) -> Option<Placement> {
        if cx.refused_by(job.id()).len() >= self.settings.offers {
            return None;
        }
        let (here, at_home) = (cx.here(), cx.expected_wait(job));
        let will_do = |site| !self.avoids(site) && (site != here || at_home.is_zero());
        let seller = self.plan.route(cx, job, will_do).filter(|seller| seller.site != here)?;
        let work_there = job.estimate() + cx.roster().overhead(job, seller.site);
        let bill_there = seller.price * work_there.as_secs_f64() / seller.quote.speed;
        let bill_here = cx.site().price * cx.status().runtime(job).as_secs_f64();
        (!at_home.is_zero() || bill_there < bill_here)
            .then(|| offer(cx, job, seller.site, seller.price, at_home))
    }

    /// Applies `step` to the round under way, and solves if that completes it.
    fn advance(&mut self, cx: &mut Cx, step: impl FnOnce(&mut Cx, &mut Round, &mut Deals)) {
        if let Phase::Polling(round) = &mut self.phase {
            step(cx, round, &mut self.deals);
            if round.is_complete()
                && let Phase::Polling(round) = std::mem::replace(&mut self.phase, Phase::Idle)
            {
                self.solve(cx, round.into_sellers());
            }
        }
    }

    fn solve(&mut self, cx: &mut Cx, mut sellers: Vec<Seller>) {
        let (here, arrivals) = (cx.here(), self.arrivals());
        let (quote, _) = self.host.quote(cx, &self.settings, here);
        sellers.push(Seller { site: here, price: cx.site().price, quote, share: 0.0 });
        sellers.sort_by_cached_key(|seller| seller.site);
        split(&self.settings, &mut sellers, arrivals, cx.rng());
        // The market has one rate for each computer, but one with a cap has another for its guests.
        let is_capped = |seller: &Seller| {
            self.settings.within_terms
                && cx.roster().lendable_cores(seller.site) < cx.roster().cores(seller.site)
        };
        if self.settings.scheme == Scheme::Optimal && !sellers.iter().any(is_capped) {
            // The first site that can be reached coordinates, so no election is needed.
            let first = cx.roster().sites().find(|&site| site == here || cx.is_reachable(site));
            let demand = Demand { arrivals, sellers: sellers.clone() };
            cx.send_entries(first.unwrap_or(here), Message::Demand(demand), sellers.len());
        }
        self.plan.adopt(cx, sellers, arrivals);
        self.plan.schedule(cx, self.settings.interval, self.settings.lease());
        self.solves = self.solves.wrapping_add(1);
        for id in std::mem::take(&mut self.held) {
            if cx.holds(id) {
                let placement = self.route(cx, cx.job(id));
                cx.place(id, placement);
            }
        }
    }

    /// Takes the coordinator's shares, unless they name a site that has since left the plan.
    fn follow(&mut self, cx: &mut Cx, shares: &[(SiteId, f64)]) {
        let mut sellers: Vec<_> =
            self.plan.sellers.iter().map(|&seller| Seller { share: 0.0, ..seller }).collect();
        for &(site, share) in shares {
            let Ok(place) = sellers.binary_search_by_key(&site, |seller| seller.site) else {
                return;
            };
            sellers[place].share = share;
        }
        self.plan.adopt(cx, sellers, self.plan.arrivals);
    }
}

fn offer(cx: &mut Cx, job: Job<'_>, site: SiteId, price: f64, longest_wait: Span) -> Placement {
    let name = cx.roster().name(site);
    cx.note(job.id(), format_args!("drew {name}, at an agreed price of {price:.4}"));
    cx.attach(job.id(), Message::Terms { price, longest_wait });
    Placement::Offer(site)
}

impl Scheduler for Splitter {
    type Message = Message;
    type Timer = ();

    fn on_start(&mut self, cx: &mut Cx) {
        self.host.rules = talks::rules(cx.site(), &self.settings);
    }

    fn on_job(&mut self, cx: &mut Cx, job: Job<'_>) -> Placement {
        if cx.roster().count() == 1 || self.settings.within_terms && !job.is_movable() {
            return Placement::Here;
        }
        self.meter.add(job.work(), cx.now(), self.settings.window);
        let stands = self.plan.stands(cx.now(), self.arrivals());
        if matches!(self.phase, Phase::Idle) && (!stands || self.plan.is_due(cx.now())) {
            self.phase = Phase::Searching;
            cx.find_peers();
        }
        if stands {
            return self.route(cx, job);
        }
        // Others wait for its locks, so it does not wait for a solve that could only find a lower price.
        if self.settings.offers > 0 && !job.locks().is_empty() && cx.starts_now(job) {
            return Placement::Here;
        }
        self.held.push(job.id());
        Placement::Hold
    }

    /// Only a job that fits neither this site nor any in its plan is searched for. Rather than be
    /// rejected, it pays the list price of a site with which there is no deal.
    fn place(&mut self, cx: &mut Cx, job: Job<'_>, candidates: &[Candidate]) -> Placement {
        let roster = cx.roster();
        let sized = |site: SiteId| (site, f64::from(roster.cores(site).0));
        let friendly =
            |c: &Candidate| if self.avoids(c.site) { (c.site, 0.0) } else { sized(c.site) };
        if job.fits(cx.site()) {
            return Placement::Here;
        }
        let drawn = draw(cx, job, candidates, friendly)
            .or_else(|| draw(cx, job, candidates, |candidate| sized(candidate.site)));
        let Some(&Candidate { site, .. }) = drawn else { return Placement::Here };
        match self.deals.agreed.get(&site) {
            Some(deal) => offer(cx, job, site, deal.price, Span::LIMIT),
            None => Placement::Offer(site),
        }
    }

    fn admit(&mut self, cx: &mut Cx, job: Job<'_>, _: SiteId, terms: Option<Message>) -> bool {
        let Some(Message::Terms { price, longest_wait }) = terms else { return true };
        let is_in_time = longest_wait == Span::LIMIT || cx.expected_wait(job) <= longest_wait;
        if is_in_time {
            cx.charge(job.id(), price);
        }
        is_in_time
    }

    fn on_accepted(&mut self, _: &mut Cx, job: Job<'_>, reply: &Reply) {
        if self.settings.offers > 0 && reply.hides(job) {
            self.liars.insert(reply.site);
        }
    }

    fn on_refused(&mut self, cx: &mut Cx, job: Job<'_>, reply: &Reply) -> Placement {
        if reply.verdict == Verdict::NotLending {
            self.plan.sellers.retain(|seller| seller.site != reply.site);
        }
        self.route(cx, job)
    }

    fn on_hosted(&mut self, cx: &mut Cx, job: Job<'_>, attempt: &Attempt) {
        if attempt.ending == Ending::Completed {
            let expected = cx.site().time_to_run(job.estimate(), attempt.start);
            self.host.accuracy.add(attempt.core_seconds, job.cores().core_seconds(expected));
        }
    }

    fn on_outcome(&mut self, cx: &mut Cx, job: Job<'_>, attempt: &Attempt) {
        let speed = if attempt.site == cx.here() {
            Some(cx.site().speed * cx.site().availability_at(attempt.start))
        } else {
            self.deals.agreed.get(&attempt.site).map(|deal| deal.speed)
        };
        if let Some(speed) = speed.filter(|_| attempt.ending == Ending::Completed) {
            self.accuracy.add(attempt.core_seconds * speed, job.work());
        }
    }

    fn on_peers(&mut self, cx: &mut Cx, peers: &[Candidate]) {
        let (limit, roster) = (self.settings.partners, cx.roster());
        let on_sale = |site| match self.settings.within_terms {
            true => roster.lendable_cores(site),
            false => roster.cores(site),
        };
        let willing: Vec<Candidate>;
        let is_willing = |peer: &Candidate| !self.avoids(peer.site) && on_sale(peer.site).0 > 0;
        let peers = if peers.iter().all(is_willing) {
            peers
        } else {
            willing = peers.iter().copied().filter(is_willing).collect();
            &willing
        };
        let mut sites = partners::choose(peers, &self.plan.sellers, limit, on_sale, cx.rng());
        sites.retain(|&site| cx.is_reachable(site));
        self.phase = Phase::Polling(Round::poll(cx, self.solves, sites, self.arrivals()));
        self.advance(cx, |_, _, _| {});
    }

    fn on_message(&mut self, cx: &mut Cx, from: SiteId, message: Message) {
        match message {
            Message::Poll { round, arrivals } => {
                self.host.on_poll(cx, &self.settings, from, round, arrivals);
            }
            Message::Open { round, offer } => {
                self.host.open(cx, from);
                self.host.on_bid(cx, from, round, offer);
            }
            Message::Bid { round, offer } => self.host.on_bid(cx, from, round, offer),
            Message::Close => self.host.close(from),
            Message::Claim { flow, price } => {
                self.host.ledger.claim(from, flow, price, cx.now() + self.settings.lease());
            }
            Message::Quote { round, quote } if round == self.solves => {
                self.advance(cx, |cx, round, deals| match quote {
                    Some(quote) => round.on_quote(cx, deals, from, quote),
                    None => round.give_up(from),
                });
            }
            Message::Ask { round, answer } if round == self.solves => {
                self.advance(cx, |cx, round, deals| round.on_ask(cx, deals, from, answer));
            }
            Message::Demand(demand) => {
                let splits = self.coordinator.gather(from, demand, cx.now(), self.settings.lease());
                self.market_solves += u32::from(splits.is_some());
                for (buyer, shares) in splits.into_iter().flatten() {
                    let entries = shares.len();
                    cx.send_entries(buyer, Message::Split(shares), entries);
                }
            }
            Message::Split(shares) => self.follow(cx, &shares),
            Message::Quote { .. } | Message::Ask { .. } | Message::Terms { .. } => {}
        }
    }

    fn on_unreachable(&mut self, cx: &mut Cx, peer: SiteId) {
        self.advance(cx, |_, round, _| round.give_up(peer));
    }

    fn on_reachable(&mut self, cx: &mut Cx, peer: SiteId) {
        // A message may have been lost, and the plan may lack the peer.
        self.advance(cx, |_, round, _| round.give_up(peer));
        self.plan.renew = None;
    }

    fn report(&self, report: &mut Report) {
        report.sum("solves", self.solves.into());
        report.sum("deals", self.deals.agreed.len() as f64);
        report.sum("breakdowns", self.deals.broken.len() as f64);
        if self.settings.scheme == Scheme::Optimal {
            report.sum("market_solves", self.market_solves.into());
        }
    }
}
