//! The policy that says which sites a site knows.

use std::sync::Arc;

use super::context::{Context, Discovering};
use crate::model::{Attempt, Job, SiteId, Time};
use crate::network::Directory;
use crate::placing::{Candidate, Query, Reply};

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

    /// Whether this site would send `job` to `peer`. It is asked about a peer that came forward by
    /// itself, and so was in no answer to a search.
    fn borrows_from(&self, job: Job<'_>, peer: SiteId, now: Time) -> bool {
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
        self.close(query, candidates, false);
    }

    /// Like [`answer`](Self::answer), and says that a later [round](Query::round) may find more.
    #[inline]
    pub fn answer_partly(&mut self, query: Query, candidates: impl IntoIterator<Item = Candidate>) {
        self.close(query, candidates, true);
    }

    #[inline]
    fn close(
        &mut self,
        query: Query,
        candidates: impl IntoIterator<Item = Candidate>,
        can_widen: bool,
    ) {
        assert!(query.site == self.here, "answered the query of another site");
        self.engine.broker.searches.answer(&mut self.engine.fed, query, candidates, can_widen);
    }

    /// Whether `query` still awaits its answer.
    pub fn is_open(&self, query: Query) -> bool {
        self.engine.broker.searches.is_open(&self.engine.fed, query)
    }

    /// The sites that have refused the job of `query` since it was last queued or put off.
    pub fn refusers(&self, query: Query) -> &[SiteId] {
        query
            .job()
            .and_then(|job| self.engine.fed.jobs.get(job))
            .map_or(&[], |live| live.refused_by())
    }

    /// Puts this site's advertised status in the directory, in one message.
    pub fn publish(&mut self) {
        self.update_listing(None);
    }

    /// Like [`publish`](Self::publish), with numbers whose meaning is this policy's own.
    pub fn publish_record(&mut self, record: Arc<[f64]>) {
        self.update_listing(Some(record));
    }

    fn update_listing(&mut self, record: Option<Arc<[f64]>>) {
        let (listing, status) = ((self.here, self.mail.tag), self.advertised_status());
        self.engine.publications.send(listing, status, record, &mut self.engine.fed.links);
    }

    /// Reads the directory, in two messages. The answer comes to [`Discovery::on_directory`] with
    /// `token`, and holds all that was published up to now. The directory never fails.
    pub fn query_directory(&mut self, token: T) {
        let (slot, fed) = (self.mail.timers.keep(token, self.mail.tag), &mut self.engine.fed);
        Directory::query(self.here, slot, &mut fed.links, &mut fed.agenda);
    }
}
