//! From logs to a decision: how far to trust the model, fitting it, the study itself, and tuning.

pub(crate) mod agreement;
pub(crate) mod calibration;
mod choosing;
pub(crate) mod costs;
pub(crate) mod decision;
pub(crate) mod evidence;
pub(crate) mod judging;
pub(crate) mod losers;
pub(crate) mod model;
pub(crate) mod options;
pub(crate) mod promise;
mod recorded;
mod replays;
pub(crate) mod research;
pub(crate) mod sample;
pub(crate) mod tuning;
pub(crate) mod unkind;
pub(crate) mod validation;
pub(crate) mod verdict;
mod weighing;
pub(crate) mod what_if;
