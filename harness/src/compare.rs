//! Many combinations of policies on the same jobs, faults and seeds, ranked.
//!
//! ```
//! use gridweave_core::Role;
//! use gridweave_harness::compare::{Comparison, Measure};
//! use gridweave_harness::scenario::Scenario;
//!
//! let scenario = Scenario::open("hot-spot")?;
//! let schedulers = ["local", "least-wait"];
//! let results = Comparison::new(&scenario).policies(Role::Scheduler, schedulers).seeds(3).run()?;
//! let [best, worst] = results.standings()[0].ranking() else { unreachable!() };
//! assert_eq!(best.name(), "least-wait + directory");
//! assert!(best.mean(Measure::Wait) < worst.mean(Measure::Wait));
//! # Ok::<(), gridweave_harness::Error>(())
//! ```

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use gridweave_core::{Role, Span};
use serde_json::Value;

use crate::Error;
use crate::runs::cache::Cache;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::Grid;
use crate::runs::grid::request::{DEFAULT_TIMEOUT, GridOptions};
use crate::runs::grid::sweep::Sweep;
use crate::runs::pool::Pool;
use crate::scenario::Scenario;

pub use crate::ranking::results::Results;
pub use crate::ranking::row::Row;
pub use crate::ranking::standings::Standings;
pub use crate::runs::grid::finished::Failure;
pub use crate::scenario::measure::Measure;

/// `gridweave compare` as a value. Each method does what the flag of its name does, and what is
/// not set comes from the scenario's `[compare]` table. Nothing is checked until [`run`](Self::run).
#[derive(Debug)]
#[must_use]
pub struct Comparison<'a> {
    scenario: &'a Scenario,
    options: GridOptions,
    seeds: Option<u32>,
    sweeps: Vec<(String, Value)>,
    threads: Option<NonZeroUsize>,
    saved: Option<PathBuf>,
}

impl<'a> Comparison<'a> {
    /// Every scheduler, each with its own discovery policy.
    pub fn new(scenario: &'a Scenario) -> Self {
        let options = GridOptions::default();
        Self { scenario, options, seeds: None, sweeps: Vec::new(), threads: None, saved: None }
    }

    /// Sets the policies to compare in one role: their names, or `all`.
    pub fn policies(
        mut self,
        role: Role,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.options.policies.by_role.insert(role, names.into_iter().map(Into::into).collect());
        self
    }

    /// Sets the queues to compare: their names, or `all`.
    pub fn queues(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.queues = names.into_iter().map(Into::into).collect();
        self
    }

    /// Ranks on each of the scenario's logs by itself.
    pub fn each_trace(mut self) -> Self {
        self.options.each_trace = true;
        self
    }

    /// Sets how many seeds to run, counting up from the scenario's.
    pub fn seeds(mut self, count: u32) -> Self {
        self.seeds = Some(count);
        self
    }

    /// Sets into how many spans of time the jobs are split, to rank within each.
    pub fn periods(mut self, count: u32) -> Self {
        self.options.periods = Some(count);
        self
    }

    /// Adds values to try for `load`, for a scenario's key, such as `network.latency`, or for a
    /// parameter, such as `random-k.k`.
    pub fn sweep(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.sweeps.push((name.into(), values.into_iter().collect()));
        self
    }

    /// Sets what to rank by.
    pub fn rank_by(mut self, measure: Measure) -> Self {
        self.options.rank_by = Some(measure);
        self
    }

    /// Ranks by a metric that policies [report](gridweave_core::Report), the lowest first, or the highest
    /// if `max:` stands before its name. A row's value is its [`Measure::Reported`].
    pub fn rank_by_metric(mut self, name: impl Into<String>) -> Self {
        self.options.metric = Some(name.into());
        self
    }

    /// Sets what differences are taken from: `alone`, `pooled` or a combination.
    pub fn baseline(mut self, name: impl Into<String>) -> Self {
        self.options.baseline = Some(name.into());
        self
    }

    /// Sets how long one run may take by the wall clock.
    pub fn timeout(mut self, limit: Span) -> Self {
        self.options.timeout = Some(limit);
        self
    }

    /// Sets the number of threads. With 0, as by default, there is one for each core.
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = NonZeroUsize::new(count);
        self
    }

    /// Saves each run in this folder as it ends, and repeats none that is there.
    pub fn runs(mut self, folder: impl Into<PathBuf>) -> Self {
        self.saved = Some(folder.into());
        self
    }

    /// Runs it. A run that fails is no error here: see [`Results::failures`].
    pub fn run(mut self) -> Result<Results, Error> {
        let count =
            |count| NonZeroU32::new(count).ok_or_else(|| Error::input("seeds must be 1 or more"));
        self.options.seeds = self.seeds.map(count).transpose()?;
        for (name, values) in &self.sweeps {
            self.options.sweep.push(Sweep::new(name, values).map_err(Error::input)?);
        }
        let grid = Grid::new(self.scenario, &self.options, String::new())?;
        let (pool, cache) =
            (Pool::new(self.threads), self.saved.as_deref().map(Cache::open).transpose()?);
        let evaluator = Evaluator { pool: &pool, cache: cache.as_ref(), timeout: DEFAULT_TIMEOUT };
        grid.run(&evaluator).map(Results::new)
    }
}
