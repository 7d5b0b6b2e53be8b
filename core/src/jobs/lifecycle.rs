//! A job's stages as one state machine. Nothing else changes a job's stage or its site.
//!
//! ```text
//! submit
//!   New        pass_gate: Blocked, and New again once the jobs that it waits for allow
//!    |         await_locks: Locking, and New again at receive_locks
//!    | hold
//!   Held       search: Searching, and Held again with Discovery's answer
//!    |         offer: Offered, and Held again if refused, or hand_over to the host
//!    | enqueue
//!   Queued     withdraw: Held
//!    | start
//!   Running    suspend and resume: still Running, with another end
//!    | stop    reject and send_home come here too, from the stages in which a job waits
//!   Returning  resubmit: Held again, at home
//! retire
//! ```

use std::ops::{Index, IndexMut};

use super::ends::Ends;
use super::gates::{Gates, Passage};
use super::live::{Hold, Live};
use super::pages::Pages;
use super::stage::Stage;
use super::story::Story;
use crate::agenda::{Agenda, Event, Step};
use crate::metrics::Tally;
use crate::model::{Attempt, Ending, Job, JobId, SiteId, Span, Time, World};
use crate::queue::Stop;

/// The jobs that have been submitted and have not ended.
#[derive(Debug)]
pub(crate) struct Jobs {
    live: Pages<Live>,
    gates: Gates,
    ends: Ends,
    /// For each site, the jobs that are there and have yet to run, in its queue or out of it.
    waiting: Vec<u32>,
    running: usize,
    busy_cores: u64,
    progress: u64,
    has_checkpoints: bool,
    /// The jobs that have moved since they were last taken, if anybody follows them.
    moved: Option<Vec<JobId>>,
    pub(crate) tally: Tally,
    pub(crate) story: Story,
}

/// The moves, in the order of a job's path.
impl Jobs {
    /// Adds the next job in order of id.
    #[inline]
    pub(crate) fn submit(&mut self, job: Job<'_>, fits_at_home: bool, now: Time) {
        self.live.push(Live::new(job, fits_at_home));
        self.note_move(job.id());
        self.waiting[job.home().index()] += 1;
        self.progress += 1;
        self.story.tell(job.id(), job.home(), now, || {
            let unit = if job.cores().0 == 1 { "core" } else { "cores" };
            format!("submitted: {} {unit} for an estimated {}", job.cores(), job.estimate())
        });
    }

    /// Whether a job that has a gate may go on. If not, it is submitted again when it may, or turned away.
    #[cold]
    pub(crate) fn pass_gate(&mut self, world: &World, job: Job<'_>, agenda: &mut Agenda) -> bool {
        let (id, now) = (job.id(), agenda.now());
        self[id].history_mut().passed_gate = Some(now);
        let (stage, text) = match self.gates.try_to_pass(id, &world.gates()[&id], now) {
            Passage::Open => return true,
            Passage::AwaitsJobs => (Stage::Blocked, "waits for a dependency".into()),
            Passage::AwaitsTurn => {
                (Stage::Blocked, "waits for other tasks of its array to end".into())
            }
            Passage::AwaitsTime(time) => {
                agenda.add(time, job.home(), Event::Submit { job: id });
                (Stage::New, format!("is held until {time}"))
            }
            Passage::Never => {
                self.turn_away(job, "a job that it depends on did not complete", agenda);
                return false;
            }
        };
        self.moving(id).enter(stage);
        self.story.tell(id, job.home(), now, || text);
        false
    }

    /// Rejects a job that no policy has seen, and so none is to hear of.
    #[cold]
    pub(crate) fn turn_away(&mut self, job: Job<'_>, reason: &str, agenda: &mut Agenda) {
        self.end_unrun(job.id(), Ending::Rejected, agenda.now(), || format!("rejected: {reason}"));
        self.progress += 1;
        self.retire(job, agenda);
    }

    pub(crate) fn await_locks(&mut self, job: JobId) {
        self.moving(job).enter(Stage::Locking);
    }

    pub(super) fn receive_locks(&mut self, job: Job<'_>, agenda: &mut Agenda) {
        let live = self.moving(job.id());
        let wait = agenda.now() - live.eligible(job);
        live.enter(Stage::New);
        live.history_mut().lock_wait = wait;
        self.tally.add_grant(job, wait);
        agenda.add_step(Step::Ready(job.id()));
        self.story
            .tell(job.id(), job.home(), agenda.now(), || format!("got its locks after {wait}"));
    }

    /// Puts a job in its scheduler's hands, and gives its ticket.
    #[inline]
    pub(crate) fn hold(&mut self, job: JobId) -> u32 {
        self.moving(job).enter(Stage::Held)
    }

    /// Holds a job until its search begins afresh.
    pub(crate) fn put_off(&mut self, job: JobId, delay: Span, agenda: &mut Agenda) {
        let live = self.moving(job);
        let (site, ticket) = (live.at, live.enter(Stage::Held));
        live.forget_search();
        agenda.add(agenda.now() + delay, site, Event::Retry { job, ticket });
        self.story.tell(job, site, agenda.now(), || format!("put off for {delay}"));
    }

    /// Puts a job in Discovery's hands, and gives its ticket.
    #[inline]
    pub(crate) fn search(&mut self, job: JobId) -> u32 {
        self.moving(job).enter(Stage::Searching)
    }

    pub(crate) fn offer(&mut self, job: JobId) {
        self.moving(job).enter(Stage::Offered);
    }

    /// A job that is on offer moves to the site that has taken it.
    pub(crate) fn hand_over(&mut self, job: JobId, host: SiteId) {
        let from = std::mem::replace(&mut self[job].at, host);
        self.waiting[from.index()] -= 1;
        self.waiting[host.index()] += 1;
    }

    #[inline]
    pub(crate) fn enqueue(&mut self, job: JobId) -> SiteId {
        let live = self.moving(job);
        live.enter(Stage::Queued);
        live.forget_search();
        live.at
    }

    pub(crate) fn withdraw(&mut self, job: JobId, now: Time) {
        self.moving(job).enter(Stage::Held);
        self.story.tell(job, self[job].at, now, || "withdrawn from the queue".into());
    }

    /// Starts a job that is queued at `site`, and that runs once its nodes are up. Unless it is stopped, it ends at
    /// `end` in that way.
    #[inline]
    pub(crate) fn start(
        &mut self,
        job: Job<'_>,
        site: SiteId,
        hold: Hold,
        (end, ending): (Time, Ending),
        agenda: &mut Agenda,
    ) {
        let (id, now) = (job.id(), agenda.now());
        let live = self.moving(id);
        assert!(live.stage() == Stage::Queued && live.at == site, "a job started twice");
        let ticket = live.enter(Stage::Running);
        (live.cores, live.start, live.expected_end) = (hold.cores, hold.start, hold.expected_end);
        (live.end, live.ending) = (end, ending);
        self.ends.add(end, id, ticket);
        self.waiting[site.index()] -= 1;
        self.busy_cores += u64::from(hold.cores.0);
        (self.running, self.progress) = (self.running + 1, self.progress + 1);
        self.open_gates(id, None, agenda);
        agenda.add_step(Step::Started(id, site));
        if hold.start > now {
            self.story.tell(id, site, now, || "waits for its nodes to boot".into());
        }
        self.story
            .tell(id, site, hold.start, || format!("started after {}", hold.start - job.submit()));
    }

    /// Stops a running job's clock, and with it the end that was due.
    pub(crate) fn suspend(&mut self, job: JobId, now: Time) {
        let live = &mut self[job];
        live.enter(Stage::Running);
        live.history_mut().suspended_at = Some(now);
        self.busy_cores -= u64::from(self[job].cores.0);
        self.story.tell(job, self[job].at, now, || "suspended for another job".into());
    }

    /// Lets a job go on, if it is suspended.
    #[cold]
    pub(crate) fn resume(&mut self, job: JobId, now: Time) {
        let live = &mut self[job];
        let Some(pause) = live.history_mut().suspended_at.take().map(|since| now - since) else {
            return;
        };
        live.history_mut().paused += pause;
        live.end += pause;
        let (end, ticket, site) = (live.end, live.ticket(), live.at);
        self.ends.add(end, job, ticket);
        self.tally.add_suspension(job, Time::ZERO + (now - Time::ZERO - pause), now);
        self.busy_cores += u64::from(self[job].cores.0);
        self.story.tell(job, site, now, || format!("no longer suspended, after {pause}"));
    }

    /// Ends a running job's attempt: at its time or, for the reason given, before.
    #[inline]
    pub(crate) fn stop(
        &mut self,
        world: &World,
        id: JobId,
        why: Option<Stop>,
        now: Time,
    ) -> Attempt {
        if why.is_some() {
            self.resume(id, now);
        }
        let live = self.moving(id);
        live.enter(Stage::Returning);
        live.end = now;
        if let Some(why) = why {
            live.start = live.start.min(now);
            live.ending = if why == Stop::Outage { Ending::Killed } else { Ending::Evicted };
            live.history_mut().evictions += u32::from(why != Stop::Outage);
            live.is_cancelled = why == Stop::Cancel;
        }
        let (attempt, site, cores) = (live.attempt(world.resubmit_limit()), live.at, live.cores);
        let agreed = live.take_price().filter(|&(seller, _)| seller == site);
        let price = agreed.map_or(world.site(site).price, |(_, price)| price);
        live.cost += attempt.cost_at(price);
        self.tally.add_attempt(world.job(id), &attempt, cores);
        if why.is_some() {
            self.save_progress(world, id, &attempt);
        }
        self.busy_cores -= u64::from(cores.0);
        (self.running, self.progress) = (self.running - 1, self.progress + 1);
        self.story.tell(id, site, now, || {
            let ending = match attempt.ending {
                Ending::Killed => "killed by a crash",
                Ending::Failed => "failed by the site",
                Ending::Evicted => "evicted for another job",
                _ => "completed",
            };
            format!("{ending} after {}", attempt.end - attempt.start)
        });
        attempt
    }

    /// Keeps what the checkpoints of an attempt that was cut short have saved.
    #[cold]
    fn save_progress(&mut self, world: &World, id: JobId, attempt: &Attempt) {
        let (job, site, live) = (world.job(id), world.site(attempt.site), &mut self[id]);
        let Some(checkpoint) = site.checkpoint.filter(|_| !attempt.is_last) else { return };
        let (cores, history) = (live.cores, live.history_mut());
        let left = world.runtime(id) - history.done;
        let plain = site.time_to_run(job.work_at(attempt.site, left), attempt.start);
        let elapsed = attempt.end - attempt.start - history.paused;
        let saved = checkpoint.saved(elapsed, !history.done.is_zero()).min(plain);
        history.done += saved.scaled(left, plain);
        history.saved += saved;
        self.tally.add_checkpoint(job, attempt, cores.core_seconds(saved));
    }

    /// Gives up a job that is in no queue.
    pub(crate) fn reject(&mut self, job: JobId, reason: &str, agenda: &mut Agenda) {
        self.end_unrun(job, Ending::Rejected, agenda.now(), || format!("rejected: {reason}"));
        self.progress += 1;
        agenda.add_step(Step::Ended(job));
    }

    /// Returns a guest that is in no queue. Its home is to hear of an eviction that cost nothing.
    pub(crate) fn send_home(&mut self, job: JobId, reason: &str, now: Time) {
        self.end_unrun(job, Ending::Evicted, now, || format!("sent home, since {reason}"));
    }

    fn end_unrun(&mut self, job: JobId, ending: Ending, now: Time, text: impl FnOnce() -> String) {
        let live = self.moving(job);
        live.enter(Stage::Returning);
        (live.ending, live.start, live.end, live.is_cancelled) = (ending, now, now, false);
        let site = live.at;
        self.waiting[site.index()] -= 1;
        self.story.tell(job, site, now, text);
    }

    /// A job whose attempt was not its last is at home again.
    pub(crate) fn resubmit(&mut self, job: Job<'_>, now: Time) {
        let live = &mut self[job.id()];
        live.history_mut().resubmissions += u32::from(live.ending != Ending::Evicted);
        live.history_mut().paused = Span::ZERO;
        (live.at, live.retries) = (job.home(), 0);
        live.forget_search();
        self.waiting[job.home().index()] += 1;
        self.story.tell(job.id(), job.home(), now, || "submitted again".into());
    }

    /// A job has ended for good, and only its record stays.
    #[inline]
    pub(crate) fn retire(&mut self, job: Job<'_>, agenda: &mut Agenda) {
        let record = self[job.id()].record(job.id());
        self.tally.add_job(job, record);
        assert!(self.live.remove(job.id().index()), "a job ended twice");
        self.open_gates(job.id(), Some(record.ending), agenda);
    }

    /// A job has started, or has ended for good in that way. Those that wait for it hear at once.
    #[inline]
    fn open_gates(&mut self, job: JobId, ending: Option<Ending>, agenda: &mut Agenda) {
        if self.gates.is_empty() {
            return;
        }
        for other in self.gates.reach(job, ending) {
            if self.get(other).is_some_and(|live| live.stage() == Stage::Blocked) {
                self.moving(other).enter(Stage::New);
                agenda.add(agenda.now(), self[other].at, Event::Submit { job: other });
            }
        }
    }
}

/// What moves no job.
impl Jobs {
    pub(crate) fn new(world: &World, tally: Tally, story: Story) -> Self {
        Self {
            live: Pages::default(),
            gates: Gates::new(world),
            ends: Ends::new(),
            waiting: vec![0; world.sites().len()],
            running: 0,
            busy_cores: 0,
            progress: 0,
            has_checkpoints: world.sites().iter().any(|site| site.checkpoint.is_some()),
            moved: None,
            tally,
            story,
        }
    }

    /// A job that is about to change its stage.
    #[inline]
    fn moving(&mut self, job: JobId) -> &mut Live {
        self.note_move(job);
        &mut self[job]
    }

    #[inline]
    fn note_move(&mut self, job: JobId) {
        if let Some(moved) = &mut self.moved {
            moved.push(job);
        }
    }

    /// The jobs that have changed their stage, or got their input, since the last call. Before the first, none
    /// is noted.
    pub(crate) fn take_moved(&mut self) -> Vec<JobId> {
        self.moved.replace(Vec::new()).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn get(&self, job: JobId) -> Option<&Live> {
        self.live.get(job.index())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (JobId, &Live)> {
        self.live.keys().map(JobId::new).filter_map(|job| Some((job, self.get(job)?)))
    }

    #[inline]
    pub(crate) fn submitted(&self) -> usize {
        self.live.keys().end
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.live.len()
    }

    /// How long a job would take at a site from `now` on, if it ran for `whole` at home at speed 1.
    #[inline]
    pub(crate) fn time_to_run(
        &self,
        world: &World,
        (job, id): (Job<'_>, SiteId),
        whole: Span,
        now: Time,
    ) -> Span {
        let site = world.site(id);
        if !self.has_checkpoints {
            return site.time_to_run(job.work_at(id, whole), now);
        }
        let done = self.get(job.id()).map_or(Span::ZERO, |live| live.history().done);
        let plain = site.time_to_run(job.work_at(id, whole - done), now);
        site.checkpoint.map_or(plain, |checkpoint| checkpoint.stretch(plain, !done.is_zero()))
    }

    pub(crate) fn is_any_running(&self) -> bool {
        self.running > 0
    }

    #[inline]
    pub(crate) fn is_any_waiting_at(&self, site: SiteId) -> bool {
        self.waiting[site.index()] > 0
    }

    /// A count of submissions, transfers, starts and ends.
    pub(crate) fn progress(&self) -> u64 {
        self.progress
    }

    /// Whether the job has made no move since it was given `ticket`.
    #[inline]
    pub(crate) fn is_current(&self, job: JobId, ticket: u32) -> bool {
        self.get(job).is_some_and(|live| live.ticket() == ticket)
    }

    #[inline]
    pub(crate) fn is_at(&self, job: JobId, stage: Stage, site: SiteId) -> bool {
        self.get(job).is_some_and(|live| live.stage() == stage && live.at == site)
    }

    /// Whether a job is queued, held or being searched for at the site.
    #[inline]
    pub(crate) fn is_in_hand(&self, job: JobId, site: SiteId) -> bool {
        self.get(job).is_some_and(|live| {
            live.at == site
                && matches!(live.stage(), Stage::Held | Stage::Searching | Stage::Queued)
        })
    }

    /// Whether any job of the world depends on this one.
    pub(crate) fn is_awaited(&self, job: JobId) -> bool {
        self.gates.is_awaited(job)
    }

    /// Sets the price that `site` asks of a job that it holds, or that is on offer.
    pub(crate) fn charge(&mut self, job: JobId, site: SiteId, price: f64) {
        let is_offered = self.get(job).is_some_and(|live| live.stage() == Stage::Offered);
        if is_offered || self.is_in_hand(job, site) {
            self[job].history_mut().price = Some((site, price));
        }
    }

    /// The input of a job, or of its copy, has reached another site.
    pub(crate) fn count_transfer(&mut self, job: Job<'_>, taken: Span) {
        self.tally.add_transfer(job, taken);
        self.note_move(job.id());
        self.progress += 1;
    }

    /// Meters the load until the clock's next time.
    #[inline]
    pub(crate) fn advance(&mut self, next: Time) {
        self.tally.advance(next, self.busy_cores, (self.count() - self.running) as u64);
    }

    #[inline]
    pub(crate) fn next_end(&self) -> Option<Time> {
        self.ends.next_time()
    }

    /// The next running job whose time has come by `now`.
    #[inline]
    pub(crate) fn pop_due(&mut self, world: &World, now: Time) -> Option<JobId> {
        loop {
            let (job, ticket) = self.ends.pop_due(now, |job| {
                std::hint::black_box(world.stored_jobs()[job.index()].home);
                std::hint::black_box(self.live.get(job.index()).map(Live::ticket));
            })?;
            if self.is_current(job, ticket) {
                return Some(job);
            }
        }
    }

    /// Reads jobs that have long been untouched, so that the processor fetches them side by side.
    #[inline]
    pub(crate) fn prefetch(&self, jobs: impl Iterator<Item = JobId>) {
        for live in jobs.filter_map(|job| self.get(job)) {
            std::hint::black_box(live.ticket());
        }
    }
}

impl Index<JobId> for Jobs {
    type Output = Live;

    #[inline]
    fn index(&self, job: JobId) -> &Live {
        self.get(job).expect("the job is live")
    }
}

impl IndexMut<JobId> for Jobs {
    #[inline]
    fn index_mut(&mut self, job: JobId) -> &mut Live {
        self.live.get_mut(job.index()).expect("the job is live")
    }
}
