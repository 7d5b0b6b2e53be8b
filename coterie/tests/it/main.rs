//! The crate's tests, as one program.

mod analysis;
mod brute_force;
mod cluster;
mod families;
mod large;
mod local;
mod model_check;
mod paper;
mod protocol;
mod theorems;
mod validation;
