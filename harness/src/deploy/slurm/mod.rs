//! Slurm: lines for `slurm.conf`, commands for `sacctmgr`, and a submit plugin.

mod conf;
mod guests;
mod hardware;
mod limits;
mod queue;

use minijinja::{Value, context};

use super::change::SiteChange;
use super::template::{CHECKLIST, Files, Unwritable};
use conf::Edits;
pub(crate) use guests::GUESTS;
use hardware::Hardware;

pub(super) fn obstacles(change: &SiteChange<'_>) -> Vec<String> {
    let settable = "cores nodes partition priority queue passes per_user qos association";
    let parts = [queue::obstacles, hardware::obstacles, limits::obstacles];
    change.other_keys(settable).chain(parts.iter().flat_map(|part| part(change))).collect()
}

pub(super) fn write(change: &SiteChange<'_>, files: &mut Files<'_>) -> Result<(), Unwritable> {
    let mut edits = Edits::new(change.export);
    let hardware = Hardware::new(change);
    hardware.edit(&mut edits)?;
    queue::edit(change, &mut edits)?;
    let limits = limits::changes(change)?;
    let guests = guests::edit(change, &hardware, &mut edits)?;
    let order = queue::order_by_plugin(change);
    let has_plugin = change.shares() || order.is_some();
    if has_plugin {
        edits.list("JobSubmitPlugins", ["lua"]);
    }
    let is_capped = change.hosts() && change.site.guest_limits().cores.is_some();
    let starts_enforcing = (is_capped || !limits.is_empty())
        && !["limits", "safe", "all"]
            .iter()
            .any(|item| edits.lists("AccountingStorageEnforce", item));
    if starts_enforcing {
        edits.list("AccountingStorageEnforce", ["associations", "limits"]);
    }
    let conf = edits.finish();
    let installs = conf.is_automatic || has_plugin;
    let own = context! {
        guests,
        limits => limits.context(),
        order,
        has_plugin,
        installs,
        has_lines => !conf.lines.is_empty(),
        has_diff => conf.diff.is_some(),
        has_export => change.export.is_some(),
        by_hand => conf.by_hand.iter().map(String::as_str).collect::<Value>(),
        unseen_lists => conf.unseen_lists.iter().copied().collect::<Value>(),
        starts_enforcing,
        new_nodes => hardware.new_names(),
    };
    files.fill(CHECKLIST, include_str!("README.md.jinja"), &own)?;
    if !conf.lines.is_empty() {
        files.written.push(("slurm-lines.conf", conf.lines));
    }
    files.written.extend(conf.diff.map(|diff| ("slurm.conf.diff", diff)));
    if has_plugin {
        files.fill("job_submit.lua", include_str!("job_submit.lua.jinja"), &own)?;
    }
    if installs {
        files.fill("install.sh", include_str!("install.sh.jinja"), &own)?;
    }
    files.fill("apply.sh", include_str!("apply.sh.jinja"), &own)?;
    files.fill("undo.sh", include_str!("undo.sh.jinja"), &own)
}
