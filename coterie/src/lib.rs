#![doc = include_str!("../README.md")]

mod analysis;
mod circuit;
mod constructions;
mod coterie;
mod diagram;
mod domination;
mod error;
mod family;
mod graph;
mod load;
mod local;
mod nodes;
#[cfg(feature = "plugins")]
mod plugin;
pub mod protocol;
mod sets;

pub use coterie::Coterie;
pub use error::Error;
pub use family::Family;
pub use graph::ResourceGraph;
pub use load::Strategy;
pub use local::constructions::Construction;
pub use local::{LocalCoterie, Witness};
pub use nodes::Nodes;
pub use sets::{minimal, pairwise_union};
