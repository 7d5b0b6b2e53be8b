//! The general queue, for a site that has a cluster, a queue order or Slurm's discipline.

mod backfill_pass;
mod candidates;
mod classes;
mod conservative_pass;
mod easy_pass;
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
mod running;
mod sharing;
mod slurm_pass;
mod starting;
mod state;
mod tenancy;
mod view;
mod waiting;

pub(super) use queue::ClusterQueue;
