//! `[[license]]` tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridweave_core::{Site, SiteId};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::{KeyPath, quoted};
use crate::scenario::file::Invalid;
use crate::scenario::name::Name;
use crate::scenario::sites::Roster;

/// A license with several seats.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct LicenseTable {
    /// What jobs call it.
    name: Name,
    /// How many seats running jobs may hold together.
    seats: u32,
    /// The site that has it, or a group whose sites each have so many seats. By default all sites share it.
    site: Option<Name>,
}

impl LicenseTable {
    /// The tables of a site's own licenses.
    pub(in crate::scenario) fn all(site: &Site) -> impl Iterator<Item = Self> {
        let licenses = site.cluster.iter().flat_map(|cluster| &cluster.licenses);
        licenses.map(|(name, &seats)| Self {
            name: name.as_str().into(),
            seats,
            site: Some(site.name.as_str().into()),
        })
    }
}

/// Gives the sites their licenses, in place of those of the same names in their folders, and returns the
/// seats of those that all sites share.
pub(in crate::scenario) fn add_licenses(
    tables: &[LicenseTable],
    roster: &mut Roster,
) -> Result<BTreeMap<String, u32>, Invalid> {
    let (mut given, mut shared) = (FxHashSet::default(), BTreeMap::new());
    for (index, LicenseTable { name, seats, site }) in tables.iter().enumerate() {
        let path = KeyPath::root().key("license").index(index);
        let twice = || Invalid::at(path.key("name"), format!("{} is given twice", quoted(name)));
        let owners = match (site, roster.sites().len()) {
            (Some(site), _) => roster.all([&**site], &path.key("site"))?,
            (None, 1) => vec![SiteId::new(0)],
            (None, _) if *seats == 0 => {
                return Err(Invalid::at(path.key("seats"), "must be at least 1"));
            }
            (None, _) => match shared.insert(name.to_string(), *seats) {
                Some(_) => return Err(twice()),
                None => Vec::new(),
            },
        };
        for owner in owners {
            if !given.insert((owner, &**name)) {
                return Err(twice());
            }
            let cluster = roster.sites_mut()[owner.index()].cluster.get_or_insert_default();
            Arc::make_mut(cluster).licenses.insert(name.to_string(), *seats);
        }
    }
    Ok(shared)
}
