//! The output of Slurm's `sacct`.

mod allocation;
mod asked;
mod columns;
mod json;
mod layout;
mod recovery;
mod row;
mod runs;
mod start;
mod submit_line;
mod text;

pub(super) use allocation::Allocations;
pub(super) use json::add as add_json;
pub(super) use start::Start;
pub(super) use text::read;

/// The command that prints all that a replay can use.
pub(super) const COMMAND: &str = "sacct --allusers --allocations --duplicates --parsable2 \
    --starttime now-30days --format JobID,Cluster,Partition,User,Submit,Start,End,Elapsed,Timelimit,NCPUS,ReqTRES,State";

pub(crate) use asked::is_called;
