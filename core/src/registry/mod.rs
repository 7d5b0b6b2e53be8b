//! The policies that a program knows, and the choice of some with their parameters.

#[macro_use]
pub(crate) mod register;

mod catalog;
mod error;
pub(crate) mod info;
mod parameters;
mod plugin;
mod policies;
mod policy;
mod schema;
mod setup;

pub use catalog::{Catalog, catalog};
pub use error::{ParameterError, PolicyError};
pub use info::PolicyInfo;
pub use plugin::Plugin;
pub use policies::Policies;
pub use policy::Policy;
pub use schema::ParameterInfo;
pub use setup::Setup;
