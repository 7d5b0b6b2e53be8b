//! What a real cluster has: nodes, partitions, accounts, limits and a calendar.

pub(crate) mod accounts;
mod calendar;
mod nodes;
mod rules;
mod whole;

pub use accounts::{Association, Limits, Qos};
pub use calendar::{Outage, Reservation};
pub use nodes::{Node, Partition};
pub use rules::{GuestPriority, Passes, PreemptMode, Preemption};
pub use whole::Cluster;
