//! What a factory knows when it builds a policy for each site.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::api::Roster;
use crate::chance::{FactorySeed, Randomness};
use crate::model::{LockId, Role, Site, SiteId, World};

/// The federation as its administrators know it before any job runs.
///
/// Hand each instance only what its site would be configured with: what changes during a run must
/// travel in messages.
#[derive(Debug)]
pub struct Setup<'w> {
    world: &'w World,
    /// The indexes of the sites that need an instance.
    served: Range<usize>,
    pub(crate) warnings: Vec<String>,
    /// The `Policy` that was given to `wrap`. Its type is erased, since a policy's factory takes a `Setup`.
    pub(super) wrapped: Option<Box<dyn Any>>,
    /// The seed of the run, and the role that is being built.
    pub(crate) chance: (FactorySeed, Role),
    showed_sites: AtomicBool,
    showed_lock_requests: AtomicBool,
}

impl<'w> Setup<'w> {
    pub(crate) fn new(world: &'w World) -> Self {
        let (showed_sites, showed_lock_requests) = Default::default();
        let (served, warnings) = (0..world.sites().len(), Vec::new());
        let chance = (FactorySeed::default(), Role::Scheduler);
        Self { world, served, warnings, wrapped: None, chance, showed_sites, showed_lock_requests }
    }

    /// For the policy of one site's queue.
    pub(crate) fn of_site(world: &'w World, site: SiteId) -> Self {
        Self { served: site.index()..site.index() + 1, ..Self::new(world) }
    }

    /// The sites that need an instance.
    pub(crate) fn served(&self) -> &'w [Site] {
        &self.world.sites()[self.served.clone()]
    }

    pub(crate) fn showed_sites(&self) -> bool {
        self.showed_sites.load(Ordering::Relaxed)
    }

    pub(crate) fn showed_lock_requests(&self) -> bool {
        self.showed_lock_requests.load(Ordering::Relaxed)
    }

    /// The federation's members.
    pub fn roster(&self) -> Roster<'w> {
        Roster { world: self.world, now: None }
    }

    /// Every site, in order of id. A site's price is private to it: the conformance kit reports a
    /// policy whose instance at one site depends on the price of another.
    pub fn sites(&self) -> &'w [Site] {
        self.showed_sites.store(true, Ordering::Relaxed);
        self.world.sites()
    }

    /// Makes one value for each site that needs an instance, in order of id. That is every site,
    /// except for a policy of a queue, which is built for one site at a time.
    pub fn each_site<P>(&self, make: impl FnMut(SiteId) -> P) -> Vec<P> {
        self.served.clone().map(SiteId::new).map(make).collect()
    }

    /// A random stream for a site's instance, for the roles whose methods get no context.
    pub fn randomness(&self, site: SiteId) -> Randomness {
        self.chance.0.of(site, self.chance.1)
    }

    /// How many different locks there are. Their ids are dense.
    pub fn lock_count(&self) -> usize {
        self.world.lock_count()
    }

    /// The name of a lock.
    pub fn lock_name(&self, lock: LockId) -> &'w str {
        self.world.lock_name(lock)
    }

    /// How many seats a lock has: one, unless it is a license.
    pub fn seats(&self, lock: LockId) -> u32 {
        self.world.seats(lock)
    }

    /// For each site, the different sets of locks that its jobs ask for together.
    ///
    /// It stands for the administrators' list of who uses what, with which a mutex policy may be
    /// configured. The conformance kit reports a policy of another role that reads it.
    pub fn lock_requests(&self) -> Vec<BTreeSet<&'w [LockId]>> {
        self.showed_lock_requests.store(true, Ordering::Relaxed);
        let mut sets = vec![BTreeSet::new(); self.world.sites().len()];
        for job in self.world.jobs().filter(|job| !job.locks().is_empty()) {
            sets[job.home().index()].insert(job.locks());
        }
        sets
    }

    /// Tells the user something about this run, such as a step that was skipped for its size.
    pub fn warn(&mut self, text: impl Display) {
        self.warnings.push(text.to_string());
    }
}
