//! The schedule that a log records: what ran at every instant, and why its jobs waited.

mod causes;
mod history;
mod usage;

pub(super) use self::causes::causes;
pub(crate) use self::history::require_recorded_waits;
pub(super) use self::history::{History, Ran, Record};
pub(super) use self::usage::{Ceiling, Piece, Usage};
