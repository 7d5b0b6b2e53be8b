//! The settings of a queue that a study tries to change, each where its cause makes jobs wait.

use std::collections::BTreeSet;

use gridweave_core::{Cause, Choice, Cluster, Discipline, Limits, Role, Site, Span};

use crate::deploy::System;
use crate::input::OneOrMore;
use crate::scenario::spec::{NodeNames, Partial, PolicyKey, SiteTable};

/// A site takes at most one setting of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    Backfill,
    Limits,
    Partitions,
    Order,
}

impl Family {
    /// Those of the waits that it can shorten.
    pub(super) fn causes(self) -> &'static [Cause] {
        match self {
            Self::Limits => &[Cause::Limit],
            Self::Backfill | Self::Partitions => &[Cause::Capacity, Cause::Order],
            Self::Order => &[Cause::Capacity, Cause::Order, Cause::Limit],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Setting {
    /// By this queue, where a site has none that backfills.
    Backfill(Discipline),
    DeeperBackfill,
    /// The limits on users and accounts, so many times as high.
    Limits(u32),
    JoinPartitions,
    Order(&'static str),
    FavorSmall,
    FavorOld,
}

impl Setting {
    /// From the simplest.
    pub(super) fn all(system: System) -> Vec<Self> {
        let backfill = if system == System::Slurm { Discipline::Slurm } else { Discipline::Easy };
        let orders = system.orders().iter().filter(|&&name| name != "multifactor");
        let first =
            [Self::Backfill(backfill), Self::DeeperBackfill, Self::Limits(2), Self::Limits(4)];
        let more = [Self::Limits(16), Self::JoinPartitions, Self::FavorSmall, Self::FavorOld];
        first.into_iter().chain(more).chain(orders.map(|name| Self::Order(name))).collect()
    }

    pub(super) fn family(self) -> Family {
        match self {
            Self::Backfill(_) | Self::DeeperBackfill => Family::Backfill,
            Self::Limits(_) => Family::Limits,
            Self::JoinPartitions => Family::Partitions,
            Self::Order(_) | Self::FavorSmall | Self::FavorOld => Family::Order,
        }
    }

    /// Its name, what to do, and a sentence that explains that.
    pub(super) fn words(self) -> [String; 3] {
        let (name, action, meaning) = match self {
            Self::Backfill(_) => (
                "backfilling",
                "turn on backfilling",
                "Backfilling lets a later job start on idle cores if that delays no job before it.",
            ),
            Self::DeeperBackfill => (
                "deeper backfilling",
                "let backfilling look deeper into the queue",
                "It tests ten times as many jobs, plans a week ahead or more, and has no quota for a user or a partition.",
            ),
            Self::JoinPartitions => (
                "joined partitions",
                "join the partitions",
                "Each partition keeps its rules, and may use the others' nodes too. Nodes with GPUs stay apart from those without.",
            ),
            Self::FavorSmall => (
                "priority to small jobs",
                "give small jobs a higher priority",
                "A job's smallness weighs as much in its priority as all other factors together.",
            ),
            Self::FavorOld => (
                "priority to old jobs",
                "give old jobs a higher priority",
                "A job's age weighs as much in its priority as all other factors together.",
            ),
            Self::Limits(times) => {
                let action =
                    format!("raise the limits on users and accounts to {times} times their size");
                let meaning = "These are the limits on what their running jobs may hold together.";
                return [format!("limits times {times}"), action, meaning.into()];
            }
            Self::Order("submit-order") => (
                "oldest first",
                "start the oldest jobs first",
                "The queue is served in order of submission.",
            ),
            Self::Order("shortest-first") => (
                "shortest first",
                "start the shortest jobs first",
                "The job with the shortest time limit stands first, so a long job can wait very long.",
            ),
            Self::Order("smallest-area") => (
                "smallest first",
                "start the smallest jobs first",
                "The job that asks for the fewest core-hours stands first, so a large job can wait very long.",
            ),
            Self::Order(name) => {
                let meaning = "It is one of the built-in orders of a queue.";
                return [
                    format!("order {name}"),
                    format!("order the queue by {name}"),
                    meaning.into(),
                ];
            }
        };
        [name, action, meaning].map(String::from)
    }

    /// Changes the table of `site`, unless the setting has no meaning there. Returns whether it did.
    pub(super) fn apply(self, table: &mut SiteTable, site: &Site) -> bool {
        let none = Cluster::default();
        let cluster = site.cluster.as_deref().unwrap_or(&none);
        let (order, mut passes) = (site.own_policy(Role::Priority), cluster.passes);
        let is_slurm = site.queue == Discipline::Slurm;
        let change = |table: &mut SiteTable| match self {
            Self::Backfill(_) if is_slurm && !passes.backfill => {
                passes.backfill = true;
                table.passes = Some(Partial::with(&table.passes, &cluster.passes, &passes));
            }
            Self::Backfill(queue) if site.queue == Discipline::Fcfs => {
                table.queue = Some(OneOrMore::one(queue));
            }
            Self::DeeperBackfill if is_slurm && passes.backfill && site.cluster.is_some() => {
                passes.bf_max_job_test = passes.bf_max_job_test.saturating_mul(10).min(1_000_000);
                passes.bf_window = passes.bf_window.max(Span::from_hours(7 * 24));
                let most = passes.bf_max_job_test;
                let quotas = [&mut passes.bf_max_job_user, &mut passes.bf_max_job_part];
                let more = [&mut passes.bf_max_job_user_part, &mut passes.bf_max_job_assoc];
                quotas
                    .into_iter()
                    .chain(more)
                    .flatten()
                    .for_each(|quota| *quota = most.max(*quota));
                table.passes = Some(Partial::with(&table.passes, &cluster.passes, &passes));
            }
            Self::Limits(times) => raise_limits(table, cluster, times),
            Self::JoinPartitions => join_partitions(table, cluster),
            Self::Order(name) if order.map_or("submit-order", |own| &own.name) != name => {
                table.policies.insert(Role::Priority, PolicyKey::Name(name.into()));
            }
            Self::FavorSmall | Self::FavorOld => {
                let choice = order.filter(|own| own.name == "multifactor");
                let choice = choice.map(|own| reweighed(own, self == Self::FavorSmall));
                table.policies.extend(choice.map(|own| (Role::Priority, PolicyKey::Table(own))));
            }
            _ => {}
        };
        !table.change_because("changed by this option", change).is_empty()
    }
}

fn reweighed(order: &Choice, favors_small: bool) -> Choice {
    let (mut order, key) = (order.clone(), if favors_small { "size" } else { "age" });
    let others =
        ["age", "fair_share", "size", "partition", "qos"].into_iter().filter(|&own| own != key);
    let weight = |key: &str| order.parameters.get(key).and_then(serde_json::Value::as_f64);
    let total = others.filter_map(weight).sum::<f64>().max(weight(key).unwrap_or(0.0)).max(1000.0);
    order.parameters.insert(key.into(), total.into());
    if favors_small {
        order.parameters.insert("favor_small".into(), true.into());
    }
    order
}

/// A limit on one job, or on a whole quality of service, is no limit on users.
fn raise_limits(table: &mut SiteTable, cluster: &Cluster, times: u32) {
    let mut raised = cluster.clone();
    let of_qos = raised.qos.iter_mut().flat_map(|own| [&mut own.per_user, &mut own.per_account]);
    let of_accounts =
        raised.associations.iter_mut().flat_map(|own| [&mut own.per_user, &mut own.total]);
    of_qos.chain(of_accounts).chain([&mut raised.per_user]).for_each(|limits| raise(limits, times));
    if raised.per_user != cluster.per_user {
        table.per_user = Some(raised.per_user);
    }
    if raised.qos != cluster.qos {
        table.qos = Some(raised.qos);
    }
    if raised.associations != cluster.associations {
        table.association = Some(raised.associations);
    }
}

fn raise(limits: &mut Limits, times: u32) {
    let held = [
        &mut limits.jobs,
        &mut limits.cores,
        &mut limits.nodes,
        &mut limits.gpus,
        &mut limits.billing,
    ];
    for most in held.into_iter().flatten().chain(limits.gpu_types.values_mut()) {
        *most = most.saturating_mul(times);
    }
    let minutes = &mut limits.running_minutes;
    let memory =
        [&mut limits.memory, &mut minutes.memory].into_iter().flatten().map(|size| &mut size.0);
    let running = [&mut minutes.cores, &mut minutes.nodes, &mut minutes.gpus, &mut minutes.billing];
    for most in running.into_iter().flatten().chain(minutes.gpu_types.values_mut()).chain(memory) {
        *most = most.saturating_mul(times.into());
    }
}

/// A partition that only some may use neither gives nor gets.
fn join_partitions(table: &mut SiteTable, cluster: &Cluster) {
    let mut partitions = cluster.partitions.clone();
    let is_open =
        |own: &&mut gridweave_core::Partition| !own.restricted && own.allow_accounts.is_empty();
    let mut open = Vec::from_iter(partitions.iter_mut().filter(is_open));
    let has_all = open.iter().any(|partition| partition.nodes.is_empty());
    let shared = BTreeSet::from_iter(open.iter().flat_map(|partition| partition.nodes.clone()));
    let mut is_changed = false;
    for partition in open.iter_mut().filter(|partition| !partition.nodes.is_empty()) {
        let had = BTreeSet::from_iter(std::mem::take(&mut partition.nodes));
        let own = cluster.nodes.iter().filter(|node| had.contains(&node.name));
        let kinds = BTreeSet::from_iter(own.map(|node| node.gpus > 0));
        let joined = cluster.nodes.iter().filter(|node| {
            (has_all || shared.contains(&node.name)) && kinds.contains(&(node.gpus > 0))
        });
        partition.nodes = joined.map(|node| node.name.clone()).collect();
        is_changed |= partition.nodes.len() > had.len();
    }
    if is_changed {
        partitions.iter_mut().for_each(|own| own.nodes = NodeNames::folded(&own.nodes));
        table.partition = Some(partitions);
    }
}
