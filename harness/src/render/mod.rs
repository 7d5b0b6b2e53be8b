//! Telling what a comparison, a validation, a fit, a search or a study found: on a terminal, as JSON and CSV, and as a page.

mod answer;
mod calibration;
mod caveats;
mod csv;
pub(crate) mod files;
mod html;
mod json;
mod study;
mod tables;
mod terminal;
mod tuning;
mod validation;

use serde::Serialize;
use serde_json::Value;

/// A JSON document: the version of its layout, some keys, and those of `body`.
#[derive(Serialize)]
pub(crate) struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    head: Value,
    #[serde(flatten)]
    body: T,
}

impl<T> Versioned<T> {
    pub(crate) fn new(head: Value, body: T) -> Self {
        Self { format: crate::runs::FORMAT, head, body }
    }
}
