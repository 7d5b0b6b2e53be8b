//! The organizations of an experiment.

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::Error;
use crate::error::require;

/// Far above any real capacity, and far enough below the largest float that no sum overflows.
const MAX_CAPACITY: f64 = 1e100;

/// One organization's resources and habits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    capacity: f64,
    utilization: f64,
}

impl Member {
    /// It lends `capacity` while idle, and enters demand at the rate `utilization` (λ, as in
    /// section 4.1). With a capacity of 0 it is a free rider.
    ///
    /// # Errors
    ///
    /// Unless `capacity` is between 0 and 10¹⁰⁰ and `utilization` between 0 and 1.
    pub fn new(capacity: f64, utilization: f64) -> Result<Self, Error> {
        let in_range = (0.0..=MAX_CAPACITY).contains(&capacity);
        require(in_range, "capacity", capacity, "between 0 and 1e100")?;
        require((0.0..=1.0).contains(&utilization), "utilization", utilization, "between 0 and 1")?;
        Ok(Self { capacity, utilization })
    }

    /// What it lends while idle.
    pub fn capacity(&self) -> f64 {
        self.capacity
    }

    /// The rate at which it enters demand.
    pub fn utilization(&self) -> f64 {
        self.utilization
    }
}

/// Two or more organizations, with something to lend and some wish to borrow.
#[derive(Clone, Debug, PartialEq)]
pub struct Population {
    members: Vec<Member>,
}

impl Population {
    /// The given organizations.
    ///
    /// # Errors
    ///
    /// If there are fewer than two, none has capacity or none is ever in demand.
    pub fn new(members: Vec<Member>) -> Result<Self, Error> {
        require_count(members.len())?;
        if members.iter().all(|member| member.capacity == 0.0) {
            return Err(Error::NoCapacity);
        }
        let population = Self { members };
        if population.mean_utilization() == 0.0 {
            return Err(Error::NoDemand);
        }
        Ok(population)
    }

    /// `count` organizations of one `utilization`, whose capacities are log-normal with a mean of 1.
    /// `spread` is the standard deviation of their logarithm, σ.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new) and [`Member::new`], or if `spread` is not between 0 and 10.
    pub fn log_normal(
        count: usize,
        spread: f64,
        utilization: f64,
        seed: u64,
    ) -> Result<Self, Error> {
        require_count(count)?;
        require((0.0..=10.0).contains(&spread), "the spread", spread, "between 0 and 10")?;
        // Inverted, so that a run with the same seed draws from another stream.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        let members = (0..count).map(|_| {
            // Box and Muller's transform.
            let radius = (-2.0 * libm::log(1.0 - rng.random::<f64>())).sqrt();
            let normal = radius * libm::cos(TAU * rng.random::<f64>());
            Member::new(libm::exp(spread * normal - spread * spread / 2.0), utilization)
        });
        Self::new(members.collect::<Result<_, _>>()?)
    }

    /// Takes the capacity of the first `count` organizations away. They go on borrowing.
    ///
    /// # Errors
    ///
    /// If that leaves no capacity.
    pub fn with_free_riders(mut self, count: usize) -> Result<Self, Error> {
        self.members.iter_mut().take(count).for_each(|member| member.capacity = 0.0);
        Self::new(self.members)
    }

    /// The organizations, in the order of [`Outcome::standings`](super::Outcome::standings).
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The mean rate of entering demand.
    pub fn mean_utilization(&self) -> f64 {
        self.members.iter().map(Member::utilization).sum::<f64>() / self.members.len() as f64
    }
}

fn require_count(count: usize) -> Result<(), Error> {
    let in_range = count >= 2 && u32::try_from(count).is_ok();
    require(in_range, "the number of organizations", count as f64, "at least 2 and below 2^32")
}
