//! What a real cluster has: nodes, partitions, accounts, limits and a calendar.

pub(crate) mod accounts;
mod calendar;
mod config;
mod nodes;
mod rules;

pub use accounts::{Association, Limits, Qos};
pub use calendar::{Outage, Reservation};
pub use config::Cluster;
pub use nodes::{Node, Partition};
pub use rules::{GuestPriority, Passes, PreemptMode, Preemption};
