//! The policies that pass their decisions to the agent.

use gridweave_core::{
    Attempt, Candidate, Cores, Job, Placement, QueuePolicy, QueuedJob, Refresh, Report, Scheduler,
    SchedulerContext, SiteId, Span, Status, Time,
};

use super::agent::Agent;
use super::observation;
use crate::kept_ranks::KeptRanks;

/// A site's own queue order, before which the agent may put the jobs that it picks.
pub(super) struct Orderer {
    agent: Agent,
    /// With none, jobs stand in order of submission.
    own: Option<Box<dyn QueuePolicy>>,
    /// Those that the site's order gave, if it never ranks a job again.
    kept: KeptRanks,
}

impl Orderer {
    pub(super) fn new(agent: Agent, own: Option<Box<dyn QueuePolicy>>) -> Self {
        Self { agent, own, kept: KeptRanks::default() }
    }

    /// Asks which job is next for as long as the chosen ones fit. None if the agent changes nothing.
    fn pick(&self, jobs: &[QueuedJob<'_>], status: &Status, ranks: &[f64]) -> Option<Vec<usize>> {
        let mut left = Vec::from_iter(0..jobs.len());
        left.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]).then(jobs[a].id().cmp(&jobs[b].id())));
        let (mut picked, mut has_changed, mut free) = (Vec::new(), false, status.free);
        while left.len() > 1 && free > Cores(0) {
            let action = self.agent.ask(|rows| {
                let shown = rows.iter_mut().zip(&left).map(|(row, &index)| {
                    *row = observation::of_job(jobs[index], free, status);
                    jobs[index].id()
                });
                shown.collect()
            });
            let chosen = left.remove(action.unwrap_or(0));
            has_changed |= action > Some(0);
            picked.push(chosen);
            if jobs[chosen].cores() > free {
                break;
            }
            free -= jobs[chosen].cores();
        }
        has_changed.then_some(picked)
    }
}

impl QueuePolicy for Orderer {
    fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64 {
        let Some(own) = &mut self.own else { return 0.0 };
        let rank = own.rank(job, now);
        self.kept.keep(job, rank);
        rank
    }

    fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &Status, ranks: &mut [f64]) {
        match &mut self.own {
            Some(own) if own.refresh() == Refresh::Never => _ = self.kept.fill(jobs, ranks),
            Some(own) => own.rank_all(jobs, status, ranks),
            None => ranks.fill(0.0),
        }
        let mut state = self.agent.state();
        jobs.iter().for_each(|job| state.ledger.charge(**job, status.as_of));
        drop(state);
        let mut lowest = ranks.iter().copied().fold(f64::INFINITY, f64::min);
        for chosen in self.pick(jobs, status, ranks).into_iter().flatten().rev() {
            lowest = lowest.next_down();
            ranks[chosen] = lowest;
        }
    }

    /// An order that ranks once in a period keeps it, since the queue makes a pass each time.
    fn refresh(&self) -> Refresh {
        match self.own.as_ref().map(|own| own.refresh()) {
            Some(period @ Refresh::Every(_)) => period,
            _ => Refresh::EveryPass,
        }
    }

    fn preempts(&self) -> bool {
        self.own.as_ref().is_some_and(|own| own.preempts())
    }

    fn estimate(&mut self, job: Job<'_>) -> Span {
        self.own.as_mut().map_or(job.estimate(), |own| own.estimate(job))
    }

    fn on_started(&mut self, job: QueuedJob<'_>, now: Time) {
        self.agent.state().ledger.charge(*job, now);
        self.kept.forget(job);
        self.own.iter_mut().for_each(|own| own.on_started(job, now));
    }

    fn on_suspended(&mut self, job: QueuedJob<'_>, now: Time) {
        self.own.iter_mut().for_each(|own| own.on_suspended(job, now));
    }

    fn on_resumed(&mut self, job: QueuedJob<'_>, now: Time) {
        self.own.iter_mut().for_each(|own| own.on_resumed(job, now));
    }

    fn report(&self, report: &mut Report) {
        self.own.iter().for_each(|own| own.report(report));
    }

    fn on_ended(&mut self, job: QueuedJob<'_>, start: Time, now: Time) {
        self.own.iter_mut().for_each(|own| own.on_ended(job, start, now));
    }
}

pub(super) struct Placer(pub(super) Agent);

impl Scheduler for Placer {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        sites: &[Candidate],
    ) -> Placement {
        if sites.is_empty() {
            return Placement::Here;
        }
        if sites.iter().any(|candidate| candidate.status.is_none()) {
            return cx.probe(job.id(), sites);
        }
        let (fits, now) = (job.fits(cx.site()), cx.now());
        let action = self.0.ask(|rows| {
            if fits {
                rows[cx.here().index()] =
                    observation::of_site(job, cx.expected_wait(job), true, &cx.status());
            }
            for (site, status) in
                sites.iter().filter_map(|candidate| Some((candidate.site, candidate.status?)))
            {
                rows[site.index()] =
                    observation::of_site(job, status.expected_wait(job, now), false, &status);
            }
            vec![job.id()]
        });
        let usual = if fits { cx.here() } else { sites[0].site };
        Placement::Offer(action.map_or(usual, SiteId::new))
    }

    fn on_started(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) {
        self.0.state().ledger.charge(job, cx.now());
    }

    fn on_outcome(&mut self, _: &mut SchedulerContext<'_, Self>, _: Job<'_>, attempt: &Attempt) {
        self.0.state().ledger.note(attempt);
    }
}
