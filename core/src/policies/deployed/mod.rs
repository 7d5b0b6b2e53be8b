//! The policies of systems that an operator can switch on today.

mod amounts;
mod backlog;
mod cohort;
mod earliest_start;
mod flocking;
mod idle;
mod matching;
mod peer_scheduling;
mod peers;
mod pilots;
mod slurm_federation;
