//! Getting runs: on several threads, from the saved ones, or in shards.
//!
//! Whatever needs many runs gives them to [`evaluate::Evaluator`] as a batch. A [`grid::Grid`] is
//! the batch of a comparison. To spread any batch over machines, give each process the trials that
//! its [`shard::Shard`] has and one shared cache, and then evaluate the whole batch from that cache.

pub(crate) mod breakdown;
pub(crate) mod cache;
pub(crate) mod causes;
pub(crate) mod classes;
mod core_numbers;
pub(crate) mod evaluate;
pub(crate) mod grid;
pub(crate) mod jobs_file;
pub(crate) mod memo;
pub(crate) mod message_trace;
pub(crate) mod omniscient;
pub(crate) mod pairing;
pub(crate) mod pool;
pub(crate) mod run;
pub(crate) mod schedule;
pub(crate) mod shard;
pub(crate) mod timeline;
pub(crate) mod trial;
mod worklist;

/// The version of `results.json`, `results.csv`, shards and saved runs.
pub(crate) const FORMAT: u32 = 1;
