//! Tests a policy in worlds that it was not written for.
//!
//! A seed derives sites, jobs, locks, a network, crashes, partitions, clusters, terms of sharing and
//! the policies of the other
//! two roles. In that world the policy must keep every rule while the faults last, end every job once
//! they have healed, send a sane number of messages, use nothing that its site cannot have heard, and
//! do exactly the same when it is run again with its parameters written out and read back. Every fifth
//! seed also tries it under a steady load, in which no job may starve.
//!
//! ```
//! use gridweave_core::{Policy, Role, conformance};
//!
//! let policy = Policy::new(Role::Mutex, "ricart-agrawala")?;
//! conformance::assert_conforms(&policy, 20);
//! # Ok::<(), gridweave_core::PolicyError>(())
//! ```

mod audit;
mod blueprint;
mod clusters;
mod failure;
mod flaw;
mod quiet;
mod recount;
mod scenario;
mod shrink;
mod steady;
mod terms;

use std::borrow::Borrow;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use blueprint::Blueprint;
pub use failure::Failure;
pub use flaw::Flaw;

use crate::model::{Role, World};
use crate::registry::{Policies, Policy, PolicyInfo, catalog};

/// Runs of a given case. A policy that iterates a small hash table may repeat itself by luck.
const REPLAYS: u32 = 32;

/// One seed in this many also has a world with a steady load.
const STEADY_EVERY: u64 = 5;

/// Checks `policy` on the seeds from 1 to `seeds`, with the baselines and its own partner in the
/// other roles.
///
/// # Panics
///
/// At the first failure, with the smallest scenario that shows it and the command that replays it.
#[track_caller]
pub fn assert_conforms(policy: impl Borrow<Policy>, seeds: u64) {
    let policy = policy.borrow();
    let partners = baselines_and(policy.info().partner);
    if let Err(failure) = (1..=seeds).try_for_each(|seed| check(policy, &partners, seed)) {
        panic!(
            "{failure}\n\nSave this as failure.toml and run `gridweave check failure.toml`:\n\n{}",
            failure.scenario()
        );
    }
}

fn baselines_and(partner: Option<&str>) -> Vec<Policy> {
    let is_partner = |info: &&PolicyInfo| info.is_baseline() || partner == Some(info.name);
    let infos = catalog().into_iter().flat_map(|all| all.iter()).filter(is_partner);
    infos.flat_map(|info| Policy::new(info.role, info.name)).collect()
}

/// Checks `policy` in the world of one seed, which also draws from `partners` the other roles that
/// every run has.
/// A role that has none there, or whose policy refuses the world, gets the default policy.
pub fn check(policy: &Policy, partners: &[Policy], seed: u64) -> Result<(), Box<Failure>> {
    let policies = with_partners(policy.role(), partners, seed).with(policy.clone());
    // Beside the default policies, only the subject can be to blame for starvation.
    let asker = Policy::new(Role::Scheduler, "least-wait")
        .ok()
        .filter(|_| policy.role() == Role::Discovery);
    let lone = asker.into_iter().fold(Policies::default(), Policies::with).with(policy.clone());
    check_together(policies, policy.role(), seed)?;
    check_steadily(lone, seed)
}

fn check_together(mut policies: Policies, subject: Role, seed: u64) -> Result<(), Box<Failure>> {
    loop {
        let blueprint = Blueprint::derive(seed, policies.clone()).with_terms().with_clusters();
        let Err(flaw) = blueprint.examine(2) else { return Ok(()) };
        let usual = flaw
            .refuser()
            .filter(|&role| role != subject && Role::MESSAGING.contains(&role))
            .map(|role| Policies::default().get(role).clone());
        match usual.filter(|usual| usual != policies.get(usual.role())) {
            Some(usual) => policies.set(usual),
            None => {
                let (blueprint, flaw) = quiet::without_panic_messages(|| blueprint.shrink(flaw));
                return Err(Box::new(Failure { flaw, blueprint }));
            }
        }
    }
}

/// A job starves if it waits out a stream of jobs, and one that is ten times as long.
fn check_steadily(policies: Policies, seed: u64) -> Result<(), Box<Failure>> {
    if !seed.is_multiple_of(STEADY_EVERY) {
        return Ok(());
    }
    let blueprint = Blueprint::steady(seed, policies.clone(), 1);
    match blueprint.examine(1) {
        Err(flaw)
            if flaw.is_starvation()
                && Blueprint::steady(seed, policies, 10).examine(1).is_err() =>
        {
            Err(Box::new(Failure { flaw, blueprint }))
        }
        _ => Ok(()),
    }
}

/// Checks a given world, such as that of a failure's scenario file.
pub fn replay(world: &World, policies: &Policies, seed: u64) -> Result<(), Flaw> {
    audit::examine(world, policies, seed, REPLAYS)
}

/// The world that `seed` derives, without its clusters and its terms of sharing, for tests of a
/// policy's own promises.
pub fn world(seed: u64) -> World {
    Blueprint::derive(seed, Policies::default()).world().expect("a derived world is valid")
}

/// The same world with its terms of sharing. A license in it may have several seats.
pub fn world_with_terms(seed: u64) -> World {
    let blueprint = Blueprint::derive(seed, Policies::default()).with_terms();
    blueprint.world().expect("a derived world is valid")
}

/// The same world with its terms and its clusters, as [`check`] uses it.
pub fn world_with_clusters(seed: u64) -> World {
    let blueprint = Blueprint::derive(seed, Policies::default()).with_terms().with_clusters();
    blueprint.world().expect("a derived world is valid")
}

fn with_partners(subject: Role, partners: &[Policy], seed: u64) -> Policies {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut policies = Policies::default();
    for role in Role::MESSAGING {
        // A discovery policy is tested only by a scheduler that asks it.
        let needs_discovery = subject == Role::Discovery && role == Role::Scheduler;
        let suits = |p: &&Policy| p.role() == role && (!needs_discovery || p.info().uses_discovery);
        let choices: Vec<&Policy> = partners.iter().filter(suits).collect();
        if let Some(&partner) = choices.choose(&mut rng) {
            policies.set(partner.clone());
        }
    }
    policies
}
