//! The schemes as Gridweave schedulers, and chapter 5 as a discovery policy.
//!
//! Every site is both a server and a computer. Rates are in core-seconds at speed 1 a second, so a
//! site's μ is its cores times its speed. Its k is its cores, which makes the cost of a unit of
//! work on an idle site equal to its bill.

mod affordable;
mod clusters;
mod coordinator;
mod host;
mod ledger;
mod message;
mod meter;
mod parameters;
mod partners;
mod plan;
mod round;
mod scheduler;
mod settings;
mod split;
mod talks;
