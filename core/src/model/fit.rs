//! Whether a job can run at a site at all.

use super::cluster::Partition;
use super::ids::{Cores, SiteId};
use super::job::{Job, Needs};
use super::site::Site;
use super::time::Time;
use super::waiver::Waiver;
use super::world::World;

impl Job<'_> {
    /// Whether `site` could run it if it had nothing else to do: it has the cores and the tags, and if
    /// it has a [cluster](Site::cluster), the nodes, a partition, the licenses and room in every limit.
    ///
    /// Away from home, the [terms](crate::Terms) must also let the job leave and leave room for it,
    /// and both sites must be members. The dates of their membership are left to
    /// [`Roster::fits`](crate::Roster::fits). Clusters and terms are looked at only for a site of a [`World`](crate::World).
    #[inline(always)]
    pub fn fits(self, site: &Site) -> bool {
        self.has_what_it_needs(site)
            && site.derived.host.is_none_or(|host| {
                host.id == self.home()
                    || self.is_movable() && host.cap.is_none_or(|cap| self.most_cores(site) <= cap)
            })
    }

    /// The rules of its home's cluster from which it is excused, because it [has run](crate::JobSpec::has_run).
    pub fn waivers(self, home: &Site) -> Vec<Waiver> {
        home.derived.layout.as_ref().map_or_else(Vec::new, |layout| layout.waivers(self))
    }

    /// The partition in which it would wait at a site that it fits, or the first of them. None at a site that has
    /// no partitions.
    pub fn partition_at(self, site: &Site) -> Option<&Partition> {
        let layout =
            site.derived.layout.as_deref().filter(|own| !own.cluster.partitions.is_empty())?;
        Some(&layout.cluster.partitions[layout.first_route(self)?.partition?])
    }

    /// The most cores that it can come to hold at a site that has what it needs.
    fn most_cores(self, site: &Site) -> Cores {
        site.derived.layout.as_ref().map_or(self.cores(), |layout| layout.fit(self).most_cores)
    }

    #[inline]
    fn has_what_it_needs(self, site: &Site) -> bool {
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

impl World {
    /// Whether a job may begin to wait, or start, at a site at that time.
    #[inline]
    pub(crate) fn allows(&self, job: Job<'_>, site: SiteId, now: Time) -> bool {
        job.fits(self.site(site)) && self.are_partners(job.home(), site, now)
    }

    /// Whether the two are one site, or are both members at that time.
    #[inline]
    pub(crate) fn are_partners(&self, a: SiteId, b: SiteId, now: Time) -> bool {
        !self.has_terms() || a == b || [a, b].iter().all(|&site| self.site(site).is_member_at(now))
    }
}

/// Tells the jobs that fit no site of a world.
#[derive(Debug)]
pub(crate) struct Misfits {
    /// For each entry of the jobs' needs, the cores of the widest plain site that meets it.
    widest: Vec<Cores>,
    /// The sites that are not plain, for a cluster or for terms of sharing.
    others: Vec<SiteId>,
}

impl Misfits {
    pub(crate) fn new(world: &World) -> Self {
        let is_plain = |site: &Site| site.cluster.is_none() && site.cap().is_none();
        let mut plain: Vec<&Site> = world.sites().iter().filter(|site| is_plain(site)).collect();
        plain.sort_by_key(|site| std::cmp::Reverse(site.cores));
        let widest = |needs: &Needs| {
            let is_free = needs.site_licenses.is_empty() && !needs.is_pinned && !needs.lacks_seats;
            let mut sites = plain.iter().take_while(|_| is_free);
            sites
                .find(|site| needs.are_met_by_cores_with(&site.tags))
                .map_or(Cores(0), |site| site.cores)
        };
        let ids = (0..world.sites().len()).map(SiteId::new);
        Self {
            widest: world.workload.needs.iter().map(widest).collect(),
            others: ids.filter(|&site| !is_plain(world.site(site))).collect(),
        }
    }

    #[inline]
    pub(crate) fn contains(&self, world: &World, job: Job<'_>, fits_at_home: bool) -> bool {
        let fits = |&site: &SiteId| job.fits(world.site(site));
        job.cores() > self.widest[job.stored.needs as usize]
            && (job.needs.lacks_seats
                || !(fits_at_home || job.is_movable() && self.others.iter().any(fits)))
    }
}
