//! The policies that a program knows, and the choice of some with their parameters.

#[macro_use]
pub(crate) mod register;

pub(crate) mod breach;
mod building;
mod catalog;
mod chained;
mod error;
pub(crate) mod filters;
pub(crate) mod info;
pub(crate) mod layers;
mod mixed;
pub(crate) mod orders;
mod parameters;
mod plugin;
mod policies;
mod policy;
mod schema;
mod setup;
pub(crate) mod team;
mod wrapping;

pub use breach::{Breach, BreachKind, RunError};
pub use catalog::{Catalog, catalog};
pub use error::{ParameterError, PolicyError};
pub use info::PolicyInfo;
pub use plugin::Plugin;
pub use policies::Policies;
pub use policy::Policy;
pub use schema::ParameterInfo;
pub use setup::Setup;
