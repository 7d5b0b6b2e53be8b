//! Each site's queue, whether it is up, and whether anything has happened there.

mod deferred;

use std::collections::{BTreeMap, VecDeque};

use self::deferred::Deferred;
use crate::agenda::{Agenda, Event};
use crate::model::{Fault, FaultKind, Report, Role, SiteId, Time, World};
use crate::queue::{Queue, QueuePolicies};

/// The queue policies of the sites that have one.
pub(crate) type Orders = BTreeMap<SiteId, QueuePolicies>;

#[derive(Debug)]
struct SiteState {
    queue: Queue,
    /// How many crashes hold it down.
    crashes: u32,
    /// Counts the jobs that came, started or ended here.
    changes: u32,
    needs_pass: bool,
    /// Whether it is in the list of sites to tell of a change.
    is_changed: bool,
    /// Whether more has happened than that the time for a pass came.
    has_news: bool,
    /// Background timers that wait for a change.
    sleeping: Vec<(Role, u32)>,
    deferred: Deferred,
}

#[derive(Debug)]
pub(crate) struct Sites {
    sites: Vec<SiteState>,
    changed: VecDeque<SiteId>,
    /// Those whose time for a pass has come. They go last, so that an idle pass reorders no sites.
    woken: VecDeque<SiteId>,
    /// The faults that make each site dishonest, up to the last site that has one.
    dishonesty: Vec<Vec<Fault>>,
    /// The crashes of all sites, so that a run with none need not look at each.
    crashes: u32,
}

impl Sites {
    pub(crate) fn new(world: &World, mut orders: Orders) -> Self {
        let state = |site: SiteId| SiteState {
            queue: Queue::new(world, site, orders.remove(&site).unwrap_or_default()),
            has_news: false,
            crashes: 0,
            changes: 0,
            needs_pass: false,
            is_changed: false,
            sleeping: Vec::new(),
            deferred: Deferred::default(),
        };
        let sites = (0..world.sites().len()).map(SiteId::new).map(state).collect();
        let mut dishonesty = Vec::new();
        for fault in world.faults() {
            if let FaultKind::Dishonest { site, .. } = fault.kind {
                dishonesty.resize(dishonesty.len().max(site.index() + 1), Vec::new());
                dishonesty[site.index()].push(fault.clone());
            }
        }
        Self { sites, changed: VecDeque::new(), woken: VecDeque::new(), dishonesty, crashes: 0 }
    }

    #[inline]
    pub(crate) fn queue(&mut self, site: SiteId) -> &mut Queue {
        &mut self.sites[site.index()].queue
    }

    /// The site and the role of the policy of a queue that was running when the run stopped.
    pub(crate) fn in_queue_policy(&self) -> Option<(SiteId, Role)> {
        let active = |(index, site): (usize, &SiteState)| {
            Some((SiteId::new(index), site.queue.active_role()?))
        };
        self.sites.iter().enumerate().find_map(active)
    }

    pub(crate) fn looks(&self) -> u64 {
        self.sites.iter().map(|site| site.queue.looks()).sum()
    }

    /// Adds the metrics of the queues' policies.
    pub(crate) fn report(&mut self, report: &mut Report) {
        self.sites.iter_mut().for_each(|site| site.queue.report(report));
    }

    #[inline]
    pub(crate) fn mark_start(&mut self, site: SiteId) {
        self.sites[site.index()].has_news = true;
    }

    /// The site's queue or running jobs have changed, so a pass is due.
    #[inline]
    pub(crate) fn mark_changed(&mut self, site: SiteId, agenda: &mut Agenda) {
        let state = &mut self.sites[site.index()];
        (state.has_news, state.needs_pass) = (true, true);
        if !std::mem::replace(&mut state.is_changed, true) {
            self.changed.push_back(site);
        }
        self.wake_timers(site, agenda);
    }

    /// A pass is due, though nothing may have changed.
    #[inline]
    pub(crate) fn request_pass(&mut self, site: SiteId) {
        self.sites[site.index()].needs_pass = true;
        self.woken.push_back(site);
    }

    /// The next site to tell of a change. It cannot come up again before [`Self::mark_told`].
    #[inline]
    pub(crate) fn next_changed(&mut self) -> Option<SiteId> {
        self.changed.pop_front().or_else(|| {
            let site = self.woken.pop_front()?;
            self.sites[site.index()].is_changed = true;
            Some(site)
        })
    }

    /// Gives whether there is anything to tell.
    #[inline]
    pub(crate) fn mark_told(&mut self, site: SiteId) -> bool {
        let state = &mut self.sites[site.index()];
        state.is_changed = false;
        std::mem::take(&mut state.has_news)
    }

    /// Whether a pass is due, and the site is up to make it. If so, it is taken as made.
    #[inline]
    pub(crate) fn take_pass(&mut self, site: SiteId) -> bool {
        let state = &mut self.sites[site.index()];
        state.crashes == 0 && std::mem::take(&mut state.needs_pass)
    }

    /// A job has come to the site, or started or ended there, so its background timers wake.
    #[inline]
    pub(crate) fn wake_timers(&mut self, site: SiteId, agenda: &mut Agenda) {
        let state = &mut self.sites[site.index()];
        state.changes = state.changes.wrapping_add(1);
        if !state.sleeping.is_empty() {
            for (role, slot) in state.sleeping.drain(..) {
                agenda.add(agenda.now(), site, Event::Timer { role, slot });
            }
        }
    }

    /// A count that moves whenever a job comes, starts or ends there.
    pub(crate) fn changes(&self, site: SiteId) -> u32 {
        self.sites[site.index()].changes
    }

    /// Keeps a background timer until the next change.
    #[inline]
    pub(crate) fn put_to_sleep(&mut self, site: SiteId, role: Role, slot: u32) {
        self.sites[site.index()].sleeping.push((role, slot));
    }

    #[inline]
    pub(crate) fn is_down(&self, site: SiteId) -> bool {
        self.crashes > 0 && self.sites[site.index()].crashes > 0
    }

    pub(crate) fn crash(&mut self, site: SiteId) {
        self.crashes += 1;
        self.sites[site.index()].crashes += 1;
    }

    /// Keeps an event for the site's restart.
    pub(crate) fn defer(&mut self, site: SiteId, event: Event) {
        self.sites[site.index()].deferred.push(event);
    }

    /// Ends one crash. If no other holds the site down, this gives the events that waited.
    pub(crate) fn recover(&mut self, site: SiteId) -> Option<Deferred> {
        let state = &mut self.sites[site.index()];
        self.crashes -= 1;
        state.crashes -= 1;
        (state.crashes == 0).then(|| std::mem::take(&mut state.deferred))
    }

    #[inline]
    pub(crate) fn overstates(&self, site: SiteId, now: Time) -> bool {
        self.dishonesty(site, now).any(|(overstates, _)| overstates)
    }

    /// The chance that the site fails a guest that starts now.
    #[inline]
    pub(crate) fn failure_rate(&self, site: SiteId, now: Time) -> f64 {
        self.dishonesty(site, now).map(|(_, rate)| rate).fold(0.0, f64::max)
    }

    /// Whether it overstates, and its failure rate, for each fault that makes it dishonest now.
    #[inline]
    fn dishonesty(&self, site: SiteId, now: Time) -> impl Iterator<Item = (bool, f64)> {
        let faults = self.dishonesty.get(site.index()).map_or(&[][..], Vec::as_slice).iter();
        faults.filter(move |fault| (fault.at..fault.end()).contains(&now)).filter_map(|fault| {
            let FaultKind::Dishonest { overstates, failure_rate, .. } = fault.kind else {
                return None;
            };
            Some((overstates, failure_rate))
        })
    }
}
