//! Partitions, from `slurm.conf` or `scontrol show partitions`.

use gridweave_core::{Cluster, Memory, Node, Partition, Preemption};
use rustc_hash::FxHashMap;

use super::accounts::known_qos;
use super::files::Files;
use super::nodes::is_future;
use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;
use crate::input::quoted;

const UNMODELLED: &str = "AllowAccounts AllowGroups AllowQos Alternate DefCpuPerGPU DefMemPerGPU \
    DenyAccounts DenyQos ExclusiveTopo ExclusiveUser GraceTime JobDefaults LLN MaxCPUsPerNode \
    MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode OverTimeLimit ReqResv RootOnly SelectTypeParameters \
    State SuspendTime TRESBillingWeights";

/// The partitions of a cluster that has its nodes and qualities of service.
pub(super) fn read(
    files: &Files,
    cluster: &Cluster,
    settings: &Settings<'_>,
) -> Result<Vec<Partition>, Error> {
    let names = Names::new(files, &cluster.nodes)?;
    let mut partitions: Vec<Partition> = Vec::new();
    for record in &files.partitions {
        let name = record.need("PartitionName")?;
        if partitions.iter().any(|partition| partition.name == name.value) {
            return Err(name.error(format_args!("{} is given twice", quoted(&name.value))));
        }
        let nodes =
            record.get("Nodes").map(|list| names.find(list)).transpose()?.unwrap_or_default();
        if nodes.is_empty() {
            let remark =
                format!("the partition {} has no nodes, and is left out", quoted(&name.value));
            settings.warnings.remark(&name.place, remark);
            continue;
        }
        let mut partition = rules(record, cluster, settings)?;
        if nodes.len() < cluster.nodes.len() {
            partition.nodes = nodes.iter().map(|&node| cluster.nodes[node].name.clone()).collect();
        }
        partitions.iter_mut().for_each(|earlier| earlier.default &= !partition.default);
        partitions.push(partition);
    }
    Ok(partitions)
}

/// A partition over all nodes.
fn rules(record: &Record, cluster: &Cluster, settings: &Settings<'_>) -> Result<Partition, Error> {
    settings.warnings.unmodelled_keys(record, UNMODELLED, "all up");
    settings.warnings.unmodelled_keys(record, "MinNodes", "1");
    settings.warnings.unmodelled_keys(record, "OverSubscribe Shared", "exclusive force:1");
    let mut partition = Partition::default();
    partition.name.clone_from(&record.head().value);
    partition.default = record.get("Default").is_some_and(Field::is_yes);
    partition.tier = record.count("Priority PriorityTier")?.unwrap_or(1);
    partition.priority = record.count("Priority PriorityJobFactor")?.unwrap_or(1);
    partition.time_limit = record.span("MaxTime")?;
    partition.max_nodes = record.count("MaxNodes")?;
    partition.exclusive = settings.gives_whole_nodes
        || record.get("OverSubscribe Shared").is_some_and(|sharing| sharing.says("exclusive"));
    if settings.counts_memory {
        partition.default_memory = default_memory(record)?.or(default_memory(settings.record)?);
    }
    if let Some(field) = record.get("QOS") {
        partition.qos = known_qos(field, &cluster.qos, settings)?;
    }
    if settings.preemption == Preemption::Partition {
        partition.preempt_mode = settings.preempt_mode(record)?;
    }
    Ok(partition)
}

fn default_memory(record: &Record) -> Result<Option<Memory>, Error> {
    let Some(field) = record.get("DefMemPerCPU DefMemPerNode") else { return Ok(None) };
    let each = if field.is("DefMemPerCPU") { Memory::PerCore } else { Memory::PerNode };
    Ok(Some(field.memory()?).filter(|memory| memory.0 > 0).map(each))
}

/// The nodes that each name of a node or of a `NodeSet` stands for, by position.
struct Names(FxHashMap<String, Vec<usize>>);

impl Names {
    fn new(files: &Files, nodes: &[Node]) -> Result<Self, Error> {
        let mut names = Self(FxHashMap::default());
        for record in files.nodes.iter().filter(|record| is_future(record)) {
            names.0.extend(record.head().hosts()?.into_iter().map(|name| (name, Vec::new())));
        }
        names.0.extend(nodes.iter().zip(0..).map(|(node, index)| (node.name.clone(), vec![index])));
        names.0.extend(["ALL", "all"].map(|all| (all.into(), (0..nodes.len()).collect())));
        for set in &files.node_sets {
            let mut members =
                set.get("Nodes").map(|list| names.find(list)).transpose()?.unwrap_or_default();
            let feature = set.text("Feature");
            let has_it = |&node: &usize| feature.is_some_and(|tag| nodes[node].tags.contains(tag));
            members.extend((0..nodes.len()).filter(has_it));
            names.0.insert(set.head().value.clone(), members);
        }
        Ok(names)
    }

    /// In order, and each once.
    fn find(&self, list: &Field) -> Result<Vec<usize>, Error> {
        let mut found = Vec::new();
        for name in list.hosts()? {
            let unknown = || list.error(format_args!("the cluster has no node {}", quoted(&name)));
            found.extend(self.0.get(&name).ok_or_else(unknown)?);
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}
