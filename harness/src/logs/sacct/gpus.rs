//! A Slurm job's GPUs, from its TRES or its options. Their types are in lower case, as in accounting.

use std::collections::BTreeMap;

use super::submit_line::SubmitLine;

#[derive(Debug, Default)]
pub(super) struct Gpus {
    pub(super) all: u32,
    /// How many of them are of each type.
    pub(super) types: BTreeMap<String, u32>,
}

impl Gpus {
    /// Those in a list such as `gres/gpu=2,gres/gpu:a100=2`. Accounting may track the total, the
    /// types or both.
    pub(super) fn in_tres(list: &str) -> Self {
        let (mut gpus, mut total) = (Self::default(), 0);
        for (kind, count) in
            list.split(',').filter_map(|item| item.strip_prefix("gres/gpu")?.split_once('='))
        {
            match (kind.strip_prefix(':'), count.parse()) {
                (Some(kind), Ok(count)) => gpus.add(kind, count),
                (None, Ok(count)) if kind.is_empty() => total = count,
                _ => {}
            }
        }
        Self { all: gpus.all.max(total), ..gpus }
    }

    /// Those that the options ask for. `gres` is the column `ReqGRES`, and `cpus` are those requested.
    pub(super) fn in_options(line: &SubmitLine<'_>, gres: &str, nodes: u32, cpus: u32) -> Self {
        let number = |text: &str| text.parse::<u32>().ok().filter(|&number| number > 0);
        let tasks = number(line.tasks)
            .or(number(line.node_tasks).map(|each| each.saturating_mul(nodes)))
            .unwrap_or((cpus / number(line.task_cpus).unwrap_or(1)).max(nodes));
        let sockets = number(line.sockets).unwrap_or(1).saturating_mul(nodes);
        let sources = [
            Self::of(plain(line.gpus), 1),
            Self::of(among_others(gres), nodes),
            Self::of(among_others(line.gres), nodes),
            Self::of(plain(line.node_gpus), nodes),
            Self::of(plain(line.task_gpus), tasks),
            Self::of(among_others(line.task_tres), tasks),
            Self::of(plain(line.socket_gpus), sockets),
        ];
        let shared = || Self {
            all: number(line.gpu_tasks).map_or(0, |each| tasks.div_ceil(each)),
            ..Self::default()
        };
        sources.into_iter().find(|gpus| gpus.all > 0).unwrap_or_else(shared)
    }

    /// Items such as `2`, `a100:2` or `a100`, each so many `times`. What is no whole number is a type.
    fn of<'a>(items: impl Iterator<Item = &'a str>, times: u32) -> Self {
        let mut gpus = Self::default();
        for item in items {
            let (kind, count) = item.rsplit_once([':', '=']).unwrap_or(("", item));
            let (kind, count) = count.parse().map_or((item, 1_u32), |count| (kind, count));
            gpus.add(kind, count.saturating_mul(times));
        }
        gpus
    }

    fn add(&mut self, kind: &str, count: u32) {
        let count = count.min(u32::MAX - self.all);
        self.all += count;
        if !kind.is_empty() && count > 0 {
            *self.types.entry(kind.to_lowercase()).or_default() += count;
        }
    }
}

fn plain(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|item| !item.is_empty())
}

/// What follows each `gpu` in a list such as `gpu:a100:2,scratch:9`.
fn among_others(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter_map(|item| {
        let rest =
            item.trim_start_matches("gres/").trim_start_matches("gres:").strip_prefix("gpu")?;
        if rest.is_empty() { Some("1") } else { rest.strip_prefix([':', '=']) }
    })
}
