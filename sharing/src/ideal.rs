//! Algorithm 2: the neighbor sets that form when everyone knows everything.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::Error;
use crate::error::require_non_negative;

/// The mutual neighbor sets of Algorithm 2, and what each organization gains from them.
///
/// ```
/// use gridweave_sharing::IdealNeighborhoods;
/// use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
///
/// let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
/// let ideal = IdealNeighborhoods::form(&[6.0, 5.0, 4.0, 3.0, 2.0, 1.0], 2, &mut rng)?;
/// assert_eq!(ideal.gains(), [9.0, 10.0, 11.0, 3.0, 4.0, 5.0]);
/// # Ok::<(), gridweave_sharing::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct IdealNeighborhoods {
    sets: Vec<Vec<usize>>,
    gains: Vec<f64>,
}

impl IdealNeighborhoods {
    /// Gives each organization up to `neighbors` (n) others, the largest contributors choosing
    /// first. An organization is its index in `contributions` (c), which may be in any order.
    ///
    /// # Errors
    ///
    /// If a contribution is negative or not finite.
    pub fn form(
        contributions: &[f64],
        neighbors: usize,
        rng: &mut impl Rng,
    ) -> Result<Self, Error> {
        contributions.iter().try_for_each(|&c| require_non_negative("a contribution", c))?;
        let mut order: Vec<usize> = (0..contributions.len()).collect();
        order.shuffle(rng);
        order.sort_by(|&a, &b| contributions[b].total_cmp(&contributions[a]));

        // Those with room, keyed by preference: largest contribution, then fewest neighbors.
        let mut open = BTreeMap::new();
        let classes = order.chunk_by(|&a, &b| contributions[a] == contributions[b]);
        for (class, members) in classes.enumerate() {
            open.insert((class, 0), members.to_vec());
        }

        // After its turn an organization is full or has taken everyone with room, so it is never
        // chosen again. That also keeps a pair from being formed twice.
        let mut had_turn = vec![false; order.len()];
        let mut sets = vec![Vec::new(); order.len()];
        for &chooser in &order {
            had_turn[chooser] = true;
            let mut chosen = Vec::new();
            while sets[chooser].len() < neighbors {
                let Some(mut best) = open.first_entry() else { break };
                let (class, _) = *best.key();
                let tied = best.get_mut();
                let peer = tied.swap_remove(rng.random_range(0..tied.len()));
                if tied.is_empty() {
                    best.remove();
                }
                if !had_turn[peer] {
                    sets[chooser].push(peer);
                    sets[peer].push(chooser);
                    chosen.push((class, peer));
                }
            }
            for (class, peer) in chosen {
                if sets[peer].len() < neighbors {
                    open.entry((class, sets[peer].len())).or_default().push(peer);
                }
            }
        }
        let gain = |set: &Vec<usize>| set.iter().fold(0.0, |sum, &peer| sum + contributions[peer]);
        Ok(Self { gains: sets.iter().map(gain).collect(), sets })
    }

    /// Each organization's neighbors.
    pub fn sets(&self) -> &[Vec<usize>] {
        &self.sets
    }

    /// Each organization's sharing gain, g: the sum of its neighbors' contributions (section 3.3).
    pub fn gains(&self) -> &[f64] {
        &self.gains
    }
}
