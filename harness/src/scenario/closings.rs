//! Entries of today's calendar that would hold logged jobs for far longer than they can have waited.

use std::collections::{BTreeMap, HashMap, HashSet};

use gridweave_core::{Cluster, Job, Site, Span, Time, World};

use crate::output::{count, duration};

/// A reservation with all its repeats, or an outage.
struct Closing<'c> {
    reservation: Option<&'c str>,
    nodes: &'c [String],
    /// The longest job that it lets start.
    gap: Span,
    end: Span,
}

/// One line for each site with such an entry. `id` gives that of the job at a position.
pub(super) fn warnings(world: &World, id: impl Fn(usize) -> String) -> Vec<String> {
    let warning = |(index, site): (usize, &Site)| {
        let cluster = site.cluster.as_deref().filter(|own| own.recorded.is_some())?;
        let jobs = || world.jobs().filter(move |job| job.home().index() == index);
        let last_end = jobs().map(|job| job.submit() + world.runtime(job.id())).max()?;
        closings(cluster, last_end - Time::ZERO).into_iter().find_map(|closing| {
            let mut open = HashMap::new();
            let mut held = jobs().filter(|&job| {
                let (request, partitions) = (job.request(), &job.request().partitions[..]);
                job.estimate() > closing.gap
                    && (closing.reservation.is_none() || request.reservation.as_deref() != closing.reservation)
                    && *open.entry(partitions).or_insert_with(|| closing.leaves(cluster, job)) < job.cores().0.into()
                    && world.job_spec(job.id()).has_run
            });
            let first = id(world.position(held.next()?.id()));
            let jobs = match held.count() as u64 {
                0 => format!("job {first}"),
                more => format!("job {first} and {} more", count(more)),
            };
            let what = closing.reservation.map_or("an outage".into(), |name| format!("reservation {name}"));
            Some(format!(
                "warning: {what} of site {} may hold {jobs}, which really ran, until {} after time 0: take it \
                 out of the site's files if it was not so at the time",
                site.name,
                duration(closing.end.as_secs_f64())
            ))
        })
    };
    world.sites().iter().enumerate().filter_map(warning).collect()
}

/// The reservations that repeat, and whatever begins about the time of a log and lasts far beyond it.
fn closings(cluster: &Cluster, log: Span) -> Vec<Closing<'_>> {
    let outlasts = |at: Span, end: Span| {
        at <= log + Span::from_hours(24) && end > log + log.max(Span::from_hours(7 * 24))
    };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    cluster.reservations.iter().for_each(|own| by_name.entry(&*own.name).or_default().push(own));
    let reservations = by_name.into_iter().filter_map(|(name, mut times)| {
        times.sort_by_key(|own| own.at);
        let (first, last) = (times[0], times[times.len() - 1]);
        let end = last.at + last.duration;
        let gaps = times.windows(2).map(|pair| pair[1].at - (pair[0].at + pair[0].duration));
        let gap = gaps.max().or(outlasts(first.at, end).then_some(Span::ZERO))?;
        Some(Closing { reservation: Some(name), nodes: &first.nodes, gap, end })
    });
    // One with no end is lifted for the jobs that need its nodes.
    let outages = cluster.outages.iter().filter_map(|own| {
        let end = own.at + own.duration;
        (outlasts(own.at, end) && end < Span::LIMIT).then_some(Closing {
            reservation: None,
            nodes: &own.nodes,
            gap: Span::ZERO,
            end,
        })
    });
    reservations.chain(outages).collect()
}

impl Closing<'_> {
    /// The cores of the job's partitions that stay open.
    fn leaves(&self, cluster: &Cluster, job: Job<'_>) -> u64 {
        let named =
            cluster.partitions.iter().filter(|own| job.request().partitions.contains(&own.name));
        let usable = HashSet::<_>::from_iter(named.flat_map(|own| &own.nodes));
        let closed = HashSet::<_>::from_iter(self.nodes);
        let open = cluster.nodes.iter().filter(|node| {
            (usable.is_empty() || usable.contains(&node.name))
                && !closed.is_empty()
                && !closed.contains(&node.name)
        });
        open.map(|node| u64::from(node.cores.0)).sum()
    }
}
