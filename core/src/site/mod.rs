//! One site by itself: who waits, who runs, and who starts next.

mod plain;
mod sorted;
mod status;

pub(crate) use plain::{Queue, Waiting};
pub use status::Status;
