//! The changes that touch several parts of the state. None of them calls a policy.
//!
//! A policy's context makes these moves for it. Whatever then calls for a policy becomes a step or
//! an event, which the engine carries out once the first has returned. So no policy is re-entered.

pub(crate) mod copying;
pub(crate) mod gating;
pub(crate) mod lending;
pub(crate) mod locking;
pub(crate) mod offers;
pub(crate) mod piloting;
pub(crate) mod placing;
pub(crate) mod probing;
pub(crate) mod publishing;
pub(crate) mod queueing;
mod reclaiming;
pub(crate) mod running;
pub(crate) mod searching;
mod standing_in;
