//! The one service that knows every site, at the price of counted messages.

use std::collections::VecDeque;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::links::Links;
use crate::agenda::{Agenda, Event};
use crate::model::{SiteId, Time};
use crate::queue::Status;

/// What each site last published.
#[derive(Debug)]
pub struct Directory {
    listings: Vec<Option<Listing>>,
    listed: u64,
    /// The sites whose listings have waiting jobs.
    busy: FixedBitSet,
}

/// One site's entry in the [`Directory`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Listing {
    /// The site.
    pub site: SiteId,
    /// The load that it last advertised.
    pub status: Status,
    /// The record that it last published; empty if none.
    pub record: Arc<[f64]>,
}

impl Directory {
    pub(crate) fn new() -> Self {
        Self { listings: Vec::new(), listed: 0, busy: FixedBitSet::new() }
    }

    /// Asks for the directory. The answer is an event with `slot`.
    pub(crate) fn query(site: SiteId, slot: u32, links: &mut Links, agenda: &mut Agenda) {
        let arrival = links.send_to_directory([Some(site), None], agenda.now(), "query");
        let answer = links.send_to_directory([None, Some(site)], arrival, "listings");
        agenda.add_soon(answer, site, Event::DirectoryAnswer { slot });
    }

    /// How many entries an answer carries.
    pub(crate) fn listed(&self) -> u64 {
        self.listed
    }

    /// A site's entry, if it has published.
    #[inline]
    pub fn get(&self, site: SiteId) -> Option<&Listing> {
        self.listings.get(site.index())?.as_ref()
    }

    /// The entries of all sites that have published, in order of id.
    #[inline]
    pub fn listings(&self) -> impl Iterator<Item = &Listing> + Clone {
        self.listings.iter().flatten()
    }

    /// Those of the entries whose sites have waiting jobs. It does not walk the others.
    pub fn busy_listings(&self) -> impl Iterator<Item = &Listing> {
        self.busy.ones().filter_map(|site| self.listings[site].as_ref())
    }

    fn enter(&mut self, Publication { site, status, record, .. }: Publication) {
        if self.listings.len() <= site.index() {
            self.listings.resize(site.index() + 1, None);
            self.busy.grow(site.index() + 1);
        }
        self.busy.set(site.index(), status.queued_jobs > 0);
        self.listed += u64::from(self.listings[site.index()].is_none());
        let listing = self.listings[site.index()].get_or_insert_with(|| Listing {
            site,
            status,
            record: Arc::default(),
        });
        listing.status = status;
        if let Some(record) = record {
            listing.record = record;
        }
    }
}

#[derive(Debug)]
struct Publication {
    /// When the answer to a query that left with it comes back.
    visible: Time,
    site: SiteId,
    /// Each discovery policy of a chain has a directory of its own.
    policy: u8,
    status: Status,
    record: Option<Arc<[f64]>>,
}

/// The updates that are on their way to the directory, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Publications(VecDeque<Publication>);

impl Publications {
    pub(crate) fn send(
        &mut self,
        (site, policy): (SiteId, u8),
        status: Status,
        record: Option<Arc<[f64]>>,
        links: &mut Links,
    ) {
        let arrival = links.send_to_directory([Some(site), None], status.as_of, "update");
        let visible = arrival + links.latency();
        self.0.push_back(Publication { visible, site, policy, status, record });
    }

    /// Enters those that an answer arriving `now` would show.
    #[inline]
    pub(crate) fn deliver(&mut self, now: Time, directories: &mut [Directory]) {
        while let Some(publication) = self.0.pop_front_if(|next| next.visible <= now) {
            directories[usize::from(publication.policy)].enter(publication);
        }
    }
}
