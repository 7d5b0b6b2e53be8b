//! The policies to measure others against.

mod central;
mod directory;
mod least_wait;
mod local;
mod random;
mod random_k;
mod ricart_agrawala;
mod round_robin;
mod two_choices;
mod work_stealing;
