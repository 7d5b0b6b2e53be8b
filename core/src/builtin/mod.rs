//! The policies that come with this crate. They use only what it exports.

mod baselines;
mod orders;
mod overhead;
mod standing_requests;
