//! The commands, each a typed request that gives a typed report. The command line and the Python
//! package both call them. Nothing here prints.
//!
//! A request's fields are declared once, with clap: they are its flags, its help, and its
//! [keywords](from_keywords) in Python.

pub(crate) mod calibrate;
pub mod check;
mod command_line;
pub mod compare;
mod context;
mod execution;
pub(crate) mod init;
pub mod inspect;
mod keywords;
pub(crate) mod list;
pub(crate) mod merge;
pub mod new_plugin;
pub(crate) mod price;
pub(crate) mod quorum;
pub(crate) mod reproduce;
mod request;
pub mod run;
pub(crate) mod schema;
mod slurm;
pub mod study;
pub(crate) mod tune;
pub(crate) mod validate;

pub use context::{Context, Note, run_inside};
pub use keywords::{Keyword, from_keywords, scenario_from_keywords};
pub use request::{Command, Outcome};

pub use crate::render::report::Report;
