//! The simulator: one thread and one clock. Everything that calls a policy is here.

mod copies;
mod dispatch;
mod events;
mod hosting;
mod locks;
mod offers;
mod options;
mod outages;
mod placing;
mod run;
mod watchdog;

pub use options::{Options, Outcome};
pub use run::simulate;
