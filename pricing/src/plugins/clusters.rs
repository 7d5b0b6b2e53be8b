//! Chapter 5 as a discovery policy: choose a group of like sites, and let the scheduler allocate
//! within it.

use std::cmp::Ordering;
use std::rc::Rc;

use gridweave_core::{
    Candidate, Directory, Discovery, DiscoveryContext, Job, Listing, ParameterError, Query, Setup,
    SiteId, register,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clustering::{Clusters, SystemGraph};

/// A site is linked to this many of the next more capable ones, which in all but the largest
/// federations is every one.
const NEIGHBORS: usize = 256;

/// Groups sites by capacity and latency, and proposes the group with the most room.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Parameters {
    /// How many groups to aim for; 0 is the square root of the number of sites. No group has more
    /// than twice its even share of sites, which can leave a few more.
    groups: u32,
    /// How much latency counts against capacity when sites are grouped.
    #[schemars(range(min = 0.0, max = 1e6))]
    link_weight: f64,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { groups: 0, link_weight: 1.0 }
    }
}

register!(discovery, "clusters", Parameters, build = Parameters::build);

impl Parameters {
    fn build(&self, setup: &mut Setup) -> Result<Vec<GroupTable>, ParameterError> {
        let clusters = self.cluster(setup).map_err(|error| ParameterError::new("groups", error))?;
        let ids = |group: &Vec<usize>| group.iter().copied().map(SiteId::new).collect();
        let groups: Rc<[Vec<SiteId>]> = clusters.groups().iter().map(ids).collect();
        Ok(setup.each_site(|site| GroupTable {
            own: groups.iter().position(|group| group.binary_search(&site).is_ok()),
            groups: Rc::clone(&groups),
        }))
    }

    fn cluster(&self, setup: &Setup) -> Result<Clusters, crate::Error> {
        let rates: Vec<f64> =
            setup.sites().iter().map(|site| f64::from(site.cores.0) * site.speed).collect();
        let mut order: Vec<usize> = (0..rates.len()).collect();
        order.sort_by(|&a, &b| rates[a].total_cmp(&rates[b]));
        let latency = |a, b| setup.roster().latency(SiteId::new(a), SiteId::new(b)).as_secs_f64();
        let links = order.iter().enumerate().flat_map(|(rank, &a)| {
            order[rank + 1..].iter().take(NEIGHBORS).map(move |&b| (a, b, latency(a, b)))
        });
        let groups = if self.groups == 0 { rates.len().isqrt() } else { self.groups as usize };
        SystemGraph::new(&rates, links)?
            .with_link_weight(self.link_weight)?
            .with_max_size(2 * rates.len().div_ceil(groups))?
            .cluster(groups)
    }
}

/// The table of section 5.2. Its members are fixed, and their load is read from the directory.
struct GroupTable {
    groups: Rc<[Vec<SiteId>]>,
    own: Option<usize>,
}

/// How a group stands for one query. Greater is better.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
struct Standing {
    /// It is the asker's group, and can start the job at once.
    idle_nearby: bool,
    /// Its idle rate if it has any; else minus the time that it needs to clear its queues.
    room: f64,
}

impl GroupTable {
    /// None if no member could take the job.
    fn standing(
        &self,
        cx: &DiscoveryContext<Self>,
        group: usize,
        query: Query,
        directory: &Directory,
    ) -> Option<Standing> {
        let (job, refusers) = (query.job().map(|job| cx.job(job)), cx.refusers(query));
        let usable = |Listing { site, .. }: &&Listing| {
            *site != cx.here()
                && cx.is_reachable(*site)
                && job.is_none_or(|job| cx.roster().fits(job, *site))
                && !refusers.contains(site)
        };
        let (mut idle, mut queued, mut cores, mut idle_nearby) = (0.0, 0.0, 0.0, false);
        for Listing { status, .. } in self.members(group, directory).filter(usable) {
            let starts = |job: Job| status.starts_now(job, cx.now());
            if job.map_or(status.queued_jobs == 0, starts) {
                idle += f64::from(status.free.0) * status.speed;
                idle_nearby = job.is_some() && self.own == Some(group);
            }
            queued += status.queued_work;
            cores += f64::from(status.cores.0);
        }
        let room = if idle > 0.0 { idle } else { -queued / cores };
        (cores > 0.0).then_some(Standing { idle_nearby, room })
    }

    fn members<'a>(
        &'a self,
        group: usize,
        directory: &'a Directory,
    ) -> impl Iterator<Item = &'a Listing> {
        self.groups[group].iter().filter_map(|&site| directory.get(site))
    }
}

impl Discovery for GroupTable {
    type Message = ();
    type Timer = Query;

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        cx.query_directory(query);
    }

    /// Each search that comes to nothing doubles the number of groups in the answer.
    fn on_directory(&mut self, cx: &mut DiscoveryContext<Self>, query: Query, all: &Directory) {
        let stand = |group| Some((self.standing(cx, group, query, all)?, group));
        let own = self.own.and_then(stand);
        let others = (0..self.groups.len()).filter(|&group| Some(group) != self.own);
        // If the asker's group is the whole answer, it only matters whether there is another.
        let is_settled = query.round() == 0 && own.is_some_and(|(own, _)| own.idle_nearby);
        let others = others.filter_map(stand).take(if is_settled { 1 } else { usize::MAX });
        let mut ranked: Vec<_> = others.chain(own).collect();
        ranked.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(Ordering::Equal).then(a.1.cmp(&b.1)));
        let wanted = 1 << query.round().min(20);
        let members = ranked.iter().take(wanted).flat_map(|&(_, group)| self.members(group, all));
        let candidates =
            members.map(|member| Candidate::new(member.site).with_status(member.status));
        if wanted < ranked.len() {
            cx.answer_partly(query, candidates);
        } else {
            cx.answer(query, candidates);
        }
    }

    fn on_start(&mut self, cx: &mut DiscoveryContext<Self>) {
        cx.publish();
    }

    fn on_change(&mut self, cx: &mut DiscoveryContext<Self>) {
        cx.publish();
    }
}
