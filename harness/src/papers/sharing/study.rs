//! What all the experiments share: the organizations, the seeds and the paper's settings.

use std::path::PathBuf;

use gridweave_sharing::experiment::{Experiment, Outcome, Population};

use super::organizations::Organizations;
use crate::Error;
use crate::output::{Cell, count};
use crate::papers::Settings;
use crate::stats::Estimate;

/// To one decimal, the spread that comes nearest to the paper's imbalance.
pub(super) const FITTED_SPREAD: f64 = 0.4;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// Use your own organizations: a CSV with a row for each, and the columns `capacity` (in any
    /// unit) and `utilization` (such as 0.3 or 30%)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["organizations", "spread", "utilization"])]
    csv: Option<PathBuf>,
    /// How many organizations to generate [default: 1153]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    organizations: Option<u32>,
    /// The standard deviation of the logarithm of their capacities [default: 0.4, a fit]
    #[arg(long, value_name = "SIGMA", allow_negative_numbers = true)]
    spread: Option<f64>,
    /// Their utilization, which is the rate at which they enter demand [default: 0.3]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    utilization: Option<f64>,
    /// How often each organization explores and selects [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rounds: Option<u32>,
}

pub(super) struct Study<'a> {
    pub(super) settings: &'a Settings,
    pub(super) organizations: Organizations,
    /// The organizations of the first seed.
    pub(super) sample: Population,
    pub(super) experiment: Experiment,
    pub(super) seeds: Vec<u64>,
    /// Whether the spread is left to us, and so is a fit.
    pub(super) is_fitted: bool,
    rounds: u32,
}

impl<'a> Study<'a> {
    pub(super) fn new(options: &Options, settings: &'a Settings) -> Result<Self, Error> {
        let organizations = match &options.csv {
            Some(path) => Organizations::read(path)?,
            None => Organizations::Generated {
                count: options.organizations.unwrap_or(settings.pick(1153, 120)) as usize,
                spread: options.spread.unwrap_or(FITTED_SPREAD),
                utilization: options.utilization.unwrap_or(0.3),
            },
        };
        let rounds = options.rounds.unwrap_or(settings.pick(100, 60));
        Ok(Self {
            sample: organizations.population(settings.seed)?,
            experiment: Experiment::default().with_rounds(rounds).map_err(Error::input)?,
            seeds: settings.seeds(5, 2),
            is_fitted: options.csv.is_none() && options.spread.is_none(),
            settings,
            organizations,
            rounds,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.sample.members().len()
    }

    /// Says what is simulated, and which of it is a fit.
    pub(super) fn description(&self) -> String {
        let organizations = match &self.organizations {
            Organizations::Given { file, .. } => {
                format!("They are those of {file}, so the paper's figures need not hold for them.")
            }
            &Organizations::Generated { spread, utilization, .. } => {
                let fit = if spread == FITTED_SPREAD {
                    " That spread is a fit to the paper's 16%, so the match of the imbalance is no \
                     evidence for the paper."
                } else {
                    ""
                };
                format!(
                    "The paper's trace is not public, so capacities are generated: log-normal with \
                     a spread (σ) of {spread}, all at a utilization of {utilization}.{fit}"
                )
            }
        };
        format!(
            "Organizations: {}; rounds: {}; seeds: {}; ± is the 95% interval over seeds. \
             {organizations}",
            count(self.count() as u64),
            self.rounds,
            self.seeds.len(),
        )
    }

    /// Runs `experiment` on the study's organizations.
    pub(super) fn run(&self, label: &str, experiment: Experiment) -> Result<Runs, Error> {
        self.run_on(label, experiment, |seed| self.organizations.population(seed))
    }

    /// Runs `experiment` once for each seed, on that seed's `population`.
    pub(super) fn run_on(
        &self,
        label: &str,
        experiment: Experiment,
        population: impl Fn(u64) -> Result<Population, Error> + Sync,
    ) -> Result<Runs, Error> {
        let run = |&seed: &u64| Ok(experiment.run(&population(seed)?, seed));
        self.settings
            .pool
            .map(label, &self.seeds, run)
            .into_iter()
            .collect::<Result<_, _>>()
            .map(Runs)
    }
}

/// One experiment's outcomes, by seed.
#[derive(Clone)]
pub(super) struct Runs(Vec<Outcome>);

impl Runs {
    /// The columns of [`Runs::cells`].
    const MEASURES: [&str; 3] = ["imbalance %", "contributing neighbors", "utilization %"];

    /// A table's header: `label`, then the three measures.
    pub(super) fn header(label: &str) -> Vec<&str> {
        [label].into_iter().chain(Self::MEASURES).collect()
    }

    /// A table's row: `label`, then the three measures.
    pub(super) fn cells(&self, label: impl Into<Cell>) -> Vec<Cell> {
        let measures = [
            self.percent(Outcome::imbalance),
            self.mean(Outcome::contributing_neighbors),
            self.percent(Outcome::utilization),
        ];
        [label.into()].into_iter().chain(measures.map(|value| Cell::estimate(value, 1))).collect()
    }

    pub(super) fn first(&self) -> &Outcome {
        &self.0[0]
    }

    pub(super) fn mean(&self, measure: impl Fn(&Outcome) -> f64) -> Estimate {
        Estimate::of(self.0.iter().map(measure))
    }

    pub(super) fn percent(&self, measure: impl Fn(&Outcome) -> f64) -> Estimate {
        self.mean(measure).scaled(100.0)
    }
}
