//! The key `extra_cores`.

use std::cmp::Reverse;
use std::sync::Arc;

use gridweave_core::{Cluster, Cores, Node, Site};

/// Each site's part of `extra` cores, in proportion to its size. The largest remainders round up.
fn spread(sites: &[Site], extra: u32) -> Vec<u32> {
    let total: u64 = sites.iter().map(|site| u64::from(site.cores.0)).sum();
    let exact = |index: usize| u64::from(sites[index].cores.0) * u64::from(extra);
    let mut parts: Vec<u32> = (0..sites.len()).map(|index| (exact(index) / total) as u32).collect();
    let mut order = Vec::from_iter(0..sites.len());
    order.sort_by_key(|&index| Reverse(exact(index) % total));
    let left = extra - parts.iter().sum::<u32>();
    order.iter().take(left as usize).for_each(|&index| parts[index] += 1);
    parts
}

pub(super) fn enlarged(sites: &[Site], extra: u32) -> impl Iterator<Item = Site> {
    let parts = if extra == 0 { Vec::new() } else { spread(sites, extra) };
    sites.iter().cloned().enumerate().map(move |(index, mut site)| {
        let part = parts.get(index).copied().unwrap_or(0);
        site.cores += Cores(part);
        if let Some(cluster) =
            site.cluster.as_mut().filter(|cluster| part > 0 && !cluster.nodes.is_empty())
        {
            add_nodes(Arc::make_mut(cluster), part);
        }
        site
    })
}

/// Adds nodes like those that the cluster has, in the same mix and the same partitions. The last may
/// have fewer cores.
fn add_nodes(cluster: &mut Cluster, mut cores: u32) {
    let (count, total) = (cluster.nodes.len(), u64::from(cluster.cores().0));
    let wanted = (u64::from(cores) * count as u64).div_ceil(total) as usize;
    for number in 0..Cluster::MAX_NODES {
        if cores == 0 {
            return;
        }
        let model = cluster.nodes[number % wanted * count / wanted].clone();
        let mut node: Node = model.clone();
        (node.name, node.cores) =
            (format!("{}+{number}", model.name), model.cores.min(Cores(cores)));
        cores -= node.cores.0;
        for partition in
            cluster.partitions.iter_mut().filter(|partition| partition.nodes.contains(&model.name))
        {
            partition.nodes.push(node.name.clone());
        }
        cluster.nodes.push(node);
    }
}
