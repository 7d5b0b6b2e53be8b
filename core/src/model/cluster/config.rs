//! A cluster, and its checks.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::accounts::{Association, Qos};
use super::calendar::{Outage, Reservation};
use super::limits::Limits;
use super::nodes::{Node, Partition};
use super::rules::{GuestPriority, Passes, Preemption};
use crate::model::defaults::is_default;
use crate::model::ids::Cores;
use crate::model::time::Span;

/// What a site has besides a number of cores. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cluster {
    /// The site's cores are the sum of theirs. With none, its cores are one pool. A world leaves out those
    /// that are in no partition.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Vec<Node>,
    /// With none, every job may use every node.
    #[serde(skip_serializing_if = "is_default")]
    pub partitions: Vec<Partition>,
    /// The qualities of service.
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Vec<Qos>,
    /// The accounts, and the users in them.
    #[serde(skip_serializing_if = "is_default")]
    pub associations: Vec<Association>,
    /// For each user, over all accounts and qualities of service.
    #[serde(skip_serializing_if = "is_default")]
    pub per_user: Limits,
    /// The seats of the site's own licenses. A job that takes one runs only at a site that has it.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: BTreeMap<String, u32>,
    /// They may overlap.
    #[serde(skip_serializing_if = "is_default")]
    pub reservations: Vec<Reservation>,
    /// They may overlap.
    #[serde(skip_serializing_if = "is_default")]
    pub outages: Vec<Outage>,
    /// The intervals and depths of the discipline `slurm`.
    #[serde(skip_serializing_if = "is_default")]
    pub passes: Passes,
    /// Which jobs may preempt others.
    #[serde(skip_serializing_if = "is_default")]
    pub preemption: Preemption,
    /// A job cannot be requeued or cancelled for another until it has run for this long.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_exempt_time: Span,
    /// Whether the newest jobs are preempted first. If not, it is the least important, and of those the ones
    /// with the fewest nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_youngest_first: bool,
    /// Whether a job's billing is the greatest of its weighted resources, plus its licenses, and not their sum.
    #[serde(skip_serializing_if = "is_default")]
    pub bills_greatest: bool,
    /// Where other sites' jobs stand in the queue.
    #[serde(skip_serializing_if = "is_default")]
    pub guest_priority: GuestPriority,
    /// The QOS of other sites' jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub guest_qos: Option<String>,
    /// The cluster as its site reports it, if this one is a what-if. A job that [has run](crate::JobSpec::has_run)
    /// is excused from the rules that it breaks there, but from none that this cluster adds or tightens.
    #[serde(skip)]
    pub recorded: Option<Arc<Cluster>>,
}

/// A key, and what is wrong with its value.
type Problem = (&'static str, String);

impl Cluster {
    /// The most nodes that a cluster may have.
    pub const MAX_NODES: usize = 1_000_000;

    /// The cores of all the nodes that jobs can use.
    pub fn cores(&self) -> Cores {
        let is_used = self.used_nodes();
        self.nodes
            .iter()
            .filter(|node| is_used(&node.name))
            .fold(Cores(0), |total, node| total + node.cores)
    }

    /// Tells by its name whether a node is in some partition, if the cluster has any.
    fn used_nodes(&self) -> impl Fn(&String) -> bool {
        let lists = self.partitions.iter().map(|partition| &partition.nodes);
        let are_all = self.partitions.is_empty() || lists.clone().any(Vec::is_empty);
        let used: FxHashSet<_> = lists.filter(|_| !are_all).flatten().collect();
        // Partitions that name only unknown nodes are refused for that, and not for a lack of cores.
        let are_all = are_all || !self.nodes.iter().any(|node| used.contains(&node.name));
        move |name| are_all || used.contains(name)
    }

    /// The same cluster without the nodes that are in no partition, if it has any.
    pub fn without_unused_nodes(&self) -> Option<Self> {
        let is_used = self.used_nodes();
        self.nodes.iter().find(|node| !is_used(&node.name))?;
        let keep = |names: &mut Vec<String>| {
            let has_all = names.is_empty();
            names.retain(&is_used);
            has_all || !names.is_empty()
        };
        let mut cluster = self.clone();
        cluster.nodes.retain(|node| is_used(&node.name));
        cluster.reservations.retain_mut(|reservation| keep(&mut reservation.nodes));
        cluster.outages.retain_mut(|outage| keep(&mut outage.nodes));
        Some(cluster)
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.nodes.len() > Self::MAX_NODES {
            return Err(("nodes", "must be at most 1,000,000".into()));
        }
        let nodes = names("nodes", self.nodes.iter().map(|node| &node.name))?;
        let qos = names("qos", self.qos.iter().map(|qos| &qos.name))?;
        names("partition", self.partitions.iter().map(|partition| &partition.name))?;
        for node in &self.nodes {
            node.check()
                .map_err(|problem| ("nodes", format!("{problem}, unlike {:?}", node.name)))?;
        }
        for partition in &self.partitions {
            known("partition", "node", &partition.nodes, &nodes)?;
            known("partition", "QOS", &partition.qos, &qos)?;
            partition
                .check()
                .map_err(|problem| ("partition", format!("{:?} {problem}", partition.name)))?;
        }
        for own in &self.qos {
            known("qos", "QOS", &own.preempts, &qos)?;
            let factors = [
                ("usage_factor", own.usage_factor),
                ("limit_factor", own.limit_factor.unwrap_or(1.0)),
            ];
            if let Some((key, _)) = factors.iter().find(|(_, factor)| !(0.0..=1e6).contains(factor))
            {
                return Err(("qos", format!("{:?} must have a `{key}` from 0 to 1e6", own.name)));
            }
        }
        known("guest_qos", "QOS", &self.guest_qos, &qos)?;
        let defaults = self.associations.iter().flat_map(|association| &association.default_qos);
        known("association", "QOS", defaults, &qos)?;
        let reserved =
            self.reservations.iter().map(|r| ("reservation", &r.nodes, r.at, r.duration));
        let down = self.outages.iter().map(|o| ("outage", &o.nodes, o.at, o.duration));
        for (key, named, at, duration) in reserved.chain(down) {
            known(key, "node", named, &nodes)?;
            if at > Span::LIMIT || duration.is_zero() || duration > Span::LIMIT {
                return Err((
                    key,
                    "must begin within 1,000 years, and last more than 0 and at most that".into(),
                ));
            }
        }
        self.recorded.as_deref().map_or(Ok(()), Self::check)?;
        self.check_passes()?;
        self.check_accounts()?;
        self.check_preemption()
    }

    fn check_passes(&self) -> Result<(), Problem> {
        let Passes { sched_interval, bf_interval, bf_resolution, calc_period, .. } = self.passes;
        let spans = [
            ("sched_interval", sched_interval),
            ("bf_interval", bf_interval),
            ("bf_resolution", bf_resolution),
            ("calc_period", calc_period),
        ];
        match spans
            .into_iter()
            .find(|&(_, span)| !(Span::from_millis(1)..=Span::LIMIT).contains(&span))
        {
            Some((key, span)) => Err((key, format!("must be from 1ms to 1,000 years, not {span}"))),
            None => Ok(()),
        }
    }

    fn check_accounts(&self) -> Result<(), Problem> {
        let mut seen = FxHashSet::default();
        let mut parents = FxHashMap::default();
        for Association { account, user, parent, .. } in &self.associations {
            if !seen.insert((account, user)) {
                let who = user.as_ref().map_or(String::new(), |user| format!("{user:?} in "));
                return Err(("association", format!("is given twice for {who}{account:?}")));
            }
            parents
                .extend(parent.as_ref().filter(|_| user.is_none()).map(|parent| (account, parent)));
        }
        for Association { account, .. } in &self.associations {
            let above =
                std::iter::successors(Some(account), |account| parents.get(account).copied());
            if above.take(parents.len() + 2).count() > parents.len() + 1 {
                return Err(("association", format!("has a cycle of parents above {account:?}")));
            }
        }
        Ok(())
    }

    /// Jobs that may preempt each other would do so for ever.
    fn check_preemption(&self) -> Result<(), Problem> {
        let mut left: Vec<&Qos> = self.qos.iter().collect();
        while let Some(first) = left.first() {
            let is_harmless =
                |qos: &&Qos| !left.iter().any(|other| qos.preempts.contains(&other.name));
            let Some(harmless) = left.iter().position(is_harmless) else {
                return Err(("qos", format!("has a cycle of `preempts` from {:?} on", first.name)));
            };
            left.remove(harmless);
        }
        Ok(())
    }
}

fn names<'a>(
    key: &'static str,
    all: impl Iterator<Item = &'a String>,
) -> Result<FxHashSet<&'a String>, Problem> {
    let mut names = FxHashSet::default();
    for name in all {
        if name.is_empty() {
            return Err((key, "must each have a name".into()));
        } else if !names.insert(name) {
            return Err((key, format!("has the name {name:?} twice")));
        }
    }
    Ok(names)
}

fn known<'a>(
    key: &'static str,
    kind: &str,
    named: impl IntoIterator<Item = &'a String>,
    known: &FxHashSet<&String>,
) -> Result<(), Problem> {
    match named.into_iter().find(|name| !known.contains(name)) {
        Some(name) => {
            Err((key, format!("names the {kind} {name:?}, which the site does not have")))
        }
        None => Ok(()),
    }
}
