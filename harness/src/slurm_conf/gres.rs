//! GPUs, from a node's `Gres` and from `gres.conf`. Their types are in lower case, as in accounting.

use gridweave_core::Node;
use rustc_hash::FxHashMap;

use super::limits::Budget;
use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;

/// Gives a node the GPUs in a value such as `gpu:a100:4(S:0,2),gpu:t4:1,lustre:no_consume:4G`.
pub(super) fn add_gpus(
    node: &mut Node,
    field: &Field,
    settings: &Settings<'_>,
) -> Result<(), Error> {
    let without_sockets: String =
        field.value.split('(').map(|part| part.rsplit(')').next().unwrap_or(part)).collect();
    for item in without_sockets.split_terminator(',') {
        let parts = Vec::from_iter(item.trim_start_matches("gres/").split(':'));
        let is_count = |text: &str| text.parse::<i64>().is_ok();
        let (kind, count) = match parts[..] {
            _ if parts.contains(&"no_consume") => continue,
            _ if !parts[0].eq_ignore_ascii_case("gpu") => {
                settings.warnings.unmodelled_item(field, parts[0]);
                continue;
            }
            [_, count] if is_count(count) => (None, count),
            [_, kind] => (Some(kind), "1"),
            [_, kind, .., count] => (Some(kind), count),
            _ => (None, "1"),
        };
        let count = field.place.field(&field.key, count).count()?;
        node.gpus = node.gpus.saturating_add(count);
        give_type(node, kind, count);
    }
    Ok(())
}

/// Gives a type to up to `most` of the node's GPUs that have none.
fn give_type(node: &mut Node, kind: Option<&str>, most: u32) {
    let count = most.min(node.gpus - node.gpu_types.values().sum::<u32>());
    if let Some(kind) = kind.filter(|_| count > 0) {
        *node.gpu_types.entry(kind.to_lowercase()).or_default() += count;
    }
}

/// Gives GPUs the types that only `gres.conf` has. As in Slurm, that file alone gives a node no GPU.
pub(super) fn add_types(
    lines: &[Record],
    nodes: &mut [Node],
    settings: &Settings<'_>,
) -> Result<(), Error> {
    if lines.is_empty() {
        return Ok(());
    }
    let positions: FxHashMap<_, _> = nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
    let is_open = Vec::from_iter(nodes.iter().map(|node| node.gpu_types.is_empty()));
    let with_gpus = Vec::from_iter((0..nodes.len()).filter(|&at| nodes[at].gpus > 0));
    for line in lines.iter().filter(|line| line.get("Name").is_some_and(|name| name.says("gpu"))) {
        let (place, kind) = (&line.head().place, line.text("Type"));
        let meant = match line.get("NodeName") {
            Some(list) => settings
                .names
                .hosts(list)?
                .iter()
                .filter_map(|name| positions.get(name).copied())
                .collect(),
            None => with_gpus.clone(),
        };
        settings.names.spend(meant.len() * Budget::cost(kind.unwrap_or_default()), place)?;
        // Devices are listed as nodes are. A line that does not count its GPUs is for all.
        let devices = line.get("File").and_then(|files| settings.names.hosts(files).ok());
        let devices =
            devices.map(|files| files.len() as u32).or(line.get("MultipleFiles").map(|_| 1));
        let count = line.count("Count")?.or(devices).unwrap_or(u32::MAX);
        for at in meant.into_iter().filter(|&at| is_open[at]) {
            if nodes[at].gpus == 0 {
                settings
                    .warnings
                    .remark(place, "GPUs are left out where slurm.conf gives their node no `Gres`");
            }
            give_type(&mut nodes[at], kind, count);
        }
    }
    Ok(())
}
