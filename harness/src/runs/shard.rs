//! One part of some work, for one process to do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One of `count` parts, written `I/N` with I from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("expected I/N with I from 0 to N - 1, as in 0/4")]
pub(crate) struct BadShard;

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// Pieces are dealt out in turn, so that each shard gets its share of the slow policies.
    pub(crate) fn has(self, piece: usize) -> bool {
        piece % self.count == self.index
    }

    pub(crate) fn file_name(self) -> String {
        format!("shard-{}-of-{}.json", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let numbers = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            _ => Err(BadShard),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = BadShard;

    fn try_from(text: String) -> Result<Self, BadShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
