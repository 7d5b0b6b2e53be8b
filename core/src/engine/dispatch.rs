//! Calling the right policy at the right site, and knowing whose code runs.

use crate::catalog::layers::{DiscoveryLayer, MutexLayer, News, SchedulerLayer, Signal};
use crate::catalog::team::Team;
use crate::model::{Job, Role, SiteId, World};
use crate::policy::env::{Env, Lending};
use crate::state::{Directory, State};

/// The state and the policies that act on it.
pub(super) struct Dispatcher<'a> {
    pub(super) world: &'a World,
    pub(super) state: State,
    pub(super) team: Team,
    pub(super) directory: Directory,
    /// The role whose code runs, to blame for a panic.
    pub(super) active: Option<Role>,
    /// The site whose scheduler was called last.
    pub(super) last_scheduled: SiteId,
    /// Calls to each role for its own messages and timers, to blame for a storm.
    pub(super) calls: [u64; 3],
}

/// The lending that roles other than the scheduler are handed, and never consult.
const NO_LENDING: &Option<Box<dyn DiscoveryLayer>> = &None;

impl<'a> Dispatcher<'a> {
    pub(super) fn new(world: &'a World, state: State, team: Team) -> Self {
        Self {
            world,
            state,
            team,
            directory: Directory::new(),
            active: None,
            last_scheduled: SiteId::new(0),
            calls: [0; 3],
        }
    }

    #[inline]
    pub(super) fn scheduler<R>(
        &mut self,
        site: SiteId,
        call: impl FnOnce(&mut dyn SchedulerLayer, Env<'_>) -> R,
    ) -> R {
        (self.active, self.last_scheduled) = (Some(Role::Scheduler), site);
        let lending = &self.team.discovery;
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
            let state = &mut self.state;
            call(&mut **layer, Env { world: self.world, state, lending: NO_LENDING, site });
            self.active = None;
        }
    }

    #[inline]
    pub(super) fn mutex(&mut self, site: SiteId, call: impl FnOnce(&mut dyn MutexLayer, Env<'_>)) {
        if let Some(layer) = &mut self.team.mutex {
            self.active = Some(Role::Mutex);
            let state = &mut self.state;
            call(&mut **layer, Env { world: self.world, state, lending: NO_LENDING, site });
            self.active = None;
        }
    }

    #[inline]
    pub(super) fn signal(&mut self, role: Role, site: SiteId, signal: Signal) {
        self.calls[role as usize] += 1;
        match role {
            Role::Scheduler => self.scheduler(site, |layer, env| layer.signal(env, signal)),
            Role::Discovery => self.discovery(site, |layer, env| layer.signal(env, signal)),
            Role::Mutex => self.mutex(site, |layer, env| layer.signal(env, signal)),
        }
    }

    pub(super) fn signal_all(&mut self, site: SiteId, signal: Signal) {
        for role in [Role::Mutex, Role::Discovery, Role::Scheduler] {
            self.signal(role, site, signal);
        }
    }

    /// Discovery hears first, so that what the scheduler then asks of it is up to date.
    #[inline]
    pub(super) fn spread(&mut self, site: SiteId, job: Job<'_>, news: News<'_>) {
        self.discovery(site, |layer, env| layer.on_news(env, job, news));
        self.scheduler(site, |layer, env| layer.on_news(env, job, news));
    }

    pub(super) fn lends(&mut self, host: SiteId, home: SiteId) -> bool {
        self.active = Some(Role::Discovery);
        let lends = Lending::allows(&self.team.discovery, self.world, host, home);
        self.active = None;
        lends
    }

    #[inline]
    pub(super) fn update_directory(&mut self) {
        self.state.publications.deliver(self.state.now, &mut self.directory);
    }

    /// Shows a site's discovery policy the directory that it asked for.
    pub(super) fn show_directory(&mut self, site: SiteId, slot: u32) {
        self.update_directory();
        self.calls[Role::Discovery as usize] += 1;
        self.state.links.count_entries(self.directory.listed());
        let directory = std::mem::replace(&mut self.directory, Directory::new());
        self.discovery(site, |layer, env| layer.on_directory(env, slot, &directory));
        self.directory = directory;
    }
}
