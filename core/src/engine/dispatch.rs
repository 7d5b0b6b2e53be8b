//! Calling the right policy at the right site, and knowing whose code runs.

use crate::api::env::{Env, Lending, tag_of};
use crate::model::{Job, Role, SiteId, World};
use crate::registry::filters::Gatekeepers;
use crate::registry::layers::{DiscoveryLayer, MutexLayer, News, SchedulerLayer, Signal};
use crate::registry::team::Team;
use crate::state::{Candidate, Directory, State};

/// The state and the policies that act on it.
pub(super) struct Dispatcher<'a> {
    pub(super) world: &'a World,
    pub(super) state: State,
    pub(super) team: Team,
    /// One for each discovery policy of the chain.
    directories: Vec<Directory>,
    /// The role whose code runs, to blame for a panic.
    pub(super) active: Option<Role>,
    /// The site whose scheduler was called last.
    pub(super) last_scheduled: SiteId,
    /// Calls to each role for its own messages and timers, to blame for a storm.
    pub(super) calls: [u64; 3],
}

impl<'a> Dispatcher<'a> {
    pub(super) fn new(world: &'a World, state: State, team: Team) -> Self {
        Self {
            world,
            directories: (0..state.searches.links).map(|_| Directory::new()).collect(),
            state,
            team,
            active: None,
            last_scheduled: SiteId::new(0),
            calls: [0; 3],
        }
    }

    #[inline(always)]
    pub(super) fn scheduler<R>(
        &mut self,
        site: SiteId,
        call: impl FnOnce(&mut dyn SchedulerLayer, Env<'_>) -> R,
    ) -> R {
        (self.active, self.last_scheduled) = (Some(Role::Scheduler), site);
        let lending =
            &Gatekeepers { discovery: self.team.discovery.as_deref(), filters: &self.team.filters };
        let env = Env { world: self.world, state: &mut self.state, lending, site };
        let result = call(&mut *self.team.scheduler, env);
        self.active = None;
        result
    }

    #[inline]
    pub(super) fn discovery(
        &mut self,
        site: SiteId,
        call: impl FnOnce(&mut dyn DiscoveryLayer, Env<'_>),
    ) {
        if let Some(layer) = &mut self.team.discovery {
            self.active = Some(Role::Discovery);
            let lending = &Gatekeepers { discovery: None, filters: &self.team.filters };
            call(&mut **layer, Env { world: self.world, state: &mut self.state, lending, site });
            self.active = None;
        }
    }

    #[inline]
    pub(super) fn mutex(&mut self, site: SiteId, call: impl FnOnce(&mut dyn MutexLayer, Env<'_>)) {
        if let Some(layer) = &mut self.team.mutex {
            self.active = Some(Role::Mutex);
            let lending = &Gatekeepers { discovery: None, filters: &self.team.filters };
            call(&mut **layer, Env { world: self.world, state: &mut self.state, lending, site });
            self.active = None;
        }
    }

    #[inline(always)]
    pub(super) fn signal(&mut self, role: Role, site: SiteId, signal: Signal) {
        self.calls[role as usize] += 1;
        match role {
            Role::Scheduler => self.scheduler(site, |layer, env| layer.signal(env, signal)),
            Role::Discovery => self.discovery(site, |layer, env| layer.signal(env, signal)),
            Role::Mutex => self.mutex(site, |layer, env| layer.signal(env, signal)),
            _ => unreachable!("a {role} has no messages and no timers"),
        }
    }

    pub(super) fn signal_all(&mut self, site: SiteId, signal: Signal) {
        for role in [Role::Mutex, Role::Discovery, Role::Scheduler] {
            self.signal(role, site, signal);
        }
    }

    /// The scheduler hears last, so that what it then asks of the others is up to date.
    #[inline(always)]
    pub(super) fn spread(&mut self, site: SiteId, job: Job<'_>, news: News<'_>) {
        let (world, now) = (self.world, self.state.now);
        self.team.filters.tell(site, |filter| match news {
            News::Hosted(attempt) => filter.on_hosted(job, attempt, now),
            News::Outcome(attempt) => {
                filter.on_price(attempt.site, world.site(attempt.site).price);
                filter.on_outcome(job, attempt, now);
            }
        });
        self.discovery(site, |layer, env| layer.on_news(env, job, news));
        self.scheduler(site, |layer, env| layer.on_news(env, job, news));
    }

    pub(super) fn lends(&mut self, host: SiteId, home: SiteId) -> bool {
        self.active = Some(Role::Discovery);
        let keepers =
            Gatekeepers { discovery: self.team.discovery.as_deref(), filters: &self.team.filters };
        let lends = keepers.allows(self.world, host, home, self.state.now);
        self.active = None;
        lends
    }

    /// Whether a site's filters let it send `job` to `host`.
    #[inline]
    pub(super) fn may_offer(&self, site: SiteId, job: Job<'_>, host: SiteId) -> bool {
        site == host
            || self.team.filters.agree(site, |filter| filter.offers_to(job, host, self.state.now))
    }

    /// Tells a site's filters the prices in the statuses that have reached it.
    pub(super) fn hear_prices(&mut self, site: SiteId, candidates: &[Candidate]) {
        self.team.filters.tell(site, |filter| {
            for Candidate { site, status, .. } in candidates {
                status.inspect(|status| filter.on_price(*site, status.price));
            }
        });
    }

    #[inline]
    pub(super) fn update_directory(&mut self) {
        self.state.publications.deliver(self.state.now, &mut self.directories);
    }

    /// Shows a site's discovery policy the directory that it asked for.
    pub(super) fn show_directory(&mut self, site: SiteId, slot: u32) {
        self.update_directory();
        self.calls[Role::Discovery as usize] += 1;
        let link = usize::from(tag_of(slot));
        let directory = std::mem::replace(&mut self.directories[link], Directory::new());
        self.state.links.count_entries(directory.listed());
        self.discovery(site, |layer, env| layer.on_directory(env, slot, &directory));
        self.directories[link] = directory;
    }
}
