//! Every policy that is linked into the program, and the choice of one with its parameters.

#[macro_use]
pub(crate) mod factory;

mod choice;
mod error;
mod info;
mod parameters;
mod setup;

pub use choice::{Policies, Policy};
pub use error::{ParameterError, PolicyError};
pub use info::{ParameterInfo, PolicyInfo, catalog};
pub use setup::Setup;
