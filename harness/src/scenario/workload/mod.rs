//! A scenario's jobs: replayed from logs, written in `[[job]]` tables, or generated from the seed.

mod all;
mod arrivals;
mod draw;
mod generated;
mod inline;
mod replay;
mod requests;
mod shaking;

pub(super) use all::Workloads;
pub(crate) use all::{JobLabel, RecordedWaits};
pub(super) use generated::Source;
pub(super) use inline::InlineJob;
pub(super) use replay::{Replay, dates_at, logged_at};
pub(super) use shaking::{Submissions, count_ties};
