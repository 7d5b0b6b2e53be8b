//! Reservations and outages that a site's own log disproves.
//!
//! An export shows a reservation with today's nodes, and not since when it has repeated. A job that could
//! not have run without those nodes, and ran all the same, shows that they were not closed.

use gridweave_core::{Cluster, Node, Partition, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::quoted;
use crate::scenario::spec::LoggedRun;
use crate::slurm_conf::{Closure, Purpose};

/// Takes out of a cluster what its folder's `calendar` gave it and `runs` disprove, and names that.
pub(super) fn drop_disproved(
    cluster: &mut Cluster,
    calendar: &[Closure],
    runs: &[LoggedRun],
) -> Vec<String> {
    let Cluster { nodes, partitions, reservations, outages, .. } = cluster;
    let pools = Pool::all(nodes, partitions, runs);
    let started_in = |closed: &[String], name: Option<&String>, at: Span, duration: Span| {
        pools
            .iter()
            .any(|pool| pool.any_needs(closed, name, pool.started_within(at, at + duration)))
    };
    let mut disproved = FxHashSet::default();
    for (name, (closed, gap)) in series(calendar) {
        let fits_no_gap = |pool: &Pool<'_>| {
            let limit = |run: &LoggedRun| {
                if run.request.no_time_limit { pool.time_limit } else { run.estimate }
            };
            pool.any_needs(closed, Some(name), pool.runs.iter().filter(|run| limit(run) >= gap))
        };
        disproved.extend(pools.iter().any(fits_no_gap).then(|| name.clone()));
    }
    for own in &*reservations {
        if !disproved.contains(&own.name)
            && started_in(&own.nodes, Some(&own.name), own.at, own.duration)
        {
            disproved.insert(own.name.clone());
        }
    }
    reservations.retain(|own| !disproved.contains(&own.name));
    let mut names =
        Vec::from_iter(disproved.iter().map(|name| format!("the reservation {}", quoted(name))));
    names.sort();
    let count =
        outages.extract_if(.., |own| started_in(&own.nodes, None, own.at, own.duration)).count();
    names.extend((count > 0).then(|| format!("{count} of its outages")));
    names
}

/// By name, the nodes of each reservation that repeats, and the longest time between two of its times.
fn series(calendar: &[Closure]) -> FxHashMap<&String, (&[String], Span)> {
    let mut times = FxHashMap::<_, Vec<&Closure>>::default();
    for closure in calendar.iter().filter(|closure| closure.every.is_some()) {
        if let Purpose::Reserved(name) = &closure.purpose {
            times.entry(name).or_default().push(closure);
        }
    }
    let longest_gap = |times: &[&Closure]| {
        let after_first =
            |time| Span::from_secs(times[0].start.duration_until(time).as_secs().max(0) as u64);
        let next_starts = times[1..].iter().map(|own| after_first(own.start)).chain(times[0].every);
        let gaps = times
            .iter()
            .zip(next_starts)
            .map(|(own, next)| next - after_first(own.end.unwrap_or(own.start)));
        gaps.max().unwrap_or_default()
    };
    times
        .into_iter()
        .map(|(name, times)| (name, (&times[0].nodes[..], longest_gap(&times))))
        .collect()
}

/// Nodes, cores and GPUs.
type Size = [u64; 3];

/// The nodes of one partition, or all, and the jobs that could use just those.
struct Pool<'a> {
    nodes: FxHashMap<&'a String, Size>,
    all: Size,
    time_limit: Span,
    /// In order of start.
    runs: Vec<&'a LoggedRun>,
}

impl<'a> Pool<'a> {
    fn all(nodes: &'a [Node], partitions: &[Partition], runs: &'a [LoggedRun]) -> Vec<Self> {
        let by_name: FxHashMap<_, _> = partitions.iter().map(|own| (&own.name, own)).collect();
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for run in runs {
            let only =
                if let [name] = &run.request.partitions[..] { by_name.get(name) } else { None };
            groups.entry(only.map(|own| &own.name)).or_default().push(run);
        }
        let pool = |(name, mut runs): (Option<&String>, Vec<&'a LoggedRun>)| {
            let partition = name.map(|name| by_name[name]);
            let named: FxHashSet<_> = partition.into_iter().flat_map(|own| &own.nodes).collect();
            let own = nodes.iter().filter(|node| named.is_empty() || named.contains(&node.name));
            let nodes: FxHashMap<_, _> =
                own.map(|node| (&node.name, [1, node.cores.0.into(), node.gpus.into()])).collect();
            runs.sort_by_key(|run| run.start);
            let time_limit = partition.and_then(|own| own.time_limit).unwrap_or(Span::LIMIT);
            Self { all: sum(nodes.values()), nodes, time_limit, runs }
        };
        groups.into_iter().map(pool).collect()
    }

    /// A job that starts in the very second in which a closure begins or ends says nothing of it.
    fn started_within(&self, from: Span, until: Span) -> impl Iterator<Item = &&'a LoggedRun> {
        let later = &self.runs[self.runs.partition_point(|run| run.start <= Some(from))..];
        later.iter().take_while(move |run| run.start < Some(until))
    }

    /// Whether one of `runs` needs some of the `closed` nodes, and has no right to them by that `name`.
    fn any_needs<'r>(
        &self,
        closed: &[String],
        name: Option<&String>,
        mut runs: impl Iterator<Item = &'r &'r LoggedRun>,
    ) -> bool {
        let lost = sum(closed.iter().filter_map(|node| self.nodes.get(node)));
        lost[0] > 0
            && runs.any(|LoggedRun { cores, request, .. }| {
                let size = [request.nodes.unwrap_or(1), *cores, request.gpus].map(u64::from);
                (name.is_none() || request.reservation.as_ref() != name)
                    && (0..3).any(|at| lost[at] > 0 && size[at] + lost[at] > self.all[at])
            })
    }
}

fn sum<'a>(sizes: impl Iterator<Item = &'a Size>) -> Size {
    sizes.fold([0; 3], |sum, size| [0, 1, 2].map(|at| sum[at] + size[at]))
}
