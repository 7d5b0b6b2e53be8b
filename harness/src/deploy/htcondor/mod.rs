//! HTCondor: one file of configuration for all the machines of a pool.

use minijinja::{Value, context};

use super::change::SiteChange;
use super::template::{CHECKLIST, Files, Unwritable};

pub(super) fn write(change: &SiteChange<'_>, files: &mut Files<'_>) -> Result<(), Unwritable> {
    // A site asks the others in their order, beginning with the one after itself.
    let (earlier, later): (Vec<_>, Vec<_>) =
        change.peers().partition(|&(index, ..)| index < change.index);
    let pools = Value::from_iter(later.iter().chain(&earlier).map(|(.., pool)| &*pool.cluster));
    let own = context! { pools };
    files.fill(CHECKLIST, include_str!("README.md.jinja"), &own)?;
    if change.shares() {
        files.fill("90-gridweave.conf", include_str!("pool.conf.jinja"), &own)?;
        files.fill("apply.sh", include_str!("apply.sh.jinja"), &own)?;
        files.fill("undo.sh", include_str!("undo.sh.jinja"), &own)?;
    }
    Ok(())
}
