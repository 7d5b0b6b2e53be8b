//! The one service that knows every site, at the price of counted messages.

use std::sync::Arc;

use super::Kernel;
use super::agenda::EventKind;
use super::run::Engine;
use crate::{Role, SiteId, Status, Time};

/// What each site last published.
#[derive(Debug)]
pub struct Directory {
    listings: Vec<Option<Listing>>,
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
    pub(super) fn new() -> Self {
        Self { listings: Vec::new() }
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

    fn enter(&mut self, Publication { site, status, record, .. }: Publication) {
        if self.listings.len() <= site.index() {
            self.listings.resize(site.index() + 1, None);
        }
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
pub(super) struct Publication {
    /// When the answer to a query that left with it comes back.
    visible: Time,
    site: SiteId,
    status: Status,
    record: Option<Arc<[f64]>>,
}

impl Kernel {
    pub(crate) fn publish(&mut self, site: SiteId, record: Option<Arc<[f64]>>) {
        self.messages[Role::Discovery as usize] += 1;
        let status = self.advertised_status(site);
        let visible = self.after_a_round_trip();
        self.publications.push_back(Publication { visible, site, status, record });
    }

    pub(crate) fn query_directory(&mut self, site: SiteId, slot: usize) {
        self.messages[Role::Discovery as usize] += 2;
        let answer = EventKind::DirectoryAnswer { slot: slot as u32 };
        self.agenda.add_soon(self.after_a_round_trip(), site, answer);
    }

    fn after_a_round_trip(&self) -> Time {
        self.now + self.world.network().latency * 2
    }
}

impl Engine<'_> {
    #[inline]
    pub(super) fn update_directory(&mut self) {
        let now = self.kernel.now;
        while let Some(publication) = self.kernel.publications.pop_front_if(|p| p.visible <= now) {
            self.directory.enter(publication);
        }
    }
}
