//! What a site knows of the others as hosts for its jobs.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use rand::RngExt;

use crate::{Context, Cores, Job, Roster, SiteId, Status, Time};

/// How many sites are drawn in search of one that qualifies.
pub(super) const DRAWS: usize = 16;

#[derive(Clone)]
pub(super) struct Hosts {
    /// The running total of the cores that sites lend.
    cores_up_to: Arc<[u32]>,
    /// The most cores that any site lends.
    widest: Cores,
    /// Those that have failed a job or lied.
    shunned: BTreeSet<SiteId>,
    /// Those that had free cores when they were last heard of, the latest last.
    roomy: VecDeque<(SiteId, Status)>,
    memory: usize,
}

impl Hosts {
    pub(super) fn new(roster: Roster<'_>, smallest: Cores, memory: usize) -> Self {
        let lent = |site| {
            let lends = roster.is_member(site) && roster.cores(site) >= smallest;
            if lends { roster.lendable_cores(site) } else { Cores(0) }
        };
        let add = |total: &mut u32, site| {
            *total += lent(site).0;
            Some(*total)
        };
        let widest = roster.sites().map(lent).max().unwrap_or_default();
        let cores_up_to = roster.sites().scan(0, add).collect();
        Self { cores_up_to, widest, shunned: BTreeSet::new(), roomy: VecDeque::new(), memory }
    }

    /// False if the terms keep a job at home, or no site lends as many cores as it needs.
    pub(super) fn may_take(&self, job: Job<'_>) -> bool {
        job.is_movable() && job.cores() <= self.widest
    }

    /// The owner of a core that is drawn from all that are lent, unless that site is of no use.
    pub(super) fn draw<R, M, T>(&self, cx: &mut Context<'_, R, M, T>) -> Option<SiteId> {
        let total = *self.cores_up_to.last().filter(|&&total| total > 0)?;
        let core = cx.rng().random_range(0..total);
        let site = SiteId::new(self.cores_up_to.partition_point(|&total| total <= core));
        (site != cx.here() && cx.is_reachable(site) && !self.shuns(site)).then_some(site)
    }

    pub(super) fn shun(&mut self, site: SiteId) {
        self.shunned.insert(site);
        self.forget(site);
    }

    pub(super) fn shuns(&self, site: SiteId) -> bool {
        self.shunned.contains(&site)
    }

    pub(super) fn forget(&mut self, site: SiteId) {
        self.roomy.retain(|&(other, _)| other != site);
    }

    pub(super) fn hear(&mut self, site: SiteId, status: Status) {
        self.forget(site);
        if status.free > Cores(0) && !self.shuns(site) {
            self.roomy.push_back((site, status));
            self.roomy.drain(..self.roomy.len().saturating_sub(self.memory));
        }
    }

    /// The roomiest of those for which `will_do` holds. The job is counted as having gone there.
    pub(super) fn take_room(
        &mut self,
        job: Job<'_>,
        now: Time,
        will_do: impl Fn(SiteId) -> bool,
    ) -> Option<SiteId> {
        let open = self
            .roomy
            .iter_mut()
            .filter(|(site, status)| will_do(*site) && status.starts_now(job, now));
        let (site, status) = open.max_by_key(|(_, status)| status.free)?;
        status.add(job, now);
        Some(*site)
    }
}
