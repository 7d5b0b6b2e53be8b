//! The simulator: one thread and one clock. Everything that calls a policy is here.

mod alone;
pub(crate) mod breach;
mod causes;
mod dispatch;
mod events;
mod options;
mod outages;
mod path;
mod plugins;
mod run;
mod simulate;
mod watchdog;

pub use breach::{Breach, BreachKind, RunError};
pub use options::{Options, Outcome};
pub use simulate::simulate;
