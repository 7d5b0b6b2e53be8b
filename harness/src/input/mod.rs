//! Reading users' files as they save or type them.
//!
//! A file in another notation gives the same result as a clean one. What is truly ambiguous gets a
//! message that names the cause.

mod arrow_schema;
mod cells;
mod date;
mod document;
mod duration;
mod fault;
mod header;
pub(crate) mod hostlist;
mod key_path;
mod list;
mod notation;
mod packing;
mod parquet;
mod table;
mod text;
mod tree;
mod wording;

pub(crate) use cells::Cells;
pub use date::DateOrder;
pub(crate) use date::{Moment, time_zone};
pub(crate) use document::{Document, in_plain_words};
pub(crate) use duration::{parse_clock, parse_duration};
pub(crate) use fault::Fault;
pub(crate) use header::{Column, DELIMITERS, Header, Measure, header_key};
pub(crate) use key_path::KeyPath;
pub(crate) use list::{OneOrMore, Word, one_or_many, word, words};
pub(crate) use notation::{Calendar, Notation};
pub(crate) use table::{Row, Table};
pub(crate) use text::{Text, trim, unreadable};
pub(crate) use tree::number as json_number;
pub(crate) use wording::{did_you_mean, quoted};
