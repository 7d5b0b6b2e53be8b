//! The side of a site that invites other sites' jobs to its idle cores.

use std::collections::BTreeMap;

use super::demand::Demand;
use super::message::{Cx, Message};
use crate::{Cores, SiteId};

#[derive(Default)]
pub(super) struct Lender {
    /// The requests that stand here.
    requests: BTreeMap<SiteId, Demand>,
    /// The one site whose answer is awaited, so that no core is promised twice.
    invited: Option<SiteId>,
}

impl Lender {
    pub(super) fn take_request(&mut self, from: SiteId, demand: Demand) {
        self.requests.insert(from, demand);
    }

    pub(super) fn take_answer(&mut self, from: SiteId, demand: Option<Demand>) {
        self.invited.take_if(|invited| *invited == from);
        self.requests.extend(demand.map(|demand| (from, demand)));
    }

    /// Gives whether its answer was awaited.
    pub(super) fn forget(&mut self, peer: SiteId) -> bool {
        self.requests.remove(&peer);
        self.invited.take_if(|invited| *invited == peer).is_some()
    }

    /// Invites the home of the most urgent job that would start here at once.
    pub(super) fn invite(&mut self, cx: &mut Cx) {
        if self.invited.is_some() || self.requests.is_empty() {
            return;
        }
        let (status, now) = (cx.advertised_status(), cx.now());
        if status.free == Cores(0) {
            return;
        }
        let room = status.at_best(cx.site());
        let samples = self.requests.iter().flat_map(|(&home, demand)| {
            demand.samples.iter().map(move |&(job, urgency)| (home, job, urgency))
        });
        let mut samples =
            Vec::from_iter(samples.filter(|&(_, job, _)| room.starts_now(cx.job(job), now)));
        samples.sort_by(|a, b| b.2.total_cmp(&a.2));
        let best = samples
            .into_iter()
            .find(|&(home, job, _)| cx.lends_to(home) && cx.starts_now(cx.job(job)));
        if let Some((home, job, _)) = best {
            self.invited = Some(home);
            self.requests.remove(&home);
            cx.send(home, Message::Invitation(status, job));
            cx.describe("invitation");
        }
    }
}
