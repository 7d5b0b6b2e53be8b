//! Nodes and partitions.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Memory, Node, Partition, Span};

use super::conf::{Edits, Fields};
use super::queue::minutes;
use crate::deploy::change::{SiteChange, differing_keys};
use crate::deploy::template::{Unwritable, word};
use crate::input::hostlist;
use crate::output::printable;

/// The keys of a partition that may change.
const SETTABLE: [&str; 7] =
    ["nodes", "default", "tier", "priority", "time_limit", "max_nodes", "exclusive"];

/// The programs by which a cluster in a cloud rents and returns its nodes.
const PROGRAMS: [(&str, &str); 2] =
    [("ResumeProgram", "/etc/slurm/resume-nodes"), ("SuspendProgram", "/etc/slurm/suspend-nodes")];

pub(super) fn obstacles(change: &SiteChange<'_>) -> Vec<String> {
    let [old, new] = change.clusters().map(|cluster| &cluster.partitions);
    let obstacle = |old: &Partition| {
        let name = printable(&old.name);
        let Some(new) = new.iter().find(|new| new.name == old.name) else {
            return Some(format!("a queue without the partition {name}"));
        };
        let other = differing_keys(old, new).into_iter().find(|key| !SETTABLE.contains(&&**key));
        other.map(|key| format!("another `{key}` of the partition {name}"))
    };
    old.iter().filter_map(obstacle).collect()
}

/// A site's nodes, with names that Slurm takes.
pub(super) struct Hardware<'a> {
    change: &'a SiteChange<'a>,
    new_nodes: Vec<Node>,
    /// The names of the new nodes that the scenario calls otherwise.
    renamed: BTreeMap<&'a str, String>,
}

impl<'a> Hardware<'a> {
    pub(super) fn new(change: &'a SiteChange<'a>) -> Self {
        let taken = BTreeSet::from_iter(change.site.nodes().iter().map(|node| &node.name));
        let prefix = if change.today.is_some() {
            "new".into()
        } else {
            change.member.label.replace('_', "-")
        };
        let mut fresh =
            (1..).map(|number| format!("{prefix}{number}")).filter(|name| !taken.contains(name));
        let (mut new_nodes, mut renamed) = (Vec::new(), BTreeMap::new());
        for given in change.new_nodes() {
            let mut node = given.clone();
            if word(&node.name).is_err() {
                node.name = fresh.next().unwrap_or_default();
                renamed.insert(&*given.name, node.name.clone());
            }
            new_nodes.push(node);
        }
        if change.site.nodes().is_empty() && change.extra_cores() > 0 {
            // The cores of an elastic pool start and stop one by one.
            let count =
                if change.site.elastic.is_some() { change.extra_cores().min(100_000) } else { 1 };
            let cores = change.extra_cores().div_ceil(count);
            new_nodes.extend(fresh.take(count as usize).map(|name| Node::new(name, cores)));
        }
        Self { change, new_nodes, renamed }
    }

    pub(super) fn new_names(&self) -> String {
        hostlist::fold(self.new_nodes.iter().map(|node| &*node.name))
    }

    pub(super) fn edit(&self, edits: &mut Edits<'_>) -> Result<(), Unwritable> {
        let (elastic, today) = (self.change.site.elastic, self.change.today);
        let hardware = |node: &Node| node_fields(node).ok();
        for alike in self.new_nodes.chunk_by(|a, b| hardware(a) == hardware(b)) {
            let mut fields =
                vec![("NodeName", hostlist::fold(alike.iter().map(|node| &*node.name)))];
            fields.extend(node_fields(&alike[0])?);
            fields.extend(elastic.map(|_| ("State", "CLOUD".into())));
            edits.add(&fields);
        }
        if self.new_nodes.iter().any(|node| node.gpus > 0) {
            edits.list("GresTypes", ["gpu"]);
        }
        if let Some(elastic) = elastic.filter(|_| today.is_none()) {
            PROGRAMS.into_iter().for_each(|(key, path)| edits.set(key, path));
            edits.set("SuspendTime", elastic.idle.as_secs_f64().ceil());
            // Slurm gives up on a node that has not come by then.
            edits.set(
                "ResumeTimeout",
                (elastic.boot * 2).max(Span::from_mins(1)).as_secs_f64().ceil(),
            );
            edits.list("SlurmctldParameters", ["idle_on_node_suspend", "cloud_reg_addrs"]);
        }
        self.edit_partitions(edits)
    }

    fn edit_partitions(&self, edits: &mut Edits<'_>) -> Result<(), Unwritable> {
        let [old, new] = self.change.clusters().map(|cluster| &cluster.partitions);
        if new.is_empty() && self.change.today.is_none() {
            edits.add(&vec![
                ("PartitionName", "main".into()),
                ("Nodes", "ALL".into()),
                ("Default", "YES".into()),
            ]);
        }
        for partition in new {
            let old =
                old.iter().find(|old| old.name == partition.name && self.change.today.is_some());
            let Some(old) = old else {
                edits.add(&self.line(partition)?);
                continue;
            };
            let (before, mut fields) = (rules(old), rules(partition));
            fields.retain(|field| !before.contains(field));
            // A partition over all nodes may list them in the site's file.
            if old.nodes != partition.nodes
                || partition.nodes.is_empty() && !self.new_nodes.is_empty()
            {
                fields.insert(0, ("Nodes", self.nodes_of(partition)?));
            }
            if !fields.is_empty() {
                edits.change_partition(word(&partition.name)?, fields);
            }
        }
        Ok(())
    }

    /// The whole line of a partition.
    pub(super) fn line(&self, partition: &Partition) -> Result<Fields, Unwritable> {
        let mut fields = vec![
            ("PartitionName", word(&partition.name)?.into()),
            ("Nodes", self.nodes_of(partition)?),
        ];
        fields.extend(rules(partition));
        match partition.default_memory {
            Some(Memory::PerCore(each)) => {
                fields.push(("DefMemPerCPU", (each.0 >> 20).to_string()))
            }
            Some(Memory::PerNode(each)) => {
                fields.push(("DefMemPerNode", (each.0 >> 20).to_string()))
            }
            _ => {}
        }
        Ok(fields)
    }

    fn nodes_of(&self, partition: &Partition) -> Result<String, Unwritable> {
        let all = self.change.site.nodes().iter().map(|node| &node.name);
        let given = if partition.nodes.is_empty() {
            all.collect()
        } else {
            Vec::from_iter(&partition.nodes)
        };
        let names = given.into_iter().map(|name| word(self.renamed.get(&**name).unwrap_or(name)));
        let names = names.collect::<Result<Vec<_>, _>>()?;
        Ok(if names.is_empty() { "ALL".into() } else { hostlist::fold(names) })
    }
}

fn rules(partition: &Partition) -> Fields {
    let limit = |most: Option<u64>| most.map_or("UNLIMITED".into(), |most| most.to_string());
    vec![
        ("Default", if partition.default { "YES" } else { "NO" }.into()),
        ("PriorityTier", partition.tier.to_string()),
        ("PriorityJobFactor", partition.priority.to_string()),
        ("MaxTime", limit(partition.time_limit.map(minutes))),
        ("MaxNodes", limit(partition.max_nodes.map(u64::from))),
        ("OverSubscribe", if partition.exclusive { "EXCLUSIVE" } else { "NO" }.into()),
    ]
}

fn node_fields(node: &Node) -> Result<Fields, Unwritable> {
    let mut fields = vec![("CPUs", node.cores.0.to_string())];
    fields.extend((node.threads > 1).then(|| ("ThreadsPerCore", node.threads.to_string())));
    fields.extend(node.memory.map(|memory| ("RealMemory", (memory.0 >> 20).to_string())));
    let mut gres = Vec::new();
    for (name, count) in &node.gpu_types {
        gres.push(format!("gpu:{}:{count}", word(name)?));
    }
    let untyped = node.gpus - node.gpu_types.values().sum::<u32>();
    gres.extend((untyped > 0).then(|| format!("gpu:{untyped}")));
    let features = node.tags.iter().map(|tag| word(tag)).collect::<Result<Vec<_>, _>>()?;
    let lists = [("Gres", gres.join(",")), ("Features", features.join(","))];
    fields.extend(lists.into_iter().filter(|(_, list)| !list.is_empty()));
    fields.extend((node.weight > 1).then(|| ("Weight", node.weight.to_string())));
    Ok(fields)
}
