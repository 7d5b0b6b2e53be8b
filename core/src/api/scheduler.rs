//! The policy that says where a job runs.

use super::call::{Call, Decision, Engine, Partners};
use super::context::{Context, Scheduling};
use crate::model::{Attempt, Job, JobId, SiteId, Span};
use crate::placing::{Candidate, Placement, Reply};
use crate::queue::Status;

/// Decides where this site's jobs run, and which other sites' jobs run here.
///
/// Each site has its own instance. Only [`place`](Self::place) must be written. The engine carries
/// out the hand-over, so a scheduler cannot lose a job or run it twice; after 64 offers and searches
/// in a row for one job, the engine takes the next as [`Placement::Here`].
///
/// ```
/// use gridweave_core::{Candidate, Job, Placement, Scheduler, SchedulerContext};
///
/// /// Sends a job that would wait here to the first site that can start it.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct FirstIdle {}
///
/// impl Scheduler for FirstIdle {
///     type Message = ();
///     type Timer = ();
///
///     fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, sites: &[Candidate]) -> Placement {
///         let idle = sites.iter().find(|c| c.status.is_some_and(|s| s.starts_now(job, cx.now())));
///         match idle {
///             Some(candidate) if !cx.starts_now(job) => Placement::Offer(candidate.site),
///             _ => Placement::Here,
///         }
///     }
/// }
///
/// gridweave_core::register!(scheduler, "first-idle", FirstIdle);
/// ```
#[allow(unused_variables)]
pub trait Scheduler: Sized + 'static {
    /// False for a scheduler that finds its own way. Discovery is then not started, sends nothing,
    /// lends to all, and answers every search with no candidates.
    const USES_DISCOVERY: bool = true;

    /// Chooses among the sites that Discovery found for `job`, in its order of preference.
    ///
    /// Each fits the job, seems reachable and has not just refused it. This site is never among
    /// them, and there may be none.
    fn place(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        candidates: &[Candidate],
    ) -> Placement;

    /// A job of this site is ready to be placed: it is new or resubmitted, and holds its locks.
    /// A job that fits no site at all is rejected before any policy sees it.
    fn on_job(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) -> Placement {
        cx.delegate()
    }

    /// Whether to queue a job that `from` offers, with the `terms` that it attached.
    ///
    /// The job fits here, and this site lends to its home.
    fn admit(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        from: SiteId,
        terms: Option<Self::Message>,
    ) -> bool {
        cx.delegate_admission()
    }

    /// A site took a job that this site offered.
    fn on_accepted(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>, reply: &Reply) {}

    /// An offer came to nothing, and the job is in this site's hands again.
    fn on_refused(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        reply: &Reply,
    ) -> Placement {
        cx.delegate()
    }

    /// A job, of this site or another, has started here.
    fn on_started(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) {}

    /// A job, of this site or another, has stopped running here.
    fn on_hosted(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>, attempt: &Attempt) {}

    /// News of how a job of this site ended, here or elsewhere, has come home.
    fn on_outcome(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>, attempt: &Attempt) {
    }

    /// This site's queue or running jobs changed, and every job that can start has started.
    fn on_change(&mut self, cx: &mut SchedulerContext<'_, Self>) {}

    /// Discovery's answer to [`Context::find_peers`].
    fn on_peers(&mut self, cx: &mut SchedulerContext<'_, Self>, peers: &[Candidate]) {}

    common_hooks!(SchedulerContext);
}

/// The [`Context`] of the scheduler `P`.
pub type SchedulerContext<'a, P> =
    Context<'a, Scheduling, <P as Scheduler>::Message, <P as Scheduler>::Timer>;

/// What only a scheduler may do.
impl<'a, M, T> Context<'a, Scheduling, M, T> {
    /// Whether `job` would start here at once, or as soon as its input has come. An overstating site says yes to other sites' jobs.
    pub fn starts_now(&mut self, job: Job<'_>) -> bool {
        let wait = self.expected_wait(job);
        wait.is_zero() || job.home() != self.here && self.waits_only_for_input(job, wait)
    }

    fn waits_only_for_input(&mut self, job: Job<'_>, wait: Span) -> bool {
        wait < Span::LIMIT && !job.transfer_time(self.here).is_zero() && {
            let status = self.advertised_status_for(job);
            wait == status.transfer_time(job) && status.starts_now(job, self.now())
        }
    }

    /// How long `job` would wait at the back of this site's queue; [`Span::LIMIT`] if it does not
    /// fit. A guest's wait covers its input and the cap. An overstating site tells guests that it is idle.
    pub fn expected_wait(&mut self, job: Job<'_>) -> Span {
        if !self.roster().fits(job, self.here) {
            return Span::LIMIT;
        }
        self.engine
            .hosts
            .status_for(&mut self.engine.fed, self.here, job.id())
            .expected_wait(job, self.now())
    }

    /// The load to tell a peer that asks about one job. Unlike the [usual one](Self::advertised_status), it counts
    /// only the nodes that the job may use and its rivals for them, and knows when there is room for it.
    pub fn advertised_status_for(&mut self, job: Job<'_>) -> Status {
        match job.fits(self.site()) {
            true => self.engine.hosts.status_for(&mut self.engine.fed, self.here, job.id()),
            false => self.advertised_status(),
        }
    }

    /// The expected wait plus the time that this site takes over the job's estimate from then on.
    pub fn expected_turnaround(&mut self, job: Job<'_>) -> Span {
        let wait = self.expected_wait(job);
        wait + self.site().time_to_run(job.work_at(self.here, job.estimate()), self.now() + wait)
    }

    /// How long until `job` would have room here, a guest also under the cap, if no other job waited and those that run ended by
    /// their estimates; [`Span::LIMIT`] if it does not fit.
    pub fn wait_for_room(&mut self, job: Job<'_>) -> Span {
        if !job.fits(self.site()) {
            return Span::LIMIT;
        }
        let fed = &mut self.engine.fed;
        fed.sites.queue(self.here).wait_for_room(job, fed.agenda.now())
    }

    /// The jobs that the last pass left waiting in this site's queue, in its order. Guests that wait
    /// for their input are not yet among them.
    pub fn queue(&mut self) -> impl DoubleEndedIterator<Item = Job<'a>> {
        let world = self.world;

        self.engine.fed.sites.queue(self.here).waiting_jobs().map(move |id| world.job(id))
    }

    /// Whether a job is in this site's hands and can be placed: it is queued, held or being searched
    /// for here, and is neither running nor on offer.
    pub fn holds(&self, job: JobId) -> bool {
        self.engine.fed.jobs.is_in_hand(job, self.here)
    }

    /// Places a job that this site [`holds`](Self::holds), its own or a guest, withdrawing it from
    /// the queue if it is there. Gives false, and does nothing, for any other job, and for a queued
    /// one that it [may not offer](Self::may_offer) to that site.
    ///
    /// If a method that returns a [`Placement`] calls this for its own job, what it returns is
    /// ignored. A job that comes back to a queue stands there by its submit time.
    pub fn place(&mut self, job: JobId, placement: Placement) -> bool {
        if !self.holds(job) {
            return false;
        }
        let (filters, now) = (self.approvals.filters, self.now());
        let Engine { fed, hosts, broker, .. } = self.engine;
        broker.place(fed, hosts, job, placement, |host| {
            filters.let_offer(self.here, self.world.job(job), host, now)
        })
    }

    /// What the scheduler that this one [wraps](crate::Setup::wrap) answers to the call that is under way.
    /// If it wraps none, a new job is searched for and any other stays here.
    #[inline]
    pub fn delegate(&mut self) -> Placement {
        let Decision::Placement(delegate) = &mut self.decision else { return Placement::Here };
        delegate(Call {
            world: self.world,
            engine: self.engine,
            approvals: self.approvals,
            site: self.here,
        })
    }

    /// The same in [`Scheduler::admit`]. If it wraps none, the guest is admitted.
    #[inline]
    pub fn delegate_admission(&mut self) -> bool {
        let Decision::Admission(_, delegate) = &mut self.decision else { return true };
        delegate(Call {
            world: self.world,
            engine: self.engine,
            approvals: self.approvals,
            site: self.here,
        })
    }

    /// Asks each candidate that has no status for it, at two messages each. Then
    /// [`Scheduler::place`] is called with those that have one. Return the result as it is.
    ///
    /// It does nothing for a job that this site does not hold.
    pub fn probe(&mut self, job: JobId, candidates: &[Candidate]) -> Placement {
        if self.holds(job) {
            self.engine.broker.probe(&mut self.engine.fed, &mut self.engine.hosts, job, candidates);
        }
        Placement::Hold
    }

    /// Sends `terms` along with the next offer of `job`, at no extra message.
    pub fn attach(&mut self, job: JobId, terms: M) {
        self.audit_holder(job, "attach");
        self.mail.terms.insert(job, terms);
    }

    /// Bills a job at `price` a core-hour instead of the list price, if it runs here. Call it in
    /// [`Scheduler::admit`], or for a job that this site holds.
    pub fn charge(&mut self, job: JobId, price: f64) {
        assert!(price.is_finite() && price >= 0.0, "charged a price of {price}");
        if !matches!(self.decision, Decision::Admission(offered, _) if offered == job) {
            self.audit_holder(job, "charge");
        }
        self.engine.fed.jobs.charge(job, self.here, price);
    }

    /// Whether Discovery may find more sites for `job` if it is asked again.
    pub fn can_widen(&self, job: JobId) -> bool {
        self.audit_holder(job, "can_widen");
        self.engine.fed.jobs.get(job).is_some_and(|live| live.can_widen())
    }

    /// The sites that have refused `job` since it was last queued or put off.
    pub fn refused_by(&self, job: JobId) -> &[SiteId] {
        self.audit_holder(job, "refused_by");
        self.engine.fed.jobs.get(job).map_or(&[], |live| live.refused_by())
    }

    /// Asks Discovery for the sites that it knows, for no job in particular. The answer comes to
    /// [`Scheduler::on_peers`]. A call while an answer is awaited does nothing.
    pub fn find_peers(&mut self) {
        self.engine.broker.searches.ask_for_peers(&mut self.engine.fed, self.here, false);
    }

    /// Like [`find_peers`](Self::find_peers), and lets Discovery leave out the sites that it knows to
    /// have no waiting jobs.
    pub fn find_busy_peers(&mut self) {
        self.engine.broker.searches.ask_for_peers(&mut self.engine.fed, self.here, true);
    }

    /// Whether this site would take a job whose home is `peer`, going by Discovery, by its filters, by
    /// whether it is a free rider and by whether both are members.
    pub fn lends_to(&self, peer: SiteId) -> bool {
        self.approvals.lends(self.world, self.here, peer, self.now())
            && self.world.are_partners(self.here, peer, self.now())
    }

    /// Whether Discovery and the filters would send `job` to `peer`. Ask before you offer a job to a site that
    /// Discovery did not propose, such as one that came to steal work.
    pub fn borrows_from(&self, job: Job<'_>, peer: SiteId) -> bool {
        let agrees =
            |discovery: &dyn Partners| discovery.borrows_from(self.here, job, peer, self.now());
        peer == self.here
            || self.approvals.discovery.is_none_or(agrees) && self.may_offer(job, peer)
    }

    /// Whether this site's [filters](crate::Filter) let it send `job` to `peer`.
    #[inline]
    pub fn may_offer(&self, job: Job<'_>, peer: SiteId) -> bool {
        self.approvals.filters.let_offer(self.here, job, peer, self.now())
    }
}
