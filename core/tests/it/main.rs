//! Tests of the public API.

mod allocations;
mod baselines;
mod broken;
mod catalog;
mod clusters;
mod contract;
mod deployed;
mod engine;
mod faults;
mod invariants;
mod knowledge;
mod metrics;
mod orders;
mod public_api;
mod queues;
mod stacking;
mod support;
mod terms;
mod weave;

// What the built-in policies find under `crate::`, when `public_api` compiles them here.
use gridweave_core::*;
