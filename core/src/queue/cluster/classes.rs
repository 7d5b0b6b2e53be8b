//! What jobs that ask for the same have in common at a site, worked out once.

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::model::layout::{Layout, Route};
use crate::model::shape::{Room, Shape};
use crate::model::{Cluster, Cores, GuestPriority, Job, Preemption, Span, UserId};
use crate::queue::limits::{Claim, Counters};
use crate::queue::nodes::{Demand, Nodes, node_set};
use crate::queue::order::Place;

/// The jobs of one user that ask for the same, in one partition.
#[derive(Debug)]
pub(super) struct Class {
    pub(super) place: Place,
    pub(super) need: u32,
    pub(super) claim: Claim,
    /// The higher goes first, whatever the queue policy says.
    pub(super) precedence: u64,
    /// The reservation that its jobs run in.
    pub(super) reservation: Option<usize>,
    time_limit: Span,
}

/// A shape, and the index of the nodes that it may use.
#[derive(Debug)]
struct Need {
    shape: Shape,
    nodes: usize,
    may_share: bool,
    /// The count of releases at which it last found no room.
    lacked_at: u64,
    /// The count of changes at which it last found some.
    fitted_at: u64,
}

/// A job's needs, cores and user, and whether it is a guest.
type JobKey = (u32, Cores, UserId, bool);

#[derive(Debug)]
pub(super) struct Classes {
    pub(super) layout: Arc<Layout>,
    classes: Vec<Class>,
    /// A job's classes, and whether it queues in all of them.
    by_job: FxHashMap<JobKey, (Range<u32>, bool)>,
    needs: Vec<Need>,
    by_need: FxHashMap<(Shape, usize), u32>,
    node_sets: Vec<FixedBitSet>,
    by_kinds: FxHashMap<Vec<usize>, usize>,
    /// The nodes of each partition, or of the whole site if it has none.
    partitions: Vec<FixedBitSet>,
    accounts: FxHashMap<Option<String>, usize>,
    users: FxHashMap<Option<UserId>, usize>,
    members: FxHashMap<(usize, Option<UserId>), usize>,
}

impl Classes {
    pub(super) fn new(layout: Arc<Layout>) -> Self {
        let names = layout.cluster.partitions.iter().map(|partition| &partition.nodes[..]);
        let names = names.chain(layout.cluster.partitions.is_empty().then_some(&[][..]));
        Self {
            partitions: names.map(|names| node_set(&layout, layout.nodes_named(names))).collect(),
            layout,
            classes: Vec::new(),
            by_job: FxHashMap::default(),
            needs: Vec::new(),
            by_need: FxHashMap::default(),
            node_sets: Vec::new(),
            by_kinds: FxHashMap::default(),
            accounts: FxHashMap::default(),
            users: FxHashMap::default(),
            members: FxHashMap::default(),
        }
    }

    #[inline]
    pub(super) fn get(&self, class: u32) -> &Class {
        &self.classes[class as usize]
    }

    #[inline]
    pub(super) fn demand(&self, need: u32) -> Demand<'_> {
        let need = &self.needs[need as usize];
        Demand {
            shape: &need.shape,
            allowed: &self.node_sets[need.nodes],
            may_share: need.may_share,
        }
    }

    pub(super) fn partitions(&self) -> &[FixedBitSet] {
        &self.partitions
    }

    /// Whether a job with that need would find room now, if nothing were reserved.
    #[inline]
    pub(super) fn has_room(&mut self, need: u32, nodes: &Nodes) -> bool {
        let Need { lacked_at, fitted_at, .. } = self.needs[need as usize];
        if (lacked_at == nodes.releases()) | (fitted_at == nodes.changes()) {
            return fitted_at == nodes.changes();
        }
        let has_room = nodes.has_room(self.demand(need));
        if has_room {
            self.needs[need as usize].fitted_at = nodes.changes();
        } else {
            self.needs[need as usize].lacked_at = nodes.releases();
        }
        has_room
    }

    /// The classes in which a job stands: one, or one for each partition that it chose.
    pub(super) fn of(
        &mut self,
        job: Job<'_>,
        counters: &mut Counters,
    ) -> smallvec::SmallVec<[u32; 2]> {
        let key = (job.stored.needs, job.cores(), job.stored.user, self.layout.is_guest(job));
        let (all, takes_all) = self.by_job.get(&key).cloned().unwrap_or_else(|| {
            let found = (self.add(job, counters), self.layout.chose_partitions(job));
            self.by_job.insert(key, found.clone());
            found
        });
        let taking = all.filter(|&class| job.estimate() <= self.get(class).time_limit);
        taking.take(if takes_all { usize::MAX } else { 1 }).collect()
    }

    #[cold]
    fn add(&mut self, job: Job<'_>, counters: &mut Counters) -> Range<u32> {
        let (layout, first) = (self.layout.clone(), self.classes.len() as u32);
        let (cluster, membership, is_guest) =
            (&*layout.cluster, layout.membership(job), layout.is_guest(job));
        let association = membership.associations.first().copied();
        let name = association
            .map(|index| &cluster.associations[index].account)
            .or(job.request().account.as_ref());
        let account = number(&mut self.accounts, name.cloned());
        let member = number(&mut self.members, (account, job.user()));
        let user = number(&mut self.users, job.user());
        let named = job.request().reservation.as_ref().filter(|_| !is_guest);
        let reservation = cluster.reservations.iter().position(|own| Some(&own.name) == named);
        let courtesy = match cluster.guest_priority {
            GuestPriority::Equal => false,
            GuestPriority::Last => !is_guest,
            GuestPriority::First => is_guest,
        };
        let preempts = membership
            .qos
            .filter(|_| cluster.preemption == Preemption::Qos)
            .map_or(0, |qos| depth(cluster, qos));
        for route in layout.routes(job, &membership) {
            let tier = route.partition.map_or(0, |index| cluster.partitions[index].tier);
            let nodes = layout.least_usage(&route.shape, &route.kinds).nodes as u32;
            let class = Class {
                place: Place {
                    cores: Cores(route.shape.cores),
                    nodes,
                    partition: route.partition,
                    qos: membership.qos,
                    association,
                    member,
                    user,
                },
                need: self.need(&route),
                claim: counters.claim(&layout, job, &route, account),
                precedence: u64::from(reservation.is_some()) << 63
                    | u64::from(courtesy) << 62
                    | preempts << 32
                    | u64::from(tier),
                reservation,
                time_limit: route.time_limit,
            };
            self.classes.push(class);
        }
        first..self.classes.len() as u32
    }

    fn need(&mut self, route: &Route) -> u32 {
        let all = |kind: usize| Room::of(self.layout.sample(kind));
        let shape = route.shape;
        let kinds: Vec<usize> = route
            .kinds
            .iter()
            .copied()
            .filter(|&kind| shape.gain(all(kind), all(kind).cores) > 0)
            .collect();
        let may_share = !shape.is_exclusive
            && (kinds.is_empty()
                || kinds.iter().any(|&kind| shape.least_cores() < all(kind).cores));
        let nodes = *self.by_kinds.entry(kinds).or_insert_with_key(|kinds| {
            let nodes = kinds.iter().flat_map(|&kind| &self.layout.kinds[kind].nodes);
            self.node_sets.push(node_set(&self.layout, nodes.copied()));
            self.node_sets.len() - 1
        });
        *self.by_need.entry((route.shape, nodes)).or_insert_with(|| {
            self.needs.push(Need {
                shape: route.shape,
                nodes,
                may_share,
                lacked_at: 0,
                fitted_at: 0,
            });
            self.needs.len() as u32 - 1
        })
    }
}

/// Numbers keys in the order in which they first appear.
fn number<K: Eq + std::hash::Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

/// The longest chain of qualities of service that each preempt the next, from this one down.
fn depth(cluster: &Cluster, qos: usize) -> u64 {
    let below = |level: &Vec<usize>| {
        let is_preempted = |other: &usize| {
            level.iter().any(|&own| cluster.qos[own].preempts.contains(&cluster.qos[*other].name))
        };
        Some((0..cluster.qos.len()).filter(is_preempted).collect::<Vec<_>>())
            .filter(|next| !next.is_empty())
    };
    std::iter::successors(Some(vec![qos]), below).count() as u64 - 1
}
