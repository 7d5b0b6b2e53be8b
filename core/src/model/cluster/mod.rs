//! What a real cluster has: nodes, partitions, accounts, limits and a calendar.

mod accounts;
mod calendar;
mod config;
mod limits;
mod nodes;
mod resources;
mod rules;

pub use accounts::{Association, Qos};
pub use calendar::{Outage, Reservation};
pub use config::Cluster;
pub use limits::{Limits, RunningMinutes};
pub(crate) use limits::{Measure, Resource};
pub use nodes::{Node, Oversubscribe, Partition};
pub use resources::{Resources, Weights};
pub use rules::{GuestPriority, Passes, PreemptMode, Preemption};
