//! The crate's tests, in one program.

mod book;
#[cfg(feature = "plugins")]
mod plugins;
