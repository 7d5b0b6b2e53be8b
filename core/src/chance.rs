//! The random streams that a seed gives.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::model::{JobId, Role, SiteId, World};

/// What a random stream is for.
#[derive(Debug, Clone, Copy)]
enum Purpose {
    Policy,
    Jitter,
    Failure,
    Factory,
}

#[derive(Debug)]
pub(crate) struct Chance {
    seed: u64,
    /// One for each site and role, made when it is first drawn from.
    streams: Vec<Option<Xoshiro256PlusPlus>>,
    was_used: bool,
}

impl Chance {
    pub(crate) fn new(world: &World, seed: u64) -> Self {
        let streams = vec![None; Role::MESSAGING.len() * world.sites().len()];
        Self { seed, streams, was_used: !world.network().jitter.is_zero() }
    }

    /// False if every seed would have given this run so far.
    pub(crate) fn was_used(&self) -> bool {
        self.was_used
    }

    #[inline]
    pub(crate) fn of_policy(&mut self, site: SiteId, role: Role) -> &mut Xoshiro256PlusPlus {
        self.was_used = true;
        let index = site.index() * Role::MESSAGING.len() + role as usize;
        self.streams[index].get_or_insert_with(|| stream(self.seed, Purpose::Policy, index as u64))
    }

    pub(crate) fn of_jitter(&self) -> Xoshiro256PlusPlus {
        stream(self.seed, Purpose::Jitter, 0)
    }

    /// It depends on the job and the attempt alone, so all policies meet the same luck.
    pub(crate) fn of_failure(&mut self, job: JobId, resubmissions: u32) -> Xoshiro256PlusPlus {
        self.was_used = true;
        stream(self.seed, Purpose::Failure, (job.index() as u64) << 32 | u64::from(resubmissions))
    }
}

/// A random stream that a policy was given when it was [built](crate::Setup::randomness). It repeats with the
/// run's seed.
#[derive(Debug, Clone)]
pub struct Randomness {
    rng: Xoshiro256PlusPlus,
    was_used: Arc<AtomicBool>,
}

impl Randomness {
    /// The stream. A run in which none is drawn from is the same for every seed.
    pub fn rng(&mut self) -> &mut Xoshiro256PlusPlus {
        self.was_used.store(true, Ordering::Relaxed);
        &mut self.rng
    }
}

/// What the factories of one run get their streams from.
#[derive(Debug, Clone, Default)]
pub(crate) struct FactorySeed {
    pub(crate) seed: u64,
    pub(crate) was_used: Arc<AtomicBool>,
}

impl FactorySeed {
    pub(crate) fn of(&self, site: SiteId, role: Role) -> Randomness {
        let rng = stream(self.seed, Purpose::Factory, (role as u64) << 32 | site.index() as u64);
        Randomness { rng, was_used: self.was_used.clone() }
    }
}

fn stream(seed: u64, purpose: Purpose, index: u64) -> Xoshiro256PlusPlus {
    let scramble = |value: u64| rand::Rng::next_u64(&mut Xoshiro256PlusPlus::seed_from_u64(value));
    Xoshiro256PlusPlus::seed_from_u64(scramble(scramble(seed) ^ purpose as u64) ^ index)
}
