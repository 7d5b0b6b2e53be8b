//! What an experiment measured.

/// How one organization fared. Amounts are capacities, averaged over the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// The capacity that it had idle.
    pub offered: f64,
    /// The capacity that its neighbors used.
    pub contributed: f64,
    /// The capacity that it borrowed.
    pub consumed: f64,
    /// The size of its neighbor set at the end.
    pub neighbors: usize,
    /// How many of those neighbors also list it.
    pub contributing_neighbors: usize,
}

/// The result of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub(super) standings: Vec<Standing>,
}

impl Outcome {
    /// Every organization, in the population's order.
    pub fn standings(&self) -> &[Standing] {
        &self.standings
    }

    /// The mean of |consumed − contributed|, as a share of the mean contributed (section 4.2.1).
    pub fn imbalance(&self) -> f64 {
        self.ratio(|s| (s.consumed - s.contributed).abs(), |s| s.contributed)
    }

    /// The mean of |consumed − offered|, as a share of the mean offered. It also counts idle
    /// capacity that found no taker, so it is the one that shows the knee of Figure 4.
    pub fn offered_imbalance(&self) -> f64 {
        self.ratio(|s| (s.consumed - s.offered).abs(), |s| s.offered)
    }

    /// The share of idle capacity that was used, which equation 2 predicts.
    pub fn utilization(&self) -> f64 {
        self.ratio(|s| s.contributed, |s| s.offered)
    }

    /// The mean number of neighbors that lend in return (section 4.2.2).
    pub fn contributing_neighbors(&self) -> f64 {
        self.ratio(|s| s.contributing_neighbors as f64, |_| 1.0)
    }

    /// The mean size of a neighbor set, which lies between n − r and n.
    pub fn neighbors(&self) -> f64 {
        self.ratio(|s| s.neighbors as f64, |_| 1.0)
    }

    /// A ratio of two totals, and 0 where there is nothing to compare with.
    fn ratio(&self, part: impl Fn(&Standing) -> f64, whole: impl Fn(&Standing) -> f64) -> f64 {
        let whole: f64 = self.standings.iter().map(whole).sum();
        if whole == 0.0 { 0.0 } else { self.standings.iter().map(part).sum::<f64>() / whole }
    }
}
