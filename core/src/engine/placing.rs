//! From a job's submission to a scheduler's decision, and carrying the decision out.

use super::Kernel;
use super::agenda::EventKind;
use super::jobs::{Search, Stage};
use super::kernel::Step;
use super::layers::Question;
use super::run::Engine;
use crate::queue::Waiting;
use crate::{Ending, Job, JobId, Placement, Role, SiteId, Span};

/// The most offers, searches and probes in a row for one job.
const MOVE_LIMIT: u32 = 64;

/// How often a job that does not fit is put off, for a minute and then twice as long each time.
const RETRY_LIMIT: u8 = 12;

impl<'a> Engine<'a> {
    #[inline]
    pub(super) fn submit(&mut self, job: Job<'a>) {
        let (kernel, id, home) = (&mut self.kernel, job.id(), job.home());
        kernel.progress += 1;
        kernel.jobs.submit(home);
        kernel.tell(id, home, |_| {
            let unit = if job.cores().0 == 1 { "core" } else { "cores" };
            format!("submitted: {} {unit} for an estimated {}", job.cores(), job.estimate())
        });
        if job.cores() > self.widest_sites[job.stored.needs as usize] {
            kernel.tell(id, home, |_| "rejected: no site has the cores and the tags".into());
            kernel.jobs.remove(id);
            return kernel.tally.add_unfit(job, kernel.now);
        }
        kernel.sites[home.index()].waiting += 1;
        if kernel.is_down(home) {
            kernel.tell(id, home, |_| "waits for its site to restart".into());
            kernel.sites[home.index()].deferred.push(EventKind::Submit { job: id });
        } else {
            self.begin(job);
        }
    }

    #[inline]
    pub(super) fn begin(&mut self, job: Job<'a>) {
        self.kernel.stir(job.home());
        if job.locks().is_empty() { self.hand_to_scheduler(job) } else { self.ask_for_locks(job) }
    }

    #[inline]
    pub(super) fn hand_to_scheduler(&mut self, job: Job<'a>) {
        self.kernel.jobs[job.id()].search.can_widen = self.kernel.uses_discovery;
        self.decide(job, job.home(), Question::Job);
    }

    /// Puts a job in its scheduler's hands, and does what that says.
    #[inline]
    pub(super) fn decide(&mut self, job: Job<'a>, site: SiteId, question: Question<'_>) {
        let ticket = self.kernel.jobs[job.id()].enter(Stage::Held);
        let placement = self.scheduler(site, |layer, env| layer.decide(env, job, question));
        if self.kernel.jobs.is_current(job.id(), ticket) {
            self.active = Some(Role::Scheduler);
            self.kernel.place(job.id(), placement);
            self.active = None;
        }
    }
}

impl Kernel {
    #[inline]
    pub(crate) fn is_in_hand(&self, job: JobId, site: SiteId) -> bool {
        self.jobs.get(job).is_some_and(|live| {
            live.at == site && matches!(live.stage, Stage::Held | Stage::Searching | Stage::Queued)
        })
    }

    /// Carries out a placement of a job that is in hand.
    #[inline]
    pub(crate) fn place(&mut self, job: JobId, placement: Placement) {
        let site = self.jobs[job].at;
        let placement =
            if placement == Placement::Offer(site) { Placement::Here } else { placement };
        if placement == Placement::Here && self.jobs[job].stage == Stage::Queued {
            return;
        }
        self.withdraw(job);
        match placement {
            Placement::Here => self.keep(job),
            Placement::Offer(_) | Placement::Discover if !self.may_move(job) => self.keep(job),
            Placement::Offer(host) => self.offer(job, host),
            Placement::Discover => self.search(job),
            Placement::Later(delay) => self.put_off(job, delay),
            Placement::Hold => {
                self.jobs[job].enter(Stage::Held);
                self.tell(job, site, |_| "held by the scheduler".into());
            }
            Placement::Reject => self.reject(job, "the scheduler gave it up"),
        }
    }

    /// Takes a job out of the queue, if it is there.
    #[inline]
    pub(super) fn withdraw(&mut self, job: JobId) {
        let live = &mut self.jobs[job];
        if live.stage == Stage::Queued {
            let site = live.at;
            live.enter(Stage::Held);
            live.search.can_widen = self.uses_discovery;
            self.sites[site.index()].queue.withdraw(job);
            self.mark_changed(site);
            self.tell(job, site, |_| "withdrawn from the queue".into());
        }
    }

    /// Counts one more move of the job, unless it has made too many.
    pub(super) fn may_move(&mut self, job: JobId) -> bool {
        let search = &mut self.jobs[job].search;
        search.moves += 1;
        search.moves <= MOVE_LIMIT
    }

    #[inline]
    pub(super) fn keep(&mut self, job: JobId) {
        let live = &self.jobs[job];
        if self.world.job(job).fits(self.world.site(live.at)) {
            self.enqueue(job);
        } else if live.search.can_widen && self.may_move(job) {
            self.search(job);
        } else if self.may_retry(job) {
            let live = &mut self.jobs[job];
            let delay = Span::from_mins(1 << live.retries);
            live.retries += 1;
            self.put_off(job, delay);
        } else {
            self.reject(job, "it does not fit here, and no site that it fits took it");
        }
    }

    fn may_retry(&self, job: JobId) -> bool {
        let live = &self.jobs[job];
        let is_hindered =
            live.search.was_hindered || self.uses_discovery && !self.links.broken.is_empty();
        is_hindered && live.retries < RETRY_LIMIT
    }

    #[inline]
    pub(super) fn enqueue(&mut self, job: JobId) {
        let live = &mut self.jobs[job];
        live.enter(Stage::Queued);
        live.search = Search::default();
        let (site, stored) = (live.at, &self.world.stored_jobs()[job.index()]);
        let duration = self.world.site(site).time_to_run(stored.estimate, self.now);
        self.sites[site.index()].queue.push(Waiting { job, cores: stored.cores, duration });
        self.mark_changed(site);
        self.tell(job, site, |_| "queued".into());
    }

    fn put_off(&mut self, job: JobId, delay: Span) {
        let live = &mut self.jobs[job];
        let (site, ticket) = (live.at, live.enter(Stage::Held));
        live.search = Search::default();
        self.agenda.add(self.now + delay, site, EventKind::Retry { job, ticket });
        self.tell(job, site, |_| format!("put off for {delay}"));
    }

    pub(super) fn retry(&mut self, job: JobId, ticket: u32) {
        if self.jobs.is_current(job, ticket) {
            self.place(job, Placement::Discover);
        }
    }

    fn reject(&mut self, job: JobId, reason: &str) {
        let live = &mut self.jobs[job];
        live.enter(Stage::Returning);
        (live.ending, live.start, live.end) = (Ending::Rejected, self.now, self.now);
        let site = live.at;
        self.sites[site.index()].waiting -= 1;
        self.progress += 1;
        self.steps.push_back(Step::Ended(job));
        self.tell(job, site, |_| format!("rejected: {reason}"));
    }

    pub(crate) fn charge(&mut self, job: JobId, site: SiteId, price: f64) {
        let is_offered = self.jobs.get(job).is_some_and(|live| live.stage == Stage::Offered);
        if is_offered || self.is_in_hand(job, site) {
            self.jobs[job].price = Some((site, price));
        }
    }
}
