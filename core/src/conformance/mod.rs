//! Tests a policy in worlds that it was not written for.
//!
//! A seed derives sites, jobs, locks, a network, crashes, partitions, terms of sharing and
//! the policies of the other
//! two roles. In that world the policy must keep every rule while the faults last, end every job once
//! they have healed, send a sane number of messages, use nothing that its site cannot have heard, and
//! do exactly the same when it is run again with its parameters written out and read back.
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
mod failure;
mod flaw;
mod quiet;
mod scenario;
mod shrink;
mod terms;

use std::borrow::Borrow;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use blueprint::Blueprint;
pub use failure::Failure;
pub use flaw::Flaw;

use crate::catalog::{Policies, Policy, PolicyInfo, catalog};
use crate::model::{Role, World};

/// Runs of a given case. A policy that iterates a small hash table may repeat itself by luck.
const REPLAYS: u32 = 32;

/// Checks `policy` on the seeds from 1 to `seeds`, with the baselines and its own partner in the
/// other roles.
///
/// # Panics
///
/// At the first failure, with the smallest scenario that shows it and the command that replays it.
#[track_caller]
pub fn assert_conforms(policy: impl Borrow<Policy>, seeds: u64) {
    let policy = policy.borrow();
    let is_partner =
        |info: &&PolicyInfo| info.is_baseline() || policy.info().partner == Some(info.name);
    let infos = catalog().into_iter().flatten().filter(is_partner);
    let partners: Vec<Policy> = infos.flat_map(|info| Policy::new(info.role, info.name)).collect();
    for seed in 1..=seeds {
        if let Err(failure) = check(policy, &partners, seed) {
            panic!(
                "{failure}\n\nSave this as failure.toml and run `gridweave check failure.toml`:\n\n{}",
                failure.scenario()
            );
        }
    }
}

/// Checks `policy` in the world of one seed, which also draws the other two roles from `partners`.
/// A role that has none there gets the default policy.
pub fn check(policy: &Policy, partners: &[Policy], seed: u64) -> Result<(), Box<Failure>> {
    let blueprint = Blueprint::derive(seed, team_up(policy, partners, seed)).with_terms();
    match blueprint.examine(2) {
        Ok(()) => Ok(()),
        Err(flaw) => {
            let (blueprint, flaw) = quiet::without_panic_messages(|| blueprint.shrink(flaw));
            Err(Box::new(Failure { flaw, blueprint }))
        }
    }
}

/// Checks a given world, such as that of a failure's scenario file.
pub fn replay(world: &World, policies: &Policies, seed: u64) -> Result<(), Flaw> {
    audit::examine(world, policies, seed, REPLAYS)
}

/// The world that `seed` derives, without its terms of sharing, for tests of a policy's own promises.
pub fn world(seed: u64) -> World {
    Blueprint::derive(seed, Policies::default()).world().expect("a derived world is valid")
}

/// The same world with its terms of sharing. A license in it may have several seats.
pub fn world_with_terms(seed: u64) -> World {
    let blueprint = Blueprint::derive(seed, Policies::default()).with_terms();
    blueprint.world().expect("a derived world is valid")
}

fn team_up(policy: &Policy, partners: &[Policy], seed: u64) -> Policies {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
    let mut policies = Policies::default();
    for role in Role::ALL {
        // A discovery policy is tested only by a scheduler that asks it.
        let needs_discovery = policy.role() == Role::Discovery && role == Role::Scheduler;
        let suits = |p: &&Policy| p.role() == role && (!needs_discovery || p.info().uses_discovery);
        let choices: Vec<&Policy> = partners.iter().filter(suits).collect();
        if let Some(&partner) = choices.choose(&mut rng) {
            policies.set(partner.clone());
        }
    }
    policies.with(policy.clone())
}
