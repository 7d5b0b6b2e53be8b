//! Partitions, from `slurm.conf` or `scontrol show partitions`.

use gridweave_core::{Cluster, Memory, Node, Oversubscribe, Partition, Preemption, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accounts::known_qos;
use super::files::Files;
use super::limits::MAX_QUEUES;
use super::nodes::is_future;
use super::record::{Field, Record};
use super::settings::Settings;
use super::tres;
use crate::Error;
use crate::input::quoted;

const UNMODELLED: &str = "ExclusiveTopo LLN MaxCPUsPerSocket MaxMemPerNode OverTimeLimit SelectTypeParameters SuspendTime";

/// The partitions of a cluster that has its nodes and qualities of service.
pub(super) fn read(
    files: &Files,
    cluster: &Cluster,
    settings: &Settings<'_>,
) -> Result<Vec<Partition>, Error> {
    let names = Names::new(files, &cluster.nodes, settings)?;
    let (mut partitions, mut seen) = (Vec::new(), FxHashSet::default());
    for record in &files.partitions {
        let name = record.need("PartitionName")?;
        if !seen.insert(&name.value) {
            return Err(name.error(format_args!("{} is given twice", quoted(&name.value))));
        } else if seen.len() > MAX_QUEUES {
            return Err(name.error("is beyond the limit of 20,000 partitions"));
        }
        let nodes = names.find(record)?;
        if nodes.is_empty() {
            let remark =
                format!("the partition {} has no nodes, and is left out", quoted(&name.value));
            settings.warnings.remark(&name.place, remark);
            continue;
        }
        let mut partition = rules(record, cluster, settings)?;
        if nodes.len() < cluster.nodes.len() {
            settings.names.spend(nodes.len(), &name.place)?;
            partition.nodes = nodes.iter().map(|&node| cluster.nodes[node].name.clone()).collect();
        }
        partitions.push(partition);
    }
    // Of several defaults, the last counts.
    partitions
        .iter_mut()
        .rev()
        .filter(|own| own.default)
        .skip(1)
        .for_each(|own| own.default = false);
    Ok(partitions)
}

/// A partition over all nodes.
fn rules(record: &Record, cluster: &Cluster, settings: &Settings<'_>) -> Result<Partition, Error> {
    settings.warnings.unmodelled_keys(record, UNMODELLED, "");
    settings.warnings.unmodelled_keys(record, "MinNodes", "1");
    let mut partition = Partition::default();
    partition.name.clone_from(&record.head().value);
    partition.default = record.is_yes("Default");
    partition.tier = record.count("PriorityTier")?.or(record.count("Priority")?).unwrap_or(1);
    partition.priority =
        record.count("PriorityJobFactor")?.or(record.count("Priority")?).unwrap_or(1);
    partition.time_limit = record.span("MaxTime")?;
    partition.max_nodes = record.count("MaxNodes")?;
    partition.max_cores_per_node = record.count("MaxCPUsPerNode")?;
    add_sharing(&mut partition, record, settings)?;
    add_access(&mut partition, record);
    if settings.counts_memory {
        partition.default_memory = default_memory(record)?.or(default_memory(settings.record)?);
        let most = [record, settings.record]
            .into_iter()
            .find_map(|own| own.get("MaxMemPerCPU MaxMemPerNode"));
        let most = most.filter(|most| most.is("MaxMemPerCPU")).map(Field::memory).transpose()?;
        partition.max_memory_per_core = most.filter(|most| most.0 > 0);
    }
    partition.billing = record
        .get("TRESBillingWeights")
        .map(|list| tres::weights(list, true, settings))
        .transpose()?;
    if let Some(field) = record.get("QOS") {
        partition.qos = known_qos(field, &cluster.qos, settings)?;
    }
    if settings.preemption == Preemption::Partition {
        partition.preempt_mode = settings.preempt_mode(record)?;
        partition.grace_time = Span::from_secs(record.count("GraceTime")?.unwrap_or(0).into());
    }
    Ok(partition)
}

/// Who may share a node, and a core.
fn add_sharing(
    partition: &mut Partition,
    record: &Record,
    settings: &Settings<'_>,
) -> Result<(), Error> {
    let sharing = record.get("OverSubscribe Shared");
    partition.exclusive = settings.gives_whole_nodes
        || record.lists("Exclusive", "node topo yes")
        || sharing.is_some_and(|sharing| sharing.says("exclusive"));
    partition.exclusive_user = record.is_yes("ExclusiveUser") || record.lists("Exclusive", "user");
    let Some(sharing) = sharing.filter(|sharing| !sharing.says("no exclusive")) else {
        return Ok(());
    };
    let (mode, jobs) = sharing.value.split_once(':').unwrap_or((&sharing.value, "4"));
    let jobs: u32 = sharing.place.field(&sharing.key, jobs).count()?;
    let mode = match &*mode.to_lowercase() {
        "force" => Oversubscribe::Force,
        "yes" => Oversubscribe::Yes,
        _ => return Err(sharing.is_not("`NO`, `EXCLUSIVE`, `YES` or `FORCE`")),
    };
    partition.oversubscribe = (jobs > 1).then(|| mode(jobs.min(1024)));
    if let Some(modes) =
        settings.record.get("PreemptMode").filter(|modes| jobs > 1 && modes.lists("gang"))
    {
        settings.warnings.unmodelled_item(modes, "GANG");
    }
    Ok(())
}

/// Whose jobs it takes. The files show today's state and no groups, so these bind no job that names it.
fn add_access(partition: &mut Partition, record: &Record) {
    // Accounting has these names in lower case.
    let list = |key| {
        let list = record.get(key).filter(|list| !list.says("all"));
        Vec::from_iter(list.into_iter().flat_map(Field::items).map(str::to_lowercase))
    };
    (partition.allow_accounts, partition.deny_accounts) =
        (list("AllowAccounts"), list("DenyAccounts"));
    (partition.allow_qos, partition.deny_qos) = (list("AllowQos"), list("DenyQos"));
    partition.restricted = !list("AllowGroups").is_empty()
        || record.is_yes("RootOnly")
        || record.is_yes("ReqResv")
        || record.get("State").is_some_and(|state| !state.says("up"));
}

fn default_memory(record: &Record) -> Result<Option<Memory>, Error> {
    let Some(field) = record.get("DefMemPerCPU DefMemPerNode") else { return Ok(None) };
    let each = if field.is("DefMemPerCPU") { Memory::PerCore } else { Memory::PerNode };
    Ok(Some(field.memory()?).filter(|memory| memory.0 > 0).map(each))
}

/// The nodes that each name of a node or of a `NodeSet` stands for, by position.
struct Names<'a> {
    nodes: FxHashMap<&'a str, usize>,
    sets: FxHashMap<String, Vec<usize>>,
    /// Whether one file has all the nodes and all the partitions, so that an unknown name is a mistake.
    is_complete: bool,
    settings: &'a Settings<'a>,
}

impl<'a> Names<'a> {
    fn new(files: &Files, nodes: &'a [Node], settings: &'a Settings<'a>) -> Result<Self, Error> {
        let mut names = Self {
            nodes: nodes.iter().map(|node| node.name.as_str()).zip(0..).collect(),
            sets: FxHashMap::from_iter([("ALL".into(), (0..nodes.len()).collect())]),
            is_complete: files.has_declared_nodes && files.has_declared_partitions,
            settings,
        };
        for record in files.nodes.iter().filter(|record| is_future(record)) {
            names.sets.extend(
                settings.names.hosts(record.head())?.into_iter().map(|name| (name, Vec::new())),
            );
        }
        for set in &files.node_sets {
            let mut members = names.find(set)?;
            if let Some(feature) = set.get("Feature") {
                // Each node is looked at, but few are kept.
                settings.names.spend(nodes.len() / 16, &feature.place)?;
                members.extend(
                    (0..nodes.len()).filter(|&node| nodes[node].tags.contains(&feature.value)),
                );
                settings.names.spend(members.len(), &feature.place)?;
            }
            names.sets.insert(set.head().value.clone(), members);
        }
        Ok(names)
    }

    /// The `Nodes` of a record, in order and each once. They count as names only once they are kept.
    fn find(&self, record: &Record) -> Result<Vec<usize>, Error> {
        let (Some(list), mut found) = (record.get("Nodes"), Vec::new()) else {
            return Ok(Vec::new());
        };
        let names = list.hosts()?;
        self.settings.names.spend(names.len() / 16, &list.place)?;
        for name in names {
            if let Some(members) =
                self.sets.get(if name.eq_ignore_ascii_case("all") { "ALL" } else { &name })
            {
                self.settings.names.spend(members.len() / 16, &list.place)?;
                found.extend(members);
            } else if let Some(node) = self.nodes.get(name.as_str()) {
                found.push(*node);
            } else if self.is_complete {
                return Err(list.error(format_args!("the cluster has no node {}", quoted(&name))));
            } else {
                let remark = "nodes that the list of nodes lacks are left out. `scontrol` hides those \
                              that are only planned, and without `-a` those of hidden partitions";
                self.settings.warnings.remark(&list.place, remark);
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }
}
