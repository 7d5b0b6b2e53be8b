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
#[cfg(feature = "plugins")]
mod plugin;
pub mod protocol;
mod sets;

pub use coterie::Coterie;
pub use error::Error;
pub use family::Family;
pub use graph::ResourceGraph;
pub use load::Strategy;
pub use local::{Construction, LocalCoterie, Witness};
pub use sets::{Nodes, minimal, pairwise_union};
