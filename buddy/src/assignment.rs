//! The ways to choose buddies, and what they chose.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::{Pool, ResourceId, balanced};

/// How buddies are chosen among the resources that meet an owner's requirements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "plugins", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The paper's Figure 2: each owner takes the hosts that add the most availability per unit of
    /// difference in specification, however many other owners take the same.
    Paper,
    /// Ours: each owner takes the host that adds the most availability and still has room. Among
    /// resources of one size, each is first buddy once, second buddy once, and so on.
    #[default]
    Balanced,
    /// The control: hosts drawn at random.
    Random,
}

/// What [`Pool::assign`](crate::Pool::assign) is to choose. The default is two balanced buddies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Selection {
    method: Method,
    count: usize,
    seed: u64,
}

impl Selection {
    /// Two buddies each, chosen by `method`.
    pub fn new(method: Method) -> Self {
        Self { method, count: 2, seed: 0 }
    }

    /// How many buddies each resource gets, if so many meet its requirements.
    pub fn count(mut self, count: usize) -> Self {
        self.count = count;
        self
    }

    /// The seed of [`Method::Random`]. 0 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }
}

impl Default for Selection {
    fn default() -> Self {
        Self::new(Method::default())
    }
}

/// The buddies of every resource of a [`Pool`](crate::Pool).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    buddies: Vec<Vec<ResourceId>>,
}

impl Assignment {
    /// The buddies of `owner`, the first buddy first.
    ///
    /// # Panics
    ///
    /// If `owner` is from a larger pool.
    pub fn buddies(&self, owner: ResourceId) -> &[ResourceId] {
        &self.buddies[owner.0]
    }

    /// For each resource in the pool's order, how many owners have it at `rank`, where 0 is the
    /// first buddy.
    pub fn owners_per_host(&self, rank: usize) -> Vec<usize> {
        let mut owners = vec![0; self.buddies.len()];
        for host in self.buddies.iter().filter_map(|buddies| buddies.get(rank)) {
            owners[host.0] += 1;
        }
        owners
    }
}

impl Pool {
    /// Chooses the buddies of every resource. The time is quadratic in the resources of a kind.
    pub fn assign(&self, selection: Selection) -> Assignment {
        let Selection { method, count, seed } = selection;
        let buddies = match method {
            Method::Paper => self.ids().map(|owner| self.best_buddies(owner, count)).collect(),
            Method::Balanced => balanced::assign(self, count),
            Method::Random => {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
                let draw = |owner| {
                    let mut hosts: Vec<_> = self.eligible(owner).collect();
                    hosts.partial_shuffle(&mut rng, count).0.to_vec()
                };
                self.ids().map(draw).collect()
            }
        };
        Assignment { buddies }
    }
}
