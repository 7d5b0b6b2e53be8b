//! A scenario's jobs: replayed from logs, written in `[[job]]` tables, or generated from the seed.

mod all;
mod arrivals;
mod delays;
mod draw;
mod generated;
mod inline;
mod replay;
mod requests;
mod shaking;

pub(super) use all::Workloads;
pub(crate) use all::{JobLabel, RecordedWaits};
pub(super) use delays::Delays;
pub(super) use generated::{Source, overestimated};
pub(super) use inline::InlineJob;
pub(crate) use replay::LOG_PARTITION;
pub(super) use replay::{Arrival, Replay, dates_at, logged_at};
pub(super) use shaking::{Submissions, count_ties};
