//! Nodes, from `slurm.conf` or `scontrol show nodes`.

use gridweave_core::{Bytes, Cluster, Node};
use rustc_hash::FxHashSet;

use super::files::Files;
use super::record::{Field, Record};
use super::settings::Settings;
use super::{gres, hostlist};
use crate::Error;
use crate::input::quoted;

/// The nodes that can run jobs, in Slurm's order.
pub(super) fn read(files: &Files, settings: &Settings<'_>) -> Result<Vec<Node>, Error> {
    let (mut nodes, mut names) = (Vec::new(), FxHashSet::default());
    for record in files.nodes.iter().filter(|record| !is_future(record)) {
        if files.has_declared_nodes {
            settings.warnings.unmodelled_keys(record, "State", "unknown idle cloud");
        } else {
            record.need("CPUTot")?;
        }
        let model = model(record, settings)?;
        for name in record.need("NodeName")?.hosts()? {
            if !names.insert(name.clone()) {
                return Err(record.head().error(format_args!("{} is given twice", quoted(&name))));
            } else if names.len() > Cluster::MAX_NODES {
                return Err(record.head().error("takes the cluster above 1,000,000 nodes"));
            }
            let mut node = model.clone();
            node.name = name;
            nodes.push(node);
        }
    }
    if files.has_declared_nodes {
        nodes.sort_by_cached_key(|node| hostlist::sort_key(&node.name));
    }
    gres::add_types(&files.gres, &mut nodes, &settings.warnings)?;
    Ok(nodes)
}

/// Whether the nodes of a record are only planned. A partition may name them all the same.
pub(super) fn is_future(record: &Record) -> bool {
    record.text("State").is_some_and(|state| state.to_uppercase().starts_with("FUTURE"))
}

/// What the nodes of one record have, but for their names.
fn model(record: &Record, settings: &Settings<'_>) -> Result<Node, Error> {
    let mut node = Node::new("", cpus(record)?);
    // Slurm gives a node 1 MB if the file does not say how much it has.
    let memory = record.memory("RealMemory")?.filter(|&memory| memory > Bytes(1 << 20));
    let kept = record.memory("MemSpecLimit")?.unwrap_or_default();
    node.memory =
        memory.filter(|_| settings.counts_memory).map(|all| Bytes(all.0.saturating_sub(kept.0)));
    if let Some(field) = record.get("Gres") {
        let (gpus, name) = gres::gpus(field, &settings.warnings)?;
        (node.gpus, node.gpu_types) = (gpus, name.into_iter().map(|name| (name, gpus)).collect());
    }
    let features = record.get("Feature Features AvailableFeatures");
    node.tags = features.into_iter().flat_map(Field::items).map(str::to_owned).collect();
    node.weight = record.count("Weight")?.unwrap_or(1);
    Ok(node)
}

/// The CPUs that jobs can have. They are threads unless `CPUs` says otherwise, as in `sacct`.
fn cpus(record: &Record) -> Result<u32, Error> {
    let count = |keys| record.count(keys).map(|count| count.unwrap_or(1));
    let sockets = match record.count("SocketsPerBoard")? {
        Some(sockets) => sockets.saturating_mul(count("Boards")?),
        None => count("Sockets")?.max(count("Boards")?),
    };
    let cores = sockets.saturating_mul(count("CoresPerSocket")?);
    let threads = count("ThreadsPerCore")?;
    let all = record.count("CPUs Procs CPUTot")?.unwrap_or(cores.saturating_mul(threads));
    let kept = match record.get("CPUSpecList") {
        Some(list) => {
            list.place.field(&list.key, &format!("[{}]", list.value)).hosts()?.len() as u32
        }
        None => {
            let per_core = if all == cores { 1 } else { threads };
            record.count("CoreSpecCount")?.unwrap_or(0).saturating_mul(per_core)
        }
    };
    match record.count("CPUEfctv")?.unwrap_or(all.saturating_sub(kept)) {
        0 => Err(record.head().error("a node must have a CPU that jobs can use")),
        cpus => Ok(cpus),
    }
}
