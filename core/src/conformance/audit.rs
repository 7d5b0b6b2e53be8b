//! The checks on one world.

use super::blueprint::Blueprint;
use super::flaw::Flaw;
use super::{recount, steady};
use crate::model::{Role, Time, World};
use crate::registry::Policies;
use crate::sim::{Breach, BreachKind, Options, Outcome, simulate};

/// Ample for worlds this small, and a stalled run is over in milliseconds.
const PATIENCE: u64 = 200_000;

/// A role may send this many messages for each job, and one for each site and second besides.
const MESSAGES_PER_JOB: f64 = 2000.0;

impl Blueprint {
    /// A blueprint that shrinking has made invalid has no flaw.
    pub(super) fn examine(&self, runs: u32) -> Result<(), Flaw> {
        self.world().map_or(Ok(()), |world| examine(&world, &self.policies, self.seed, runs))
    }
}

pub(super) fn examine(
    world: &World,
    policies: &Policies,
    seed: u64,
    runs: u32,
) -> Result<(), Flaw> {
    let options = options(world, seed);
    let first = simulate(world, policies, &options).map_err(Flaw::of)?;
    check_traffic(&first, policies, seed)?;
    if let Some(promise) = recount::broken_promise(world, &first) {
        return Err(Flaw::Recount(promise));
    }
    if let Some(breach) = steady::starvation(world, policies, &first) {
        return Err(Flaw::Breach(Box::new(breach)));
    }
    let reread = write_and_read(policies)?;
    for _ in 1..runs {
        if simulate(world, &reread, &options).map_err(Flaw::of)? != first {
            return Err(Flaw::Nondeterminism(suspects(world, policies)));
        }
    }
    for &role in &first.price_readers {
        let blinded =
            simulate(world, policies, &Options { falsifies_prices: Some(role), ..options });
        if !blinded.is_ok_and(|blinded| blinded.records == first.records) {
            return Err(Flaw::Breach(Box::new(Breach {
                detail: "it acts on other sites' prices, which it read from `Setup::sites`".into(),
                ..Breach::new(BreachKind::Trespass, Some(role), policies, seed)
            })));
        }
    }
    Ok(())
}

pub(super) fn options(world: &World, seed: u64) -> Options<'static> {
    let patience = PATIENCE.max(1000 * world.sites().len() as u64 * world.sites().len() as u64);
    Options { record_jobs: true, patience, audits: true, ..Options::seeded(seed) }
}

/// Finds the storm that the engine lets pass because jobs still move.
fn check_traffic(outcome: &Outcome, policies: &Policies, seed: u64) -> Result<(), Flaw> {
    let metrics = &outcome.metrics;
    let at = outcome.records.iter().map(|record| record.end).max().unwrap_or(Time::ZERO);
    let (jobs, sites) = (metrics.jobs.submitted, metrics.sites.len());
    let allowed = MESSAGES_PER_JOB * jobs as f64 + sites as f64 * at.as_secs_f64();
    let sent = [metrics.messages.scheduler, metrics.messages.discovery, metrics.messages.mutex];
    match Role::MESSAGING.into_iter().zip(sent).find(|&(_, sent)| sent as f64 > allowed) {
        None => Ok(()),
        Some((role, sent)) => Err(Flaw::Breach(Box::new(Breach {
            at,
            detail: format!("it sent {sent} messages for {jobs} jobs on {sites} sites"),
            ..Breach::new(BreachKind::Storm, Some(role), policies, seed)
        }))),
    }
}

fn write_and_read(policies: &Policies) -> Result<Policies, Flaw> {
    let mut reread = policies.clone();
    for (place, policy) in policies.all().iter().enumerate() {
        let text = serde_json::to_string(policy.parameters());
        let table = text.and_then(|text| serde_json::from_str(&text));
        let table = table.map_err(|error| Flaw::Serde(error.to_string()))?;
        let twin = policy.reread(&table).map_err(|error| Flaw::Serde(error.to_string()))?;
        if twin != *policy {
            return Err(Flaw::Serde(format!("{policy:?} became {twin}")));
        }
        reread.replace(place, twin);
    }
    Ok(reread)
}

/// The policies that took part, but for the baselines if there are others.
fn suspects(world: &World, policies: &Policies) -> String {
    let mut used = Vec::from_iter(policies.all().iter().filter(|p| policies.uses(p.role(), world)));
    if used.iter().any(|policy| !policy.info().is_baseline()) {
        used.retain(|policy| !policy.info().is_baseline());
    }
    Vec::from_iter(used.iter().map(|p| format!("{} `{}`", p.role(), p.name()))).join(" or ")
}
