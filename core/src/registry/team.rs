//! The policies of a run, built for its world.

use std::any::Any;
use std::collections::BTreeMap;

use super::breach::{Breach, BreachKind, RunError};
use super::building::instantiate;
use super::chained::Chained;
use super::error::PolicyError;
use super::filters::Filters;
use super::layers::{DiscoveryLayer, MutexLayer, SchedulerLayer};
use super::mixed::Mixed;
use super::orders;
use super::policies::Policies;
use super::policy::Policy;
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
        let discovery = policies.uses(Role::Discovery, world).then(|| yard.chain()).transpose()?;
        let mutex = policies.uses(Role::Mutex, world).then(|| yard.mutex()).transpose()?;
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
    /// The policy's layer, and the scheduler that it wraps. `adopt` takes one site's instance from another layer.
    fn build<L: Any>(
        &mut self,
        policy: &Policy,
        adopt: fn(&mut L, SiteId, &mut L),
    ) -> Result<(L, Option<Policy>), RunError> {
        let (world, role) = (self.world, policy.role());
        let mut setup = Setup::new(world);
        let mut layer = instantiate(policy, &mut setup, self.policies, self.seed)?;
        if self.blinds == Some(role) && setup.showed_sites() {
            // Each site gets an instance that was built while all other sites had false prices.
            for site in (0..world.sites().len()).map(SiteId::new) {
                let world = world.with_false_prices(site);
                let mut other =
                    instantiate(policy, &mut Setup::new(&world), self.policies, self.seed)?;
                adopt(&mut layer, site, &mut other);
            }
        }
        if role != Role::Mutex && setup.showed_lock_requests() {
            self.foreseer.get_or_insert(role);
        }
        if setup.showed_sites() && !self.price_readers.contains(&role) {
            self.price_readers.push(role);
        }
        self.warnings.append(&mut setup.warnings);
        let may_wrap = role == Role::Scheduler && usize::from(self.depth) + 1 < MOST_LAYERS;
        match setup.take_wrapped() {
            Some(inner) if !may_wrap || inner.role() != role => {
                let detail = format!(
                    "it wraps {inner:?}, but only a scheduler may wrap a scheduler, up to \
                     {MOST_LAYERS} deep"
                );
                let breach = Breach::new(BreachKind::Misuse, None, self.policies, self.seed);
                Err(Box::new(Breach { detail, ..breach.by(policy) }).into())
            }
            inner => Ok((layer, inner)),
        }
    }

    /// The discovery policies, which are asked in turn.
    fn chain(&mut self) -> Result<Box<dyn DiscoveryLayer>, RunError> {
        let (chain, mut links) = (self.policies.of(Role::Discovery), Vec::new());
        if let Some(policy) = chain.get(MOST_LAYERS) {
            let problem = format!("is one too many: at most {MOST_LAYERS} can be chained");
            let (role, name) = (policy.role(), policy.name());
            return Err(PolicyError::Unsuited { role, name, problem }.into());
        }
        for policy in chain {
            let adopt =
                |own: &mut Box<dyn DiscoveryLayer>, site, other: &mut Box<dyn DiscoveryLayer>| {
                    own.adopt(site, &mut **other)
                };
            links.push(self.build(policy, adopt)?.0);
        }
        Ok(if links.len() == 1 { links.remove(0) } else { Box::new(Chained::new(links)) })
    }

    fn mutex(&mut self) -> Result<Box<dyn MutexLayer>, RunError> {
        let policy = self.policies.get(Role::Mutex);
        check_seats(policy, self.world)?;
        Ok(self
            .build::<Box<dyn MutexLayer>>(policy, |own, site, other| own.adopt(site, &mut **other))?
            .0)
    }

    fn scheduler(&mut self, policy: &Policy) -> Result<Box<dyn SchedulerLayer>, RunError> {
        let (outer, inner) = self
            .build::<Box<dyn SchedulerLayer>>(policy, |own, site, other| {
                own.adopt(site, &mut **other)
            })?;
        let Some(inner) = inner else { return Ok(outer) };
        self.depth += 1;
        let mut inner = self.scheduler(&inner)?;
        inner.set_tag(self.depth);
        self.depth -= 1;
        Ok(Box::new(Wrapping::new(outer, inner, self.depth)))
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

impl Policies {
    /// Builds the policies for `world` without running them, to find a parameter that does not suit
    /// it.
    pub fn check(&self, world: &World) -> Result<(), RunError> {
        Team::build(world, self, 0, None)?;
        orders::build(world, self, 0).map(drop)
    }
}
