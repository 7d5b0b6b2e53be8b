//! Discovery policies that are asked in turn.

use super::layer::{DiscoveryLayer, Layer, LinkInterest, Notice};
use crate::api::Report;
use crate::api::call::{Call, Partners};
use crate::model::{Job, SiteId, Time};

/// All hear every piece of news, and a query names the one that it is for. A site deals with a peer if
/// any of them would.
pub(crate) struct Chained(Vec<Box<dyn DiscoveryLayer>>);

impl Chained {
    pub(crate) fn new(mut layers: Vec<Box<dyn DiscoveryLayer>>) -> Self {
        (0..).zip(&mut layers).for_each(|(tag, layer)| layer.set_tag(tag));
        Self(layers)
    }
}

impl Layer for Chained {
    fn notify(&mut self, mut call: Call<'_>, notice: Notice<'_>) {
        match notice.tag() {
            Some(tag) => self.0[usize::from(tag)].notify(call, notice),
            None => self.0.iter_mut().for_each(|layer| layer.notify(call.again(), notice)),
        }
    }

    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
        self.0.iter().for_each(|layer| layer.report(report, is_used));
    }

    fn link_interest(&self, is_up: bool) -> LinkInterest {
        self.0
            .iter()
            .fold(LinkInterest::default(), |all, layer| all.with(layer.link_interest(is_up)))
    }
}

impl Partners for Chained {
    fn lends_to(&self, site: SiteId, home: SiteId) -> bool {
        self.0.iter().any(|layer| layer.lends_to(site, home))
    }

    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        self.0.iter().any(|layer| layer.borrows_from(site, job, host, now))
    }
}
