//! A cluster, indexed to tell where a job could run in it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::accounting::{Accounts, Membership, Scope};
use super::ids::{Cores, SiteId, UserId};
use super::job::Job;
use super::shape::{Room, Shape};
use super::time::Span;
use crate::model::cluster::accounts::Usage;
use crate::model::cluster::{Cluster, Limits, Node, Partition};

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) cluster: Arc<Cluster>,
    site: SiteId,
    cores: Cores,
    tags: BTreeSet<String>,
    pub(crate) kinds: Vec<Kind>,
    by_name: FxHashMap<String, usize>,
    accounts: Accounts,
}

/// The nodes that are alike, and in the same partitions.
#[derive(Debug)]
pub(crate) struct Kind {
    pub(crate) nodes: Vec<usize>,
    partitions: Vec<usize>,
}

/// One way in which a job could run at a cluster, were it empty.
#[derive(Debug, Clone)]
pub(crate) struct Route {
    pub(crate) partition: Option<usize>,
    pub(crate) shape: Shape,
    /// The kinds of node that suit it.
    pub(crate) kinds: Vec<usize>,
    pub(crate) time_limit: Span,
    pub(crate) limits: Vec<(Scope, Limits)>,
}

impl Layout {
    pub(crate) fn new(
        cluster: Arc<Cluster>,
        (site, cores, tags): (SiteId, Cores, &BTreeSet<String>),
        user_id: impl Fn(&str) -> Option<UserId>,
    ) -> Self {
        let by_name = cluster.nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
        let accounts = Accounts::new(&cluster, user_id);
        let mut layout =
            Self { cluster, site, cores, tags: tags.clone(), kinds: Vec::new(), by_name, accounts };
        let mut memberships = vec![Vec::new(); layout.cluster.nodes.len()];
        for (index, partition) in layout.cluster.partitions.iter().enumerate() {
            layout
                .nodes_named(&partition.nodes)
                .into_iter()
                .for_each(|node| memberships[node].push(index));
        }
        let mut known = FxHashMap::default();
        for ((index, node), partitions) in layout.cluster.nodes.iter().enumerate().zip(memberships)
        {
            let key = (
                node.cores,
                node.memory,
                node.gpus,
                &node.gpu_type,
                &node.tags,
                partitions.clone(),
            );
            let kind = *known.entry(key).or_insert_with(|| {
                layout.kinds.push(Kind { nodes: Vec::new(), partitions });
                layout.kinds.len() - 1
            });
            layout.kinds[kind].nodes.push(index);
        }
        drop(known);
        layout
    }

    pub(crate) fn has_nodes(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// The nodes of these names; all if there are no names.
    pub(crate) fn nodes_named(&self, names: &[String]) -> Vec<usize> {
        if names.is_empty() {
            return (0..self.cluster.nodes.len()).collect();
        }
        names.iter().map(|name| self.by_name[name]).collect()
    }

    pub(crate) fn is_guest(&self, job: Job<'_>) -> bool {
        job.home() != self.site
    }

    pub(crate) fn membership(&self, job: Job<'_>) -> Membership {
        self.accounts.membership(&self.cluster, job, self.is_guest(job))
    }

    pub(crate) fn fits(&self, job: Job<'_>) -> bool {
        self.routes(job, &self.membership(job)).any(|route| job.estimate() <= route.time_limit)
    }

    /// Whether a job queues in each of its [routes](Self::routes), and not just in the first that takes it.
    pub(crate) fn chose_partitions(&self, job: Job<'_>) -> bool {
        let named = &job.request().partitions;
        !self.is_guest(job)
            && self.cluster.partitions.iter().any(|partition| named.contains(&partition.name))
    }

    /// The ways in which a job could run here, whatever its estimate: in the partitions that it chose,
    /// or else in any, the default first.
    pub(crate) fn routes<'a>(
        &'a self,
        job: Job<'a>,
        membership: &'a Membership,
    ) -> impl Iterator<Item = Route> + 'a {
        let (all, chose) = (&self.cluster.partitions, self.chose_partitions(job));
        let by_default =
            |is_default| (0..all.len()).filter(move |&index| all[index].default == is_default);
        let partitions = by_default(true).chain(by_default(false));
        let partitions = partitions
            .filter(move |&index| !chose || job.request().partitions.contains(&all[index].name));
        let seats = |name: &String| self.cluster.licenses.get(name).copied().unwrap_or(0);
        let has_licenses =
            job.needs.site_licenses.iter().all(|(name, count)| *count <= seats(name));
        let partitions = partitions.map(Some).chain(all.is_empty().then_some(None));
        partitions
            .filter(move |_| has_licenses)
            .filter_map(move |index| self.route(job, membership, index))
    }

    fn route(&self, job: Job<'_>, membership: &Membership, index: Option<usize>) -> Option<Route> {
        let partition = index.map(|index| &self.cluster.partitions[index]);
        let (shape, kinds) = if self.has_nodes() {
            let kinds = self.kinds_for(job, index);
            (self.shape_on(job, partition, &kinds)?, kinds)
        } else if job.cores() <= self.cores && job.needs.are_met_by_cores_with(&self.tags) {
            (Shape::new(job.cores().0, 0, 0, None, false), Vec::new())
        } else {
            return None;
        };
        let limits = membership.limits(&self.cluster, partition);
        let usage = self.least_usage(&shape, &kinds);
        let is_allowed = limits.iter().all(|(_, limits)| limits.passed_by(usage).is_none())
            && partition
                .and_then(|partition| partition.max_nodes)
                .is_none_or(|most| usage.nodes <= most.into());
        let time_limit = membership.time_limit(&self.cluster, partition);
        is_allowed.then_some(Route { partition: index, shape, kinds, time_limit, limits })
    }

    /// What limits count a job as. They go by what it asked for, so that it does not matter which
    /// nodes it gets.
    pub(crate) fn least_usage(&self, shape: &Shape, kinds: &[usize]) -> Usage {
        let mut usage = shape.usage();
        let sizes = kinds.iter().map(|&kind| u64::from(self.sample(kind).cores.0));
        if let Some(largest) = sizes.clone().max() {
            usage.nodes = usage.nodes.max(usage.cores.div_ceil(largest));
        }
        if let Some(smallest) = sizes.min().filter(|_| shape.is_exclusive) {
            usage.cores = usage.cores.max(usage.nodes * smallest);
        }
        usage
    }

    pub(crate) fn sample(&self, kind: usize) -> &Node {
        &self.cluster.nodes[self.kinds[kind].nodes[0]]
    }

    fn kinds_for(&self, job: Job<'_>, partition: Option<usize>) -> Vec<usize> {
        let request = job.request();
        let suits = |&kind: &usize| {
            let node = self.sample(kind);
            let has = |tag: &String| node.tags.contains(tag) || self.tags.contains(tag);
            partition.is_none_or(|index| self.kinds[kind].partitions.contains(&index))
                && job.tags().iter().all(has)
                && request.features.iter().all(|any| any.iter().any(has))
                && (request.gpus == 0
                    || request.gpu_type.is_none()
                    || request.gpu_type == node.gpu_type)
        };
        (0..self.kinds.len()).filter(suits).collect()
    }

    /// The job's shape, if these kinds of node can hold it.
    fn shape_on(
        &self,
        job: Job<'_>,
        partition: Option<&Partition>,
        kinds: &[usize],
    ) -> Option<Shape> {
        let request = job.request();
        let cores = request.cores.unwrap_or(job.cores()).0;
        let memory = request.memory.or(partition.and_then(|partition| partition.default_memory));
        let is_exclusive =
            request.exclusive || partition.is_some_and(|partition| partition.exclusive);
        let over = |nodes| Shape::new(cores, nodes, request.gpus, memory, is_exclusive);
        let holds = |shape: &Shape| {
            let gains = kinds.iter().map(|&kind| {
                let all = Room::of(self.sample(kind));
                u64::from(shape.gain(all, all.cores)) * self.kinds[kind].nodes.len() as u64
            });
            gains.sum::<u64>() >= shape.need().into()
        };
        let count: u32 = kinds.iter().map(|&kind| self.kinds[kind].nodes.len() as u32).sum();
        match request.nodes {
            Some(nodes) if holds(&over(nodes)) => Some(over(nodes)),
            // A job of one node is taken to share memory. A wider one is spread as the nodes allow.
            Some(nodes) if nodes == 1 || nodes > count && !self.is_guest(job) => None,
            _ if request.gpus == 0 => Some(over(0)).filter(holds),
            _ => (1..=count.min(request.gpus.max(cores))).map(over).find(holds),
        }
    }
}
