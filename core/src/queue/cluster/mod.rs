//! The general queue, for a site that has a cluster, a queue order or Slurm's discipline.

mod classes;
mod passes;
mod preemption;
mod queue;
mod reasons;
mod state;
mod view;

pub(super) use queue::ClusterQueue;
