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

// From what was asked for to the runs that it takes.
mod builder;
mod design;
mod lineup;
mod plan;
mod request;
mod settings;
mod sweep;

// Getting the runs, here or elsewhere.
mod run;
mod runner;
mod shard;
mod slurm;
mod store;
mod workers;

// From runs to findings.
mod measure;
mod ranking;
mod results;
mod row;
mod standings;
mod verdict;

// Telling them.
mod answer;
mod document;
mod presentation;
mod tables;

pub use builder::Comparison;
pub(crate) use design::Place;
pub use measure::Measure;
pub(crate) use plan::Plan;
use plan::Provenance;
pub(crate) use presentation::Presentation;
pub(crate) use request::Choices;
pub use results::{Failure, Results};
pub use row::Row;
pub(crate) use settings::Settings;
pub(crate) use shard::{Shard, merge};
pub(crate) use slurm::{Submission, quote};
pub use standings::Standings;
pub(crate) use verdict::tally;

/// The version of `results.json`, `results.csv`, shards and saved runs.
const FORMAT: u32 = 1;
