//! Taking from a failing world all that its flaw does not need.

use super::blueprint::Blueprint;
use super::flaw::Flaw;
use crate::model::{Cores, FaultKind, JobSpec, Network, Role, Site, SiteId, Span, Terms, Time};
use crate::registry::Policy;

/// Enough runs to see a flaw that shows every other time, and few enough to lose one that is rare.
const RUNS: u32 = 3;

/// One way to make a blueprint simpler, at the item of that index. False if there is no such item.
type Edit = fn(&mut Blueprint, usize) -> bool;

const EDITS: &[Edit] = &[
    |b, i| i < b.jobs.len() && b.jobs.drain(i..).count() > 0,
    |b, i| remove(&mut b.faults, i),
    |b, i| remove(&mut b.jobs, i),
    remove_site,
    |b, i| replace_policy(b, i),
    |b, i| i == 0 && set(&mut b.network, Network::default()),
    |b, i| i == 0 && set(&mut b.network.jitter, Span::ZERO),
    |b, i| i == 0 && set(&mut b.resubmit_limit, 3),
    |b, i| edit(&mut b.sites, i, |site| *site = Site::new(site.name.clone(), site.cores)),
    |b, i| edit(&mut b.sites, i, |site| site.sharing = Terms::default()),
    |b, i| edit(&mut b.sites, i, |site| (site.joins, site.leaves) = (None, None)),
    |b, i| edit(&mut b.sites, i, |site| site.set_own_policy(Role::Scheduler, None)),
    |b, i| edit(&mut b.sites, i, |site| site.cluster = None),
    |b, i| edit(&mut b.sites, i, |site| site.set_own_policy(Role::Priority, None)),
    |b, i| edit(&mut b.jobs, i, |job| job.gate = None),
    |b, i| edit(&mut b.jobs, i, |job| job.request = None),
    |b, i| i == 0 && set(&mut b.licenses, Default::default()),
    |b, i| edit(&mut b.sites, i, |site| site.cores = Cores(1)),
    |b, i| edit(&mut b.jobs, i, |job| job.locks.clear()),
    |b, i| edit(&mut b.jobs, i, |job| job.locks.truncate(job.locks.len().saturating_sub(1))),
    |b, i| edit(&mut b.jobs, i, |job| job.locks = job.locks.iter().skip(1).copied().collect()),
    |b, i| edit(&mut b.jobs, i, strip),
    |b, i| edit(&mut b.jobs, i, |job| job.cores = Cores(1)),
    |b, i| edit(&mut b.jobs, i, |job| job.submit = Time::ZERO),
];

impl Blueprint {
    /// Makes each edit that keeps the flaw, until none does.
    pub(super) fn shrink(mut self, mut flaw: Flaw) -> (Self, Flaw) {
        loop {
            let before = self.clone();
            for edit in EDITS {
                let mut index = 0;
                let mut smaller = self.clone();
                while edit(&mut smaller, index) {
                    smaller.jobs.sort_by_key(|job| job.submit);
                    let found = (smaller != self).then(|| smaller.examine(RUNS).err()).flatten();
                    match found.filter(|found| found.is_like(&flaw)) {
                        Some(found) => (self, flaw) = (smaller, found),
                        None => index += 1,
                    }
                    smaller = self.clone();
                }
            }
            if self == before {
                return (self, flaw);
            }
        }
    }
}

fn set<T>(place: &mut T, value: T) -> bool {
    *place = value;
    true
}

fn edit<T>(items: &mut [T], index: usize, change: impl FnOnce(&mut T)) -> bool {
    items.get_mut(index).map(change).is_some()
}

fn remove<T>(items: &mut Vec<T>, index: usize) -> bool {
    (index < items.len()).then(|| items.remove(index)).is_some()
}

fn strip(job: &mut JobSpec<'static>) {
    let plain = JobSpec::new(job.home, job.submit, job.runtime, job.cores);
    *job = JobSpec { locks: std::mem::take(&mut job.locks), ..plain };
}

/// Tries the simplest baselines in place of each policy.
fn replace_policy(blueprint: &mut Blueprint, index: usize) -> bool {
    const SIMPLEST: [(Role, &str); 4] = [
        (Role::Scheduler, "local"),
        (Role::Scheduler, "round-robin"),
        (Role::Discovery, "directory"),
        (Role::Mutex, "central"),
    ];
    let Some(&(role, name)) = SIMPLEST.get(index) else { return false };
    if blueprint.policies.get(role).name() != "local"
        && let Ok(policy) = Policy::new(role, name)
    {
        blueprint.policies.set(policy);
    }
    true
}

/// Removes a site with its faults and links, and gives its jobs to the first site.
fn remove_site(blueprint: &mut Blueprint, index: usize) -> bool {
    if !remove(&mut blueprint.sites, index) {
        return false;
    }
    let renumber = |site: SiteId| {
        (site.index() != index)
            .then(|| SiteId::new(site.index() - usize::from(site.index() > index)))
    };
    for job in &mut blueprint.jobs {
        job.home = renumber(job.home).unwrap_or(SiteId::new(0));
    }
    blueprint.faults.retain_mut(|fault| match &mut fault.kind {
        FaultKind::Crash(site) | FaultKind::Dishonest { site, .. } => {
            renumber(*site).map(|new| *site = new).is_some()
        }
        FaultKind::Partition(sites) => {
            *sites = sites.iter().copied().filter_map(renumber).collect();
            !sites.is_empty()
        }
    });
    let old = std::mem::take(&mut blueprint.network);
    let network = &mut blueprint.network;
    (network.latency, network.jitter, network.detection) = (old.latency, old.jitter, old.detection);
    network.bandwidth = old.bandwidth;
    for (a, b, bandwidth) in old.bandwidths() {
        if let Some((a, b)) = renumber(a).zip(renumber(b)) {
            network.set_bandwidth(a, b, bandwidth);
        }
    }
    for (a, b, latency) in old.links() {
        if let Some((a, b)) = renumber(a).zip(renumber(b)) {
            network.set_link(a, b, latency);
        }
    }
    true
}
