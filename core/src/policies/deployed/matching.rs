//! Matching one site's idle jobs with another's idle cores.
//!
//! A borrower says that it has idle jobs. A lender with room invites one borrower at a time, which
//! offers the jobs that would start there at once and then says that it is done.

use std::collections::{BTreeMap, BTreeSet};

use super::amounts::Amounts;
use super::idle::IdleJobs;
use super::peers::Cx;
use crate::{Cores, Job, JobId, Placement, SiteId, Status};

pub(super) enum Talk {
    Want(Want),
    Invite(Status),
    /// Goes along with the offer of a job that is to start at once.
    Match,
    /// With what the borrower still wants.
    Done(Option<Want>),
}

/// What a lender needs to know of a borrower's idle jobs.
#[derive(Clone, Copy)]
pub(super) struct Want {
    oldest: JobId,
    narrowest: Cores,
}

impl Want {
    pub(super) fn of(idle: &IdleJobs) -> Option<Self> {
        Some(Self { oldest: idle.oldest()?, narrowest: idle.narrowest()? })
    }
}

/// Tells `lenders` of the idle jobs, if there are any.
pub(super) fn advertise<M: From<Talk>, T>(
    cx: &mut Cx<M, T>,
    idle: &IdleJobs,
    lenders: impl IntoIterator<Item = SiteId>,
) {
    let Some(want) = Want::of(idle) else { return };
    let roster = cx.roster();
    for lender in lenders {
        if cx.is_reachable(lender) && roster.is_member(lender) && roster.is_member(cx.here()) {
            cx.send(lender, Talk::Want(want).into());
        }
    }
}

/// Offers the oldest jobs that would start at once, and that `suit` the lender, up to `limit` in all. Gives those jobs.
pub(super) fn answer<'a, M: From<Talk>, T>(
    cx: &mut Cx<'a, M, T>,
    idle: &mut IdleJobs,
    lender: SiteId,
    mut status: Status,
    (mut limit, suit): (Amounts, impl Fn(&Cx<M, T>, Job) -> bool),
) -> Vec<Job<'a>> {
    let (now, mut offered) = (cx.now(), Vec::new());
    while let Some(job) = idle.oldest_within(cx, status.free.min(limit.cores()), |job| {
        status.starts_now(job, now)
            && limit.covers(job)
            && suit(cx, job)
            && cx.roster().fits(job, lender)
            && cx.may_offer(job, lender)
    }) {
        status.add(job, now);
        limit = limit - Amounts::of(job);
        idle.remove(job);
        cx.attach(job.id(), Talk::Match.into());
        cx.place(job.id(), Placement::Offer(lender));
        offered.push(job);
    }
    cx.send(lender, Talk::Done(Want::of(idle)).into());
    offered
}

/// A site's side of the talk as a lender.
#[derive(Clone, Default)]
pub(super) struct Lender {
    wants: BTreeMap<SiteId, Want>,
    /// The borrowers that are still to be invited, the one with the oldest job first.
    uninvited: BTreeSet<(JobId, SiteId)>,
    /// The borrower whose answer is awaited.
    invited: Option<SiteId>,
}

impl Lender {
    pub(super) fn has_borrowers(&self) -> bool {
        !self.wants.is_empty()
    }

    pub(super) fn hear_want(&mut self, borrower: SiteId, want: Want) {
        self.set_want(borrower, Some(want));
        self.uninvited.insert((want.oldest, borrower));
    }

    /// Remembers a want for the next round.
    pub(super) fn note_want(&mut self, borrower: SiteId, want: Want) {
        self.set_want(borrower, Some(want));
    }

    /// The borrower has answered, or is taken to want nothing since its link broke or healed.
    pub(super) fn hear_done(&mut self, borrower: SiteId, want: Option<Want>) {
        self.set_want(borrower, want);
        self.invited.take_if(|invited| *invited == borrower);
    }

    fn set_want(&mut self, borrower: SiteId, want: Option<Want>) {
        let old = match want {
            Some(want) => self.wants.insert(borrower, want),
            None => self.wants.remove(&borrower),
        };
        if old.is_some_and(|old| self.uninvited.remove(&(old.oldest, borrower))) {
            self.uninvited.extend(want.map(|want| (want.oldest, borrower)));
        }
    }

    /// Cores have come free, so every borrower is worth inviting again.
    pub(super) fn begin_round(&mut self) {
        self.uninvited = self.wants.iter().map(|(&site, want)| (want.oldest, site)).collect();
    }

    /// Invites the next borrower to take up to `limit` cores, unless an answer is awaited.
    pub(super) fn invite<M: From<Talk>, T>(&mut self, cx: &mut Cx<M, T>, limit: Cores) {
        if self.invited.is_some() || self.uninvited.is_empty() {
            return;
        }
        let mut status = cx.advertised_status();
        status.free = status.free.min(limit);
        while let Some((_, borrower)) = self.uninvited.pop_first() {
            if self.wants[&borrower].narrowest <= status.free
                && cx.lends_to(borrower)
                && cx.is_reachable(borrower)
            {
                self.invited = Some(borrower);
                return cx.send(borrower, Talk::Invite(status).into());
            }
        }
    }
}
