//! From logs to a decision: how far to trust the model, fitting it, the study itself, and tuning.

pub(crate) mod calibration;
pub(crate) mod decision;
pub(crate) mod losers;
pub(crate) mod tuning;
pub(crate) mod validation;
pub(crate) mod what_if;
pub(crate) mod worth;
