//! The random streams that a seed gives.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::model::{JobId, Role, SiteId, World};

/// What a random stream is for.
#[derive(Debug, Clone, Copy)]
enum Purpose {
    Policy,
    Jitter,
    Failure,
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

fn stream(seed: u64, purpose: Purpose, index: u64) -> Xoshiro256PlusPlus {
    let scramble = |value: u64| rand::Rng::next_u64(&mut Xoshiro256PlusPlus::seed_from_u64(value));
    Xoshiro256PlusPlus::seed_from_u64(scramble(scramble(seed) ^ purpose as u64) ^ index)
}
