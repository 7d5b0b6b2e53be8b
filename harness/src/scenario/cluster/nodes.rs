//! A site's `nodes`, and finding nodes by name.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use gridweave_core::{Bytes, Cluster, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::{KeyPath, quoted};
use crate::scenario::file::{Invalid, is_default};
use crate::slurm_conf::hostlist;

/// Nodes that are alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::scenario) struct NodeGroup {
    /// Their names, such as `gpu[01-16]`; by default n1, n2 and so on, by their place in the site.
    names: Option<String>,
    /// How many there are; 1 by default, or as many as have names.
    count: Option<NonZeroU32>,
    /// The cores of each.
    cores: NonZeroU32,
    /// The memory of each, such as `64G`. With none, jobs get whatever they ask for.
    memory: Option<Bytes>,
    /// The GPUs of each.
    #[serde(default, skip_serializing_if = "is_default")]
    gpus: u32,
    /// Their type.
    gpu_type: Option<String>,
    /// Their features.
    #[serde(default, skip_serializing_if = "is_default")]
    tags: BTreeSet<String>,
    /// Nodes of a lower weight are used first; 0 by default.
    #[serde(default, skip_serializing_if = "is_default")]
    weight: u32,
}

impl NodeGroup {
    /// The groups that give these nodes.
    pub(in crate::scenario) fn all(nodes: &[Node]) -> Vec<Self> {
        let named = |alike: &[Node]| Self {
            names: Some(hostlist::fold(alike.iter().map(|node| node.name.as_str()))),
            ..Self::like(&alike[0])
        };
        nodes.chunk_by(|a, b| Self::like(a) == Self::like(b)).map(named).collect()
    }

    fn like(node: &Node) -> Self {
        Self {
            names: None,
            count: None,
            cores: NonZeroU32::new(node.cores.0).unwrap_or(NonZeroU32::MIN),
            memory: node.memory,
            gpus: node.gpus,
            gpu_type: node.gpu_type.clone(),
            tags: node.tags.clone(),
            weight: node.weight,
        }
    }

    fn node(&self, name: String) -> Node {
        let mut node = Node::new(name, self.cores.get());
        (node.memory, node.gpus, node.weight) = (self.memory, self.gpus, self.weight);
        node.gpu_type.clone_from(&self.gpu_type);
        node.tags.clone_from(&self.tags);
        node
    }
}

/// The nodes of the groups, which stand at `path`.
pub(super) fn expand(groups: &[NodeGroup], path: &KeyPath) -> Result<Vec<Node>, Invalid> {
    if groups.is_empty() {
        return Err(Invalid::at(path.clone(), "the list must not be empty"));
    }
    let mut nodes = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let fail = |key, cause: String| Invalid::at(path.index(index).key(key), cause);
        let names = group.names.as_deref().map(hostlist::expand).transpose();
        let names = names.map_err(|cause| fail("names", cause))?;
        let named = names.as_ref().map(Vec::len);
        let count = group.count.map(|count| count.get() as usize).or(named).unwrap_or(1);
        if let Some(named) = named.filter(|&named| named != count.max(1)) {
            return Err(fail("names", format!("has {named} names, not {}", count.max(1))));
        } else if count > Cluster::MAX_NODES - nodes.len() {
            return Err(fail("count", "takes the site above 1,000,000 nodes".into()));
        }
        let numbered = (1..=count).map(|number| format!("n{}", nodes.len() + number));
        let names = names.unwrap_or_else(|| numbered.collect());
        nodes.extend(names.into_iter().map(|name| group.node(name)));
    }
    Ok(nodes)
}

/// Gives a cluster other nodes, or none. What named the old ones keeps those that are still there. A
/// partition that is left with none has all, and without nodes the calendar takes as many cores.
pub(super) fn replace(cluster: &mut Cluster, nodes: Vec<Node>) {
    let old = std::mem::replace(&mut cluster.nodes, nodes);
    let sizes: FxHashMap<_, _> = old.iter().map(|node| (&node.name, node.cores.0)).collect();
    let kept = NodeNames::of(&cluster.nodes).0;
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

/// The names of a site's nodes.
pub(in crate::scenario) struct NodeNames<'a>(FxHashSet<&'a str>);

impl<'a> NodeNames<'a> {
    pub(super) fn of(nodes: &'a [Node]) -> Self {
        Self(nodes.iter().map(|node| node.name.as_str()).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The shortest value of a key `nodes` that names these.
    pub(in crate::scenario) fn folded(names: &[String]) -> Vec<String> {
        Vec::from_iter(
            (!names.is_empty()).then(|| hostlist::fold(names.iter().map(String::as_str))),
        )
    }

    /// The nodes that the key `nodes` of the table at `path` names, each once.
    pub(super) fn find(&self, lists: &[String], path: &KeyPath) -> Result<Vec<String>, Invalid> {
        let fail = |cause: String| Invalid::at(path.key("nodes"), cause);
        let mut names = hostlist::expand(&lists.join(",")).map_err(fail)?;
        if let Some(unknown) = names.iter().find(|name| !self.0.contains(name.as_str())) {
            return Err(fail(format!("the site has no node {}", quoted(unknown))));
        }
        let mut seen = FxHashSet::default();
        names.retain(|name| seen.insert(name.clone()));
        Ok(names)
    }
}
