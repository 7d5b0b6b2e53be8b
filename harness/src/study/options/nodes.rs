//! The kinds of node that a site has, and giving it more of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Cores, Node, Site};

use crate::scenario::spec::{NodeGroup, NodeNames, SiteTable};

/// How many of a site's kinds are tried, besides the largest that has GPUs.
const MOST_KINDS: usize = 3;

/// The places of a site's nodes, in sets that have the same hardware and partitions. The set with the most cores
/// is first.
pub(super) fn kinds(site: &Site) -> Vec<Vec<usize>> {
    let partitions = site.cluster.iter().flat_map(|cluster| &cluster.partitions);
    let members = Vec::from_iter(partitions.map(|own| BTreeSet::from_iter(&own.nodes)));
    let mut kinds = BTreeMap::<_, Vec<usize>>::new();
    for (place, node) in site.nodes().iter().enumerate() {
        let within = Vec::from_iter(members.iter().map(|names| names.contains(&node.name)));
        let hardware =
            (node.cores, node.threads, node.memory, node.gpus, &node.gpu_types, &node.tags);
        kinds.entry((hardware, within)).or_default().push(place);
    }
    let mut kinds = Vec::from_iter(kinds.into_values());
    let model = |kind: &[usize]| &site.nodes()[kind[0]];
    kinds
        .sort_by_key(|kind| (Reverse(kind.len() as u64 * u64::from(model(kind).cores.0)), kind[0]));
    let with_gpus = kinds.iter().position(|kind| model(kind).gpus > 0);
    let kept =
        kinds.into_iter().enumerate().filter(|own| own.0 < MOST_KINDS || Some(own.0) == with_gpus);
    kept.map(|(_, kind)| kind).collect()
}

/// So many nodes like those at these places, in the same mix.
pub(super) fn like<'s>(site: &'s Site, places: &[usize], count: usize) -> Vec<&'s Node> {
    (0..count).map(|number| &site.nodes()[places[number * places.len() / count]]).collect()
}

/// Gives the table of `site` one more node like each of the `models`, in the same partitions.
pub(super) fn add(table: &mut SiteTable, site: &Site, models: &[&Node]) {
    let taken = BTreeSet::from_iter(site.nodes().iter().map(|node| &node.name));
    let names = (1..).map(|number| format!("new{number}")).filter(|name| !taken.contains(name));
    let added = models.iter().zip(names).map(|(&model, name)| {
        let mut node = model.clone();
        node.name = name;
        (node, &model.name)
    });
    replace(
        table,
        site,
        site.nodes().iter().map(|node| (node.clone(), &node.name)).chain(added).collect(),
    );
}

/// Gives the table of `site` so many cores, as nodes in its own mix. The last may be smaller than its kind.
pub(super) fn resize(table: &mut SiteTable, site: &Site, cores: u32) {
    let (own, all) = (site.nodes(), Vec::from_iter(0..site.nodes().len()));
    let smallest = own.iter().map(|node| node.cores.0).min().unwrap_or(1);
    let wanted = (u64::from(cores) * own.len() as u64).div_ceil(site.cores.0.into()) as usize;
    let first = if cores < site.cores.0 { like(site, &all, wanted) } else { own.iter().collect() };
    let more = like(site, &all, wanted.saturating_sub(own.len()).max(1));
    let (mut left, mut nodes) = (cores, Vec::new());
    let models = first.iter().chain(more.iter().cycle()).take(cores.div_ceil(smallest) as usize);
    for (number, &model) in models.enumerate() {
        let mut node = model.clone();
        node.cores = node.cores.min(Cores(left));
        if number >= first.len() {
            node.name = format!("{}-new{number}", model.name);
        }
        left -= node.cores.0;
        nodes.extend((node.cores.0 > 0).then_some((node, &model.name)));
    }
    replace(table, site, nodes);
}

/// Each node comes with the name of the one whose partitions it is in.
fn replace(table: &mut SiteTable, site: &Site, nodes: Vec<(Node, &String)>) {
    let mut partitions =
        site.cluster.as_ref().map(|own| own.partitions.clone()).unwrap_or_default();
    for partition in partitions.iter_mut().filter(|partition| !partition.nodes.is_empty()) {
        let members = BTreeSet::from_iter(&partition.nodes);
        let within = nodes.iter().filter(|(_, model)| members.contains(model));
        partition.nodes =
            NodeNames::folded(&Vec::from_iter(within.map(|(node, _)| node.name.clone())));
    }
    table.partition = Some(partitions).filter(|all| !all.is_empty());
    table.nodes = Some(NodeGroup::all(&Vec::from_iter(nodes.into_iter().map(|(node, _)| node))));
    table.cores = None;
    table.comments.remove("nodes");
}
