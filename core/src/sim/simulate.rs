//! From a world and its policies to an outcome, or to the name of the policy that prevented one.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use super::alone;
use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::dispatch::Dispatcher;
use super::options::{Options, Outcome};
use super::plugins::{Builder, Plugins};
use super::run::Simulation;
use crate::agenda::{Agenda, Event};
use crate::api::call::Engine;
use crate::chance::Chance;
use crate::federation::Federation;
use crate::guests::Lease;
use crate::hosting::Hosts;
use crate::jobs::story::Story;
use crate::jobs::{Jobs, Locks};
use crate::metrics::{ByRole, Tally};
use crate::model::{Fault, Job, Report, Role, SiteId, World};
use crate::network::{Directory, Links, Publications, Trace};
use crate::placing::{Broker, Searches};
use crate::registry::{Policies, Policy};
use crate::sites::{Orders, Sites};

/// Runs `policies` on `world` until every job has ended.
///
/// The same arguments give the same outcome on any machine and in any build. A policy that breaks a
/// rule, stalls or panics gives an error that names it.
pub fn simulate(
    world: &World,
    policies: &Policies,
    options: &Options<'_>,
) -> Result<Outcome, RunError> {
    let mut builder = Builder::new(world, policies, options);
    let (plugins, orders) = builder.build()?;
    let run = assemble(world, policies, options, plugins, orders);
    let mut simulation = Simulation::new(run, policies, options);
    let reports = catch_unwind(AssertUnwindSafe(|| {
        match alone::suffices(&mut simulation.run, policies, options) {
            true => alone::run(&mut simulation.run.engine.fed, options)?,
            false => simulation.finish()?,
        }
        let Dispatcher { plugins, engine, active, .. } = &mut simulation.run;
        let mut report = Report::new(engine.fed.now());
        plugins.report(&mut report, active);
        engine.fed.sites.report(&mut report);
        Ok(BTreeMap::from_iter(report.into_values()))
    }));
    simulation.log_stories();
    let run = &mut simulation.run;
    let reports = reports.unwrap_or_else(|payload| {
        let breach = Breach::new(BreachKind::Panic, run.active, policies, options.seed);
        Err(Breach { at: run.engine.fed.now(), detail: panic_text(&*payload), ..breach }.into())
    });
    let mut reports = reports.map_err(|error| blame(run, policies, error))?;

    let Engine { mut fed, mut hosts, .. } = simulation.run.engine;
    reports.extend(
        hosts.pilots().0.idle_core_s(&fed).map(|idle| (Lease::IDLE_METRIC.to_owned(), idle)),
    );
    let Builder { mut warnings, price_readers, seed, .. } = builder;
    warnings.extend(ignored_gpus(world).into_iter().chain(fed.links.trace().overflow()));
    let names = ByRole::from_fn(|role| policies.get(role).name().to_owned());
    let parameters = ByRole::from_fn(|role| policies.get(role).parameters().clone());
    let mut tally = fed.jobs.tally;
    let (records, allocations, detail) =
        (tally.take_records(), tally.take_allocations(), tally.take_detail());
    let earlier_attempts = std::mem::take(&mut tally.earlier_attempts);
    let suspensions = std::mem::take(&mut tally.suspensions);
    let causes = simulation.causes.map(|meter| meter.finish(world, &records, &earlier_attempts));
    for site in (0..world.sites().len()).map(SiteId::new) {
        fed.sites.queue(site).close_rental().inspect(|&rented| tally.add_rental(site, rented));
    }
    let mut metrics =
        tally.into_metrics(world, options.seed, (names, parameters), fed.links.messages(), reports);
    [metrics.priority, metrics.backfill_order, metrics.predictor, metrics.allocator] =
        Role::OF_QUEUES.map(|(role, _)| policies.of(role).first().map(Policy::choice));
    metrics.filters = policies.of(Role::Filter).iter().map(Policy::choice).collect();
    metrics.fallbacks = policies.of(Role::Discovery)[1..].iter().map(Policy::choice).collect();
    Ok(Outcome {
        records,
        allocations,
        earlier_attempts,
        suspensions,
        causes: causes.unwrap_or_default(),
        detail,
        metrics,
        story: fed.jobs.story.take_lines(),
        trace: fed.links.trace().take_events(),
        warnings,
        price_readers,
        queue_looks: fed.sites.looks(),
        used_randomness: fed.chance.was_used() || seed.was_used.load(Ordering::Relaxed),
    })
}

/// A run before its first instant.
fn assemble<'a>(
    world: &'a World,
    policies: &Policies,
    options: &Options<'_>,
    plugins: Plugins,
    orders: Orders,
) -> Dispatcher<'a> {
    let (mut agenda, chance) = (Agenda::new(world.network()), Chance::new(world, options.seed));
    for (index, site) in world.sites().iter().enumerate() {
        site.leaves.inspect(|&time| agenda.add(time, SiteId::new(index), Event::Leave));
    }
    let trace = Trace::new(options.trace);
    let mut links = Links::new(world, chance.of_jitter(), plugins.scheduler_of_site.clone(), trace);
    if options.audits {
        links.follow_knowledge();
    }
    if plugins.link_interest(true).contacts && world.faults().iter().any(Fault::is_outage) {
        links.follow_contacts();
    }
    let tally = Tally::new(world, options.record_jobs || options.causes, options.detail);
    let (sites, jobs) =
        (Sites::new(world, orders), Jobs::new(world, tally, Story::new(options.explain)));
    let fed = Federation { world: world.clone(), agenda, sites, jobs, links, chance };
    let chain = plugins.discovery.as_ref().map_or(0, |_| policies.of(Role::Discovery).len());
    let (hosts, broker) = (Hosts::new(&fed), Broker::new(Searches::new(world, chain as u8)));
    Dispatcher {
        world,
        engine: Engine {
            fed,
            hosts,
            broker,
            locks: Locks::new(world),
            publications: Publications::default(),
        },
        plugins,
        directories: (0..chain).map(|_| Directory::new()).collect(),
        active: None,
        last_scheduled: SiteId::new(0),
        calls: [0; 3],
    }
}

/// Gives a breach its trace, and the name of a filter or of a site's own policy if that is to blame.
#[cold]
fn blame(run: &mut Dispatcher<'_>, policies: &Policies, error: RunError) -> RunError {
    let RunError::Breach(breach) = error else { return error };
    let (world, fed) = (run.world, &mut run.engine.fed);
    let own = if let Some(place) = run.plugins.filters.active() {
        Some(policies.of(Role::Filter)[place].clone())
    } else if let Some((site, role)) = fed.sites.in_queue_policy() {
        policies.at_site(role, world.site(site)).ok().flatten()
    } else if let Some((Role::Scheduler, _)) = breach.policy {
        let stuck = breach.jobs.first().filter(|_| breach.kind == BreachKind::Stall);
        let site = stuck.map_or(run.last_scheduled, |&job| fed.jobs[job].site());
        policies.own_scheduler(world.site(site)).ok().flatten()
    } else {
        None
    };
    Breach { trace: fed.links.trace().take_events(), ..own.iter().fold(*breach, Breach::by) }.into()
}

/// A warning if jobs ask for GPUs at a home that has only cores.
fn ignored_gpus(world: &World) -> Option<String> {
    if !world.has_requests() {
        return None;
    }
    let is_ignored =
        |job: &Job<'_>| job.request().gpus > 0 && world.site(job.home()).nodes().is_empty();
    let first = world.jobs().find(is_ignored)?;
    Some(format!(
        "jobs' GPUs are ignored at sites that have no `nodes`, such as {1:?}; jobs that ask for some: {0}",
        world.jobs().filter(is_ignored).count(),
        world.site(first.home()).name
    ))
}
