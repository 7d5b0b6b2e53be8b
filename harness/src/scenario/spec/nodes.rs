//! A site's `nodes`, and finding nodes by name.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use gridweave_core::{Bytes, Cluster, Node};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::invalid::Invalid;
use super::values::{gpus_by_type, is_default};
use crate::input::{KeyPath, hostlist, quoted};

/// Nodes that are alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeGroup {
    /// Their names, such as `gpu[01-16]`; by default n1, n2 and so on, by their place in the site.
    pub(crate) names: Option<String>,
    /// How many there are; 1 by default, or as many as have names.
    pub(crate) count: Option<NonZeroU32>,
    /// The cores of each.
    pub(crate) cores: NonZeroU32,
    /// If it is above 1, `cores` are threads, and a job gets this many at a time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) threads: u32,
    /// The memory of each, such as `64G`. With none, jobs get whatever they ask for.
    pub(crate) memory: Option<Bytes>,
    /// The GPUs of each.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) gpus: u32,
    /// Their type.
    pub(crate) gpu_type: Option<String>,
    /// In its place, how many are of each type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) gpu_types: BTreeMap<String, u32>,
    /// Their features.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tags: BTreeSet<String>,
    /// Nodes of a lower weight are used first; 0 by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) weight: u32,
}

impl NodeGroup {
    /// The groups that give these nodes.
    pub(crate) fn all(nodes: &[Node]) -> Vec<Self> {
        let named = |alike: &[Node]| Self {
            names: Some(hostlist::fold(alike.iter().map(|node| node.name.as_str()))),
            ..Self::like(&alike[0])
        };
        nodes.chunk_by(|a, b| Self::like(a) == Self::like(b)).map(named).collect()
    }

    fn like(node: &Node) -> Self {
        let only = node.gpu_types.iter().find(|own| *own.1 == node.gpus).map(|own| own.0.clone());
        Self {
            threads: if node.threads > 1 { node.threads } else { 0 },
            names: None,
            count: None,
            cores: NonZeroU32::new(node.cores.0).unwrap_or(NonZeroU32::MIN),
            memory: node.memory,
            gpus: node.gpus,
            gpu_types: if only.is_none() { node.gpu_types.clone() } else { BTreeMap::new() },
            gpu_type: only,
            tags: node.tags.clone(),
            weight: node.weight,
        }
    }

    /// One of them, with no name. The group stands at `path`.
    fn node(&self, path: &KeyPath) -> Result<Node, Invalid> {
        let mut node = Node::new("", self.cores.get());
        (node.memory, node.threads, node.weight) = (self.memory, self.threads, self.weight);
        (node.gpus, node.gpu_types) =
            gpus_by_type(self.gpus, (&self.gpu_type, &self.gpu_types), path)?;
        node.tags.clone_from(&self.tags);
        Ok(node)
    }

    /// The nodes of the groups, which stand at `path`.
    pub(crate) fn expand(groups: &[Self], path: &KeyPath) -> Result<Vec<Node>, Invalid> {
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
            let model = group.node(&path.index(index))?;
            for name in names {
                let mut node = model.clone();
                node.name = name;
                nodes.push(node);
            }
        }
        Ok(nodes)
    }
}

/// The names of a site's nodes.
pub(crate) struct NodeNames<'a>(FxHashSet<&'a str>);

impl<'a> NodeNames<'a> {
    pub(crate) fn of(nodes: &'a [Node]) -> Self {
        Self(nodes.iter().map(|node| node.name.as_str()).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The shortest value of a key `nodes` that names these.
    pub(crate) fn folded(names: &[String]) -> Vec<String> {
        Vec::from_iter(
            (!names.is_empty()).then(|| hostlist::fold(names.iter().map(String::as_str))),
        )
    }

    /// The nodes that the key `nodes` of the table at `path` names, each once.
    pub(crate) fn find(&self, lists: &[String], path: &KeyPath) -> Result<Vec<String>, Invalid> {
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
