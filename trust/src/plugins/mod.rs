//! The policies for the Gridweave simulator.

mod casp;
mod critical_friends;
