//! A job: as it is described, as it is stored, and as a policy sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::bytes::Bytes;
use super::gate::Gate;
use super::ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
use super::request::Request;
use super::time::{Span, Time};

/// A job to add to a world. Start from [`JobSpec::new`] and set the fields that differ.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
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
    /// The resources that it must hold alone. Of a [license](crate::WorldBuilder::license) that is named
    /// here it takes one seat.
    pub locks: Vec<&'a str>,
    /// What it asks for besides cores and time. Many jobs can share one.
    pub request: Option<Arc<Request>>,
    /// What it waits for before it is placed.
    pub gate: Option<Box<Gate>>,
    /// Whether it really ran on its home's cluster. If so it fits there, by [waivers](crate::Waiver) if need be.
    pub has_run: bool,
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
            has_run: false,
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
    pub(crate) has_run: bool,
    /// The seats that it takes of the licenses that some site has.
    pub(crate) site_licenses: Vec<(String, u32)>,
    /// Whether it uses GPUs or features of its home's nodes, and so cannot run on bare cores.
    pub(crate) needs_nodes: bool,
    /// The locks of which it takes more than one seat.
    pub(crate) seats: Vec<(LockId, u32)>,
    /// Whether it asks for more seats of a shared license than there are.
    pub(crate) lacks_seats: bool,
    pub(crate) is_pinned: bool,
    /// None in a world that has no terms of sharing.
    pub(crate) travel: Option<Arc<Travel>>,
}

/// What it costs a site's jobs to leave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Travel {
    pub(super) slowdown_bits: u64,
    pub(super) bandwidth: Option<Bytes>,
    /// The links from the site that have a bandwidth of their own.
    pub(super) links: BTreeMap<SiteId, Bytes>,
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

    /// The resources that it must hold, alone or by [seats](Self::seats), sorted and distinct.
    #[inline]
    pub fn locks(self) -> &'w [LockId] {
        &self.needs.locks
    }

    /// How many seats it takes of one of its locks: one, unless that is a license and it asks for more.
    #[inline]
    pub fn seats(self, lock: LockId) -> u32 {
        self.needs.seats.iter().find(|&&(own, _)| own == lock).map_or(1, |&(_, seats)| seats)
    }

    /// Whether the [terms](crate::Terms) of its home let it leave. If not, it [fits](Self::fits) no
    /// other site.
    #[inline]
    pub fn is_movable(self) -> bool {
        !self.needs.is_pinned
    }

    /// How long its input takes to reach a site, if it has the link to itself.
    pub fn transfer_time(self, to: SiteId) -> Span {
        self.bandwidth_to(to).map_or(Span::ZERO, |bandwidth| {
            let seconds = self.request().data.0 as f64 / bandwidth.0 as f64;
            Span::from_secs_f64(seconds.min(Span::LIMIT.as_secs_f64()))
        })
    }

    /// That of the link from its home to another site, if it is limited.
    pub(crate) fn bandwidth_to(self, site: SiteId) -> Option<Bytes> {
        let travel = self.needs.travel.as_deref().filter(|_| site != self.home())?;
        travel.links.get(&site).copied().or(travel.bandwidth)
    }

    /// What a runtime at home comes to at `site`, at speed 1.
    #[inline]
    pub(crate) fn work_at(self, site: SiteId, at_home: Span) -> Span {
        match &self.needs.travel {
            Some(travel) if site != self.home() => {
                at_home.mul_f64(f64::from_bits(travel.slowdown_bits))
            }
            _ => at_home,
        }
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
