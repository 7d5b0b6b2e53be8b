//! The general queue, for a site that has a cluster, a queue order or Slurm's discipline.

mod backfill_pass;
mod classes;
mod lifting;
mod main_pass;
mod obstacles;
mod outages;
mod predictions;
mod preemption;
mod queue;
mod reasons;
mod reclaim;
mod records;
mod sharing;
mod starting;
mod state;
mod tenancy;
mod view;

pub(super) use queue::ClusterQueue;
