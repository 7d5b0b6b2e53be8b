//! The times at which some nodes or cores are not for everybody.

use serde::Serialize;

use crate::model::defaults::is_default;
use crate::model::time::Span;

/// Nodes that are set aside. No other job starts there if, by its estimate, it would run into it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reservation {
    /// Jobs name it to run in it. One that repeats is listed once for each time, under one name. A job that
    /// has not started when the last is over runs as any other.
    pub name: String,
    /// When it begins, counted from the clock's zero.
    #[serde(skip_serializing_if = "is_default")]
    pub at: Span,
    /// How long it lasts.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Span,
    /// The names of its nodes; all nodes if there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Vec<String>,
    /// At a site without nodes, the cores that it takes; all by default.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<u32>,
}

/// Nodes that are down without warning.
///
/// One that lasts until [`Span::LIMIT`] has no end. Its nodes come back only while a job waits that
/// could never start without them.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outage {
    /// When it begins, counted from the clock's zero.
    #[serde(skip_serializing_if = "is_default")]
    pub at: Span,
    /// How long it lasts.
    #[serde(skip_serializing_if = "is_default")]
    pub duration: Span,
    /// The names of its nodes; all nodes if there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Vec<String>,
    /// At a site without nodes, the cores that it takes; all by default.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<u32>,
    /// Whether running jobs may finish. If not, they are killed and submitted again.
    #[serde(skip_serializing_if = "is_default")]
    pub drains: bool,
}
