//! The files that a study writes for each batch system, and what a real Slurm made of them.

mod files;
mod recorded;
