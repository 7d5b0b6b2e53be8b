//! The policies of a run, built for its world.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::chained::Chained;
use super::choice::Policy;
use super::error::{ParameterError, PolicyError};
use super::factory::Built;
use super::filters::Filters;
use super::layers::{DiscoveryLayer, MutexLayer, SchedulerLayer};
use super::mixed::Mixed;
use super::orders;
use super::policies::Policies;
use super::setup::Setup;
use super::wrapping::Wrapping;
use crate::api::Report;
use crate::api::env::MOST_LAYERS;
use crate::api::heed::Heed;
use crate::model::{Role, SiteId, Time, World};

/// The three policies of a run. A role that cannot matter to it has none.
pub(crate) struct Team {
    pub(crate) scheduler: Box<dyn SchedulerLayer>,
    pub(crate) discovery: Option<Box<dyn DiscoveryLayer>>,
    pub(crate) mutex: Option<Box<dyn MutexLayer>>,
    pub(crate) filters: Filters,
    /// For each site, a number for the name of its scheduler. Empty if all run that of the policies.
    pub(crate) camps: Vec<usize>,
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
        let (warnings, price_readers) = Default::default();
        let mut yard = Yard {
            world,
            policies,
            seed,
            blinds,
            warnings,
            price_readers,
            foreseer: None,
            depth: 0,
        };
        let (scheduler, camps) = yard.schedulers()?;
        let (mut discovery, mut mutex) = (None, None);
        for role in [Role::Discovery, Role::Mutex] {
            match policies.uses(role, world).then(|| yard.build(policies.get(role))).transpose()? {
                Some(Built::Discovery(layer)) => discovery = Some(layer),
                Some(Built::Mutex(layer)) => mutex = Some(layer),
                _ => {}
            }
        }
        let discovery = discovery.map(|first| yard.chain(first)).transpose()?;
        let Yard { mut warnings, price_readers, foreseer, .. } = yard;
        let filters = Filters::build(world, policies, seed, &mut warnings)?;
        Ok(Self { scheduler, discovery, mutex, filters, camps, warnings, price_readers, foreseer })
    }

    /// The links on which some policy may act when they go that way.
    pub(crate) fn heed(&self, is_up: bool) -> Heed {
        let discovery = self.discovery.as_ref().map_or(Heed::NoLink, |layer| layer.heed(is_up));
        let mutex = self.mutex.as_ref().map_or(Heed::NoLink, |layer| layer.heed(is_up));
        self.scheduler.heed(is_up).with(discovery).with(mutex)
    }

    /// The policies' own metrics. `active` names the role whose code runs.
    pub(crate) fn report(&self, now: Time, active: &mut Option<Role>) -> BTreeMap<String, f64> {
        let mut report = Report::new(now);
        *active = Some(Role::Scheduler);
        self.scheduler.report(&mut report, &|_| true);
        *active = Some(Role::Discovery);
        self.discovery.iter().for_each(|layer| layer.report(&mut report, &|_| true));
        *active = Some(Role::Mutex);
        self.mutex.iter().for_each(|layer| layer.report(&mut report, &|_| true));
        *active = None;
        self.filters.report(&mut report);
        report.into_values().collect()
    }
}

/// Builds policies, and keeps what their factories said and read.
struct Yard<'a> {
    world: &'a World,
    policies: &'a Policies,
    seed: u64,
    blinds: Option<Role>,
    warnings: Vec<String>,
    price_readers: Vec<Role>,
    foreseer: Option<Role>,
    /// How many schedulers wrap the one that is being built.
    depth: u8,
}

impl Yard<'_> {
    fn build(&mut self, policy: &Policy) -> Result<Built, RunError> {
        let (world, role, name) = (self.world, policy.role(), policy.name());
        if role == Role::Mutex {
            check_seats(policy, world)?;
        }
        let mut setup = Setup::new(world);
        let mut build = || {
            let mut built = policy.factory.build(&mut setup)?;
            if self.blinds == Some(role) && setup.showed_sites() {
                blind(&mut built, policy, world)?;
            }
            Ok(built)
        };
        let breach = |kind, detail| {
            let breach = Breach::new(kind, None, self.policies, self.seed);
            Box::new(Breach { detail, policy: Some((role, name)), ..breach })
        };
        let built = catch_unwind(AssertUnwindSafe(&mut build))
            .map_err(|payload| breach(BreachKind::Panic, panic_text(&*payload)))?
            .map_err(|error| policy.info().blame(error))?;
        let count = match &built {
            Built::Scheduler(layer) => layer.count(),
            Built::Discovery(layer) => layer.count(),
            Built::Mutex(layer) => layer.count(),
        };
        if count != world.sites().len() {
            let detail = format!("it built {count} instances for {} sites", world.sites().len());
            return Err(breach(BreachKind::Misuse, detail).into());
        }
        if role != Role::Mutex && setup.showed_lock_requests() {
            self.foreseer.get_or_insert(role);
        }
        if setup.showed_sites() && !self.price_readers.contains(&role) {
            self.price_readers.push(role);
        }
        self.warnings.extend(setup.warnings.iter().map(|text| format!("{role} `{name}`: {text}")));
        match (built, setup.wrapped) {
            (built, None) => Ok(built),
            (Built::Scheduler(outer), Some(inner))
                if inner.role() == role && usize::from(self.depth) + 1 < MOST_LAYERS =>
            {
                self.depth += 1;
                let mut inner = self.scheduler(&inner)?;
                inner.set_tag(self.depth);
                self.depth -= 1;
                Ok(Built::Scheduler(Box::new(Wrapping::new(outer, inner, self.depth))))
            }
            (_, Some(inner)) => {
                let detail =
                    format!("only a scheduler may wrap a scheduler, up to {MOST_LAYERS} deep");
                let breach = Breach::new(BreachKind::Misuse, None, self.policies, self.seed);
                let detail = format!("it wraps {inner:?}, but {detail}");
                Err(Box::new(Breach { detail, policy: Some((role, name)), ..breach }).into())
            }
        }
    }

    /// The first discovery policy, with those that are asked after it.
    fn chain(
        &mut self,
        first: Box<dyn DiscoveryLayer>,
    ) -> Result<Box<dyn DiscoveryLayer>, RunError> {
        let (fallbacks, mut links) = (self.policies.fallbacks(), vec![first]);
        if let Some(policy) = fallbacks.get(MOST_LAYERS - 1) {
            let problem = format!("is one too many: at most {MOST_LAYERS} can be chained");
            return Err(PolicyError::Unsuited {
                role: Role::Discovery,
                name: policy.name(),
                problem,
            }
            .into());
        }
        for policy in fallbacks {
            if let Built::Discovery(layer) = self.build(policy)? {
                links.push(layer);
            }
        }
        Ok(if fallbacks.is_empty() { links.remove(0) } else { Box::new(Chained::new(links)) })
    }

    fn scheduler(&mut self, policy: &Policy) -> Result<Box<dyn SchedulerLayer>, RunError> {
        let Built::Scheduler(layer) = self.build(policy)? else {
            unreachable!("a factory builds one role")
        };
        Ok(layer)
    }

    /// Every site's scheduler, and the sites' camps.
    fn schedulers(&mut self) -> Result<(Box<dyn SchedulerLayer>, Vec<usize>), RunError> {
        let common = self.policies.get(Role::Scheduler);
        let mut layers = vec![self.scheduler(common)?];
        let mut groups: Vec<(Policy, Vec<SiteId>)> = Vec::new();
        for (index, site) in self.world.sites().iter().enumerate() {
            let Some(own) = self.policies.own_scheduler(site)? else { continue };
            match groups.iter_mut().find(|(policy, _)| *policy == own) {
                Some((_, sites)) => sites.push(SiteId::new(index)),
                None => groups.push((own, vec![SiteId::new(index)])),
            }
        }
        if groups.is_empty() {
            return Ok((layers.remove(0), Vec::new()));
        }
        let (mut names, mut camps) = (vec![common.name()], vec![0; self.world.sites().len()]);
        for (policy, sites) in groups {
            let mut layer = self.scheduler(&policy)?;
            let camp = names.iter().position(|&name| name == policy.name()).unwrap_or(names.len());
            sites.iter().for_each(|site| camps[site.index()] = camp);
            match layers.get_mut(camp) {
                Some(known) => sites.iter().for_each(|&site| known.adopt(site, &mut *layer)),
                None => {
                    names.push(policy.name());
                    layers.push(layer);
                }
            }
        }
        Ok((Box::new(Mixed { layers, camps: camps.clone() }), camps))
    }
}

fn check_seats(mutex: &Policy, world: &World) -> Result<(), PolicyError> {
    match world.lock_with_seats().filter(|_| !mutex.info().supports_seats) {
        None => Ok(()),
        Some(lock) => Err(PolicyError::Unsuited {
            role: Role::Mutex,
            name: mutex.name(),
            problem: format!(
                "gives a lock to one job at a time, but the license {:?} has {} seats",
                world.lock_name(lock),
                world.seats(lock)
            ),
        }),
    }
}

/// Replaces each site's instance with one that was built while all other sites had false prices.
fn blind(built: &mut Built, policy: &Policy, world: &World) -> Result<(), ParameterError> {
    for site in (0..world.sites().len()).map(SiteId::new) {
        let mut other = policy.factory.build(&mut Setup::new(&world.with_false_prices(site)))?;
        match (&mut *built, &mut other) {
            (Built::Scheduler(layer), Built::Scheduler(other)) => layer.adopt(site, &mut **other),
            (Built::Discovery(layer), Built::Discovery(other)) => layer.adopt(site, &mut **other),
            (Built::Mutex(layer), Built::Mutex(other)) => layer.adopt(site, &mut **other),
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
