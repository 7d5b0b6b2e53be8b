#![doc = include_str!("../README.md")]

mod assignment;
mod availability;
mod balanced;
mod chain;
mod error;
mod history;
#[cfg(feature = "plugins")]
pub mod plugins;
mod pool;
mod population;
mod resource;
mod score;

pub use assignment::{Assignment, Method, Selection};
pub use chain::{Chain, Placement};
pub use error::Error;
pub use history::History;
pub use pool::{Pool, ResourceId};
pub use population::Population;
pub use resource::{Resource, ResourceBuilder};
pub use score::Score;
