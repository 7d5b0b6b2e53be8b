//! The policies of a run, built for its world.

use std::any::Any;

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::options::Options;
use crate::api::call::MOST_LAYERS;
use crate::api::{Filters, Report};
use crate::chance::FactorySeed;
use crate::instances::{
    Chained, DiscoveryLayer, Layer, LinkInterest, Mixed, SchedulerLayer, Wrapping,
};
use crate::model::{Role, SiteId, World};
use crate::queue::QueuePolicies;
use crate::registry::{Policies, Policy, PolicyError, Setup};
use crate::sites::Orders;

/// The instances of a run's policies. A role that cannot matter to it has none.
pub(super) struct Plugins {
    pub(super) scheduler: Box<dyn SchedulerLayer>,
    pub(super) discovery: Option<Box<dyn DiscoveryLayer>>,
    pub(super) mutex: Option<Box<dyn Layer>>,
    pub(super) filters: Filters,
    /// For each site, a number for the name of its scheduler. Empty if all run that of the policies.
    pub(super) scheduler_of_site: Vec<usize>,
}

impl Plugins {
    fn layers(&self) -> impl Iterator<Item = (Role, &dyn Layer)> {
        let discovery = self.discovery.as_deref().map(|layer| layer as &dyn Layer);
        let layers = [Some(&*self.scheduler as &dyn Layer), discovery, self.mutex.as_deref()];
        Role::MESSAGING.into_iter().zip(layers).filter_map(|(role, layer)| Some((role, layer?)))
    }

    /// The links on which some policy may act when they go that way.
    pub(super) fn link_interest(&self, is_up: bool) -> LinkInterest {
        self.layers()
            .fold(LinkInterest::default(), |all, (_, layer)| all.with(layer.link_interest(is_up)))
    }

    /// Adds the policies' own metrics. `active` names the role whose code runs.
    pub(super) fn report(&self, report: &mut Report, active: &mut Option<Role>) {
        for (role, layer) in self.layers() {
            *active = Some(role);
            layer.report(report, &|_| true);
        }
        self.filters.report(report);
    }
}

/// Builds policies, and keeps what their factories said and read.
pub(super) struct Builder<'a> {
    world: &'a World,
    policies: &'a Policies,
    options: &'a Options<'a>,
    pub(super) warnings: Vec<String>,
    /// The roles whose factories saw every site, and so may have read its price.
    pub(super) price_readers: Vec<Role>,
    pub(super) seed: FactorySeed,
}

impl<'a> Builder<'a> {
    pub(super) fn new(world: &'a World, policies: &'a Policies, options: &'a Options<'a>) -> Self {
        let seed = FactorySeed { seed: options.seed, ..FactorySeed::default() };
        Self { world, policies, options, seed, warnings: Vec::new(), price_readers: Vec::new() }
    }

    pub(super) fn build(&mut self) -> Result<(Plugins, Orders), RunError> {
        let (world, policies) = (self.world, self.policies);
        let (scheduler, scheduler_of_site) = self.schedulers()?;
        let discovery = policies.uses(Role::Discovery, world).then(|| self.chain()).transpose()?;
        let mutex = policies.uses(Role::Mutex, world).then(|| self.mutex()).transpose()?;
        let mut filters = Filters::default();
        for filter in policies.of(Role::Filter) {
            let mut setup = Setup::new(world);
            filters.add(self.instantiate(filter, &mut setup)?);
            self.keep_warnings(filter, &setup);
        }
        Ok((Plugins { scheduler, discovery, mutex, filters, scheduler_of_site }, self.orders()?))
    }

    fn breach(&self, kind: BreachKind, policy: &Policy, detail: String) -> RunError {
        Breach { detail, ..Breach::new(kind, None, self.policies, self.options.seed).by(policy) }
            .into()
    }

    /// One instance for each site of `setup`, as the type `T` that the engine holds for the policy's role.
    fn instantiate<T: Any>(&self, policy: &Policy, setup: &mut Setup<'_>) -> Result<T, RunError> {
        setup.chance = (self.seed.clone(), policy.role());
        let instances = catch_unwind(AssertUnwindSafe(|| (policy.make)(setup)))
            .map_err(|payload| self.breach(BreachKind::Panic, policy, panic_text(&*payload)))?
            .map_err(|error| policy.info().blame(error))?;
        let (count, sites) = (instances.count, setup.served().len());
        if count != sites {
            let detail = format!("it built {count} instances for {sites} sites");
            return Err(self.breach(BreachKind::Misuse, policy, detail));
        }
        Ok(instances.take())
    }

    fn keep_warnings(&mut self, policy: &Policy, setup: &Setup<'_>) {
        let named = |text| format!("{} `{}`: {text}", policy.role(), policy.name());
        self.warnings.extend(setup.warnings.iter().map(named));
    }

    /// A policy's layer, and the scheduler that it wraps. `any` gives the layer's own type.
    fn layer<L: Layer + ?Sized>(
        &mut self,
        policy: &Policy,
        any: fn(&mut L) -> &mut dyn Any,
    ) -> Result<(Box<L>, Option<Policy>), RunError> {
        let (world, role) = (self.world, policy.role());
        let mut setup = Setup::new(world);
        let mut layer: Box<L> = self.instantiate(policy, &mut setup)?;
        if self.options.falsifies_prices == Some(role) && setup.showed_sites() {
            // Each site gets an instance that was built while all other sites had false prices.
            for site in (0..world.sites().len()).map(SiteId::new) {
                let world = world.with_false_prices(site);
                let mut other: Box<L> = self.instantiate(policy, &mut Setup::new(&world))?;
                layer.adopt(site, any(&mut other));
            }
        }
        if self.options.audits && role != Role::Mutex && setup.showed_lock_requests() {
            let detail = "it read `Setup::lock_requests`, which only a mutex policy may";
            return Err(self.breach(BreachKind::Trespass, policy, detail.into()));
        }
        if setup.showed_sites() && !self.price_readers.contains(&role) {
            self.price_readers.push(role);
        }
        self.keep_warnings(policy, &setup);
        match setup.take_wrapped() {
            Some(inner) if role != Role::Scheduler || inner.role() != role => {
                Err(self.miswrapped(policy, &inner))
            }
            inner => Ok((layer, inner)),
        }
    }

    fn miswrapped(&self, policy: &Policy, inner: &Policy) -> RunError {
        let rule = format!("only a scheduler may wrap a scheduler, up to {MOST_LAYERS} deep");
        self.breach(BreachKind::Misuse, policy, format!("it wraps {inner:?}, but {rule}"))
    }

    /// A scheduler that `depth` others wrap, with those that it wraps.
    fn scheduler(
        &mut self,
        policy: &Policy,
        depth: u8,
    ) -> Result<Box<dyn SchedulerLayer>, RunError> {
        let (mut outer, inner) = self.layer::<dyn SchedulerLayer>(policy, |layer| layer)?;
        outer.set_tag(depth);
        match inner {
            None => Ok(outer),
            Some(inner) if usize::from(depth) + 1 == MOST_LAYERS => {
                Err(self.miswrapped(policy, &inner))
            }
            Some(inner) => Ok(Box::new(Wrapping {
                outer,
                inner: self.scheduler(&inner, depth + 1)?,
                tag: depth,
            })),
        }
    }

    /// Every site's scheduler and, if they differ, a number for the name of each.
    fn schedulers(&mut self) -> Result<(Box<dyn SchedulerLayer>, Vec<usize>), RunError> {
        let common = self.policies.get(Role::Scheduler);
        let mut layers = vec![self.scheduler(common, 0)?];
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
        let (mut names, mut of_site) = (vec![common.name()], vec![0; self.world.sites().len()]);
        for (policy, sites) in groups {
            let mut layer = self.scheduler(&policy, 0)?;
            let index = names.iter().position(|&name| name == policy.name()).unwrap_or(names.len());
            sites.iter().for_each(|site| of_site[site.index()] = index);
            match layers.get_mut(index) {
                Some(known) => sites.iter().for_each(|&site| known.adopt(site, &mut *layer)),
                None => {
                    names.push(policy.name());
                    layers.push(layer);
                }
            }
        }
        Ok((Box::new(Mixed { layers, of_site: of_site.clone() }), of_site))
    }

    /// The discovery policies, which are asked in turn.
    fn chain(&mut self) -> Result<Box<dyn DiscoveryLayer>, RunError> {
        let (chain, mut layers) = (self.policies.of(Role::Discovery), Vec::new());
        if let Some(policy) = chain.get(MOST_LAYERS) {
            return Err(unsuited(
                policy,
                format!("is one too many: at most {MOST_LAYERS} can be chained"),
            ));
        }
        for policy in chain {
            layers.push(self.layer::<dyn DiscoveryLayer>(policy, |layer| layer)?.0);
        }
        Ok(if layers.len() == 1 { layers.remove(0) } else { Box::new(Chained::new(layers)) })
    }

    fn mutex(&mut self) -> Result<Box<dyn Layer>, RunError> {
        let (world, policy) = (self.world, self.policies.get(Role::Mutex));
        if let Some(lock) = world.lock_with_seats().filter(|_| !policy.info().supports_seats) {
            let (name, seats) = (world.lock_name(lock), world.seats(lock));
            let problem = format!(
                "gives a lock to one job at a time, but the license {name:?} has {seats} seats"
            );
            return Err(unsuited(policy, problem));
        }
        Ok(self.layer::<dyn Layer>(policy, |layer| layer)?.0)
    }

    fn orders(&self) -> Result<Orders, RunError> {
        let mut orders = Orders::new();
        for (id, site) in (0..).map(SiteId::new).zip(self.world.sites()) {
            let is_named =
                |role| site.own_policy(role).is_some() || !self.policies.of(role).is_empty();
            if Role::OF_QUEUES.into_iter().any(|(role, _)| is_named(role)) {
                let policies = QueuePolicies {
                    order: self.of_queue(id, Role::Priority)?.into(),
                    backfill_order: self.of_queue(id, Role::BackfillOrder)?.into(),
                    predictor: self.of_queue(id, Role::Predictor)?.into(),
                    allocator: self.of_queue(id, Role::Allocator)?.into(),
                };
                orders.insert(id, policies);
            }
        }
        Ok(orders)
    }

    /// A site's instance in a role of its queue, unless it would do what the queue does by itself.
    fn of_queue<P: ?Sized + 'static>(
        &self,
        site: SiteId,
        role: Role,
    ) -> Result<Option<Box<P>>, RunError> {
        let policy = self.policies.at_site(role, self.world.site(site))?;
        let policy = policy.filter(|own| !Role::OF_QUEUES.contains(&(role, Some(own.name()))));
        let make =
            |own| self.instantiate::<Vec<Box<P>>>(&own, &mut Setup::of_site(self.world, site));
        Ok(policy.map(make).transpose()?.and_then(|mut made| made.pop()))
    }
}

fn unsuited(policy: &Policy, problem: String) -> RunError {
    PolicyError::Unsuited { role: policy.role(), name: policy.name(), problem }.into()
}

impl Policies {
    /// Builds the policies for `world` without running them, to find a parameter that does not suit
    /// it.
    pub fn check(&self, world: &World) -> Result<(), RunError> {
        Builder::new(world, self, &Options::seeded(0)).build().map(drop)
    }
}
