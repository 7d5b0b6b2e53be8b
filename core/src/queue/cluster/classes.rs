//! What jobs that ask for the same have in common at a site, worked out once.

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::layout::Layout;
use crate::model::placement::Placement;
use crate::model::route::{self, Route};
use crate::model::shape::Shape;
use crate::model::{
    Cores, GuestPriority, Job, Oversubscribe, Partition, Passes, Resources, Span, UserId,
};
use crate::queue::calendar::Calendar;
use crate::queue::limits::{Claim, Counters};
use crate::queue::nodes::{Demand, Nodes, node_set};
use crate::queue::order::Place;

/// The jobs of one user that ask for the same, in one partition.
#[derive(Debug)]
pub(super) struct Class {
    pub(super) place: Place,
    pub(super) need: u32,
    /// The number of its [`Kind`].
    pub(super) kind: u32,
    pub(super) claim: Claim,
    /// The higher goes first, whatever the queue policy says.
    pub(super) precedence: u64,
    /// The reservation that its jobs run in, as the calendar numbers names.
    pub(super) reservation: Option<usize>,
    pub(super) time_limit: Span,
    takes_overlong: bool,
    pub(super) is_guest: bool,
    /// The nodes that its jobs must have, among others.
    pub(super) required: Vec<usize>,
    /// Whether its jobs name all the nodes that they may use.
    pub(super) names_its_nodes: bool,
    /// The most cores of a node that the jobs of its partition may hold.
    pub(super) max_cores: Option<u32>,
    pub(super) is_exclusive_user: bool,
    /// How many jobs of its partition that share cores may be on one; 1 if its jobs do not.
    pub(super) jobs_per_core: u32,
    /// A lower priority than this protects none of its jobs from those that would pass them.
    pub(super) min_prio_reserve: u32,
}

/// A shape, and the index of the nodes that it may use.
#[derive(Debug)]
struct Need {
    shape: Shape,
    nodes: usize,
    may_share: bool,
    /// The count of releases at which it last looked for room, and the least that it lacked then.
    lacked: (u64, u32),
    /// The count of changes at which it last found some.
    fitted_at: u64,
}

/// All that lets a pass rule out a job whatever its duration, so that it can rule out its like with it.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Kind {
    precedence: u64,
    partition: Option<usize>,
    claim: Claim,
    /// Slurm's passes count the jobs that they look at, and so skip none for lack of room.
    need: Option<u32>,
    /// Where Slurm's backfill pass has limits for each.
    member: Option<usize>,
    /// That of an array's tasks.
    class: Option<usize>,
}

/// A job's needs, cores and user, and whether it is a guest.
type JobKey = (u32, Cores, UserId, bool);

/// Kinds of node, the only nodes of those if any are named, and the nodes that are excluded.
type SetKey = [Vec<usize>; 3];

#[derive(Debug)]
pub(super) struct Classes {
    pub(super) layout: Arc<Layout>,
    classes: Vec<Class>,
    /// A job's classes, and whether it queues in all of them.
    by_job: FxHashMap<JobKey, (Range<u32>, bool)>,
    kinds: FxHashMap<Kind, usize>,
    is_slurm: bool,
    needs: Vec<Need>,
    by_need: FxHashMap<(Shape, usize), u32>,
    node_sets: Vec<FixedBitSet>,
    by_nodes: FxHashMap<SetKey, usize>,
    /// The nodes of each partition, or of the whole site if it has none, and all that those have.
    partitions: Vec<FixedBitSet>,
    capacities: Vec<Arc<Resources>>,
    /// The nodes of the partitions that some guests may use.
    pub(super) open_to_guests: FixedBitSet,
    accounts: FxHashMap<Option<String>, usize>,
    users: FxHashMap<Option<UserId>, usize>,
    members: FxHashMap<(usize, Option<UserId>), usize>,
}

impl Classes {
    pub(super) fn new(layout: Arc<Layout>, nodes: &Nodes, is_slurm: bool) -> Self {
        let names = layout.cluster.partitions.iter().map(|partition| &partition.nodes[..]);
        let names = names.chain(layout.cluster.partitions.is_empty().then_some(&[][..]));
        let partitions: Vec<_> =
            names.map(|names| node_set(&layout, layout.nodes_named(names))).collect();
        let capacity = |set: &FixedBitSet| {
            let mut all = layout.resources(set.ones().map(|node| (node, nodes.all(node))));
            all.licenses.extend(
                layout
                    .cluster
                    .licenses
                    .iter()
                    .map(|(name, &seats)| (name.to_ascii_lowercase(), seats.into())),
            );
            Arc::new(all)
        };
        let mut open_to_guests = FixedBitSet::with_capacity(nodes.count());
        for (index, nodes) in partitions.iter().enumerate() {
            if layout.cluster.partitions.get(index).is_none_or(|partition| !partition.restricted) {
                open_to_guests.union_with(nodes);
            }
        }
        Self {
            open_to_guests,
            capacities: partitions.iter().map(capacity).collect(),
            partitions,
            layout,
            classes: Vec::new(),
            by_job: FxHashMap::default(),
            kinds: FxHashMap::default(),
            is_slurm,
            needs: Vec::new(),
            by_need: FxHashMap::default(),
            node_sets: Vec::new(),
            by_nodes: FxHashMap::default(),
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
        let Need { shape, nodes, may_share, .. } = &self.needs[need as usize];
        Demand {
            need: Some(need),
            shape,
            allowed: &self.node_sets[*nodes],
            may_share: *may_share,
            constraints: None,
        }
    }

    pub(super) fn partitions(&self) -> &[FixedBitSet] {
        &self.partitions
    }

    /// Whether a job with that need would find room now, if nothing were reserved.
    #[inline]
    pub(super) fn has_room(&mut self, need: u32, nodes: &Nodes) -> bool {
        let own = &self.needs[need as usize];
        own.shape.cores <= nodes.free_cores()
            && (own.fitted_at == nodes.changes() || self.look_for_room(need, nodes))
    }

    fn look_for_room(&mut self, need: u32, nodes: &Nodes) -> bool {
        let (demand, (releases, lacked)) = (self.demand(need), self.needs[need as usize].lacked);
        let lacking = match lacked {
            1.. if releases == nodes.releases() => return false,
            _ if demand.is_irregular() || !demand.may_share => u32::from(!nodes.has_room(demand)),
            // Only the nodes on which something has come free can give more.
            1.. if let Some(gained) = nodes.gained_since(demand, releases)
                && gained < lacked =>
            {
                lacked - gained
            }
            _ => nodes.shortfall(demand, |node| nodes.free(node)),
        };
        let own = &mut self.needs[need as usize];
        own.lacked = (nodes.releases(), lacking);
        own.fitted_at = if lacking == 0 { nodes.changes() } else { 0 };
        lacking == 0
    }

    /// The classes in which a job stands: one, or one for each partition that it chose.
    pub(super) fn of(
        &mut self,
        job: Job<'_>,
        counters: &mut Counters,
        site: (&Nodes, &Calendar),
    ) -> SmallVec<[u32; 2]> {
        let key = (job.stored.needs, job.cores(), job.stored.user, self.layout.is_guest(job));
        let (all, takes_all) = self.by_job.get(&key).cloned().unwrap_or_else(|| {
            let found = (self.add(job, counters, site), self.layout.chose_partitions(job));
            self.by_job.insert(key, found.clone());
            found
        });
        if all.len() == 1 && job.estimate() <= self.get(all.start).time_limit {
            return SmallVec::from_slice(&[all.start]);
        }
        let limits =
            all.clone().map(|class| (self.get(class).time_limit, self.get(class).takes_overlong));
        let taking = route::taking(job.estimate(), limits).map(|index| all.start + index as u32);
        taking.take(if takes_all { usize::MAX } else { 1 }).collect()
    }

    #[cold]
    fn add(
        &mut self,
        job: Job<'_>,
        counters: &mut Counters,
        (nodes, calendar): (&Nodes, &Calendar),
    ) -> Range<u32> {
        let (layout, first, request) =
            (self.layout.clone(), self.classes.len() as u32, job.request());
        let (cluster, membership, is_guest) =
            (&*layout.cluster, layout.membership(job), layout.is_guest(job));
        let association = membership.associations.first().copied();
        let name = association
            .map(|index| &cluster.associations[index].account)
            .or(request.account.as_ref());
        let account = number(&mut self.accounts, name.cloned());
        let member = number(&mut self.members, (account, job.user()));
        let user = number(&mut self.users, job.user());
        let courtesy = match cluster.guest_priority {
            GuestPriority::Equal => false,
            GuestPriority::Last => !is_guest,
            GuestPriority::First => is_guest,
        };
        for route in layout.routes(job) {
            let partition = route.partition.map(|index| &cluster.partitions[index]);
            let need = self.need(&route.placement);
            let demand = self.demand(need);
            // A job that its reservation could never hold runs as any other.
            let named = request.reservation.as_ref().filter(|_| !is_guest);
            let reservation = named.and_then(|name| calendar.number_of(name)).filter(|&own| {
                let reserved = calendar.times_of(own).flat_map(|period| period.nodes.ones());
                let usable = &node_set(&layout, reserved) & demand.allowed;
                nodes.spread(demand, usable.ones().map(|node| (node, nodes.all(node)))).is_some()
            });
            let claim = counters.claim(cluster, &route, (account, job.user()), demand.may_share);
            let of_qos = membership
                .all_qos(cluster, partition)
                .find_map(|qos| cluster.qos[qos].min_prio_reserve);
            let precedence = u64::from(reservation.is_some()) << 63
                | u64::from(courtesy) << 62
                | u64::from(partition.map_or(0, |partition| partition.tier));
            let Passes { bf_max_job_user, bf_max_job_user_part, bf_max_job_assoc, .. } =
                cluster.passes;
            let kind = Kind {
                precedence,
                partition: route.partition,
                need: Some(need).filter(|_| !self.is_slurm || claim.counts_minutes()),
                claim: claim.clone(),
                member: bf_max_job_user
                    .or(bf_max_job_user_part)
                    .or(bf_max_job_assoc)
                    .map(|_| member),
                class: request.array.map(|_| self.classes.len()),
            };
            let Route { placement, resources, time_limit, takes_overlong, .. } = route;
            self.classes.push(Class {
                place: Place {
                    cores: Cores(placement.shape.cores),
                    resources,
                    capacity: self.capacities[route.partition.unwrap_or(0)].clone(),
                    partition: route.partition,
                    qos: membership.qos,
                    association,
                    member,
                    user,
                },
                need,
                claim,
                kind: number(&mut self.kinds, kind) as u32,
                precedence,
                reservation,
                time_limit,
                takes_overlong,
                is_guest,
                names_its_nodes: !placement.only.is_empty(),
                required: placement.required,
                max_cores: placement.max_cores,
                is_exclusive_user: layout.has_nodes()
                    && (request.exclusive_user || partition.is_some_and(|own| own.exclusive_user)),
                jobs_per_core: jobs_per_core(partition, job),
                min_prio_reserve: of_qos.unwrap_or(cluster.passes.bf_min_prio_reserve),
            });
        }
        first..self.classes.len() as u32
    }

    fn need(&mut self, Placement { shape, kinds, only, excluded, .. }: &Placement) -> u32 {
        let all = |kind: usize| self.layout.kinds[kind].all;
        let kinds: Vec<usize> =
            kinds.iter().copied().filter(|&kind| shape.gain(all(kind), all(kind)) > 0).collect();
        let may_share = shape.is_irregular()
            || !shape.is_exclusive
                && (kinds.is_empty()
                    || kinds.iter().any(|&kind| shape.least_cores() < all(kind).cores));
        let key = [kinds, only.clone(), excluded.clone()];
        let nodes = *self.by_nodes.entry(key).or_insert_with_key(|[kinds, only, excluded]| {
            let nodes = kinds.iter().flat_map(|&kind| &self.layout.kinds[kind].nodes);
            let is_open = |node: &&usize| {
                (only.is_empty() || only.binary_search(node).is_ok())
                    && excluded.binary_search(node).is_err()
            };
            self.node_sets.push(node_set(&self.layout, nodes.filter(is_open).copied()));
            self.node_sets.len() - 1
        });
        *self.by_need.entry((*shape, nodes)).or_insert_with(|| {
            self.needs.push(Need { shape: *shape, nodes, may_share, lacked: (0, 0), fitted_at: 0 });
            self.needs.len() as u32 - 1
        })
    }
}

fn jobs_per_core(partition: Option<&Partition>, job: Job<'_>) -> u32 {
    match partition.and_then(|partition| partition.oversubscribe) {
        Some(Oversubscribe::Force(jobs)) => jobs,
        Some(Oversubscribe::Yes(jobs)) if job.request().oversubscribe => jobs,
        _ => 1,
    }
}

/// Numbers keys in the order in which they first appear.
fn number<K: Eq + std::hash::Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}
