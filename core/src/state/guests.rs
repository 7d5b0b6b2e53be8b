//! The guests at each site, and the room that they have under its cap.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Cores, JobId, SiteId, Span, World};

/// How far a guest has come, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Berth {
    /// Its input is on the way.
    Staging,
    /// It waits for room under the cap.
    Lobby,
    Queued,
    Running,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Visit {
    pub(crate) berth: Berth,
    /// The most that it may hold; once it runs, those that it does.
    pub(crate) cores: Cores,
    /// How long it is expected to run.
    pub(crate) duration: Span,
}

/// One site's guests in sum.
#[derive(Debug, Clone, Default)]
pub(crate) struct Company {
    /// By [`Berth`].
    cores: [u64; 4],
    core_micros: u128,
    lobby: BTreeSet<JobId>,
}

impl Company {
    pub(crate) fn cores(&self, berth: Berth) -> u64 {
        self.cores[berth as usize]
    }

    /// Queued guests count against the cap, so that the queue may start any of them.
    pub(crate) fn admitted_cores(&self) -> u64 {
        self.cores(Berth::Queued) + self.cores(Berth::Running)
    }

    pub(crate) fn coming_cores(&self) -> u64 {
        self.cores(Berth::Staging) + self.cores(Berth::Lobby)
    }

    /// How long a guest's core is expected to be held, on average.
    pub(crate) fn mean_stay(&self) -> Option<Span> {
        let cores = self.admitted_cores() + self.coming_cores();
        self.core_micros.checked_div(cores.into()).map(|micros| Span::from_micros(micros as u64))
    }
}

/// It is empty in a world that has no terms of sharing.
#[derive(Debug)]
pub(crate) struct Guests {
    companies: Vec<Company>,
    visits: FxHashMap<(SiteId, JobId), Visit>,
}

impl Guests {
    pub(crate) fn new(world: &World) -> Self {
        let sites = if world.has_terms() { world.sites().len() } else { 0 };
        Self { companies: vec![Company::default(); sites], visits: FxHashMap::default() }
    }

    #[inline]
    pub(crate) fn at(&self, site: SiteId) -> Option<&Company> {
        self.companies.get(site.index())
    }

    pub(crate) fn berth(&self, site: SiteId, job: JobId) -> Option<Berth> {
        self.visits.get(&(site, job)).map(|visit| visit.berth)
    }

    pub(crate) fn insert(&mut self, site: SiteId, job: JobId, visit: Visit) {
        let company = &mut self.companies[site.index()];
        company.cores[visit.berth as usize] += u64::from(visit.cores.0);
        company.core_micros += visit.core_micros();
        company.lobby.extend((visit.berth == Berth::Lobby).then_some(job));
        self.visits.insert((site, job), visit);
    }

    pub(crate) fn remove(&mut self, site: SiteId, job: JobId) -> Option<Visit> {
        let visit = self.visits.remove(&(site, job))?;
        let company = &mut self.companies[site.index()];
        company.cores[visit.berth as usize] -= u64::from(visit.cores.0);
        company.core_micros -= visit.core_micros();
        company.lobby.remove(&job);
        Some(visit)
    }

    pub(crate) fn advance(&mut self, site: SiteId, job: JobId, berth: Berth) {
        if let Some(visit) = self.remove(site, job) {
            self.insert(site, job, Visit { berth, ..visit });
        }
    }

    /// Admits the oldest job in the lobby, if there is room for it. None passes it, so a wide guest
    /// does not starve.
    pub(crate) fn admit_next(&mut self, site: SiteId, cap: Option<Cores>) -> Option<JobId> {
        let company = &self.companies[site.index()];
        let job = *company.lobby.first()?;
        let cores = company.admitted_cores() + u64::from(self.visits[&(site, job)].cores.0);
        cap.is_none_or(|cap| cores <= cap.0.into()).then(|| {
            self.advance(site, job, Berth::Queued);
            job
        })
    }
}

impl Visit {
    fn core_micros(self) -> u128 {
        u128::from(self.cores.0) * u128::from(self.duration.as_micros())
    }
}
