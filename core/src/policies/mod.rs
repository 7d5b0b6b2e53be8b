//! The policies that come with this crate. They use only what it exports, as any plugin does.

mod allocators;
mod baselines;
mod deployed;
mod orders;
mod overhead;
mod predictors;
mod standing_requests;
mod weave;
