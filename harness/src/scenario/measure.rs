//! The figures by which runs are compared.

use gridweave_core::Metrics;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A figure to rank by. Less is better, but for utilization and fairness.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Measure {
    /// The mean wait, in seconds.
    #[default]
    #[value(aliases = ["mean-wait", "wait_s"])]
    Wait,
    /// The median wait, in seconds.
    P50,
    /// The 95th percentile of waits, in seconds.
    P95,
    /// The 99th percentile of waits, in seconds.
    P99,
    /// The longest wait, in seconds.
    MaxWait,
    /// The mean bounded slowdown.
    #[value(aliases = ["bounded-slowdown", "bounded_slowdown"])]
    Slowdown,
    /// The share of all cores' time that was used.
    Utilization,
    /// Seconds from the first submission to the last end.
    #[value(alias = "makespan_s")]
    Makespan,
    /// What all jobs paid.
    Cost,
    /// Jain's index of the sites' mean bounded slowdowns: 1 if all fare alike.
    Fairness,
    /// Messages for each job submitted.
    Messages,
    /// Jobs that missed their deadline.
    #[value(alias = "deadline_misses")]
    DeadlineMisses,
    /// The mean wait for locks, in seconds.
    #[value(alias = "lock_wait_s")]
    LockWait,
    /// Jobs that were rejected or failed.
    Undone,
    /// The highest mean wait of any site's jobs, in seconds.
    #[value(alias = "worst_site_wait_s")]
    WorstSite,
    /// The most that any site's mean wait exceeds its own alone, in seconds.
    #[value(alias = "site_loss_s")]
    SiteLoss,
    /// A metric that policies report, of which less is better.
    #[schemars(skip)]
    #[value(skip)]
    Reported,
    /// One of which more is better.
    #[schemars(skip)]
    #[value(skip)]
    MostReported,
}

impl Measure {
    /// How many there are.
    pub(crate) const COUNT: usize = Self::ALL.len() + 2;

    /// Those that every run has, in the order of their declaration.
    pub(crate) const ALL: [Self; 16] = [
        Self::Wait,
        Self::P50,
        Self::P95,
        Self::P99,
        Self::MaxWait,
        Self::Slowdown,
        Self::Utilization,
        Self::Makespan,
        Self::Cost,
        Self::Fairness,
        Self::Messages,
        Self::DeadlineMisses,
        Self::LockWait,
        Self::Undone,
        Self::WorstSite,
        Self::SiteLoss,
    ];

    /// Those that span the front that is marked with a star.
    pub(crate) const FRONT: [Self; 4] = [Self::Wait, Self::Cost, Self::SiteLoss, Self::Messages];

    /// Those that span the front under the key `pareto`.
    pub(crate) const PARETO: [Self; 4] = [Self::Wait, Self::Cost, Self::Fairness, Self::Messages];

    /// `alone` is the same seed's run with each site alone. Without it no site has a loss.
    pub(crate) fn of(self, metrics: &Metrics, alone: Option<&Metrics>) -> f64 {
        match self {
            Self::Reported | Self::MostReported => f64::NAN,
            Self::Wait => metrics.wait_s.mean,
            Self::P50 => metrics.wait_s.p50,
            Self::P95 => metrics.wait_s.p95,
            Self::P99 => metrics.wait_s.p99,
            Self::MaxWait => metrics.wait_s.max,
            Self::Slowdown => metrics.bounded_slowdown.mean,
            Self::Utilization => metrics.utilization,
            Self::Makespan => metrics.makespan_s,
            Self::Cost => Self::rounded_cost(metrics.cost),
            Self::Fairness => metrics.fairness,
            Self::Messages => metrics.messages.total as f64 / metrics.jobs.submitted.max(1) as f64,
            Self::DeadlineMisses => metrics.deadlines.missed as f64,
            Self::LockWait => metrics.lock_wait_s.mean,
            Self::Undone => (metrics.jobs.rejected + metrics.jobs.failed) as f64,
            Self::WorstSite => {
                metrics.sites.iter().map(|site| site.wait_s.mean).fold(0.0, f64::max)
            }
            Self::SiteLoss => {
                let pairs = metrics.sites.iter().zip(alone.map_or(&[][..], |alone| &alone.sites));
                let pairs = pairs.filter(|(_, alone)| alone.jobs.measured > 0);
                pairs.map(|(own, alone)| own.wait_s.mean - alone.wait_s.mean).fold(0.0, f64::max)
            }
        }
    }

    /// A cost's last digits depend on the order in which jobs end, and must not break a tie.
    pub(crate) fn rounded_cost(cost: f64) -> f64 {
        format!("{cost:.9e}").parse().unwrap_or(cost)
    }

    pub(crate) fn more_is_better(self) -> bool {
        matches!(self, Self::Utilization | Self::Fairness | Self::MostReported)
    }

    pub(crate) fn is_in_seconds(self) -> bool {
        self.key().ends_with("_s")
    }

    /// Its name in JSON and CSV.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// Its name in a sentence.
    pub(crate) fn title(self) -> &'static str {
        self.names().1
    }

    /// Its name above a column.
    pub(crate) fn heading(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Wait => ("wait_s", "mean wait", "mean wait (s)"),
            Self::P50 => ("p50_wait_s", "median wait", "p50 (s)"),
            Self::P95 => ("p95_wait_s", "95th percentile of waits", "p95 (s)"),
            Self::P99 => ("p99_wait_s", "99th percentile of waits", "p99 (s)"),
            Self::MaxWait => ("max_wait_s", "maximum wait", "max wait (s)"),
            Self::Slowdown => ("bounded_slowdown", "bounded slowdown", "slowdown"),
            Self::Utilization => ("utilization", "utilization", "utilization"),
            Self::Makespan => ("makespan_s", "makespan", "makespan (s)"),
            Self::Cost => ("cost", "cost", "cost"),
            Self::Reported | Self::MostReported => ("reported", "reported metric", "reported"),
            Self::Fairness => ("fairness", "fairness", "fairness"),
            Self::Messages => ("messages_per_job", "count of messages a job", "msgs/job"),
            Self::DeadlineMisses => ("deadline_misses", "count of missed deadlines", "missed"),
            Self::LockWait => ("lock_wait_s", "mean wait for locks", "lock wait (s)"),
            Self::Undone => ("undone", "count of jobs left undone", "undone"),
            Self::WorstSite => {
                ("worst_site_wait_s", "mean wait at the worst site", "worst site (s)")
            }
            Self::SiteLoss => ("site_loss_s", "loss of any one site", "loss (s)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn the_list_of_measures_is_whole_and_in_order() {
        assert_eq!(Measure::ALL, Measure::value_variants());
    }
}
