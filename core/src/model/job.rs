//! A job: as it is described, as it is stored, and as a policy sees it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::gate::Gate;
use super::ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
use super::request::Request;
use super::time::{Span, Time};

/// A job to add to a world. Start from [`JobSpec::new`] and set the fields that differ.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobSpec<'a> {
    /// The site where it is submitted.
    pub home: SiteId,
    /// When it is submitted.
    pub submit: Time,
    /// How long it really runs at speed 1. Policies never see this.
    pub runtime: Span,
    /// The cores that it needs, all at one site.
    pub cores: Cores,
    /// How long its user expects it to run at speed 1; the runtime by default.
    pub estimate: Span,
    /// The instant by which it should have ended.
    pub deadline: Option<Time>,
    /// Who submitted it.
    pub user: Option<&'a str>,
    /// The kind of service that it asks for.
    pub service: Option<&'a str>,
    /// The tags that a site must have to run it.
    pub tags: Vec<&'a str>,
    /// The resources that it must hold alone.
    pub locks: Vec<&'a str>,
    /// What it asks for besides cores and time. Many jobs can share one.
    pub request: Option<Arc<Request>>,
    /// What it waits for before it is placed.
    pub gate: Option<Box<Gate>>,
}

impl JobSpec<'_> {
    /// A job with an exact estimate and no other needs.
    #[inline]
    pub fn new(home: SiteId, submit: Time, runtime: Span, cores: impl Into<Cores>) -> Self {
        Self {
            home,
            submit,
            runtime,
            cores: cores.into(),
            estimate: runtime,
            deadline: None,
            user: None,
            service: None,
            tags: Vec::new(),
            locks: Vec::new(),
            request: None,
            gate: None,
        }
    }
}

/// A job in 48 bytes. What many jobs have in common is in their [`Needs`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct StoredJob {
    pub(crate) submit: Time,
    pub(crate) runtime: Span,
    pub(crate) estimate: Span,
    /// [`Time::NEVER`] if it has none.
    pub(crate) deadline: Time,
    pub(crate) home: SiteId,
    pub(crate) cores: Cores,
    /// [`StoredJob::NO_USER`] if it has none.
    pub(crate) user: UserId,
    pub(crate) needs: u32,
}

impl StoredJob {
    pub(crate) const NO_USER: UserId = UserId::new(usize::MAX);
}

/// What a job needs besides cores. Tags and locks are sorted and distinct.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    pub(crate) service: Option<ServiceId>,
    pub(crate) tags: Vec<String>,
    pub(crate) locks: Vec<LockId>,
    pub(crate) request: Option<Arc<Request>>,
    pub(crate) has_gate: bool,
    /// The seats that it takes of the licenses that some site has.
    pub(crate) site_licenses: Vec<(String, u32)>,
    /// Whether it uses GPUs or features of its home's nodes, and so cannot run on bare cores.
    pub(crate) needs_nodes: bool,
}

impl Needs {
    #[inline]
    pub(crate) fn are_met_by_cores_with(&self, tags: &BTreeSet<String>) -> bool {
        !self.needs_nodes && self.tags.iter().all(|tag| tags.contains(tag))
    }
}

/// What a policy may know of a job: everything but its true runtime.
#[derive(Clone, Copy)]
pub struct Job<'w> {
    pub(crate) id: JobId,
    pub(crate) stored: &'w StoredJob,
    pub(crate) needs: &'w Needs,
}

impl<'w> Job<'w> {
    /// The id by which to remember the job, or to name it in a message.
    #[inline]
    pub fn id(self) -> JobId {
        self.id
    }

    /// The site where it was submitted.
    #[inline]
    pub fn home(self) -> SiteId {
        self.stored.home
    }

    /// When it was first submitted.
    #[inline]
    pub fn submit(self) -> Time {
        self.stored.submit
    }

    /// The cores that it needs, all at one site.
    #[inline]
    pub fn cores(self) -> Cores {
        self.stored.cores
    }

    /// How long its user expects it to run at speed 1.
    #[inline]
    pub fn estimate(self) -> Span {
        self.stored.estimate
    }

    /// Its cores times its estimate, in core-seconds.
    #[inline]
    pub fn work(self) -> f64 {
        self.cores().core_seconds(self.estimate())
    }

    /// The instant by which it should have ended.
    #[inline]
    pub fn deadline(self) -> Option<Time> {
        Some(self.stored.deadline).filter(|&deadline| deadline != Time::NEVER)
    }

    /// Who submitted it.
    #[inline]
    pub fn user(self) -> Option<UserId> {
        Some(self.stored.user).filter(|&user| user != StoredJob::NO_USER)
    }

    /// The kind of service that it asks for.
    #[inline]
    pub fn service(self) -> Option<ServiceId> {
        self.needs.service
    }

    /// The tags that a site must have to run it, sorted.
    #[inline]
    pub fn tags(self) -> &'w [String] {
        &self.needs.tags
    }

    /// The resources that it must hold alone, sorted and distinct.
    #[inline]
    pub fn locks(self) -> &'w [LockId] {
        &self.needs.locks
    }

    /// What it asks for besides cores and time.
    #[inline]
    pub fn request(self) -> &'w Request {
        self.needs.request.as_deref().unwrap_or_else(|| Request::none())
    }

    /// Whether it waited, or waits, for other jobs or for a time before it is placed.
    #[inline]
    pub fn has_gate(self) -> bool {
        self.needs.has_gate
    }
}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("id", &self.id)
            .field("home", &self.home())
            .field("submit", &self.submit())
            .field("cores", &self.cores())
            .field("estimate", &self.estimate())
            .finish_non_exhaustive()
    }
}
