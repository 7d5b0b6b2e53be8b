//! The output of Slurm's `sacct`.

mod allocation;
mod columns;
mod dependencies;
mod gpus;
mod heading;
mod layout;
mod recovery;
mod row;
mod runs;
mod submission;
mod submit_line;
mod text;

pub(super) use allocation::{Allocation, Allocations, Event, SACCT, State};
pub(super) use columns::COMMAND;
pub(super) use heading::{is_complete, is_distinctive};
pub(super) use submission::Submission;
pub(crate) use submission::is_called;
pub(super) use submit_line::SubmitLine;
pub(super) use text::read;
