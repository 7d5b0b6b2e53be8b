//! The worlds of the references: all sites as one machine, and messages that take no time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ids::SiteId;
use super::job::Needs;
use super::network::Network;
use super::role::Role;
use super::site::Site;
use super::time::{Span, Time};
use super::world::{Workload, World};
use crate::model::cluster::{Cluster, Node};

impl World {
    /// The same jobs on one machine that has all the cores and all the tags, no faults and no terms
    /// of sharing.
    ///
    /// Its speed, price and availability are the sites' means, weighted by cores. Its queue is
    /// served as the first site's is. If any site has nodes, it has all the nodes and licenses, and no
    /// partitions, limits or calendar.
    pub fn pooled(&self) -> Self {
        let cores = self.cores();
        let mean = |value: &dyn Fn(&Site) -> f64| {
            let weighted = self.sites.iter().map(|site| value(site) * f64::from(site.cores.0));
            weighted.sum::<f64>() / f64::from(cores.0)
        };
        let mut pool = Site::new("pooled", cores);
        pool.speed = mean(&|site| site.speed);
        pool.price = mean(&|site| site.price);
        pool.queue = self.sites[0].queue;
        pool.checkpoint = self.sites[0].checkpoint;
        for (role, _) in Role::OF_QUEUES {
            pool.set_own_policy(role, self.sites[0].own_policy(role).cloned());
        }
        pool.cluster = pooled_cluster(&self.sites).map(Arc::new);
        pool.tags = self.sites.iter().flat_map(|site| site.tags.iter().cloned()).collect();
        if self.sites.iter().any(|site| !site.availability.is_empty()) {
            let hours = (0..168).map(|hour| Time::ZERO + Span::from_hours(hour));
            let share = |hour| mean(&|site| site.speed * site.availability_at(hour)) / pool.speed;
            pool.availability = hours.map(share).collect();
        }
        pool.derive(SiteId::new(0), |_| None);
        let mut workload = Workload::clone(&self.workload);
        let mut bare = FxHashMap::default();
        for job in &mut workload.jobs {
            // What a site with only cores ignored stays ignored.
            if !pool.nodes().is_empty() && self.site(job.home).nodes().is_empty() {
                job.needs = *bare.entry(job.needs).or_insert_with(|| {
                    let needs =
                        Needs { request: None, ..workload.needs[job.needs as usize].clone() };
                    workload.needs.push(needs);
                    workload.needs.len() as u32 - 1
                });
            }
            job.home = SiteId::new(0);
        }
        Self {
            sites: Arc::new([pool]),
            workload: Arc::new(workload),
            network: Network::default(),
            faults: Vec::new(),
            has_terms: false,
            ..*self
        }
    }

    /// The same world, in which messages take no time. Jobs' inputs take as long as before.
    pub fn with_instant_messages(&self) -> Self {
        let mut network = Network::with_latency(Span::ZERO);
        (network.bandwidth, network.detection) = (self.network.bandwidth, self.network.detection);
        self.network
            .bandwidths()
            .for_each(|(a, b, bandwidth)| network.set_bandwidth(a, b, bandwidth));
        Self { network, ..self.clone() }
    }
}

/// The sites' nodes and licenses together. Among nodes, a site with only cores is one large node.
fn pooled_cluster(sites: &[Site]) -> Option<Cluster> {
    let clusters = sites.iter().filter_map(|site| site.cluster.as_deref());
    let mut pool = Cluster { passes: clusters.clone().next()?.passes, ..Cluster::default() };
    for (name, seats) in clusters.flat_map(|cluster| &cluster.licenses) {
        let total = pool.licenses.entry(name.clone()).or_default();
        *total = total.saturating_add(*seats);
    }
    if sites.iter().all(|site| site.nodes().is_empty()) {
        return Some(pool);
    }
    for site in sites {
        if site.nodes().is_empty() {
            pool.nodes.push(Node::new(site.name.clone(), site.cores));
        }
        let rename =
            |node: &Node| Node { name: format!("{}/{}", site.name, node.name), ..node.clone() };
        pool.nodes.extend(site.nodes().iter().map(rename));
    }
    Some(pool)
}
