//! A site's log of its own jobs, which it replays to learn how long they would have waited alone.

use std::sync::Arc;

use tracing::subscriber::{NoSubscriber, with_default};

use super::message::Cx;
use crate::{
    Attempt, Ending, Job, JobId, JobSpec, Options, Policies, Site, SiteId, Span, Time, World,
    simulate,
};

/// What a site has seen of one job.
struct Entry {
    job: JobId,
    /// When it came, after whatever it depends on.
    ready: Time,
    /// Its last start, unless it waits.
    start: Option<Time>,
    /// The speed of the site that it started at, over its slowdown there.
    speed: f64,
    /// At speed 1, once it has completed.
    runtime: Option<Span>,
}

#[derive(Default)]
pub(super) struct History {
    /// In order of id, which is nearly that of their coming.
    entries: Vec<Entry>,
    /// How often a job has come or ended.
    events: usize,
    /// The runtimes of those that have ended, and their estimates.
    used_s: (f64, f64),
}

impl History {
    pub(super) fn events(&self) -> usize {
        self.events
    }

    fn find(&self, job: Job<'_>) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&job.id(), |entry| entry.job)
    }

    pub(super) fn job_comes(&mut self, job: Job<'_>, now: Time) {
        if let Err(place) = self.find(job) {
            let entry = Entry { job: job.id(), ready: now, start: None, speed: 1.0, runtime: None };
            self.entries.insert(place, entry);
        }
        self.events += 1;
    }

    pub(super) fn job_starts(&mut self, job: Job<'_>, now: Time, speed: f64) {
        if let Ok(place) = self.find(job) {
            let entry = &mut self.entries[place];
            (entry.start, entry.speed) = (Some(now), speed);
        }
    }

    pub(super) fn job_ends(&mut self, job: Job<'_>, attempt: &Attempt) {
        let Ok(place) = self.find(job) else { return };
        let entry = &mut self.entries[place];
        let is_done = attempt.is_last || attempt.ending == Ending::Completed;
        entry.start = is_done.then_some(attempt.start);
        entry.runtime = is_done.then(|| (attempt.end - attempt.start).mul_f64(entry.speed));
        if let Some(runtime) = entry.runtime {
            self.used_s.0 += runtime.as_secs_f64();
            self.used_s.1 += job.estimate().as_secs_f64();
        }
        self.events += 1;
    }

    /// The share of their estimates that jobs have used, or 1 until one has ended.
    pub(super) fn accuracy(&self) -> f64 {
        (self.used_s.0 + 1.0) / (self.used_s.1 + 1.0)
    }

    /// The seconds for which all the jobs have waited so far.
    pub(super) fn waiting_s(&self, now: Time) -> f64 {
        let wait = |entry: &Entry| (entry.start.unwrap_or(now) - entry.ready).as_secs_f64();
        self.entries.iter().map(wait).sum()
    }

    /// The same had the site gone alone, and served them in order of arrival. It is none if they cannot
    /// be replayed without the federation, as when they share its licenses.
    pub(super) fn waiting_alone_s(&self, cx: &Cx) -> Option<f64> {
        let (world, now) = (self.world(cx)?, cx.now());
        let mut options = Options::seeded(0);
        options.record_jobs = true;
        // The stories of the replayed jobs are no part of the run's own.
        let replay = || simulate(&world, &Policies::default(), &options);
        let records = with_default(NoSubscriber::new(), replay).ok()?.records;
        let waits = records.iter().map(|job| job.start.min(now) - world.job(job.job).submit());
        Some(waits.map(Span::as_secs_f64).sum())
    }

    fn world(&self, cx: &Cx) -> Option<World> {
        let (real, mut world) = (cx.site(), World::builder());
        let mut site = Site::new(real.name.clone(), real.cores);
        (site.queue, site.speed, site.utc_offset) = (real.queue, real.speed, real.utc_offset);
        site.availability.clone_from(&real.availability);
        site.tags.clone_from(&real.tags);
        site.cluster.clone_from(&real.cluster);
        world.site(site);
        for entry in &self.entries {
            let job = cx.job(entry.job);
            // A job that has not ended is taken to use its estimate.
            let so_far = entry.start.map_or(Span::ZERO, |start| cx.now() - start);
            let runtime = entry.runtime.unwrap_or(job.estimate().max(so_far));
            let user = job.user().map(|user| user.index().to_string());
            let mut spec = JobSpec::new(SiteId::new(0), entry.ready, runtime, job.cores());
            spec.estimate = job.estimate();
            if real.cluster.is_some() {
                spec.user = user.as_deref();
                spec.tags = job.tags().iter().map(String::as_str).collect();
                spec.request = Some(Arc::new(job.request().clone()));
            }
            world.job(spec);
        }
        world.build().ok()
    }
}
