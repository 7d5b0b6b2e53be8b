//! Every policy that is linked into the program, and the choice of one with its parameters.

#[macro_use]
pub(crate) mod factory;

pub(crate) mod breach;
mod choice;
mod error;
mod info;
pub(crate) mod layers;
mod parameters;
mod plugin;
mod setup;
pub(crate) mod team;

pub use breach::{Breach, BreachKind, RunError};
pub use choice::{Policies, Policy};
pub use error::{ParameterError, PolicyError};
pub use info::{ParameterInfo, PolicyInfo, catalog};
pub use plugin::Plugin;
pub use setup::Setup;
