//! Calling the right policy at the right site, and knowing whose code runs.

use super::plugins::Plugins;
use crate::api::call::{Approvals, Call, Engine, Partners, tag_of};
use crate::instances::{Notice, SchedulerLayer};
use crate::model::{Role, SiteId, World};
use crate::network::Directory;

/// The engine and the policies that act on it.
pub(super) struct Dispatcher<'a> {
    pub(super) world: &'a World,
    pub(super) engine: Engine,
    pub(super) plugins: Plugins,
    /// One for each discovery policy of the chain.
    pub(super) directories: Vec<Directory>,
    /// The role whose code runs, to blame for a panic.
    pub(super) active: Option<Role>,
    /// The site whose scheduler was called last.
    pub(super) last_scheduled: SiteId,
    /// Calls to each role for its own messages and timers, to blame for a storm.
    pub(super) calls: [u64; 3],
}

impl Dispatcher<'_> {
    #[inline(always)]
    pub(super) fn scheduler<R>(
        &mut self,
        site: SiteId,
        hook: impl FnOnce(&mut dyn SchedulerLayer, Call<'_>) -> R,
    ) -> R {
        (self.active, self.last_scheduled) = (Some(Role::Scheduler), site);
        let Plugins { scheduler, discovery, filters, .. } = &mut self.plugins;
        let approvals = &Approvals {
            discovery: discovery.as_deref().map(|layer| layer as &dyn Partners),
            filters,
        };
        let result = hook(
            &mut **scheduler,
            Call { world: self.world, engine: &mut self.engine, approvals, site },
        );
        self.active = None;
        result
    }

    #[inline(always)]
    pub(super) fn notify(&mut self, role: Role, site: SiteId, notice: Notice<'_>) {
        if role == Role::Scheduler {
            return self.scheduler(site, |layer, call| layer.notify(call, notice));
        }
        let Plugins { discovery, mutex, filters, .. } = &mut self.plugins;
        let approvals = &Approvals { discovery: None, filters };
        let call = Call { world: self.world, engine: &mut self.engine, approvals, site };
        self.active = Some(role);
        match (role, discovery, mutex) {
            (Role::Discovery, Some(layer), _) => layer.notify(call, notice),
            (Role::Mutex, _, Some(layer)) => layer.notify(call, notice),
            _ => {}
        }
        self.active = None;
    }

    /// The same for what a policy has brought on itself, or all roles hear of.
    #[inline(always)]
    pub(super) fn signal(&mut self, role: Role, site: SiteId, notice: Notice<'_>) {
        self.calls[role as usize] += 1;
        self.notify(role, site, notice);
    }

    pub(super) fn signal_all(&mut self, site: SiteId, notice: Notice<'_>) {
        for role in [Role::Mutex, Role::Discovery, Role::Scheduler] {
            self.signal(role, site, notice);
        }
    }

    /// Whether `host` takes jobs whose home is `home`.
    pub(super) fn lends(&mut self, host: SiteId, home: SiteId) -> bool {
        self.active = Some(Role::Discovery);
        let discovery = self.plugins.discovery.as_deref().map(|layer| layer as &dyn Partners);
        let approvals = Approvals { discovery, filters: &self.plugins.filters };
        let lends = approvals.lends(self.world, host, home, self.engine.fed.now());
        self.active = None;
        lends
    }

    #[inline]
    pub(super) fn update_directories(&mut self) {
        self.engine.publications.deliver(self.engine.fed.now(), &mut self.directories);
    }

    /// Shows a site's discovery policy the directory that it asked for.
    pub(super) fn show_directory(&mut self, site: SiteId, slot: u32) {
        self.update_directories();
        let directories = std::mem::take(&mut self.directories);
        let directory = &directories[usize::from(tag_of(slot))];
        self.engine.fed.links.count_entries(directory.listed());
        self.signal(Role::Discovery, site, Notice::Directory(slot, directory));
        self.directories = directories;
    }
}
