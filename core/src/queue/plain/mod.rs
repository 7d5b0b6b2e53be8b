//! The queue of a site that has only cores, and serves its jobs in order of submission.
//!
//! It has three parts. The `backlog` keeps the order, `easy` and `conservative` backfill, and the
//! `pool` allocates.

mod backlog;
mod conservative;
mod easy;
mod plan;
mod pool;
mod queue;
mod running;

pub(super) use queue::PlainQueue;
