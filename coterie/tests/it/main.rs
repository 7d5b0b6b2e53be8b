//! The crate's tests, as one program.

mod analysis;
mod brute_force;
mod cluster;
mod families;
mod large;
mod local;
mod membership;
mod model_check;
mod paper;
#[cfg(feature = "plugins")]
mod plugin;
mod protocol;
mod theorems;
mod validation;
