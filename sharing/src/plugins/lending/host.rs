//! The side of a site that divides its idle cores and runs the guests.

use gridweave_core::{Attempt, Cores, Ending, Job, SiteId};
use rustc_hash::FxHashMap;

use super::balance::Balance;
use super::message::{Cx, Grant, Message, Need};
use crate::{Claim, Lender, Strategy};

/// One borrower's jobs that were admitted here and have not ended.
#[derive(Debug, Clone, Copy, Default)]
struct Guests {
    cores: Cores,
    /// In core-seconds, by the estimates.
    work: f64,
}

/// A borrower's part in one division.
#[derive(Debug)]
struct Portion {
    borrower: SiteId,
    need: Need,
    /// How far its share exceeds the cores that it has.
    due: f64,
    granted: Cores,
}

#[derive(Debug)]
pub(super) struct Host {
    accounts: Lender<SiteId>,
    balance: Balance,
    /// Round-robin gives each turn afresh. The others divide the cores on loan too, or else cores
    /// that come free one at a time would follow no strategy.
    counts_loans: bool,
    /// Standing needs, the longest unserved first.
    needs: Vec<(SiteId, Need)>,
    guests: FxHashMap<SiteId, Guests>,
    /// Those whose grant is open. The next division waits for them, so no core is granted twice.
    granted: Vec<SiteId>,
    /// Those that could not use a grant, as when its cores lie on the wrong nodes. They get no other
    /// until this site may have more room. Not any change will do: its own jobs come back from such grants.
    stalled: Vec<SiteId>,
    /// The cores that guests could have when it last looked.
    idle: Cores,
    claims: Vec<Claim<SiteId>>,
    portions: Vec<Portion>,
}

impl Host {
    pub(super) fn new(accounts: Lender<SiteId>, strategy: Strategy, balance: Balance) -> Self {
        Self {
            accounts,
            balance,
            counts_loans: strategy != Strategy::RoundRobin,
            needs: Vec::new(),
            guests: FxHashMap::default(),
            granted: Vec::new(),
            stalled: Vec::new(),
            idle: Cores(0),
            claims: Vec::new(),
            portions: Vec::new(),
        }
    }

    pub(super) fn on_ask(&mut self, cx: &mut Cx<'_>, borrower: SiteId, need: Need) {
        match self.needs.iter_mut().find(|(site, _)| *site == borrower) {
            Some((_, standing)) => *standing = need,
            None => self.needs.push((borrower, need)),
        }
        self.lend(cx);
        // An open grant is on its way, or was sent just now, and serves as the answer.
        if !self.granted.contains(&borrower) {
            cx.send(borrower, Message::Noted);
        }
    }

    /// Closes the grant of `borrower`, and replaces its need.
    pub(super) fn on_done(&mut self, cx: &mut Cx<'_>, borrower: SiteId, need: Option<Need>) {
        self.granted.retain(|&site| site != borrower);
        if need.is_some_and(|need| self.needs.contains(&(borrower, need))) {
            self.stalled.push(borrower);
        }
        self.on_withdraw(borrower);
        self.needs.extend(need.map(|need| (borrower, need)));
        self.lend(cx);
    }

    pub(super) fn on_withdraw(&mut self, borrower: SiteId) {
        self.needs.retain(|&(site, _)| site != borrower);
    }

    /// A job has stopped running here, or has left the queue for another site.
    pub(super) fn on_departure(&mut self) {
        self.stalled.clear();
    }

    /// Grants the idle cores that guests may have.
    pub(super) fn lend(&mut self, cx: &mut Cx<'_>) {
        if self.needs.is_empty() || !self.granted.is_empty() || self.balance.allowance() <= 0.0 {
            return;
        }
        let status = cx.advertised_status().at_best(cx.site());
        if std::mem::replace(&mut self.idle, status.free) < status.free {
            self.stalled.clear();
        }
        if status.free == Cores(0) {
            return;
        }
        self.divide(cx, status.free);
        for portion in self.portions.iter().filter(|portion| portion.granted > Cores(0)) {
            let credit = self.credit(portion.borrower).min(self.balance.allowance());
            let grant = Grant { cores: portion.granted, credit, status };
            self.granted.push(portion.borrower);
            cx.send(portion.borrower, Message::Grant(grant));
        }
    }

    /// Fills `portions` with the strategy's shares, in cores that whole jobs can use.
    fn divide(&mut self, cx: &Cx<'_>, idle: Cores) {
        self.claims.clear();
        self.portions.clear();
        let mut pool = f64::from(idle.0);
        for &(borrower, need) in &self.needs {
            let has_use = need.narrowest <= idle && !self.stalled.contains(&borrower);
            if has_use && self.credit(borrower) > 0.0 && cx.lends_to(borrower) {
                let has = if self.counts_loans { self.guests(borrower).cores } else { Cores(0) };
                let has = f64::from(has.0);
                pool += has;
                self.claims.push(Claim::up_to(borrower, has + f64::from(need.total.0)));
                self.portions.push(Portion { borrower, need, due: -has, granted: Cores(0) });
            }
        }
        self.accounts.divide(pool, &mut self.claims);
        for (portion, claim) in self.portions.iter_mut().zip(&self.claims) {
            portion.due += claim.share();
        }
        self.portions.sort_by(|a, b| b.due.total_cmp(&a.due));
        let mut left = idle;
        for portion in self.portions.iter_mut().filter(|portion| portion.due > 0.0) {
            let share = Cores(portion.due.round() as u32);
            portion.give(share.max(portion.need.narrowest), &mut left);
        }
        for portion in &mut self.portions {
            portion.give(portion.need.total, &mut left);
        }
    }

    /// Takes a guest that starts at once, or one that cannot run at its home.
    pub(super) fn admit(&mut self, cx: &mut Cx<'_>, job: Job<'_>) -> bool {
        let is_idle = cx.starts_now(job);
        let is_homeless = !cx.roster().fits(job, job.home());
        if self.credit(job.home()) <= 0.0 {
            cx.note(job.id(), "its home has reached the credit limit here");
            return false;
        }
        if self.balance.allowance() <= 0.0 && !is_homeless {
            cx.note(job.id(), "this site has lent as much as its balance allows");
            return false;
        }
        if is_idle || is_homeless {
            self.balance.open(job);
            let guests = self.guests.entry(job.home()).or_default();
            guests.cores += job.cores();
            guests.work += job.work();
        } else {
            self.stalled.push(job.home());
        }
        is_idle || is_homeless
    }

    pub(super) fn on_guest_ended(&mut self, job: Job<'_>, attempt: &Attempt) {
        self.balance.close(job, attempt);
        let guests = self.guests.entry(job.home()).or_default();
        guests.cores -= job.cores();
        guests.work = if guests.cores == Cores(0) { 0.0 } else { guests.work - job.work() };
        if attempt.ending == Ending::Completed {
            self.accounts.gave(job.home(), attempt.core_seconds);
        }
    }

    /// Books a job of this site that ran elsewhere, which earns that site credit here.
    pub(super) fn on_borrowed(&mut self, cx: &mut Cx<'_>, attempt: &Attempt) {
        if attempt.ending == Ending::Completed {
            self.balance.earn(attempt);
            self.accounts.received(attempt.site, attempt.core_seconds);
            self.lend(cx);
        }
    }

    /// The core-seconds that `borrower` may still come to owe, with its guests at their estimates.
    fn credit(&self, borrower: SiteId) -> f64 {
        match self.accounts.allowance(borrower) {
            f64::INFINITY => f64::INFINITY,
            allowance => allowance - self.guests(borrower).work,
        }
    }

    fn guests(&self, borrower: SiteId) -> Guests {
        self.guests.get(&borrower).copied().unwrap_or_default()
    }
}

impl Portion {
    /// Adds up to `cores` out of those `left`, unless no job of the borrower could use the result.
    fn give(&mut self, cores: Cores, left: &mut Cores) {
        let cores = cores.min(*left).min(self.need.total - self.granted);
        if self.granted + cores >= self.need.narrowest {
            self.granted += cores;
            *left -= cores;
        }
    }
}
