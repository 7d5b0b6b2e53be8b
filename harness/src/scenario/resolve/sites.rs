//! Giving the sites what their tables say of policies and of sharing.

use std::collections::BTreeSet;
use std::sync::Arc;

use gridweave_core::{Choice, GuestPriority, Policy, Role, Site, SiteId, Terms};

use crate::Error;
use crate::input::{KeyPath, did_you_mean, quoted};
use crate::logs::{Log, LogSite};
use crate::scenario::policies::Chooser;
use crate::scenario::spec::roles::is_inherited;
use crate::scenario::spec::{Invalid, PolicyKey, SiteTable, Spec, site_ranges};
use crate::scenario::workload::{Arrival, LOG_PARTITION, Replay, dates_at};
use crate::slurm_conf::Export;

/// Gives the sites their own policies of a role, with the parameters of `--set`. `exports` has an entry
/// for each table.
pub(super) fn give_policies(
    role: Role,
    sites: &mut [Site],
    (spec, tables): (&Spec, &[SiteTable]),
    exports: &[Option<Arc<Export>>],
    chooser: &Chooser,
) -> Result<(), Invalid> {
    let read = |key: Option<&PolicyKey>, path: &KeyPath, base: Option<&Choice>| {
        let inherited = base.cloned().map(PolicyKey::Table);
        let key = key.or(inherited.as_ref());
        key.map(|key| chooser.read(role, key, &path.key(role.name()), base)).transpose()
    };
    let give = |policy: Option<Policy>, sites: &mut [Site]| -> Result<(), Error> {
        let policy = policy.filter(|own| !Role::OF_QUEUES.contains(&(role, Some(own.name()))));
        let choice = policy.map(|own| chooser.assigned(own)).transpose()?.map(|own| own.choice());
        sites.iter_mut().for_each(|site| site.set_own_policy(role, choice.clone()));
        Ok(())
    };
    let top = spec.policies.get(&role).filter(|_| is_inherited(role));
    let usual = read(top, &KeyPath::root(), None)?;
    let (inherited, mut declared) = (usual.as_ref().map(Policy::choice), 0);
    for ((table, path, ids), export) in site_ranges(tables).zip(exports) {
        let folder = export.as_ref().filter(|_| role == Role::Priority);
        let base = folder.map_or(&inherited, |export| &export.priority);
        declared = ids.end;
        give(read(table.policies.get(&role), &path, base.as_ref())?, &mut sites[ids])?;
    }
    Ok(give(usual, &mut sites[declared..])?)
}

/// Gives the sites, which have their clusters, their terms, checkpoints and dates of membership.
pub(super) fn give_terms(
    sites: &mut [Site],
    (spec, tables): (&Spec, &[SiteTable]),
    replays: &[Replay],
) -> Result<(), Invalid> {
    let (common, top) = (spec.sharing.clone().unwrap_or_default(), KeyPath::root().key("sharing"));
    let terms = common.over(&Terms::default(), &top)?;
    if let Some(name) = &common.guest_qos
        && !sites.iter().flat_map(qos_names).any(|own| own == name)
    {
        let known = BTreeSet::from_iter(sites.iter().flat_map(qos_names));
        let cause = match known.is_empty() {
            true => "no site has qualities of service".into(),
            false => format!("no site has the QOS {}: {}", quoted(name), did_you_mean(name, known)),
        };
        return Err(Invalid::at(top.key("guest_qos"), cause));
    }
    // The sites that only logs name stand last, as if they had a table that says nothing.
    let declared = site_ranges(tables).last().map_or(0, |(.., ids)| ids.end);
    let others = (&SiteTable::default(), KeyPath::root(), declared..sites.len());
    for (table, path, ids) in site_ranges(tables).chain([others]) {
        let (own, own_path) = (table.sharing.clone().unwrap_or_default(), path.key("sharing"));
        let terms = own.over(&terms, &own_path)?;
        let priority = own.guest_priority.or(table.guest_priority).or(common.guest_priority);
        for id in ids {
            let site = &mut sites[id];
            site.sharing.clone_from(&terms);
            site.checkpoint = table.checkpoint.or(spec.checkpoint);
            let usual = common.guest_qos.as_ref().filter(|&name| {
                qos_names(site).any(|own| own == name) && table.guest_qos.is_none()
            });
            let qos = own.guest_qos.as_ref().map(|qos| (qos, &own_path)).or(usual.zip(Some(&top)));
            rank_guests(site, priority, qos)?;
            let dates = table.membership(dates_at(replays, id), &path)?;
            if site.member {
                (site.joins, site.leaves) = dates;
            }
        }
    }
    Ok(())
}

fn qos_names(site: &Site) -> impl Iterator<Item = &String> {
    site.cluster.iter().flat_map(|cluster| &cluster.qos).map(|qos| &qos.name)
}

/// Gives a site's guests their priority, and their QOS, which a table at that path names.
fn rank_guests(
    site: &mut Site,
    priority: Option<GuestPriority>,
    qos: Option<(&String, &KeyPath)>,
) -> Result<(), Invalid> {
    // A cluster that many sites share is copied only if it must change.
    let had = site.cluster.as_ref().map(|cluster| cluster.guest_priority).unwrap_or_default();
    if let Some(priority) = priority.filter(|&priority| priority != had) {
        Arc::make_mut(site.cluster.get_or_insert_default()).guest_priority = priority;
    }
    let Some((qos, path)) = qos else { return Ok(()) };
    Arc::make_mut(site.cluster.get_or_insert_default()).guest_qos = Some(qos.clone());
    site.validate().map_err(|error| Invalid::at(path.key(error.key), error))
}

/// Tells each log what the keys of its jobs' homes make of them.
pub(super) fn give_logs(
    replays: &mut [Replay],
    logs: &[Log],
    sites: &[Site],
    tables: &[SiteTable],
) {
    let gated = site_ranges(tables).filter(|(table, ..)| table.dependencies);
    let gated = BTreeSet::from_iter(gated.flat_map(|(.., ids)| ids));
    for (replay, log) in replays.iter_mut().zip(logs) {
        let arrival = |(own, home): (&LogSite, &SiteId)| {
            let partitions = sites[home.index()].cluster.iter().flat_map(|own| &own.partitions);
            let mut names = partitions.map(|partition| &partition.name);
            let is_own = |name: &&String| {
                name.strip_prefix(LOG_PARTITION).is_some_and(|name| own.is_called(name))
            };
            Arrival {
                has_cluster: sites[home.index()].cluster.is_some(),
                has_dependencies: gated.contains(&home.index()),
                partition: names.find(is_own).cloned(),
            }
        };
        replay.arrivals = log.sites().iter().zip(&replay.homes).map(arrival).collect();
    }
}
