//! A cluster, and its checks.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::accounts::{Association, Limits, Qos};
use super::calendar::{Outage, Reservation};
use super::nodes::{Node, Partition};
use super::rules::{GuestPriority, Passes, Preemption};
use crate::model::bytes::Bytes;
use crate::model::defaults::is_default;
use crate::model::ids::Cores;
use crate::model::time::Span;

/// What a site has besides a number of cores. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cluster {
    /// The site's cores are the sum of theirs. With none, its cores are one pool.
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
    /// Where other sites' jobs stand in the queue.
    #[serde(skip_serializing_if = "is_default")]
    pub guest_priority: GuestPriority,
    /// The QOS of other sites' jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub guest_qos: Option<String>,
}

/// A key, and what is wrong with its value.
type Problem = (&'static str, String);

impl Cluster {
    /// The most nodes that a cluster may have.
    pub const MAX_NODES: usize = 1_000_000;

    /// The cores of all its nodes.
    pub fn cores(&self) -> Cores {
        self.nodes.iter().fold(Cores(0), |total, node| total + node.cores)
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.nodes.len() > Self::MAX_NODES {
            return Err(("nodes", "must be at most 1,000,000".into()));
        }
        let nodes = names("nodes", self.nodes.iter().map(|node| &node.name))?;
        let qos = names("qos", self.qos.iter().map(|qos| &qos.name))?;
        names("partition", self.partitions.iter().map(|partition| &partition.name))?;
        for Node { name, cores, memory, .. } in &self.nodes {
            if *cores == Cores(0) || memory.is_some_and(|memory| memory > Bytes::LIMIT) {
                return Err((
                    "nodes",
                    format!("must have a core, and at most 1024P of memory, unlike {name:?}"),
                ));
            }
        }
        for partition in &self.partitions {
            known("partition", "node", &partition.nodes, &nodes)?;
            known("partition", "QOS", &partition.qos, &qos)?;
        }
        for own in &self.qos {
            known("qos", "QOS", &own.preempts, &qos)?;
            if !(0.0..=1e6).contains(&own.usage_factor) {
                return Err((
                    "qos",
                    format!("{:?} must have a `usage_factor` from 0 to 1e6", own.name),
                ));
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
        self.check_passes()?;
        self.check_accounts()?;
        self.check_preemption()
    }

    fn check_passes(&self) -> Result<(), Problem> {
        let Passes { sched_interval, bf_interval, bf_resolution, .. } = self.passes;
        let spans = [
            ("sched_interval", sched_interval),
            ("bf_interval", bf_interval),
            ("bf_resolution", bf_resolution),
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
