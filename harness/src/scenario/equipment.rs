//! Giving a scenario's sites their clusters and queue orders.

use std::sync::Arc;

use gridweave_core::{Choice, Role};
use serde_json::Value;

use super::cluster;
use super::dating::SiteDates;
use super::file::{File, Invalid};
use super::overrides::Overrides;
use super::policy_table::Chooser;
use super::reading::Reading;
use super::site_table::SiteTable;
use super::sites::Roster;
use crate::Error;
use crate::input::{Document, KeyPath};
use crate::slurm_conf::Export;

/// What the folder of each `[[site]]` table says, if it has one.
pub(super) fn read_folders(
    document: &Document,
    file: &File,
    overrides: &Overrides,
    reading: &mut Reading,
) -> Result<Vec<Option<Arc<Export>>>, Error> {
    let read = |(index, table): (usize, &SiteTable)| {
        let encoding = overrides.read.encoding.as_deref();
        let export = table.cluster.as_ref().map(|folder| reading.cluster(folder, encoding));
        export.transpose().map_err(|error| match overrides.cluster.is_empty() {
            true => {
                document.error_at(&KeyPath::root().key("site").index(index).key("cluster"), error)
            }
            false => error,
        })
    };
    file.site.iter().enumerate().map(read).collect()
}

/// `exports` has an entry for each `[[site]]` table.
pub(super) fn equip(
    file: &File,
    chooser: &Chooser,
    exports: &[Option<Arc<Export>>],
    dates: &SiteDates,
    roster: &mut Roster,
    notes: &mut Vec<String>,
) -> Result<(), Invalid> {
    let usual = order(chooser, file.priority.as_ref(), &KeyPath::root(), None)?;
    roster.sites_mut().iter_mut().for_each(|site| site.priority.clone_from(&usual));
    let mut first = 0;
    for (index, (table, export)) in file.site.iter().zip(exports).enumerate() {
        let path = KeyPath::root().key("site").index(index);
        let sites = &mut roster.sites_mut()[first..][..table.count.unwrap_or(1)];
        cluster::equip(sites, (table, &path), export.as_deref(), dates.of(Some(first)), notes)?;
        let base = export.as_ref().map_or(&usual, |export| &export.priority);
        let own = order(chooser, table.priority.as_ref(), &path, base.as_ref())?;
        sites.iter_mut().for_each(|site| site.priority.clone_from(&own));
        first += sites.len();
    }
    Ok(())
}

/// The order that the key `priority` of the table at `path` gives, or else `base`.
fn order(
    chooser: &Chooser,
    value: Option<&Value>,
    path: &KeyPath,
    base: Option<&Choice>,
) -> Result<Option<Choice>, Invalid> {
    let Some(value) = value else { return Ok(base.cloned()) };
    let order = chooser.read(Role::Priority, (value, &path.key("priority")), base)?;
    Ok(Some(order.choice()))
}
