//! The licenses that `[[license]]` tables describe.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gridweave_core::SiteId;
use rustc_hash::FxHashSet;

use super::roster::Roster;
use crate::input::{KeyPath, quoted};
use crate::scenario::spec::{Invalid, LicenseTable, Spec};

/// Gives the sites their licenses, in place of those of the same names in their folders, and returns the
/// seats of those that all sites share.
pub(super) fn add_licenses(
    tables: &[LicenseTable],
    roster: &mut Roster,
) -> Result<BTreeMap<String, u32>, Invalid> {
    let (mut given, mut shared) = (FxHashSet::default(), BTreeMap::new());
    for (index, LicenseTable { name, seats, site }) in tables.iter().enumerate() {
        let path = KeyPath::root().key("license").index(index);
        let twice = || Invalid::at(path.key("name"), format!("{} is given twice", quoted(name)));
        let owners = match (site, roster.sites.len()) {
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
            let cluster = roster.sites[owner.index()].cluster.get_or_insert_default();
            Arc::make_mut(cluster).licenses.insert(name.to_string(), *seats);
        }
    }
    Ok(shared)
}

/// A warning for each license that `--locks` or `locks` names and whose seats are not given.
pub(super) fn warnings(spec: &Spec, shared: &BTreeMap<String, u32>) -> Vec<String> {
    let named = BTreeSet::from_iter(spec.traces().flat_map(|trace| &trace.options.locks));
    let warn = |lock: &str| {
        format!(
            "warning: the license {} is taken to have one seat. To set its `seats`, give the \
             scenario a [[license]] of that name",
            quoted(lock)
        )
    };
    named
        .iter()
        .map(|lock| lock.trim())
        .filter(|&lock| !shared.contains_key(lock))
        .map(warn)
        .collect()
}
