//! The papers, one folder each: its experiments and claims.
//!
//! Each paper has an entry function, `run`, which takes its options and the [`Settings`] and returns
//! its [`Findings`].

pub(crate) mod buddy;
pub(crate) mod coterie;
mod findings;
pub(crate) mod pricing;
mod settings;
pub(crate) mod sharing;
pub(crate) mod trust;

pub(crate) use findings::Findings;
pub(crate) use settings::Settings;
