#![doc = include_str!("../README.md")]

mod book;
mod count;
mod decay;
mod error;
mod experience;
mod hearsay;
mod peer;
#[cfg(feature = "plugins")]
mod plugins;
mod score;
mod settings;
mod snapshot;
mod topology;

pub use book::TrustBook;
pub use decay::{Decay, HalfLife, Timestamp};
pub use error::Error;
pub use experience::Outcome;
pub use hearsay::Opinion;
pub use score::{Suitability, Trust};
pub use settings::Settings;
pub use snapshot::Snapshot;
pub use topology::{Dispatch, Growth};
