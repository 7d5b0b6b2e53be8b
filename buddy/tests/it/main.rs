//! Tests of the crate's public interface.

mod assignment;
mod chain;
mod history;
mod input;
mod population;
mod score;
