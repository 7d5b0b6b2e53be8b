//! What goes wrong in a world, and when.

use super::ids::SiteId;
use super::time::{Span, Time};

/// Something that is wrong from `at` for `duration`. Faults may overlap.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// When it begins.
    pub at: Time,
    /// How long it lasts: more than zero, and at most [`Span::LIMIT`].
    pub duration: Span,
    /// What is wrong.
    pub kind: FaultKind,
}

/// The ways in which sites and links fail.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The site is down. Its running jobs are killed. Its queue, its timers and its policies' state
    /// are there again when it restarts.
    Crash(SiteId),
    /// These sites, in order of id, are cut off from the rest.
    Partition(Vec<SiteId>),
    /// The site treats other sites' jobs badly.
    #[non_exhaustive]
    Dishonest {
        /// The site.
        site: SiteId,
        /// Whether it tells its peers that it is idle, whatever its load.
        overstates: bool,
        /// The chance, from 0 to 1, that another site's job fails part of the way through.
        failure_rate: f64,
    },
}

impl Fault {
    /// A crash, followed by a restart.
    pub fn crash(site: SiteId, at: Time, duration: Span) -> Self {
        Self { at, duration, kind: FaultKind::Crash(site) }
    }

    /// A partition that cuts `sites` off from the rest, and then heals.
    pub fn partition(sites: impl IntoIterator<Item = SiteId>, at: Time, duration: Span) -> Self {
        Self { at, duration, kind: FaultKind::Partition(sites.into_iter().collect()) }
    }

    /// A site that is dishonest for the whole run. Set `at` and `duration` for a part of it.
    pub fn dishonest(site: SiteId, overstates: bool, failure_rate: f64) -> Self {
        let kind = FaultKind::Dishonest { site, overstates, failure_rate };
        Self { at: Time::ZERO, duration: Span::LIMIT, kind }
    }

    /// The first instant at which the fault is over.
    pub fn end(&self) -> Time {
        self.at + self.duration
    }

    /// The sites that the fault names.
    pub fn sites(&self) -> &[SiteId] {
        match &self.kind {
            FaultKind::Crash(site) | FaultKind::Dishonest { site, .. } => {
                std::slice::from_ref(site)
            }
            FaultKind::Partition(sites) => sites,
        }
    }

    /// Whether the fault breaks links: those between the sites that it names and the rest.
    pub(crate) fn is_outage(&self) -> bool {
        !matches!(self.kind, FaultKind::Dishonest { .. })
    }

    /// Whether one of the two sites is named by the fault and the other is not.
    pub(crate) fn separates(&self, a: SiteId, b: SiteId) -> bool {
        self.sites().binary_search(&a).is_ok() != self.sites().binary_search(&b).is_ok()
    }
}
