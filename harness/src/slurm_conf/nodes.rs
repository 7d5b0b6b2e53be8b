//! Nodes, from `slurm.conf` or `scontrol show nodes`.

use gridweave_core::{Bytes, Node};
use rustc_hash::FxHashSet;

use super::files::Files;
use super::gres;
use super::limits::Budget;
use super::record::{Field, MAX_NODES, Record};
use super::settings::Settings;
use crate::Error;
use crate::input::{hostlist, quoted};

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
        let hosts = settings.names.hosts(record.need("NodeName")?)?;
        let copied: usize =
            model.tags.iter().chain(model.gpu_types.keys()).map(|name| Budget::cost(name)).sum();
        settings.names.spend(hosts.len().saturating_mul(copied), &record.head().place)?;
        for name in hosts {
            if !names.insert(name.clone()) {
                return Err(record.head().error(format_args!("{} is given twice", quoted(&name))));
            } else if names.len() > MAX_NODES {
                return Err(record
                    .head()
                    .error("takes the cluster above the limit of 200,000 nodes"));
            }
            let mut node = model.clone();
            node.name = name;
            nodes.push(node);
        }
    }
    if files.has_declared_nodes {
        nodes.sort_by_cached_key(|node| hostlist::sort_key(&node.name));
    }
    gres::add_types(&files.gres, &mut nodes, settings)?;
    Ok(nodes)
}

/// Whether the nodes of a record are only planned. A partition may name them all the same.
pub(super) fn is_future(record: &Record) -> bool {
    record.text("State").is_some_and(|state| state.to_uppercase().starts_with("FUTURE"))
}

/// What the nodes of one record have, but for their names.
fn model(record: &Record, settings: &Settings<'_>) -> Result<Node, Error> {
    let topology = Topology::of(record, settings)?;
    let mut node = Node::new("", topology.usable_cpus(record, settings)?);
    node.threads = topology.cpus_at_a_time(settings);
    // Slurm gives a node 1 MB if the file does not say how much it has.
    let memory = record.memory("RealMemory")?.filter(|&memory| memory > Bytes(1 << 20));
    let kept =
        record.memory("MemSpecLimit")?.filter(|&kept| Some(kept) < memory).unwrap_or_default();
    node.memory = memory.filter(|_| settings.counts_memory).map(|all| Bytes(all.0 - kept.0));
    if let Some(field) = record.get("Gres") {
        gres::add_gpus(&mut node, field, settings)?;
    }
    let features = record.get("Feature Features AvailableFeatures");
    node.tags = features.into_iter().flat_map(Field::items).map(str::to_owned).collect();
    node.weight = match record.field("Weight") {
        Some(weight) if weight.says("infinite unlimited") => u32::MAX - 1,
        _ => record.count("Weight")?.unwrap_or(1),
    };
    Ok(node)
}

/// A node's CPUs are its threads, its cores or its sockets, as in `sacct`.
struct Topology {
    cpus: u32,
    sockets: u32,
    cores: u32,
    threads: u32,
}

impl Topology {
    /// Fills in and corrects the counts as Slurm does.
    fn of(record: &Record, settings: &Settings<'_>) -> Result<Self, Error> {
        let count = |keys| record.count(keys).map(|count| count.unwrap_or(1).max(1));
        let (per_socket, per_core, boards) =
            (count("CoresPerSocket")?, count("ThreadsPerCore")?, count("Boards")?);
        let given = record.get("CPUs CPUTot").or(record.get("Procs"));
        let cpus: Option<u32> = given.map(Field::count).transpose()?;
        let in_socket = per_socket.saturating_mul(per_core);
        let sockets = match (record.count("SocketsPerBoard")?, record.count("Sockets")?, cpus) {
            (Some(on_board), ..) => on_board.saturating_mul(boards),
            (_, Some(sockets), _) => sockets,
            (.., Some(cpus)) if cpus.is_multiple_of(in_socket) => cpus / in_socket,
            _ => boards,
        };
        let sockets = sockets.max(1);
        let (cores, threads) =
            (sockets.saturating_mul(per_socket), sockets.saturating_mul(in_socket));
        let cpus = match given.zip(cpus) {
            // What `scontrol` shows has been corrected.
            Some((given, cpus))
                if given.is("CPUTot") || [0, sockets, cores, threads].contains(&cpus) =>
            {
                cpus
            }
            Some((given, _)) => {
                let remark = "`CPUs` is neither the sockets, the cores nor the threads of a node, so Slurm takes its threads";
                settings.warnings.remark(&given.place, remark);
                threads
            }
            None => threads,
        };
        Ok(Self { cpus, sockets, cores, threads })
    }

    fn cpus_in_a_core(&self) -> u32 {
        if self.cpus == self.threads { self.threads / self.cores } else { 1 }
    }

    /// Two jobs never share a core, and under `CR_Socket` no socket. It is 0 if each CPU is given alone.
    fn cpus_at_a_time(&self, settings: &Settings<'_>) -> u32 {
        let gives_sockets =
            settings.record.lists("SelectTypeParameters", "CR_Socket CR_Socket_Memory");
        let step = if gives_sockets { self.cpus / self.sockets } else { self.cpus_in_a_core() };
        if step > 1 { step } else { 0 }
    }

    /// Those that are not kept for the system.
    fn usable_cpus(&self, record: &Record, settings: &Settings<'_>) -> Result<u32, Error> {
        let kept = match record.get("CPUSpecList") {
            Some(list) => settings
                .names
                .hosts(&list.place.field(&list.key, &format!("[{}]", list.value)))?
                .len() as u32,
            None => {
                record.count("CoreSpecCount")?.unwrap_or(0).saturating_mul(self.cpus_in_a_core())
            }
        };
        match record.count("CPUEfctv")?.unwrap_or(self.cpus.saturating_sub(kept)) {
            0 => Err(record.head().error("a node must have a CPU that jobs can use")),
            cpus @ ..=65_535 => Ok(cpus),
            _ => Err(record.head().error("a node has more than Slurm's limit of 65,535 CPUs")),
        }
    }
}
