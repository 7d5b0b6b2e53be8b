//! The simulator: one thread, one clock, and every step of a job's path.
//!
//! A policy acts on the [`Kernel`], which holds all state but the policies'. Whatever calls for
//! another policy becomes a step or an event, which the `Engine` carries out once the first has
//! returned. So no policy is ever re-entered.

mod agenda;
mod directory;
mod error;
mod hosting;
mod jobs;
mod kernel;
mod layers;
mod links;
mod locks;
mod offers;
mod options;
mod outages;
mod placing;
mod run;
mod search;
mod story;
mod watchdog;

pub use directory::{Directory, Listing};
pub use error::{Breach, BreachKind, RunError};
pub(crate) use kernel::Kernel;
pub(crate) use layers::{
    DiscoveryLayer, Env, Layers, Lending, Mail, MutexLayer, SchedulerLayer, Sites,
};
pub use options::{Options, Outcome};
pub use run::simulate;
pub use story::StoryLine;
