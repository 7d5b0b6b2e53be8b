//! From names, tables and flags to policies with their parameters.

mod chooser;
mod names;
mod parameter;
mod published;

pub(crate) use chooser::Chooser;
pub(crate) use names::{PolicyNames, Purpose, flag};
pub(crate) use parameter::{Assignment, Parameter};
pub(crate) use published::as_published;
