//! Metrics that a policy defines for itself.

use std::collections::BTreeMap;

use super::time::Time;

/// Gathers a policy's own metrics from all sites. Results show them under `policy_metrics`.
///
/// The policies of a run share it, so their parts of a metric of one name add up.
#[derive(Debug)]
pub struct Report {
    now: Time,
    tallies: BTreeMap<String, Tally>,
}

#[derive(Debug, Default)]
struct Tally {
    numerator: f64,
    denominator: Option<f64>,
}

impl Report {
    pub(crate) fn new(now: Time) -> Self {
        Self { now, tallies: BTreeMap::new() }
    }

    /// When the run ended.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Adds to a metric that is the sum over sites.
    pub fn sum(&mut self, name: &str, value: f64) {
        self.tally(name).numerator += value;
    }

    /// Adds to a metric that is the mean over the sites that report it.
    pub fn mean(&mut self, name: &str, value: f64) {
        self.ratio(name, value, 1.0);
    }

    /// Adds to a metric that is one sum over another. It is left out if the second sum is zero.
    pub fn ratio(&mut self, name: &str, numerator: f64, denominator: f64) {
        let tally = self.tally(name);
        tally.numerator += numerator;
        *tally.denominator.get_or_insert(0.0) += denominator;
    }

    fn tally(&mut self, name: &str) -> &mut Tally {
        self.tallies.entry(name.to_owned()).or_default()
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = (String, f64)> {
        self.tallies
            .into_iter()
            .map(|(name, tally)| (name, tally.numerator / tally.denominator.unwrap_or(1.0)))
            .filter(|(_, value)| value.is_finite())
    }
}
