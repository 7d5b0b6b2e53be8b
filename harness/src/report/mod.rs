//! Telling what a comparison found: on a terminal, as JSON and CSV, and as a page.

mod answer;
mod caveats;
mod csv;
pub(crate) mod files;
mod html;
mod json;
mod tables;
mod terminal;
