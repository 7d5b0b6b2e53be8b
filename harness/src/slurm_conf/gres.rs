//! GPUs, from a node's `Gres` and from `gres.conf`.

use gridweave_core::Node;
use rustc_hash::FxHashSet;

use super::record::{Field, Record};
use super::warnings::Warnings;
use crate::Error;

/// The number and the type of the GPUs in a value such as `gpu:a100:4(S:0,2),lustre:no_consume:4G`.
pub(super) fn gpus(field: &Field, warnings: &Warnings) -> Result<(u32, Option<String>), Error> {
    let without_sockets: String =
        field.value.split('(').map(|part| part.rsplit(')').next().unwrap_or(part)).collect();
    let mut kinds = Vec::new();
    for item in without_sockets.split_terminator(',') {
        let parts = Vec::from_iter(item.split(':'));
        let is_count = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let (kind, count) = match parts[..] {
            _ if !parts[0].eq_ignore_ascii_case("gpu") || parts.contains(&"no_consume") => {
                warnings.unmodelled_item(field, parts[0]);
                continue;
            }
            [_, count] if is_count(count) => (None, count),
            [_, kind] => (Some(kind), "1"),
            [_, kind, .., count] => (Some(kind), count),
            _ => (None, "1"),
        };
        kinds.push((field.place.field(&field.key, count).count()?, kind));
    }
    let most = kinds.iter().max().and_then(|&(_, kind)| kind);
    if kinds.iter().any(|&(_, kind)| kind != most) {
        let remark = "a node has GPUs of several types, and all are taken to be of its commonest";
        warnings.remark(&field.place, remark);
    }
    let total = kinds.iter().fold(0_u32, |total, (count, _)| total.saturating_add(*count));
    Ok((total, most.filter(|_| total > 0).map(str::to_owned)))
}

/// Gives GPUs the types that only `gres.conf` has. As in Slurm, that file alone gives a node no GPU.
pub(super) fn add_types(
    lines: &[Record],
    nodes: &mut [Node],
    warnings: &Warnings,
) -> Result<(), Error> {
    for line in lines.iter().filter(|line| line.get("Name").is_some_and(|name| name.says("gpu"))) {
        let named = line.get("NodeName").map(Field::hosts).transpose()?.map(FxHashSet::from_iter);
        let is_meant = |node: &&mut Node| named.as_ref().is_none_or(|all| all.contains(&node.name));
        for node in nodes.iter_mut().filter(is_meant) {
            if node.gpus > 0 && node.gpu_types.is_empty() {
                node.gpu_types.extend(line.text("Type").map(|name| (name.to_owned(), node.gpus)));
            } else if node.gpus == 0 && named.is_some() {
                let remark = "GPUs are left out where slurm.conf gives their node no `Gres`";
                warnings.remark(&line.head().place, remark);
            }
        }
    }
    Ok(())
}
