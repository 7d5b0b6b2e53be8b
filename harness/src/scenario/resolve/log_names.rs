//! The names that logs use, beside those of the scenario's sites.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridweave_core::{Association, Cluster, Request, Site};

use crate::input::quoted;
use crate::logs::Log;
use crate::scenario::workload::Replay;

/// A warning for each kind of name that jobs have and their home's cluster lacks.
pub(super) fn unknown(replays: &[Replay], logs: &[Log], sites: &[Site]) -> Vec<String> {
    let mut counts = BTreeMap::<_, BTreeMap<&str, u64>>::new();
    for (replay, log) in replays.iter().zip(logs) {
        if replay.homes.iter().all(|home| sites[home.index()].cluster.is_none()) {
            continue;
        }
        for (site, request, jobs) in log.requests() {
            let home = replay.homes[site].index();
            let lacked = sites[home].cluster.iter().flat_map(|cluster| lacking(cluster, request));
            let has_partition = replay.arrivals[site].partition.is_some();
            for (kind, name) in lacked.filter(|(kind, _)| !has_partition || kind.0 != "partition") {
                *counts.entry((home, kind)).or_default().entry(name).or_default() += jobs;
            }
        }
    }
    let warning = |((home, (kind, instead)), names): ((usize, _), BTreeMap<_, _>)| {
        let mut names = Vec::from_iter(names);
        names.sort_by_key(|&(_, jobs)| std::cmp::Reverse(jobs));
        let each = names.iter().take(5).map(|&(name, jobs)| {
            format!("{} ({jobs} {})", quoted(name), if jobs == 1 { "job" } else { "jobs" })
        });
        let more = (names.len() > 5).then(|| format!("and {} more", names.len() - 5));
        let (site, all) = (quoted(&sites[home].name), Vec::from_iter(each.chain(more)).join(", "));
        format!("warning: jobs name a {kind} that site {site} lacks, and {instead}: {all}")
    };
    counts.into_iter().map(warning).collect()
}

/// A kind of name, and what becomes of a job that has an unknown one.
type Kind = (&'static str, &'static str);

/// A cluster that lists no partitions or no qualities of service makes nothing of any name.
fn lacking<'a>(cluster: &Cluster, request: &'a Request) -> Vec<(Kind, &'a str)> {
    let partitions = request.partitions.iter().filter(|&name| {
        !cluster.partitions.is_empty() && cluster.partitions.iter().all(|own| own.name != *name)
    });
    let qos = request
        .qos
        .iter()
        .filter(|&name| !cluster.qos.is_empty() && cluster.qos.iter().all(|own| own.name != *name));
    let reservation = request
        .reservation
        .iter()
        .filter(|&name| cluster.reservations.iter().all(|own| own.name != *name));
    partitions
        .map(|name| (("partition", "run in one that it has"), &**name))
        .chain(qos.map(|name| (("QOS", "have their default"), &**name)))
        .chain(reservation.map(|name| (("reservation", "queue as any other"), &**name)))
        .collect()
}

/// Lets a site's terms and associations mean its own archive's user 7 by `7`, where that is `7@LOG`.
pub(super) fn follow_archives(replays: &[Replay], logs: &[Log], sites: &mut [Site]) {
    let mut suffixes = BTreeMap::<_, Vec<&str>>::new();
    for (replay, suffix) in
        replays.iter().zip(logs).filter_map(|(replay, log)| Some((replay, log.name_suffix()?)))
    {
        for home in &replay.homes {
            let own = suffixes.entry(home.index()).or_default();
            own.extend((!own.contains(&suffix)).then_some(suffix));
        }
    }
    for (home, suffixes) in suffixes {
        let Site { sharing, cluster, .. } = &mut sites[home];
        let full = |name: &String, suffix| {
            if name.contains('@') { name.clone() } else { format!("{name}{suffix}") }
        };
        for users in sharing.movable_users.iter_mut().chain([&mut sharing.pinned_users]) {
            *users = users
                .iter()
                .flat_map(|user| suffixes.iter().map(|&suffix| full(user, suffix)))
                .collect();
        }
        let Some(cluster) = cluster.as_mut().filter(|own| !own.associations.is_empty()) else {
            continue;
        };
        let renamed = |own: &Association, suffix| {
            let mut own = own.clone();
            let names = own.user.iter_mut().chain(&mut own.parent).chain([&mut own.account]);
            names.for_each(|name| *name = full(name, suffix));
            own
        };
        let all = cluster
            .associations
            .iter()
            .flat_map(|own| suffixes.iter().map(|&suffix| renamed(own, suffix)));
        let mut all = Vec::from_iter(all);
        all.dedup();
        Arc::make_mut(cluster).associations = all;
    }
}
