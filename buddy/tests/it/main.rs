//! Tests of the crate's public interface.

mod assignment;
mod chain;
mod history;
mod input;
#[cfg(feature = "plugins")]
mod plugins;
mod population;
mod score;
