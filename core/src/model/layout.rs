//! A cluster, indexed to tell where a job could run in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::accounting::{Accounts, Membership};
use super::bytes::Bytes;
use super::ids::{Cores, SiteId, UserId};
use super::job::Job;
use super::memo::Memo;
use super::room::{Gpus, Room};
use super::time::Span;
use crate::model::cluster::{Cluster, Limits, Node, Partition, Resources};

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) cluster: Arc<Cluster>,
    site: SiteId,
    pub(super) cores: Cores,
    pub(super) tags: BTreeSet<String>,
    pub(crate) kinds: Vec<Kind>,
    /// The kind of each node.
    pub(crate) kind_of: Vec<usize>,
    pub(super) by_name: FxHashMap<String, usize>,
    /// The lane of each type of GPU, in lower case. Those that have no type have the empty name.
    lanes: FxHashMap<String, usize>,
    accounts: Accounts,
    /// The cap: the most that all guests may hold together.
    pub(crate) guest_limits: Limits,
    /// That of [`Cluster::recorded`].
    pub(super) recorded: Option<Box<Layout>>,
    /// Schedulers ask of every job and site whether they fit, and finding the routes takes long.
    fits: Memo<Asker, Fit>,
}

/// All that a job's routes depend on: the address of its needs, its cores and user, and whether it is a guest.
type Asker = (usize, Cores, Option<UserId>, bool);

/// What the routes of a job come to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fit {
    /// The longest estimate that any takes, if there is one.
    pub(super) longest: Option<Span>,
    /// The most cores that it can come to hold.
    pub(super) most_cores: Cores,
}

/// The nodes that are alike, and in the same partitions.
#[derive(Debug)]
pub(crate) struct Kind {
    pub(crate) nodes: Vec<usize>,
    pub(super) partitions: Vec<usize>,
    /// All that each of them has.
    pub(crate) all: Room,
}

impl Layout {
    pub(crate) fn new(
        cluster: Arc<Cluster>,
        (site, cores, tags): (SiteId, Cores, &BTreeSet<String>),
        user_id: &dyn Fn(&str) -> Option<UserId>,
    ) -> Self {
        let recorded = cluster.recorded.as_deref().map(|own| {
            let used = own.without_unused_nodes().unwrap_or_else(|| own.clone());
            let cores = if used.nodes.is_empty() { cores } else { used.cores() };
            Box::new(Self::new(Arc::new(used), (site, cores, tags), user_id))
        });
        let mut layout = Self {
            by_name: cluster.nodes.iter().map(|node| node.name.clone()).zip(0..).collect(),
            accounts: Accounts::new(&cluster, user_id),
            lanes: lanes(&cluster.nodes),
            guest_limits: Limits::default(),
            tags: tags.clone(),
            kinds: Vec::new(),
            kind_of: Vec::new(),
            cluster: cluster.clone(),
            site,
            cores,
            recorded,
            fits: Memo::new(),
        };
        let mut memberships = vec![Vec::new(); cluster.nodes.len()];
        for (index, partition) in cluster.partitions.iter().enumerate() {
            layout
                .nodes_named(&partition.nodes)
                .into_iter()
                .for_each(|node| memberships[node].push(index));
        }
        let mut known = FxHashMap::default();
        for ((index, node), partitions) in cluster.nodes.iter().enumerate().zip(memberships) {
            let size = (node.cores, node.core_step(), node.memory, node.gpus);
            let kind = *known
                .entry((size, &node.gpu_types, &node.tags, partitions.clone()))
                .or_insert_with(|| {
                    layout.kinds.push(Kind {
                        nodes: Vec::new(),
                        partitions,
                        all: layout.room_of(node),
                    });
                    layout.kinds.len() - 1
                });
            layout.kinds[kind].nodes.push(index);
            layout.kind_of.push(kind);
        }
        layout
    }

    pub(crate) fn with_cap(self, guest_limits: Limits) -> Self {
        Self { guest_limits, ..self }
    }

    fn room_of(&self, node: &Node) -> Room {
        let mut gpus = Gpus::default();
        gpus_by_type(node).for_each(|(name, count)| gpus.0[self.lanes[&name]] += count as u16);
        Room {
            cores: node.cores.0,
            gpus,
            memory: node.memory.map_or(Room::UNCOUNTED, |memory| memory.0),
        }
    }

    pub(crate) fn has_nodes(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// All that each node has. A site without nodes is one.
    pub(crate) fn rooms(&self) -> Vec<Room> {
        let pool = Room { memory: Room::UNCOUNTED, ..Room::of_cores(self.cores.0) };
        let nodes = self.kind_of.iter().map(|&kind| self.kinds[kind].all);
        nodes.chain((!self.has_nodes()).then_some(pool)).collect()
    }

    /// The nodes of these names; all if there are no names.
    pub(crate) fn nodes_named(&self, names: &[String]) -> Vec<usize> {
        if names.is_empty() {
            return (0..self.cluster.nodes.len()).collect();
        }
        names.iter().map(|name| self.by_name[name]).collect()
    }

    /// That of this job and of all like it, which `work_out` is asked for once.
    #[inline]
    pub(super) fn fit_or(&self, job: Job<'_>, work_out: impl Fn() -> Fit) -> Fit {
        let user = job.user().filter(|_| self.accounts.list_users());
        let needs = std::ptr::from_ref(job.needs).addr();
        *self.fits.get((needs, job.cores(), user, self.is_guest(job)), work_out)
    }

    #[inline]
    pub(crate) fn is_guest(&self, job: Job<'_>) -> bool {
        job.home() != self.site
    }

    pub(crate) fn membership(&self, job: Job<'_>) -> Membership {
        self.accounts.membership(&self.cluster, job, self.is_guest(job))
    }

    pub(super) fn sample(&self, kind: usize) -> &Node {
        &self.cluster.nodes[self.kinds[kind].nodes[0]]
    }

    /// What these parts of nodes add up to. Memory that is not counted is left out.
    pub(crate) fn resources(&self, parts: impl Iterator<Item = (usize, Room)>) -> Resources {
        let mut sum = Resources::default();
        for (node, part) in parts {
            sum.cores += u64::from(part.cores);
            sum.nodes += 1;
            sum.gpus += u64::from(part.gpus.total());
            if part.memory != Room::UNCOUNTED {
                sum.memory = Bytes(sum.memory.0.saturating_add(part.memory));
            }
            let types = self
                .cluster
                .nodes
                .get(node)
                .into_iter()
                .flat_map(|node| node.gpu_types.keys())
                .map(|name| name.to_ascii_lowercase());
            for name in types.filter(|_| part.gpus != Gpus::default()) {
                let count = part.gpus.0[self.lanes[&name]];
                *sum.gpu_types.entry(name).or_default() += u64::from(count);
            }
        }
        sum
    }

    /// A job's resources, with what a partition charges for them.
    pub(crate) fn billed(
        &self,
        mut resources: Resources,
        partition: Option<&Partition>,
    ) -> Resources {
        resources.billing = match partition.and_then(|partition| partition.billing.as_ref()) {
            Some(weights) => weights.billing(&resources, self.cluster.bills_greatest),
            None => resources.cores as f64,
        };
        resources
    }

    pub(super) fn lane(&self, gpu_type: &str) -> Option<usize> {
        self.lanes.get(&gpu_type.to_ascii_lowercase()).copied()
    }

    /// All the seats of a license.
    pub(super) fn seats_of(&self, license: &str) -> Option<u32> {
        let mut all = self.cluster.licenses.iter();
        all.find(|own| own.0.eq_ignore_ascii_case(license)).map(|own| *own.1)
    }

    /// The seats that a job takes of the site's licenses: no more than there are.
    pub(super) fn seats(&self, job: Job<'_>) -> BTreeMap<String, u64> {
        let taken = |(name, count): &(String, u32)| {
            Some((name.to_ascii_lowercase(), u64::from(self.seats_of(name)?.min(*count))))
        };
        job.needs.site_licenses.iter().filter_map(taken).collect()
    }
}

fn gpus_by_type(node: &Node) -> impl Iterator<Item = (String, u32)> {
    let untyped = node.gpus - node.gpu_types.values().sum::<u32>();
    let typed = node.gpu_types.iter().map(|(name, &count)| (name.to_ascii_lowercase(), count));
    typed.chain((untyped > 0).then_some((String::new(), untyped)))
}

/// Gives each type of GPU the first lane that no type beside it on some node has.
fn lanes(nodes: &[Node]) -> FxHashMap<String, usize> {
    let mixes: FxHashSet<Vec<String>> =
        nodes.iter().map(|node| gpus_by_type(node).map(|own| own.0).collect()).collect();
    let mut neighbors = BTreeMap::<&str, Vec<&[String]>>::new();
    for mix in &mixes {
        mix.iter().for_each(|name| neighbors.entry(name).or_default().push(mix));
    }
    let mut lanes = FxHashMap::<String, usize>::default();
    for (name, mixes) in neighbors {
        let taken: FxHashSet<usize> =
            mixes.into_iter().flatten().filter_map(|other| lanes.get(other).copied()).collect();
        let lane = (0..Gpus::LANES).find(|lane| !taken.contains(lane));
        lanes.insert(name.to_owned(), lane.unwrap_or(Gpus::LANES - 1));
    }
    lanes
}
