//! The paper's world: personal computers spread over 24 time zones.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::availability::DAY_HOURS;
use crate::{Error, Resource};

const ZONES: usize = 24;
const SYSTEMS: [&str; 3] = ["linux", "macos", "windows"];
const CACHE_KIB: [f64; 4] = [256.0, 512.0, 1024.0, 2048.0];
const MEMORY_MIB: [f64; 4] = [512.0, 1024.0, 2048.0, 4096.0];

/// How many computers each of the 24 time zones has, from UTC−11 to UTC+12.
///
/// ```
/// use gridweave_buddy::{Pool, Population};
///
/// let pool = Pool::new(Population::even(5).computers(1))?;
/// assert_eq!(pool.resources().len(), 120);
/// # Ok::<(), gridweave_buddy::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Population {
    zones: [u32; ZONES],
}

impl Population {
    /// The same number in every zone. The paper has five.
    pub fn even(per_zone: u32) -> Self {
        Self { zones: [per_zone; ZONES] }
    }

    /// Exactly `total` computers, split in proportion to `shares` by the largest remainders.
    ///
    /// # Errors
    ///
    /// If a share is negative or not finite, or all are 0.
    pub fn in_proportion(total: u32, shares: [f64; ZONES]) -> Result<Self, Error> {
        let sum: f64 = shares.iter().sum();
        if !(sum > 0.0 && sum.is_finite()) || shares.iter().any(|&share| share < 0.0) {
            return Err(Error::Shares);
        }
        let quotas = shares.map(|share| share / sum * f64::from(total));
        let mut zones = quotas.map(|quota| quota as u32);
        let mut by_remainder: Vec<usize> = (0..ZONES).collect();
        by_remainder.sort_by(|&one, &other| quotas[other].fract().total_cmp(&quotas[one].fract()));
        let left = total - zones.iter().sum::<u32>();
        by_remainder.into_iter().take(left as usize).for_each(|zone| zones[zone] += 1);
        Ok(Self { zones })
    }

    /// The number of computers in each zone, from west to east.
    pub fn zones(&self) -> &[u32; ZONES] {
        &self.zones
    }

    /// Draws the computers, zone by zone.
    ///
    /// The paper names four random properties and gives no distributions, so these are ours. The
    /// kind is one of three operating systems. The attributes are the speed (uniform on 120 to 200
    /// MIPS), the cache (256 to 2,048 KiB) and the memory (512 to 4,096 MiB). The availability is 0.7
    /// from 08:00 to 18:00 local time and 0.95 otherwise, give or take 0.05 in each hour.
    pub fn computers(&self, seed: u64) -> impl Iterator<Item = Resource> + use<> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let zones = (-11..).zip(self.zones);
        let places = zones.flat_map(|(offset, count)| (0..count).map(move |nth| (offset, nth)));
        places.map(move |(offset, nth)| computer(offset, nth, &mut rng))
    }
}

fn computer(offset: i32, nth: u32, rng: &mut Xoshiro256PlusPlus) -> Resource {
    let system = SYSTEMS[rng.random_range(0..SYSTEMS.len())];
    let mips = rng.random_range(120.0..200.0);
    let cache = CACHE_KIB[rng.random_range(0..CACHE_KIB.len())];
    let memory = MEMORY_MIB[rng.random_range(0..MEMORY_MIB.len())];
    let availability: [f64; DAY_HOURS] = std::array::from_fn(|hour| {
        let usual: f64 = if (8..18).contains(&hour) { 0.7 } else { 0.95 };
        (usual + rng.random_range(-0.05..0.05)).min(1.0)
    });
    Resource::builder(format!("utc{offset:+03}-{nth}"))
        .kind(system)
        .attributes([mips, cache, memory])
        .utc_offset_hours(f64::from(offset))
        .availability(availability)
        .build()
        .expect("every value is drawn from within its range")
}
