//! Scenarios: sites, their jobs, the network, faults and policies, from a file or from code.
//!
//! ```
//! use gridweave_core::Policies;
//! use gridweave_harness::scenario::Scenario;
//!
//! let scenario = Scenario::open("hot-spot")?;
//! let alone = scenario.run(&Policies::default())?;
//! let shared = scenario.run(&Policies::named("least-wait", "directory", "central")?)?;
//! assert!(shared.wait_s.mean < alone.wait_s.mean);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod caveats;
mod closings;
mod loaded;
pub(crate) mod measure;
mod own_policies;
mod patching;
mod policies;
mod request;
mod resolve;
mod results;
mod same_jobs;
mod site_flags;
pub(crate) mod spec;
mod starter;
mod unmatched;
mod waivers;
mod workload;

pub use builder::ScenarioBuilder;
pub(crate) use caveats::ON_READING;
pub use loaded::Scenario;
pub(crate) use own_policies::sole;
pub(crate) use policies::{Assignment, Chooser, Parameter, PolicyNames, Purpose, as_published};
pub(crate) use request::ScenarioRequest;
pub(crate) use resolve::{Basis, choose_sizes};
pub(crate) use results::RunResults;
pub use spec::{BUILT_IN, Generator};
pub(crate) use spec::{built_in_text, key_path, parse_span, schema_of, top_keys};
pub(crate) use workload::LOG_PARTITION;
