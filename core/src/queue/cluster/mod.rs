//! The queue of a site that has a cluster, a queue order or Slurm's discipline.
//!
//! The `line` keeps the order, `passes` backfill by a `plan`, and `machines` allocate. A site without
//! nodes is one machine that has all its cores.

mod calendar;
mod choosing;
mod classes;
mod evicting;
mod exact;
mod floor;
mod future;
mod line;
mod machines;
mod outlook;
mod passes;
mod plan;
mod queue;
mod quotas;
mod scene;
mod whole_nodes;

pub(super) use queue::ClusterQueue;
