//! The policies that come with this crate. Only those of deployed systems use more than it exports.

mod baselines;
mod deployed;
mod orders;
mod overhead;
mod standing_requests;
mod weave;
