//! What clusters and gates promise, recounted from a run's records.

use crate::metrics::JobRecord;
use crate::model::{Allocation, Cluster, Ending, Milestone, Span, Time, World};
use crate::sim::Outcome;

/// The recount is quadratic in the jobs.
const MOST_JOBS: usize = 2000;

/// The first promise that the jobs' last attempts break, in words.
pub(super) fn broken_promise(world: &World, outcome: &Outcome) -> Option<String> {
    if world.gates().is_empty() && outcome.allocations.is_empty()
        || outcome.records.len() > MOST_JOBS
    {
        return None;
    }
    let ran = || outcome.records.iter().filter(|record| record.ending != Ending::Rejected);
    ran().find_map(|record| {
        let is_beside = |other: &&JobRecord| {
            other.site == record.site && (other.start..other.end).contains(&record.start)
        };
        let flaw = passed_its_gate_early(world, outcome, record).or_else(|| {
            let cluster = world.site(record.site).cluster.as_deref()?;
            let beside: Vec<&JobRecord> = ran().filter(is_beside).collect();
            overfilled(world, outcome, cluster, &beside)
                .or_else(|| trespassed(world, outcome, cluster, record))
        })?;
        Some(format!("when job {} started at {}, {flaw}", record.job.index() + 1, record.start))
    })
}

fn passed_its_gate_early(
    world: &World,
    outcome: &Outcome,
    record: &JobRecord,
) -> Option<&'static str> {
    let gate = world.gates().get(&record.job)?;
    let is_unmet = |&(other, milestone): &(usize, Milestone)| {
        let other = &outcome.records[other];
        match milestone {
            // An earlier attempt may have been the start that it waited for.
            Milestone::Start => {
                other.resubmissions + other.evictions == 0 && other.start > record.start
            }
            Milestone::End => other.end > record.start,
            Milestone::Success => other.end > record.start || other.ending != Ending::Completed,
        }
    };
    let is_sibling = |other: &&JobRecord| {
        (other.start..other.end).contains(&record.start)
            && world.gates().get(&other.job).is_some_and(|own| own.throttle == gate.throttle)
    };
    if gate.after.iter().any(is_unmet) || gate.not_before.is_some_and(|time| time > record.start) {
        return Some("what it waits for had not happened");
    }
    let (_, limit) = gate.throttle?;
    (outcome.records.iter().filter(is_sibling).count() > limit as usize)
        .then_some("its array passed its throttle")
}

/// Whether the jobs that run side by side hold more than there is.
fn overfilled(
    world: &World,
    outcome: &Outcome,
    cluster: &Cluster,
    beside: &[&JobRecord],
) -> Option<&'static str> {
    let held: Vec<&Allocation> =
        beside.iter().filter_map(|record| outcome.allocations.get(&record.job)).collect();
    // A job of several nodes does not say how it is split, so whole sets of nodes are checked.
    let overfills = |set: &Allocation| {
        let within =
            || held.iter().filter(|other| other.nodes.iter().all(|node| set.nodes.contains(node)));
        let nodes = || set.nodes.iter().map(|&node| &cluster.nodes[node]);
        within().map(|own| own.cores.0).sum::<u32>() > nodes().map(|node| node.cores.0).sum()
            || within().map(|own| own.gpus).sum::<u32>() > nodes().map(|node| node.gpus).sum()
            || within().map(|own| own.memory.0).sum::<u64>()
                > nodes().filter_map(|node| node.memory).map(|all| all.0).sum()
    };
    if held.iter().any(|set| !set.nodes.is_empty() && overfills(set)) {
        return Some("some nodes held more than they have");
    }
    let jobs = || beside.iter().map(|record| world.job(record.job));
    let lacks_seats = |(name, &seats): (&String, &u32)| {
        jobs().filter_map(|job| job.request().licenses.get(name)).sum::<u32>() > seats
    };
    if cluster.licenses.iter().any(lacks_seats) {
        return Some("a license had more holders than seats");
    }
    let limit = cluster.per_user.jobs? as usize;
    jobs()
        .any(|job| jobs().filter(|other| other.user() == job.user()).count() > limit)
        .then_some("a user ran more jobs than the limit")
}

/// Whether a job started on a node that was down, or reserved for others.
fn trespassed(
    world: &World,
    outcome: &Outcome,
    cluster: &Cluster,
    record: &JobRecord,
) -> Option<&'static str> {
    let nodes = &outcome.allocations.get(&record.job)?.nodes;
    let covers = |at: Span, duration: Span, names: &[String]| {
        (at..at + duration).contains(&(record.start - Time::ZERO))
            && nodes
                .iter()
                .any(|&node| names.is_empty() || names.contains(&cluster.nodes[node].name))
    };
    let own = world.job(record.job).request().reservation.as_ref();
    let is_down =
        cluster.outages.iter().any(|outage| covers(outage.at, outage.duration, &outage.nodes));
    let is_taken = own.is_none()
        && cluster.reservations.iter().any(|other| covers(other.at, other.duration, &other.nodes));
    (is_down || is_taken).then_some("one of its nodes was down or reserved")
}
