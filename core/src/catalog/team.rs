//! The policies of a run, built for its world.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::choice::Policies;
use super::factory::Factory;
use super::layers::{DiscoveryLayer, MutexLayer, SchedulerLayer};
use super::setup::Setup;
use crate::model::{Role, Time, World};
use crate::policy::Report;

/// The three policies of a run. A role that cannot matter to it has none.
pub(crate) struct Team {
    pub(crate) scheduler: Box<dyn SchedulerLayer>,
    pub(crate) discovery: Option<Box<dyn DiscoveryLayer>>,
    pub(crate) mutex: Option<Box<dyn MutexLayer>>,
    pub(crate) warnings: Vec<String>,
}

impl Team {
    pub(crate) fn build(world: &World, policies: &Policies, seed: u64) -> Result<Self, RunError> {
        let (mut scheduler, mut discovery, mut mutex) = (None, None, None);
        let mut warnings = Vec::new();
        for role in Role::ALL.into_iter().filter(|&role| policies.uses(role, world)) {
            let policy = policies.get(role);
            let mut setup = Setup::new(world);
            let build = || {
                Ok(match &policy.factory {
                    Factory::Scheduler(f) => scheduler.insert(f.build(&mut setup)?.0).count(),
                    Factory::Discovery(f) => discovery.insert(f.build(&mut setup)?.0).count(),
                    Factory::Mutex(f) => mutex.insert(f.build(&mut setup)?.0).count(),
                })
            };
            let breach = |kind, detail| {
                Box::new(Breach { detail, ..Breach::new(kind, Some(role), policies, seed) })
            };
            let count = catch_unwind(AssertUnwindSafe(build))
                .map_err(|payload| breach(BreachKind::Panic, panic_text(&*payload)))?
                .map_err(|error| policy.info().blame(error))?;
            if count != world.sites().len() {
                let detail =
                    format!("it built {count} instances for {} sites", world.sites().len());
                return Err(breach(BreachKind::Misuse, detail).into());
            }
            let name = policy.name();
            warnings.extend(setup.warnings.iter().map(|text| format!("{role} `{name}`: {text}")));
        }
        let scheduler = scheduler.expect("every run uses its scheduler");
        Ok(Self { scheduler, discovery, mutex, warnings })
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

impl Policies {
    /// Builds the policies for `world` without running them, to find a parameter that does not suit
    /// it.
    pub fn check(&self, world: &World) -> Result<(), RunError> {
        Team::build(world, self, 0).map(drop)
    }
}
