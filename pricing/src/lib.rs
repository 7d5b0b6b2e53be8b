#![doc = include_str!("../README.md")]

mod allocation;
pub mod bargaining;
pub mod clustering;
mod error;
mod flows;
mod market;
mod optimal;
#[cfg(feature = "plugins")]
mod plugins;
mod schemes;
mod water_filling;
mod zeros;

pub use allocation::Allocation;
pub use error::Error;
pub use market::Market;
pub use optimal::{Optimal, Optimum, optimal};
pub use schemes::{
    Equilibrium, Fill, Nash, Scheme, best_reply, fill_first, fill_random, gosp, nash,
};
