//! Reading users' files as they save or type them.
//!
//! A file in another encoding or notation gives the same result as a clean one. What is truly
//! ambiguous gets a message that names the cause.

mod date;
mod document;
mod duration;
mod json;
mod key_path;
mod notation;
mod table;
mod text;
mod wording;

pub use date::DateOrder;
pub(crate) use date::{Moment, parse_date, time_zone};
pub(crate) use document::{Document, in_plain_words};
pub(crate) use duration::{parse_clock, parse_duration};
pub(crate) use json::number as json_number;
pub(crate) use key_path::KeyPath;
pub(crate) use notation::{Fault, Notation};
pub(crate) use table::{Column, Row, Table, header_key, split_quoted};
pub(crate) use text::{Text, decode, trim};
pub(crate) use wording::{did_you_mean, quoted};
