//! Reports, and their forms: text for a terminal, JSON, CSV, and the pages that `--out` writes.

pub(crate) mod calibration;
pub(crate) mod causes;
pub(crate) mod comparison;
pub(crate) mod folder;
mod html;
pub(crate) mod outputs;
mod promise;
pub(crate) mod report;
pub(crate) mod study;
pub(crate) mod tuning;
pub(crate) mod validation;
