//! The guests at each site, and the room that they have under its cap.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::model::{Cores, JobId, SiteId, Span, World};

/// What comes to stand in a queue under a job's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entrant {
    Job,
    Copy { has_input: bool },
    Pilot { retire: Span },
}

/// How far a guest has come, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Its input is on the way.
    Staging,
    /// It waits for room under the cap.
    Lobby,
    Queued,
    Running,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Visit {
    pub(super) who: Entrant,
    pub(super) phase: Phase,
    /// The most that it may hold; once it runs, those that it does.
    pub(super) cores: Cores,
    /// How long it is expected to run.
    pub(super) duration: Span,
}

/// One site's guests in sum.
#[derive(Debug, Clone, Default)]
pub(super) struct Totals {
    /// By [`Phase`].
    cores: [u64; 4],
    core_micros: u128,
    lobby: BTreeSet<JobId>,
}

impl Totals {
    pub(super) fn cores(&self, phase: Phase) -> u64 {
        self.cores[phase as usize]
    }

    /// Queued guests count against the cap, so that the queue may start any of them.
    pub(super) fn admitted_cores(&self) -> u64 {
        self.cores(Phase::Queued) + self.cores(Phase::Running)
    }

    pub(super) fn coming_cores(&self) -> u64 {
        self.cores(Phase::Staging) + self.cores(Phase::Lobby)
    }

    /// How long a guest's core is expected to be held, on average.
    pub(super) fn mean_stay(&self) -> Option<Span> {
        let cores = self.admitted_cores() + self.coming_cores();
        self.core_micros.checked_div(cores.into()).map(|micros| Span::from_micros(micros as u64))
    }
}

/// It is empty in a world that has no terms of sharing.
#[derive(Debug)]
pub(super) struct Visits {
    totals: Vec<Totals>,
    visits: FxHashMap<(SiteId, JobId), Visit>,
}

impl Visits {
    pub(super) fn new(world: &World) -> Self {
        let sites = if world.has_terms() { world.sites().len() } else { 0 };
        Self { totals: vec![Totals::default(); sites], visits: FxHashMap::default() }
    }

    #[inline]
    pub(super) fn at(&self, site: SiteId) -> Option<&Totals> {
        self.totals.get(site.index())
    }

    pub(super) fn get(&self, site: SiteId, job: JobId) -> Option<Visit> {
        self.visits.get(&(site, job)).copied()
    }

    pub(super) fn insert(&mut self, site: SiteId, job: JobId, visit: Visit) {
        let totals = &mut self.totals[site.index()];
        totals.cores[visit.phase as usize] += u64::from(visit.cores.0);
        totals.core_micros += visit.core_micros();
        totals.lobby.extend((visit.phase == Phase::Lobby).then_some(job));
        self.visits.insert((site, job), visit);
    }

    pub(super) fn remove(&mut self, site: SiteId, job: JobId) -> Option<Visit> {
        let visit = self.visits.remove(&(site, job))?;
        let totals = &mut self.totals[site.index()];
        totals.cores[visit.phase as usize] -= u64::from(visit.cores.0);
        totals.core_micros -= visit.core_micros();
        totals.lobby.remove(&job);
        Some(visit)
    }

    pub(super) fn advance(&mut self, site: SiteId, job: JobId, phase: Phase) {
        if let Some(visit) = self.remove(site, job) {
            self.insert(site, job, Visit { phase, ..visit });
        }
    }

    /// Admits the oldest job in the lobby, if there is room for it. None passes it, so a wide guest
    /// does not starve.
    pub(super) fn admit_next(
        &mut self,
        site: SiteId,
        cap: Option<Cores>,
    ) -> Option<(JobId, Entrant)> {
        let totals = &self.totals[site.index()];
        let job = *totals.lobby.first()?;
        let visit = self.visits[&(site, job)];
        let cores = totals.admitted_cores() + u64::from(visit.cores.0);
        cap.is_none_or(|cap| cores <= cap.0.into()).then(|| {
            self.advance(site, job, Phase::Queued);
            (job, visit.who)
        })
    }
}

impl Visit {
    fn core_micros(self) -> u128 {
        u128::from(self.cores.0) * u128::from(self.duration.as_micros())
    }
}
