//! The policies of a run, built for its world.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::choice::Policy;
use super::error::ParameterError;
use super::factory::Built;
use super::layers::{DiscoveryLayer, MutexLayer, SchedulerLayer};
use super::orders;
use super::policies::Policies;
use super::setup::Setup;
use crate::model::{Role, SiteId, Time, World};
use crate::policy::Report;

/// The three policies of a run. A role that cannot matter to it has none.
pub(crate) struct Team {
    pub(crate) scheduler: Box<dyn SchedulerLayer>,
    pub(crate) discovery: Option<Box<dyn DiscoveryLayer>>,
    pub(crate) mutex: Option<Box<dyn MutexLayer>>,
    pub(crate) warnings: Vec<String>,
    /// The roles whose factories saw every site, and so may have read its price.
    pub(crate) price_readers: Vec<Role>,
    /// A role other than the mutex policy whose factory read the future requests for locks.
    pub(crate) foreseer: Option<Role>,
}

impl Team {
    /// `blinds` names a role whose instances are each shown false prices for the other sites.
    pub(crate) fn build(
        world: &World,
        policies: &Policies,
        seed: u64,
        blinds: Option<Role>,
    ) -> Result<Self, RunError> {
        let (mut scheduler, mut discovery, mut mutex) = (None, None, None);
        let (mut warnings, mut price_readers, mut foreseer) = (Vec::new(), Vec::new(), None);
        for role in Role::ALL.into_iter().filter(|&role| policies.uses(role, world)) {
            let policy = policies.get(role);
            let mut setup = Setup::new(world);
            let mut build = |setup: &mut Setup<'_>| {
                let mut built = policy.factory.build(setup)?;
                if blinds == Some(role) && setup.showed_sites() {
                    blind(&mut built, policy, world)?;
                }
                Ok(match built {
                    Built::Scheduler(layer) => scheduler.insert(layer).count(),
                    Built::Discovery(layer) => discovery.insert(layer).count(),
                    Built::Mutex(layer) => mutex.insert(layer).count(),
                })
            };
            let breach = |kind, detail| {
                Box::new(Breach { detail, ..Breach::new(kind, Some(role), policies, seed) })
            };
            let count = catch_unwind(AssertUnwindSafe(|| build(&mut setup)))
                .map_err(|payload| breach(BreachKind::Panic, panic_text(&*payload)))?
                .map_err(|error| policy.info().blame(error))?;
            if count != world.sites().len() {
                let detail =
                    format!("it built {count} instances for {} sites", world.sites().len());
                return Err(breach(BreachKind::Misuse, detail).into());
            }
            if role != Role::Mutex && setup.showed_lock_requests() {
                foreseer.get_or_insert(role);
            }
            price_readers.extend(setup.showed_sites().then_some(role));
            let name = policy.name();
            warnings.extend(setup.warnings.iter().map(|text| format!("{role} `{name}`: {text}")));
        }
        let scheduler = scheduler.expect("every run uses its scheduler");
        Ok(Self { scheduler, discovery, mutex, warnings, price_readers, foreseer })
    }

    /// The policies' own metrics. `active` names the role whose code runs.
    pub(crate) fn report(&self, now: Time, active: &mut Option<Role>) -> BTreeMap<String, f64> {
        let mut report = Report::new(now);
        *active = Some(Role::Scheduler);
        self.scheduler.report(&mut report);
        *active = Some(Role::Discovery);
        self.discovery.iter().for_each(|layer| layer.report(&mut report));
        *active = Some(Role::Mutex);
        self.mutex.iter().for_each(|layer| layer.report(&mut report));
        report.into_values().collect()
    }
}

/// Replaces each site's instance with one that was built while all other sites had false prices.
fn blind(built: &mut Built, policy: &Policy, world: &World) -> Result<(), ParameterError> {
    for site in (0..world.sites().len()).map(SiteId::new) {
        let other = policy.factory.build(&mut Setup::new(&world.with_false_prices(site)))?;
        match (&mut *built, other) {
            (Built::Scheduler(layer), Built::Scheduler(other)) => layer.adopt(site, other),
            (Built::Discovery(layer), Built::Discovery(other)) => layer.adopt(site, other),
            (Built::Mutex(layer), Built::Mutex(other)) => layer.adopt(site, other),
            _ => unreachable!("a factory builds one role"),
        }
    }
    Ok(())
}

impl Policies {
    /// Builds the policies for `world` without running them, to find a parameter that does not suit
    /// it.
    pub fn check(&self, world: &World) -> Result<(), RunError> {
        Team::build(world, self, 0, None)?;
        orders::build(world, self, 0).map(drop)
    }
}
