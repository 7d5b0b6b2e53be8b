//! The crate through its public interface.

mod bargaining;
mod cases;
mod clustering;
mod input;
mod markets;
#[cfg(feature = "plugins")]
mod plugins;
mod properties;
mod zeros;
