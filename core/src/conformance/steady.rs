//! A steady load, under which a job can starve.

use std::collections::BTreeMap;

use super::blueprint::Blueprint;
use crate::model::{Ending, JobSpec, Network, Role, Site, SiteId, Span, Time, World};
use crate::registry::Policies;
use crate::sim::{Breach, BreachKind, Outcome};

/// How many jobs of the stream come to each site.
const STREAM: u64 = 200;

/// A job is not said to starve unless this many later ones have passed it.
const FEWEST_PASSERS: usize = 150;

const LOCKS: [&str; 2] = ["tape", "scope"];

impl Blueprint {
    /// Small jobs overlap, so that no site is ever empty and the two locks are never both free, though
    /// each has time to spare. One early job needs a whole site, and in every other world both locks.
    pub(super) fn steady(seed: u64, policies: Policies, length: u64) -> Self {
        let (count, has_locks) = (1 + seed % 3, seed.is_multiple_of(2));
        let sites = (0..count).map(|index| Site::new(format!("s{index}"), 4)).collect();
        let (tick, mut jobs) = (Span::from_mins(1), Vec::new());
        for step in 0..STREAM * length {
            for site in 0..count {
                let runtime = tick * if site == 0 { 3 } else { 5 } / 2;
                let mut job =
                    JobSpec::new(SiteId::new(site as usize), Time::ZERO + tick * step, runtime, 1);
                job.locks.extend((has_locks && site == 0).then_some(LOCKS[step as usize % 2]));
                jobs.push(job);
            }
        }
        let mut large = JobSpec::new(SiteId::new(0), Time::ZERO + tick * 2, tick * 3, 4);
        large.locks.extend(LOCKS.into_iter().filter(|_| has_locks));
        jobs.insert(3 * count as usize, large);
        let (network, faults, licenses) = (Network::default(), Vec::new(), BTreeMap::new());
        Self { seed, policies, sites, jobs, network, faults, licenses, resubmit_limit: 3 }
    }
}

/// Finds a job that came at the start, and began only when no more came, though most later jobs ran.
pub(super) fn starvation(world: &World, policies: &Policies, outcome: &Outcome) -> Option<Breach> {
    let mut schemas = policies.all().iter().map(|policy| &policy.info().schema);
    let is_ordered =
        |site: &Site| site.own_policy(Role::Priority).is_some() || site.cluster.is_some();
    if schemas.any(|schema| schema["x-may-starve"] == true) || world.sites().iter().any(is_ordered)
    {
        return None;
    }
    let (first, last) = (world.jobs().next()?.submit(), world.jobs().next_back()?.submit());
    let early = outcome
        .records
        .iter()
        .take_while(|own| world.job(own.job).submit() - first < (last - first) / 50);
    let mut late = early.filter(|own| {
        own.ending == Ending::Completed && own.start > last && !world.job(own.job).has_gate()
    });
    let record = late.next()?;
    let later = &outcome.records[record.job.index() + 1..];
    let passers = later.iter().filter(|other| other.start < record.start).count();
    if passers < FEWEST_PASSERS.max(later.len() * 9 / 10) {
        return None;
    }
    let is_of_locks = world.job(record.job).submit() + record.lock_wait > last;
    let (role, need) =
        if is_of_locks { (Role::Mutex, "its locks") } else { (Role::Scheduler, "cores") };
    let breach = Breach {
        at: record.start,
        jobs: vec![record.job],
        detail: format!(
            "job {} got {need} only when jobs stopped coming, after {passers} later ones had started",
            world.position(record.job) + 1
        ),
        ..Breach::new(BreachKind::Starvation, Some(role), policies, outcome.metrics.seed)
    };
    // A queue order or a filter is tried only beside the usual scheduler, which starves nobody.
    let optional = policies.all().iter().find(|policy| policy.role().info().usual.is_none());
    Some(optional.into_iter().filter(|_| !is_of_locks).fold(breach, Breach::by))
}
