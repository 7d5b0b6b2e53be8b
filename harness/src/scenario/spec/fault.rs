//! `[[fault]]` tables.

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Name, is_default};
use crate::input::{OneOrMore, one_or_many};

/// Something that is wrong for a while. Give one of `crash`, `partition` and `dishonest`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultTable {
    /// When it begins; at time 0 by default.
    pub(crate) at: Option<Span>,
    /// How long it lasts. Without one, dishonesty lasts for ever.
    pub(crate) duration: Option<Span>,
    /// Sites or groups that go down, and restart afterwards.
    pub(crate) crash: Option<OneOrMore<Name>>,
    /// Sites or groups that are cut off, together, from the rest.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<Name>")]
    pub(crate) partition: Vec<Name>,
    /// Sites or groups that treat other sites' jobs badly.
    pub(crate) dishonest: Option<OneOrMore<Name>>,
    /// Whether a dishonest site claims to be idle whatever its load.
    pub(crate) overstates: Option<bool>,
    /// The chance, from 0 to 1, that a dishonest site fails another site's job.
    pub(crate) failure_rate: Option<f64>,
    /// The time from one beginning to the next, for a fault that repeats.
    pub(crate) every: Option<Span>,
    /// How many times it happens in all.
    pub(crate) times: Option<usize>,
}
