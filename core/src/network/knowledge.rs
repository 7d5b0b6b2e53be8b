//! Which jobs each site can have heard of, for the conformance kit.
//!
//! Messages are opaque, so each is taken to tell all that its sender knew. This is a vector clock
//! that counts submissions.

use std::cell::Cell;

use crate::model::{Job, JobId, Role, SiteId, Time};

/// A policy used a job that was not its site's to know or to handle.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trespass {
    pub(crate) at: Time,
    pub(crate) role: Role,
    pub(crate) site: SiteId,
    pub(crate) job: JobId,
    /// The method of the context that it called.
    pub(crate) call: &'static str,
}

#[derive(Debug)]
pub(crate) struct Knowledge {
    /// For each site and home: the site can know that home's jobs whose index is below this.
    horizons: Vec<Vec<usize>>,
    /// For each site, the messages on their way to it: their arrivals, and what their senders knew.
    under_way: Vec<Vec<(Time, Vec<usize>)>>,
    /// What the last message on each link told. Links keep their order, so a repeat adds nothing.
    last_told: Vec<Vec<Vec<usize>>>,
    first: Cell<Option<Trespass>>,
}

impl Knowledge {
    /// Each message costs as much as there are sites, so a larger world is not followed.
    pub(super) const MOST_SITES: usize = 64;

    pub(super) fn new(sites: usize) -> Self {
        let (horizons, under_way) = (vec![vec![0; sites]; sites], vec![Vec::new(); sites]);
        let last_told = vec![vec![Vec::new(); sites]; sites];
        Self { horizons, under_way, last_told, first: Cell::new(None) }
    }

    pub(super) fn hear_of_submission(&mut self, job: Job<'_>) {
        self.horizons[job.home().index()][job.home().index()] = job.id().index() + 1;
    }

    #[cold]
    pub(super) fn carry(&mut self, from: SiteId, to: SiteId, now: Time, arrival: Time) {
        for site in [from, to] {
            let known = &mut self.horizons[site.index()];
            for (_, told) in self.under_way[site.index()].extract_if(.., |(at, _)| *at <= now) {
                known.iter_mut().zip(told).for_each(|(own, told)| *own = told.max(*own));
            }
        }
        let (known, last) =
            (&self.horizons[from.index()], &mut self.last_told[from.index()][to.index()]);
        if known != last {
            last.clone_from(known);
            self.under_way[to.index()].push((arrival, known.clone()));
        }
    }

    #[cold]
    pub(crate) fn can_know(&self, site: SiteId, job: Job<'_>, now: Time) -> bool {
        let tells = |horizons: &Vec<usize>| horizons[job.home().index()] > job.id().index();
        job.home() == site
            || tells(&self.horizons[site.index()])
            || self.under_way[site.index()].iter().any(|(at, told)| *at <= now && tells(told))
    }

    pub(crate) fn report(&self, trespass: Trespass) {
        self.first.set(self.first.get().or(Some(trespass)));
    }

    pub(crate) fn first_trespass(&self) -> Option<Trespass> {
        self.first.get()
    }
}
