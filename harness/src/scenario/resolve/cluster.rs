//! A site's cluster: what its folder says, under the keys of its table.

use std::sync::Arc;

use gridweave_core::{Cluster, Cores, Discipline, Node, Site, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::drop_disproved;
use crate::input::KeyPath;
use crate::scenario::spec::{
    Dates, Invalid, Logged, NodeGroup, NodeNames, SiteTable, add_closures,
};
use crate::slurm_conf::Export;

/// Gives the sites of one table, which stands at `path`, their cluster if they have one. Of the
/// two folders, the first describes it and the second is that of `recorded_cluster`.
pub(super) fn give_cluster(
    sites: &mut [Site],
    (table, path): (&SiteTable, &KeyPath),
    [export, recorded]: [Option<&Export>; 2],
    (dates, logged): (Option<&Dates>, impl FnOnce() -> Logged),
    notes: &mut Vec<String>,
) -> Result<(), Invalid> {
    let mut cluster = export.map_or_else(Cluster::default, |export| export.cluster.clone());
    if let Some(export) = export {
        notes.extend(export.warnings.iter().map(|warning| format!("warning: {warning}")));
        match dates {
            _ if export.calendar.is_empty() => {}
Some(dates) => {
                let logged = logged();
                add_closures(&mut cluster, &export.calendar, dates, &logged);
                let disproved = drop_disproved(&mut cluster, &export.calendar, &logged.runs).join(", ");
                notes.extend((!disproved.is_empty()).then(|| {
                    format!("warning: logged jobs ran on nodes that site {} has as closed, so these are left out: {disproved}", &*table.name)
                }));
            }
            None => notes.push(format!(
                "warning: the reservations and outages of site {} are left out, since no log has dates",
                &*table.name
            )),
        }
    }
    match &table.nodes {
        Some(groups) => replace_nodes(&mut cluster, NodeGroup::expand(groups, &path.key("nodes"))?),
        None if table.cores.is_some() => replace_nodes(&mut cluster, Vec::new()),
        None => {}
    }
    override_rules(&mut cluster, table, path, dates)?;
    let mut cluster = cluster.without_unused_nodes().unwrap_or(cluster);
    cluster.recorded = recorded.or(export).map(|own| Arc::new(own.cluster.clone()));
    if cluster == Cluster::default() {
        return Ok(());
    }
    if let Some(dates) =
        dates.filter(|_| cluster.passes.unix_zero.is_zero() && sites[0].queue == Discipline::Slurm)
    {
        cluster.passes.unix_zero = Span::from_micros(dates.zero.as_microsecond().max(0) as u64);
    }
    if cluster.nodes.len().saturating_mul(sites.len()) > Cluster::MAX_NODES {
        return Err(Invalid::at(path.key("count"), "gives the group over 1,000,000 nodes"));
    }
    let (cores, cluster) = (cluster.cores(), Arc::new(cluster));
    for site in sites.iter_mut() {
        if cores > Cores(0) {
            if table.cores.is_some() && site.cores != cores {
                let cause = format!("is {}, but the nodes have {cores}: leave it out", site.cores);
                return Err(Invalid::at(path.key("cores"), cause));
            }
            site.cores = cores;
        }
        site.cluster = Some(cluster.clone());
    }
    sites[0].validate().map_err(|error| {
        let is_of_passes =
            ["bf_", "sched_", "calc_"].iter().any(|start| error.key.starts_with(start));
        let table = if is_of_passes { path.key("passes") } else { path.clone() };
        Invalid::at(table.key(error.key), error.problem)
    })
}

/// A list in the table takes the place of the folder's. A table of keys changes only those.
fn override_rules(
    cluster: &mut Cluster,
    table: &SiteTable,
    path: &KeyPath,
    dates: Option<&Dates>,
) -> Result<(), Invalid> {
    fn each<T, U>(
        tables: &[T],
        path: KeyPath,
        read: impl Fn(&T, KeyPath) -> Result<U, Invalid>,
    ) -> Result<Vec<U>, Invalid> {
        tables.iter().enumerate().map(|(index, table)| read(table, path.index(index))).collect()
    }
    let names = NodeNames::of(&cluster.nodes);
    if let Some(tables) = &table.partition {
        cluster.partitions = each(tables, path.key("partition"), |table, path| {
            let mut partition = table.clone();
            partition.nodes = names.find(&table.nodes, &path)?;
            Ok(partition)
        })?;
    }
    if let Some(tables) = &table.reservation {
        let path = path.key("reservation");
        cluster.reservations =
            each(tables, path, |own, path| own.read(&names, dates, &path))?.concat();
    }
    if let Some(tables) = &table.outage {
        let path = path.key("outage");
        cluster.outages = each(tables, path, |own, path| own.read(&names, dates, &path))?.concat();
    }
    if let Some(qos) = &table.qos {
        cluster.qos.clone_from(qos);
    }
    if let Some(associations) = &table.association {
        cluster.associations.clone_from(associations);
    }
    if let Some(passes) = &table.passes {
        cluster.passes =
            passes.over(&cluster.passes).map_err(|e| Invalid::at(path.key("passes"), e))?;
    }
    if let Some(limits) = &table.per_user {
        cluster.per_user.clone_from(limits);
    }
    cluster.preempt_exempt_time = table.preempt_exempt_time.unwrap_or(cluster.preempt_exempt_time);
    cluster.preempt_youngest_first =
        table.preempt_youngest_first.unwrap_or(cluster.preempt_youngest_first);
    cluster.bills_greatest = table.bills_greatest.unwrap_or(cluster.bills_greatest);
    cluster.preemption = table.preemption.unwrap_or(cluster.preemption);
    cluster.guest_priority = table.guest_priority.unwrap_or(cluster.guest_priority);
    cluster.guest_qos.clone_from(&table.guest_qos);
    Ok(())
}

/// Gives a cluster other nodes, or none. What named the old ones keeps those that are still there. A
/// partition that is left with none has all, and without nodes the calendar takes as many cores.
fn replace_nodes(cluster: &mut Cluster, nodes: Vec<Node>) {
    let old = std::mem::replace(&mut cluster.nodes, nodes);
    let sizes: FxHashMap<_, _> = old.iter().map(|node| (&node.name, node.cores.0)).collect();
    let kept = FxHashSet::from_iter(cluster.nodes.iter().map(|node| node.name.as_str()));
    let keep = |names: &mut Vec<String>, cores: &mut Option<u32>| {
        if kept.is_empty() && names.len() < old.len() {
            *cores = Some(names.iter().fold(0, |sum: u32, name| sum.saturating_add(sizes[name])));
        }
        names.retain(|name| kept.contains(name.as_str()));
        kept.is_empty() || !names.is_empty()
    };
    cluster.partitions.iter_mut().for_each(|partition| _ = keep(&mut partition.nodes, &mut None));
    cluster.reservations.retain_mut(|held| keep(&mut held.nodes, &mut held.cores));
    cluster.outages.retain_mut(|outage| keep(&mut outage.nodes, &mut outage.cores));
}
