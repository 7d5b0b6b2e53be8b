//! The balanced assignment of the sites that join together at the start.
//!
//! None of them can see another's choice, but all read the same directory, so each can work out the
//! whole assignment and take its own part. The simulation works it out once.

use gridweave_core::{Directory, Listing, SiteId, Time};

use super::parameters::Rules;
use super::record::Record;
use crate::{Pool, Resource, Selection};

/// What every site that reads the directory at one instant would work out.
pub(super) struct Founding {
    at: Time,
    /// In order of site.
    buddies: Vec<(SiteId, Vec<SiteId>)>,
}

impl Founding {
    pub(super) fn new(rules: &Rules, directory: &Directory, at: Time) -> Self {
        let described = |listing: &Listing| Some((listing.site, resource(rules, listing)?));
        let (sites, resources): (Vec<_>, Vec<_>) =
            directory.listings().filter_map(described).unzip();
        let pool =
            Pool::new(resources).expect("ids are distinct, and all list the same attributes");
        let assignment = pool.assign(Selection::default().count(rules.parameters.count));
        let buddies = pool.ids().map(|owner| {
            let hosts = assignment.buddies(owner).iter().map(|host| sites[host.index()]);
            (sites[owner.index()], hosts.collect())
        });
        Self { at, buddies: buddies.collect() }
    }

    /// The buddies of a site that reads the directory `now`. One that comes later has none here.
    pub(super) fn buddies(&self, site: SiteId, now: Time) -> &[SiteId] {
        match self.buddies.binary_search_by_key(&site, |&(owner, _)| owner) {
            Ok(place) if now == self.at => &self.buddies[place].1,
            _ => &[],
        }
    }
}

fn resource(rules: &Rules, listing: &Listing) -> Option<Resource> {
    let record = Record::decode(&listing.record, rules.weights.len())?;
    let mut minimum = vec![f64::NEG_INFINITY; record.attributes.len()];
    for &(place, multiple) in &rules.minimum {
        minimum[place] = multiple * record.attributes[place];
    }
    Resource::builder(listing.site.index().to_string())
        .kind(record.kind.to_string())
        .attributes(record.attributes)
        .minimum(minimum)
        .size(listing.status.cores.0)
        .availability(record.availability)
        .build()
        .ok()
}
