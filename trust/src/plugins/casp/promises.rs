//! Jobs that a site has assigned, and that the loads in its hands do not show yet.

use gridweave_core::{Job, SiteId, Status, Time};
use rustc_hash::FxHashMap;

use super::choice::Offer;

/// Keeps a burst of jobs from all being assigned to the same free cores.
#[derive(Default)]
pub(super) struct Promises {
    /// Each site's load with the assigned jobs added, and when the last of them gets there.
    loads: FxHashMap<SiteId, (Status, Time)>,
}

impl Promises {
    pub(super) fn add(&mut self, mut offer: Offer, job: Job<'_>, now: Time, arrival: Time) {
        offer.status.add(job, now);
        self.loads.insert(offer.site, (offer.status, arrival));
    }

    /// Notes a load that a site reported as it refused a job.
    pub(super) fn correct(&mut self, site: SiteId, status: Status) {
        self.loads.insert(site, (status, status.as_of));
    }

    pub(super) fn deduct(&self, offer: &mut Offer) {
        if let Some(&(status, arrival)) = self.loads.get(&offer.site)
            && offer.status.as_of <= arrival
        {
            offer.status = status;
        }
    }
}
