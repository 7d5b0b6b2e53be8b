//! The policies to measure others against. They use only what this crate exports.

mod central;
mod directory;
mod least_wait;
mod local;
mod random;
mod random_k;
mod ricart_agrawala;
mod round_robin;
mod standing_requests;
mod two_choices;
mod work_stealing;
