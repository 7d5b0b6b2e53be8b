//! The policy that says which sites a site knows.

use std::sync::Arc;

use super::role::Discovering;
use crate::{Attempt, Context, Directory, Job, JobId, Reply, Report, SiteId, Status};

/// A site that Discovery proposes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The site.
    pub site: SiteId,
    /// How highly Discovery thinks of it, from 0 to 1; 1 by default.
    pub weight: f64,
    /// Its load, if Discovery has heard. [`Status::as_of`] gives the age.
    pub status: Option<Status>,
}

impl Candidate {
    /// A site of which nothing more is known.
    #[inline]
    pub fn new(site: SiteId) -> Self {
        Self { site, weight: 1.0, status: None }
    }

    /// The candidate with that load.
    #[inline]
    pub fn with_status(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    /// The candidate with that weight.
    #[inline]
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

/// A scheduler's question to Discovery. It can be kept, or put in a timer, until it is answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Query {
    pub(crate) job: Option<JobId>,
    pub(crate) site: SiteId,
    pub(crate) ticket: u32,
    pub(crate) round: u32,
}

impl Query {
    /// The job that needs a site, or none if the scheduler asks for peers in general.
    #[inline]
    pub fn job(self) -> Option<JobId> {
        self.job
    }

    /// How many searches for this job have just come to nothing. A policy that can widen its
    /// search does so as this grows.
    #[inline]
    pub fn round(self) -> u32 {
        self.round
    }
}

/// Finds the sites that could take a job, and says whom this site lends to.
///
/// Each site has its own instance. Only [`discover`](Self::discover) must be written.
///
/// ```
/// use gridweave_core::{Candidate, Discovery, DiscoveryContext, Query, SiteId};
///
/// /// Knows the next site round a ring.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Ring {}
///
/// impl Discovery for Ring {
///     type Message = ();
///     type Timer = ();
///
///     fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
///         let next = SiteId::new((cx.here().index() + 1) % cx.roster().count());
///         cx.answer(query, [Candidate::new(next)]);
///     }
/// }
///
/// gridweave_core::register!(discovery, "ring", Ring);
/// ```
#[allow(unused_variables)]
pub trait Discovery: Sized + 'static {
    /// Begins a search, to end now or later with [`Context::answer`].
    ///
    /// A query that is still open after a minute and ten round trips is answered with no
    /// candidates, so a lost message strands no job.
    fn discover(&mut self, cx: &mut DiscoveryContext<'_, Self>, query: Query);

    /// Whether this site takes jobs whose home is `peer`.
    fn lends_to(&self, peer: SiteId) -> bool {
        true
    }

    /// The answer to [`Context::query_directory`], with the `token` that was passed to it.
    fn on_directory(
        &mut self,
        cx: &mut DiscoveryContext<'_, Self>,
        token: Self::Timer,
        directory: &Directory,
    ) {
    }

    /// A site answered, or failed to answer, an offer that this site made.
    fn on_reply(&mut self, cx: &mut DiscoveryContext<'_, Self>, job: Job<'_>, reply: &Reply) {}

    /// A job, of this site or another, has stopped running here.
    fn on_hosted(&mut self, cx: &mut DiscoveryContext<'_, Self>, job: Job<'_>, attempt: &Attempt) {}

    /// News of how a job of this site ended, here or elsewhere, has come home.
    fn on_outcome(&mut self, cx: &mut DiscoveryContext<'_, Self>, job: Job<'_>, attempt: &Attempt) {
    }

    /// This site's queue or running jobs changed, and every job that can start has started.
    fn on_change(&mut self, cx: &mut DiscoveryContext<'_, Self>) {}

    common_hooks!(DiscoveryContext);
}

/// The [`Context`] of the discovery policy `P`.
pub type DiscoveryContext<'a, P> =
    Context<'a, Discovering, <P as Discovery>::Message, <P as Discovery>::Timer>;

/// What only a discovery policy may do.
impl<M, T> Context<'_, Discovering, M, T> {
    /// Ends a search with these distinct sites, best first. A late or second answer is ignored.
    ///
    /// The engine drops this site, and those that do not fit the job, seem unreachable or have
    /// just refused it.
    #[inline]
    pub fn answer(&mut self, query: Query, candidates: impl IntoIterator<Item = Candidate>) {
        self.kernel.answer(self.world, self.here, query, candidates, false);
    }

    /// Like [`answer`](Self::answer), and says that a later [round](Query::round) may find more.
    #[inline]
    pub fn answer_partly(&mut self, query: Query, candidates: impl IntoIterator<Item = Candidate>) {
        self.kernel.answer(self.world, self.here, query, candidates, true);
    }

    /// Whether `query` still awaits its answer.
    pub fn is_open(&self, query: Query) -> bool {
        self.kernel.is_open(query)
    }

    /// The sites that have refused the job of `query` since it was last queued or put off.
    pub fn refusers(&self, query: Query) -> &[SiteId] {
        let live = query.job.and_then(|job| self.kernel.jobs.get(job));
        live.map_or(&[], |live| &live.search.refused_by)
    }

    /// Puts this site's advertised status in the directory, in one message.
    pub fn publish(&mut self) {
        self.kernel.publish(self.here, None);
    }

    /// Like [`publish`](Self::publish), with numbers whose meaning is this policy's own.
    pub fn publish_record(&mut self, record: Arc<[f64]>) {
        self.kernel.publish(self.here, Some(record));
    }

    /// Reads the directory, in two messages. The answer comes to [`Discovery::on_directory`] with
    /// `token`, and holds all that was published up to now. The directory never fails.
    pub fn query_directory(&mut self, token: T) {
        let slot = self.mail.timers.insert(token);
        self.kernel.query_directory(self.here, slot);
    }
}
