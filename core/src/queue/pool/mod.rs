//! The fast path, for a site that has only cores and serves its jobs in order of submission.

mod backlog;
mod conservative;
mod cores;
mod easy;
mod plan;
mod queue;
mod reclaim;
mod running;

pub(super) use queue::PoolQueue;
