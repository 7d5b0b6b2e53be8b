//! The `[network]` table.

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Bandwidth, Name};

/// How long messages take.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NetworkTable {
    /// One way, between any two sites and to the directory; 20ms by default.
    pub(crate) latency: Option<Span>,
    /// Each message takes up to this much longer, at random; none by default.
    pub(crate) jitter: Option<Span>,
    /// How long after a link breaks or heals its two ends hear of it; 5s by default.
    pub(crate) detection: Option<Span>,
    /// How fast jobs' `data` goes from one site to another, shared among its transfers; at once by default.
    pub(crate) bandwidth: Option<Bandwidth>,
    /// Pairs with a latency or a bandwidth of their own. A later link replaces an earlier one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) link: Vec<LinkTable>,
}

/// A latency or a bandwidth of its own, both ways.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkTable {
    /// Two sites or groups. Name a group twice for the links within it.
    pub(crate) between: [Name; 2],
    /// One way.
    pub(crate) latency: Option<Span>,
    /// Each way.
    pub(crate) bandwidth: Option<Bandwidth>,
}
