//! From a site's queue to a job's end, and the news of it coming home.

use rand::RngExt;

use super::Kernel;
use super::agenda::EventKind;
use super::jobs::{Search, Stage};
use super::kernel::{Chance, Step, stream};
use super::layers::News;
use super::run::Engine;
use crate::queue::Waiting;
use crate::{Attempt, Ending, FaultKind, Job, JobId, JobRecord, RunError, SiteId, Status};

impl Kernel {
    /// The site's queue or running jobs have changed, so a pass is due.
    #[inline]
    pub(super) fn mark_changed(&mut self, site: SiteId) {
        let state = &mut self.sites[site.index()];
        state.needs_pass = true;
        if !std::mem::replace(&mut state.is_changed, true) {
            self.changed.push_back(site);
        }
        self.stir(site);
    }

    /// Starts every job that can start at the site.
    #[inline]
    fn settle(&mut self, site: SiteId) {
        let state = &mut self.sites[site.index()];
        if state.needs_pass && state.crashes == 0 {
            state.needs_pass = false;
            state.queue.pass(self.now, &mut self.started);
            for index in 0..self.started.len() {
                self.start(site, self.started[index]);
            }
            self.started.clear();
        }
    }

    #[inline]
    fn start(&mut self, site: SiteId, Waiting { job, cores, duration }: Waiting) {
        let mut work = self.world.runtime(job);
        let mut ending = Ending::Completed;
        if !self.sites[site.index()].dishonesty.is_empty()
            && let Some(share) = self.draw_failure(site, job)
        {
            (work, ending) = (work.mul_f64(share), Ending::Failed);
        }
        let live = &mut self.jobs[job];
        assert!(live.stage == Stage::Queued && live.at == site, "a job started twice");
        let ticket = live.enter(Stage::Running);
        (live.ending, live.start, live.expected_end) = (ending, self.now, self.now + duration);
        self.ends.add(self.now + self.world.site(site).time_to_run(work, self.now), job, ticket);
        self.sites[site.index()].waiting -= 1;
        self.busy_cores += u64::from(cores.0);
        self.running_jobs += 1;
        self.progress += 1;
        self.steps.push_back(Step::Started { job, site });
        let now = self.now;
        self.tell(job, site, |world| format!("started after {}", now - world.job(job).submit()));
    }

    /// The share of a guest's work after which a dishonest site fails it, if it does.
    ///
    /// The draw depends on the job and the attempt alone, so all policies meet the same luck.
    #[cold]
    fn draw_failure(&mut self, site: SiteId, job: JobId) -> Option<f64> {
        let rate = self.dishonesty(site).map(|(_, rate)| rate).fold(0.0, f64::max);
        if rate == 0.0 || self.world.job(job).home() == site {
            return None;
        }
        self.used_randomness = true;
        let attempt = (job.index() as u64) << 32 | u64::from(self.jobs[job].resubmissions);
        let mut rng = stream(self.seed, Chance::Failure, attempt);
        (rng.random::<f64>() < rate).then(|| rng.random())
    }

    /// Whether it overstates, and its failure rate, for each fault that makes it dishonest now.
    fn dishonesty(&self, site: SiteId) -> impl Iterator<Item = (bool, f64)> {
        let faults = self.sites[site.index()].dishonesty.iter();
        faults.filter(|fault| (fault.at..fault.end()).contains(&self.now)).filter_map(|fault| {
            let FaultKind::Dishonest { overstates, failure_rate, .. } = fault.kind else {
                return None;
            };
            Some((overstates, failure_rate))
        })
    }

    #[inline]
    pub(crate) fn overstates(&self, site: SiteId) -> bool {
        self.dishonesty(site).any(|(overstates, _)| overstates)
    }

    pub(crate) fn status(&mut self, site: SiteId) -> Status {
        self.settle(site);
        self.sites[site.index()].queue.status(self.world.site(site), self.now)
    }

    #[inline]
    pub(crate) fn advertised_status(&mut self, site: SiteId) -> Status {
        let status = self.status(site);
        if self.overstates(site) { status.idle() } else { status }
    }

    pub(crate) fn queued_jobs(&mut self, site: SiteId) -> impl DoubleEndedIterator<Item = JobId> {
        self.settle(site);
        self.sites[site.index()].queue.waiting_jobs()
    }

    /// Ends a running job's attempt, and frees its cores.
    #[inline]
    pub(super) fn stop(&mut self, id: JobId) -> Attempt {
        let live = &mut self.jobs[id];
        live.enter(Stage::Returning);
        live.end = self.now;
        let (site, job) = (live.at, self.world.job(id));
        self.sites[site.index()].queue.finish(id, live.expected_end);
        let agreed = live.price.take().filter(|&(seller, _)| seller == site);
        let price = agreed.map_or(self.world.site(site).price, |(_, price)| price);
        let attempt = self.attempt(job);
        self.jobs[id].cost += price * attempt.core_seconds / 3600.0;
        self.tally.add_attempt(job, &attempt);
        self.busy_cores -= u64::from(job.cores().0);
        self.running_jobs -= 1;
        self.progress += 1;
        self.mark_changed(site);
        self.tell(id, site, |_| {
            let ending = match attempt.ending {
                Ending::Killed => "killed by a crash",
                Ending::Failed => "failed by the site",
                _ => "completed",
            };
            format!("{ending} after {}", attempt.end - attempt.start)
        });
        attempt
    }

    /// The attempt that has just ended.
    #[inline]
    fn attempt(&self, job: Job<'_>) -> Attempt {
        let live = &self.jobs[job.id()];
        let went_wrong = matches!(live.ending, Ending::Failed | Ending::Killed);
        Attempt {
            site: live.at,
            ending: live.ending,
            start: live.start,
            end: live.end,
            core_seconds: job.cores().core_seconds(live.end - live.start),
            is_last: !went_wrong || live.resubmissions >= self.world.resubmit_limit(),
        }
    }
}

impl<'a> Engine<'a> {
    /// Makes a site's pass, and tells its policies of the change.
    #[inline]
    pub(super) fn announce_change(&mut self, site: SiteId) -> Result<(), RunError> {
        while self.kernel.sites[site.index()].needs_pass && !self.kernel.is_down(site) {
            self.kernel.settle(site);
            self.take_steps()?;
        }
        self.kernel.sites[site.index()].is_changed = false;
        if self.kernel.is_down(site) {
            return Ok(());
        }
        self.scheduler(site, |layer, env| layer.on_change(env));
        self.discovery(site, |layer, env| layer.on_change(env));
        self.update_directory();
        self.take_steps()
    }

    #[inline]
    pub(super) fn report_end(&mut self, job: Job<'a>) {
        let attempt = self.kernel.attempt(job);
        if attempt.ending != Ending::Rejected {
            self.spread(attempt.site, job, News::Hosted(&attempt));
        }
        if attempt.site == job.home() {
            self.conclude(job, &attempt);
        } else {
            self.kernel.send_reliably(
                attempt.site,
                job.home(),
                EventKind::Outcome { job: job.id() },
            );
        }
    }

    pub(super) fn receive_outcome(&mut self, job: Job<'a>) {
        self.kernel.tell(job.id(), job.home(), |_| "the outcome came home".into());
        self.kernel.stir(job.home());
        self.conclude(job, &self.kernel.attempt(job));
    }

    #[inline]
    fn conclude(&mut self, job: Job<'a>, attempt: &Attempt) {
        let (id, home) = (job.id(), job.home());
        self.spread(home, job, News::Outcome(attempt));
        let live = &mut self.kernel.jobs[id];
        if !attempt.is_last {
            live.resubmissions += 1;
            (live.at, live.search, live.retries) = (home, Search::default(), 0);
            self.kernel.sites[home.index()].waiting += 1;
            self.kernel.tell(id, home, |_| "submitted again".into());
            return self.hand_to_scheduler(job);
        }
        let record = JobRecord {
            job: id,
            ending: attempt.ending,
            site: attempt.site,
            start: attempt.start,
            end: attempt.end,
            lock_wait: live.lock_wait,
            resubmissions: live.resubmissions,
            cost: live.cost,
        };
        self.kernel.tally.add_job(job, record);
        self.kernel.jobs.remove(id);
        if !job.locks().is_empty() {
            self.release_locks(job);
        }
    }
}
