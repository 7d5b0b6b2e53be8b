//! Whether a job can run at a site at all.

use super::ids::{Cores, SiteId};
use super::job::{Job, Needs};
use super::site::Site;
use super::world::World;

impl Job<'_> {
    /// Whether `site` could run it if it had nothing else to do: it has the cores and the tags, and if
    /// it has a [cluster](Site::cluster), the nodes, a partition, the licenses and room in every limit.
    ///
    /// A cluster is looked at only for a site of a [`World`](crate::World).
    #[inline]
    pub fn fits(self, site: &Site) -> bool {
        match &site.derived.layout {
            None => {
                self.cores() <= site.cores
                    && self.needs.are_met_by_cores_with(&site.tags)
                    && self.needs.site_licenses.is_empty()
            }
            Some(layout) => layout.fits(self),
        }
    }
}

/// Tells the jobs that fit no site of a world.
#[derive(Debug)]
pub(crate) struct Misfits {
    /// For each entry of the jobs' needs, the cores of the widest site without a cluster that meets it.
    widest: Vec<Cores>,
    clusters: Vec<SiteId>,
}

impl Misfits {
    pub(crate) fn new(world: &World) -> Self {
        let mut plain: Vec<&Site> =
            world.sites().iter().filter(|site| site.cluster.is_none()).collect();
        plain.sort_by_key(|site| std::cmp::Reverse(site.cores));
        let widest = |needs: &Needs| {
            let mut sites = plain.iter().filter(|_| needs.site_licenses.is_empty());
            sites
                .find(|site| needs.are_met_by_cores_with(&site.tags))
                .map_or(Cores(0), |site| site.cores)
        };
        let ids = (0..world.sites().len()).map(SiteId::new);
        Self {
            widest: world.workload.needs.iter().map(widest).collect(),
            clusters: ids.filter(|&site| world.site(site).cluster.is_some()).collect(),
        }
    }

    #[inline]
    pub(crate) fn contains(&self, world: &World, job: Job<'_>) -> bool {
        let fits = |&site: &SiteId| job.fits(world.site(site));
        job.cores() > self.widest[job.stored.needs as usize]
            && !fits(&job.home())
            && !self.clusters.iter().any(fits)
    }
}
