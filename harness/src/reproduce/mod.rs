//! The papers' experiments.

mod buddy;
mod coterie;
mod pricing;
mod sharing;
mod trust;
