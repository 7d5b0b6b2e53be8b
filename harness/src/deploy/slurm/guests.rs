//! The terms of sharing in a federation.
//!
//! Slurm has no notion of a guest. The submit plugin gives each an account and a QOS of the host's, and the QOS
//! holds the cap. Owners reclaim by preempting that QOS. Where guests must queue last without that, or the site
//! preempts by partition already, each open partition gets a twin for guests, in the lowest tier.

use std::collections::BTreeSet;

use gridweave_core::{Cluster, GuestPriority, Partition, Preemption};
use minijinja::{Value, context};

use super::conf::Edits;
use super::hardware::Hardware;
use super::limits::{self, Columns, TOTAL};
use crate::deploy::change::{SiteChange, cluster_of};
use crate::deploy::template::{Unwritable, word};

/// The most clusters of one federation. `slurm-federation` cuts a larger world up in the same way.
const MOST_CLUSTERS: usize = 63;

/// What the names of the guests' account, QOS and partitions begin with.
pub(crate) const GUESTS: &str = "guests_";

/// The QOS of a job that has no other.
const NORMAL: &str = "normal";

/// Makes the edits that the terms need, and gives what the templates need to know of them.
pub(super) fn edit(
    change: &SiteChange<'_>,
    hardware: &Hardware<'_>,
    edits: &mut Edits<'_>,
) -> Result<Value, Unwritable> {
    let (site, cluster) = (change.site, cluster_of(change.site));
    let name = format!("{GUESTS}{}", change.member.label);
    let reclaims = change.hosts() && site.sharing.reclaim_after.is_some();
    let by_qos = reclaims && cluster.preemption != Preemption::Partition;
    let has_twins = change.hosts() && !by_qos && cluster.guest_priority == GuestPriority::Last;
    if by_qos && cluster.preemption == Preemption::None {
        edits.set("PreemptType", "preempt/qos");
        edits.set("PreemptMode", "REQUEUE");
    }
    if reclaims && cluster.preemption == Preemption::None {
        // Later versions have this among `PreemptParameters`, which 22.05 refuses, and still read it here.
        edits.list("SchedulerParameters", ["preempt_youngest_first"]);
    }
    let cap = site.guest_limits();
    if change.hosts() && cap.gpus.is_some() {
        edits.list("AccountingStorageTRES", ["gres/gpu"]);
    }
    let mut open = Vec::new();
    let unnamed = Some(Partition::default()).filter(|_| cluster.partitions.is_empty() && has_twins);
    for partition in open_partitions(cluster).filter(|_| change.hosts()).chain(&unnamed) {
        let mut used = partition.clone();
        if has_twins {
            (used.name, used.tier, used.default) =
                (format!("{GUESTS}{}", partition.name), 0, false);
            let mut line = hardware.line(&used)?;
            line.push(("AllowAccounts", name.clone()));
            line.push(("PreemptMode", if reclaims { "REQUEUE" } else { "OFF" }.into()));
            edits.add(&line);
        } else if !partition.allow_qos.is_empty() {
            let allowed = partition.allow_qos.iter().chain([&name]).map(|qos| word(qos));
            let allowed = allowed.collect::<Result<Vec<_>, _>>()?.join(",");
            edits.change_partition(word(&partition.name)?, vec![("AllowQos", allowed)]);
        }
        let is_in = |name: &String| partition.nodes.is_empty() || partition.nodes.contains(name);
        let has_gpus = cluster.nodes.is_empty()
            || cluster.nodes.iter().any(|node| node.gpus > 0 && is_in(&node.name));
        open.push(context! { name => &*partition.name, used => used.name, has_gpus });
    }
    let group = change.index / MOST_CLUSTERS;
    let siblings = change.peers().filter(|(index, ..)| index / MOST_CLUSTERS == group);
    let slowdowns =
        siblings.clone().map(|(_, home, _)| home.sharing.remote_slowdown * home.speed / site.speed);
    let stretch = slowdowns.fold(1.0, f64::max);
    let users = BTreeSet::from_iter(siblings.clone().flat_map(|(.., member)| &member.users));
    let (users, odd_users): (Vec<_>, Vec<_>) =
        users.into_iter().cloned().partition(|user| word(user).is_ok());
    let mut qos = limits_of_normal(cluster)?;
    qos.extend(limits::columns(&cap, TOTAL)?);
    Ok(context! {
        name,
        federation => if group == 0 { "gridweave".into() } else { format!("gridweave{}", group + 1) },
        siblings => siblings.clone().map(|(.., member)| &*member.cluster).collect::<Value>(),
        users,
        odd_users,
        qos => limits::arguments(qos.keys(), &qos),
        by_qos,
        starts_preempting => by_qos && cluster.preemption == Preemption::None,
        ends_exemption => reclaims && !cluster.preempt_exempt_time.is_zero(),
        open,
        knows_partitions => !cluster.partitions.is_empty(),
        has_twins,
        stretch,
        are_evicted => siblings.clone().any(|(_, host, _)| host.sharing.reclaim_after.is_some()),
        largest_node => cluster.nodes.iter().map(|node| node.cores.0).max().unwrap_or(1),
    })
}

/// Those that take a guest, in the order in which it tries them.
fn open_partitions(cluster: &Cluster) -> impl Iterator<Item = &Partition> {
    let has = |names: &[String], name: &str| names.iter().any(|own| own == name);
    let is_open = move |own: &&Partition| {
        let takes_normal = if own.allow_qos.is_empty() {
            !has(&own.deny_qos, NORMAL)
        } else {
            has(&own.allow_qos, NORMAL)
        };
        !own.restricted && own.allow_accounts.is_empty() && takes_normal
    };
    let by_default =
        |is_default| cluster.partitions.iter().filter(move |own| own.default == is_default);
    by_default(true).chain(by_default(false)).filter(is_open)
}

/// A guest is held as the host's own jobs are, but for what bounds them all together.
fn limits_of_normal(cluster: &Cluster) -> Result<Columns, Unwritable> {
    let normal = cluster.qos.iter().find(|qos| qos.name == NORMAL);
    let mut columns = normal.map(limits::of_qos).transpose()?.unwrap_or_default();
    columns.retain(|key, value| !key.starts_with("Grp") && (key != "Priority" || *value > 0));
    Ok(columns)
}
