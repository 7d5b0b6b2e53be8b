//! One site by itself: who waits, who runs, and who starts next.
//!
//! [`Queue`] is the contract, and the `cluster` is its general form. It keeps jobs in an `order`, gives
//! them `nodes` within their `limits` and the `calendar`, and lets some pass others by a `backfill` plan.
//! The `pool` is a fast path for a site that has only cores. Both are read by the one `forecast`.

mod allocator;
mod backfill;
mod calendar;
mod cluster;
mod contract;
mod decisions;
mod forecast;
mod limits;
mod nodes;
mod order;
mod policies;
mod pool;
mod predictor;
mod rental;
mod sorted;

pub use allocator::{Allocator, FreeNode};
pub(crate) use contract::Queue;
pub(crate) use decisions::{Claimants, Decisions, Reason, Stop, Waiter, Waiting};
pub use forecast::Status;
pub(crate) use forecast::{Inbound, Load};
pub use order::{Aging, QueuePolicy, QueuedJob, Refresh};
pub(crate) use policies::QueuePolicies;
pub use predictor::{Overrun, Predictor};
