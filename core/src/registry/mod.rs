//! Every policy that is linked into the program, and the choice of one with its parameters.

#[macro_use]
pub(crate) mod factory;

pub(crate) mod breach;
mod chained;
mod choice;
mod error;
mod extension;
pub(crate) mod extension_info;
pub(crate) mod filters;
mod info;
mod kind;
pub(crate) mod layers;
mod mixed;
pub(crate) mod orders;
mod parameters;
mod plugin;
mod policies;
mod setup;
mod sheet;
pub(crate) mod team;
mod wrapping;

pub use breach::{Breach, BreachKind, RunError};
pub use choice::Policy;
pub use error::{ParameterError, PolicyError};
pub use extension::Extension;
pub use extension_info::{ExtensionInfo, extensions};
pub use info::{PolicyInfo, catalog};
pub use kind::ExtensionKind;
pub use plugin::Plugin;
pub use policies::Policies;
pub use setup::Setup;
pub use sheet::ParameterInfo;
