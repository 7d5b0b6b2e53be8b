//! Kueue: a site is a ClusterQueue, and those that share are one cohort.

use minijinja::context;

use super::change::SiteChange;
use super::template::{CHECKLIST, Files, Unwritable};

pub(super) fn write(change: &SiteChange<'_>, files: &mut Files<'_>) -> Result<(), Unwritable> {
    let (site, cap) = (change.site, change.site.guest_limits());
    let gpus: u64 = site.nodes().iter().map(|node| u64::from(node.gpus)).sum();
    let memory = site
        .nodes()
        .iter()
        .filter_map(|node| node.memory)
        .map(|own| own.0 >> 20)
        .reduce(u64::saturating_add);
    let resources = [
        ("cpu", "", Some(site.cores.0.into()), cap.cores.map(u64::from)),
        ("memory", "Mi", memory, cap.memory.map(|most| most.0 >> 20)),
        ("nvidia.com/gpu", "", Some(gpus).filter(|&gpus| gpus > 0), cap.gpus.map(u64::from)),
    ];
    let quota = |(name, unit, all, lent): (&str, &str, Option<u64>, Option<u64>)| {
        let amount = |amount: u64| format!("{amount}{unit}");
        let lent = if change.hosts() { lent } else { Some(0) };
        Some(context! { name, nominal => amount(all?), lent => lent.map(amount) })
    };
    let by_cohort = change
        .difference
        .scheduler
        .iter()
        .any(|own| own.parameters().get("reclaim") == Some(&true.into()));
    let own = context! {
        name => change.member.label.replace('_', "-"),
        quotas => Vec::from_iter(resources.into_iter().filter_map(quota)),
        counts_memory => memory.is_some(),
        reclaims => change.hosts() && (by_cohort || site.sharing.reclaim_after.is_some()),
    };
    files.fill(CHECKLIST, include_str!("README.md.jinja"), &own)?;
    files.fill("kueue.yaml", include_str!("kueue.yaml.jinja"), &own)?;
    files.fill("apply.sh", include_str!("apply.sh.jinja"), &own)?;
    files.fill("undo.sh", include_str!("undo.sh.jinja"), &own)
}
