//! What the terms of sharing mean for each job, worked out once when a world is built.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

use super::bytes::Bytes;
use super::defaults::is_default;
use super::ids::{JobId, SiteId};
use super::job::{Job, Needs, StoredJob, Travel};
use super::network::Network;
use super::request::Request;
use super::site::{Host, Site};
use super::world::Workload;

/// Sets this draw apart from the others that are made from one seed.
const STREAM: u64 = 0x6d6f_7661_626c_6521;

/// Notes in the sites and the jobs' needs what the terms say of them. Gives whether there are any.
pub(super) fn bind(sites: &mut [Site], network: &Network, work: &mut Workload, seed: u64) -> bool {
    let requests = || work.needs.iter().filter_map(|needs| needs.request.as_deref());
    let has_terms = sites.iter().any(|site| !site.member || site.has_dates())
        || sites.iter().any(|site| !is_default(&site.sharing))
        || requests().any(|request| request.movable == Some(false))
        || network.limits_bandwidth() && requests().any(|request| request.data > Bytes(0));
    if !has_terms {
        return false;
    }
    for (index, site) in sites.iter_mut().enumerate() {
        let cap = Some(site.lendable_cores()).filter(|&cap| cap < site.cores);
        site.derived.host = Some(Host { id: SiteId::new(index), cap });
    }
    let travels = travels(sites, network);
    let mut bound = FxHashMap::default();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed ^ STREAM);
    // Every job draws, in the order in which jobs were added, so that no rule changes another's luck.
    let draws: Vec<f32> = work.jobs.iter().map(|_| rng.random()).collect();
    for (index, job) in work.jobs.iter_mut().enumerate() {
        let (home, needs) = (&sites[job.home.index()], &work.needs[job.needs as usize]);
        let request = needs.request.as_deref().unwrap_or_else(|| Request::none());
        let draw = draws[work.positions.get(index).map_or(index, |&position| position as usize)];
        let user = (job.user != StoredJob::NO_USER).then(|| work.users[job.user.index()].as_str());
        let is_movable = request.movable.unwrap_or_else(|| {
            let partitions = partitions(Job { id: JobId::new(index), stored: job, needs }, home);
            f64::from(draw) < home.sharing.movable
                && home.sharing.release(user, &partitions, job.cores)
        });
        let (is_pinned, travel) = (!is_movable || !home.member, &travels[job.home.index()]);
        job.needs =
            *bound.entry((job.needs, is_pinned, Arc::as_ptr(travel))).or_insert_with(|| {
                let own = work.needs[job.needs as usize].clone();
                work.needs.push(Needs { is_pinned, travel: Some(travel.clone()), ..own });
                work.needs.len() as u32 - 1
            });
    }
    true
}

/// The partitions that a job names, and the one that its home gives it, if the terms speak of any.
fn partitions<'a>(job: Job<'a>, home: &'a Site) -> Vec<&'a String> {
    if home.sharing.movable_partitions.is_none() && home.sharing.pinned_partitions.is_empty() {
        return Vec::new();
    }
    let (named, all) =
        (&job.request().partitions, home.cluster.iter().flat_map(|own| &own.partitions));
    let default = || all.clone().find(|partition| partition.default).filter(|_| named.is_empty());
    named
        .iter()
        .chain(job.partition_at(home).or_else(default).map(|partition| &partition.name))
        .collect()
}

/// That of each site's jobs. Sites that are alike share one.
fn travels(sites: &[Site], network: &Network) -> Vec<Arc<Travel>> {
    let mut links = vec![BTreeMap::new(); sites.len()];
    for (a, b, bandwidth) in network.bandwidths() {
        links[a.index()].insert(b, bandwidth);
        links[b.index()].insert(a, bandwidth);
    }
    let mut known = FxHashMap::default();
    let travel = |(site, links): (&Site, _)| {
        let slowdown_bits = site.sharing.remote_slowdown.to_bits();
        let travel = Travel { slowdown_bits, bandwidth: network.bandwidth, links };
        known.entry(travel).or_insert_with_key(|travel| Arc::new(travel.clone())).clone()
    };
    sites.iter().zip(links).map(travel).collect()
}
