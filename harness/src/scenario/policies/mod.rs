//! From names, tables and flags to policies with their parameters.

mod assignment;
mod chooser;
mod names;
mod published;

pub(crate) use assignment::Assignment;
pub(crate) use chooser::{Chooser, with_parameter};
pub(crate) use names::PolicyNames;
pub(crate) use published::as_published;
