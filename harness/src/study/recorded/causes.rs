//! Why the jobs of a log waited, as far as the rules of their site can tell.
//!
//! A log does not say which nodes were free, so resources are added up over each partition. Nor is a long
//! wait followed through every event: it is cut into a few parts, and each is judged at its middle.

use std::collections::BTreeMap;

use gridweave_core::{
    Association, Cause, Cluster, Discipline, Limits, Node, Partition, Site, Span, Time, UserId,
    WaitCauses, World,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::history::{History, Ran};
use super::usage::Usage;
use crate::runs::causes::JobCauses;

/// The most parts of one wait.
const PARTS: usize = 16;

/// For each job of the history, its causes and the wait that has none.
pub(in crate::study) fn causes(
    world: &World,
    site: &Site,
    history: &History<'_>,
) -> Vec<JobCauses> {
    let (none, jobs) = (Cluster::default(), &history.jobs);
    let cluster = site.cluster.as_deref().unwrap_or(&none);
    let partitions = Vec::from_iter(jobs.iter().map(|ran| ran.job.partition_at(site)));
    let mut rules = Rules::new(world, site, cluster, &partitions);
    let needs = Vec::from_iter(jobs.iter().zip(partitions).map(|(ran, own)| rules.needs(ran, own)));
    let usages =
        history.usages(|index| needs[index].claims.iter().map(|own| (own.counter, own.amount)));
    let edges = rules.pools[0].closed.pieces().flat_map(|piece| [piece.from, piece.until]);
    let mut times = Vec::from_iter(history.events.iter().map(|event| event.0).chain(edges));
    times.sort_unstable();
    times.dedup();

    let mut all =
        Vec::from_iter(jobs.iter().map(|ran| (ran.job.id(), WaitCauses::default(), Span::ZERO)));
    let (mut open, mut blocked) = (Vec::new(), vec![Vec::new(); rules.pools.len()]);
    for (index, (ran, needs)) in jobs.iter().zip(&needs).enumerate() {
        let (pool, causes) = (&rules.pools[needs.pool], &mut all[index].1);
        causes[Cause::Held] = ran.ready - ran.job.submit();
        for (from, until) in parts(&times, ran) {
            match needs.obstacle(ran, pool, &usages, from + (until - from) / 2) {
                None => open.push((index, from, until)),
                Some(cause) => {
                    causes[cause] += until - from;
                    if matches!(cause, Cause::Capacity | Cause::Outage) {
                        block(&mut blocked[pool.widest], (from, until), ran.start);
                    }
                }
            }
        }
    }
    let blocked = Vec::from_iter(blocked.into_iter().map(first_starts));
    for (index, from, until) in open {
        let (ran, now) = (&jobs[index], from + (until - from) / 2);
        let steps = &blocked[rules.pools[needs[index].pool].widest];
        let next =
            steps[..steps.partition_point(|step| step.0 <= now)].last().and_then(|step| step.1);
        // Under EASY, a job that would have ended before any blocked one started could have passed.
        let is_behind = next.is_some_and(|next| {
            site.queue != Discipline::Easy || now + ran.job.estimate() + history.slack > next
        });
        match is_behind || ran.start - now <= history.slack {
            true => all[index].1[Cause::Order] += until - from,
            false => all[index].2 += until - from,
        }
    }
    all.into_iter().map(|(job, causes, rest)| (job, causes, Some(rest))).collect()
}

/// A job's wait from when it was ready, cut at some of the `times`, which have both its ends.
fn parts(times: &[Time], ran: &Ran<'_>) -> impl Iterator<Item = (Time, Time)> {
    let [first, last] = [ran.ready, ran.start].map(|at| times.partition_point(|&time| time < at));
    let count = (last - first).min(PARTS);
    let cut = move |part: usize| times[first + (last - first) * part / count];
    (0..count).map(move |part| (cut(part), cut(part + 1)))
}

/// A time, whether a job then begins or ceases to lack room, and that job's start.
type Change = (Time, bool, Time);

fn block(changes: &mut Vec<Change>, (from, until): (Time, Time), start: Time) {
    if changes.pop_if(|last| *last == (from, false, start)).is_none() {
        changes.push((from, true, start));
    }
    changes.push((until, false, start));
}

/// From each time on, the first start of the jobs that lack room.
fn first_starts(mut changes: Vec<Change>) -> Vec<(Time, Option<Time>)> {
    changes.sort_unstable();
    let mut starts = BTreeMap::<Time, i32>::new();
    let step = |(time, begins, start): Change| {
        let count = starts.entry(start).or_default();
        *count += if begins { 1 } else { -1 };
        if *count == 0 {
            starts.remove(&start);
        }
        (time, starts.keys().next().copied())
    };
    changes.into_iter().map(step).collect()
}

/// So much of a counter, of which running jobs may hold `most`. A job that finds too little waits for `cause`.
struct Claim {
    counter: usize,
    amount: u64,
    most: u64,
    cause: Cause,
}

struct Needs {
    pool: usize,
    /// The first is for the cores of its pool.
    claims: Vec<Claim>,
}

impl Needs {
    fn obstacle(
        &self,
        ran: &Ran<'_>,
        pool: &Pool<'_>,
        usages: &[Usage],
        now: Time,
    ) -> Option<Cause> {
        let lacks = |claim: &&Claim| {
            let held = usages[claim.counter].at(now);
            // A limit that was passed did not hold for these jobs.
            held > 0
                && held.saturating_add(claim.amount) > claim.most
                && (claim.cause == Cause::Capacity || held <= claim.most)
        };
        self.claims.iter().filter(lacks).map(|claim| claim.cause).min().or_else(|| {
            let Claim { counter, amount, most, .. } = self.claims[0];
            let closed = pool.closed.at(now);
            let ahead = &pool.reserved[pool.reserved.partition_point(|own| own.0 <= now)..];
            let mut met = ahead.iter().take_while(|own| own.0 < now + ran.job.estimate());
            (closed > 0 && usages[counter].at(now) + closed + amount > most
                || met.any(|own| own.1 + amount > most))
            .then_some(Cause::Outage)
        })
    }
}

/// The nodes of a partition, or all that a site has.
struct Pool<'a> {
    nodes: FxHashSet<&'a String>,
    /// Its cores, GPUs and memory, where it has any.
    size: [Option<u64>; 3],
    smallest_node: u32,
    /// The pools that have all its nodes, and the largest of them that a partition has.
    within: Vec<usize>,
    widest: usize,
    /// The cores that are down or reserved.
    closed: Usage,
    /// When each reservation begins, and its cores.
    reserved: Vec<(Time, u64)>,
}

impl<'a> Pool<'a> {
    fn new(site: &Site, cluster: &'a Cluster, names: &'a [String]) -> Self {
        let named = FxHashSet::from_iter(names);
        let own =
            cluster.nodes.iter().filter(|node| named.is_empty() || named.contains(&node.name));
        let by_name = FxHashMap::from_iter(own.clone().map(|node| (&node.name, node.cores.0)));
        let sum = |of: fn(&Node) -> Option<u64>| {
            own.clone()
                .try_fold(0, |sum: u64, node| Some(sum.saturating_add(of(node)?)))
                .filter(|&sum| sum > 0)
        };
        let cores = sum(|node| Some(node.cores.0.into())).unwrap_or(site.cores.0.into());
        let taken = |nodes: &[String], some: Option<u32>| match nodes {
            [] => some.map_or(cores, u64::from),
            _ => nodes.iter().filter_map(|name| by_name.get(name)).map(|&own| u64::from(own)).sum(),
        };
        let reserved = cluster
            .reservations
            .iter()
            .map(|own| (own.at, own.duration, taken(&own.nodes, own.cores)));
        let down =
            cluster.outages.iter().map(|own| (own.at, own.duration, taken(&own.nodes, own.cores)));
        let changes = reserved.clone().chain(down).flat_map(|(at, duration, cores)| {
            [(at, cores.cast_signed()), (at + duration, -cores.cast_signed())]
        });
        let (mut changes, mut closed) = (Vec::from_iter(changes), Usage::default());
        changes.sort_unstable();
        changes.into_iter().for_each(|(at, cores)| closed.change(Time::ZERO + at, cores, 0));
        let mut reserved = Vec::from_iter(reserved.map(|(at, _, cores)| (Time::ZERO + at, cores)));
        reserved.sort_unstable();
        Self {
            size: [
                Some(cores),
                sum(|node| Some(node.gpus.into())),
                sum(|node| Some(node.memory?.0)),
            ],
            smallest_node: by_name.values().copied().min().unwrap_or(1),
            nodes: by_name.into_keys().collect(),
            within: Vec::new(),
            widest: 0,
            closed,
            reserved,
        }
    }
}

/// The jobs whose holdings are added up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    Pool(usize),
    Array(u64),
    License(&'a str),
    User(Option<UserId>),
    Qos(&'a str),
    QosOfUser(&'a str, Option<UserId>),
    QosOfAccount(&'a str, Option<&'a str>),
    Association(&'a str, Option<&'a str>),
    /// A user's jobs in an account, under the account's limit or the user's own.
    UserIn(&'a str, bool, Option<UserId>),
}

/// What a site's jobs compete for.
struct Rules<'a> {
    world: &'a World,
    cluster: &'a Cluster,
    /// The whole site comes first, and then each partition that has jobs.
    pools: Vec<Pool<'a>>,
    pool_of: FxHashMap<&'a String, usize>,
    associations: FxHashMap<(&'a str, Option<&'a str>), &'a Association>,
    /// A number for each scope and resource.
    counters: FxHashMap<(Scope<'a>, usize), usize>,
}

impl<'a> Rules<'a> {
    fn new(
        world: &'a World,
        site: &Site,
        cluster: &'a Cluster,
        used: &[Option<&'a Partition>],
    ) -> Self {
        let (mut pools, mut pool_of) = (vec![Pool::new(site, cluster, &[])], FxHashMap::default());
        for partition in used.iter().flatten() {
            pool_of.entry(&partition.name).or_insert_with(|| {
                pools.push(Pool::new(site, cluster, &partition.nodes));
                pools.len() - 1
            });
        }
        for index in 0..pools.len() {
            let has_all = |&other: &usize| pools[index].nodes.is_subset(&pools[other].nodes);
            let within = Vec::from_iter((0..pools.len()).filter(has_all));
            let widest = within[1..].iter().max_by_key(|&&other| pools[other].nodes.len());
            (pools[index].widest, pools[index].within) = (widest.copied().unwrap_or(0), within);
        }
        let associations = cluster
            .associations
            .iter()
            .map(|own| ((&*own.account, own.user.as_deref()), own))
            .collect();
        Self { world, cluster, pools, pool_of, associations, counters: FxHashMap::default() }
    }

    fn needs(&mut self, ran: &Ran<'a>, partition: Option<&'a Partition>) -> Needs {
        let (request, pool) =
            (ran.job.request(), partition.map_or(0, |own| self.pool_of[&own.name]));
        let is_exclusive = request.exclusive || partition.is_some_and(|own| own.exclusive);
        let amounts = [
            ran.cores_in_nodes_of(if is_exclusive { self.pools[pool].smallest_node } else { 1 }),
            request.gpus.into(),
            request.total_memory(ran.job.cores()).map_or(0, |memory| memory.0),
            request.nodes.unwrap_or(1).into(),
            1,
        ];
        let (limits, mut claims) = (self.limits(ran, partition), Vec::new());
        let mut claim = |scope, resource, amount, most: Option<u64>, cause| {
            if let Some(most) = most.filter(|_| amount > 0) {
                let next = self.counters.len();
                let counter = *self.counters.entry((scope, resource)).or_insert(next);
                claims.push(Claim { counter, amount, most, cause });
            }
        };
        let others = self.pools[pool].within.iter().filter(|&&other| other != pool);
        for &own in [&pool].into_iter().chain(others) {
            for (resource, most) in self.pools[own].size.into_iter().enumerate() {
                claim(Scope::Pool(own), resource, amounts[resource], most, Cause::Capacity);
            }
        }
        for (scope, Limits { cores, gpus, memory, nodes, jobs, .. }) in limits {
            let [cores, gpus, nodes, jobs] =
                [cores, gpus, nodes, jobs].map(|most| most.map(u64::from));
            for (resource, most) in
                [cores, gpus, memory.map(|most| most.0), nodes, jobs].into_iter().enumerate()
            {
                claim(scope, resource, amounts[resource], most, Cause::Limit);
            }
        }
        for (name, &seats) in &request.licenses {
            let mut all = self.cluster.licenses.iter();
            if let Some((name, &most)) = all.find(|(own, _)| own.eq_ignore_ascii_case(name)) {
                claim(Scope::License(name), 0, seats.into(), Some(most.into()), Cause::Limit);
            }
        }
        if let Some((array, most)) = ran.throttle {
            claim(Scope::Array(array), 0, 1, Some(most.into()), Cause::Held);
        }
        Needs { pool, claims }
    }

    /// Those of the site, of the job's and its partition's QOS, and of its associations.
    fn limits(
        &self,
        ran: &Ran<'a>,
        partition: Option<&'a Partition>,
    ) -> Vec<(Scope<'a>, &'a Limits)> {
        let (request, user) = (ran.job.request(), ran.job.user());
        let (account, mut all) =
            (request.account.as_deref(), vec![(Scope::User(user), &self.cluster.per_user)]);
        let names = [
            request.qos.as_deref().or(Some("normal")),
            partition.and_then(|own| own.qos.as_deref()),
        ];
        for qos in self.cluster.qos.iter().filter(|qos| names.contains(&Some(&qos.name))) {
            all.push((Scope::Qos(&qos.name), &qos.total));
            all.push((Scope::QosOfUser(&qos.name, user), &qos.per_user));
            all.push((Scope::QosOfAccount(&qos.name, account), &qos.per_account));
        }
        let find =
            |account: Option<&'a str>, user| self.associations.get(&(account?, user)).copied();
        let own = user.and_then(|user| find(account, Some(self.world.user_name(user))));
        let above =
            std::iter::successors(find(account, None), |own| find(own.parent.as_deref(), None));
        for Association { account, user: member, total, per_user, .. } in
            own.into_iter().chain(above)
        {
            all.push((Scope::Association(account, member.as_deref()), total));
            all.push((Scope::UserIn(account, member.is_some(), user), per_user));
        }
        all
    }
}
