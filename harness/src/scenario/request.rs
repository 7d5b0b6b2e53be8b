//! How a scenario spells memory and licenses.

use std::collections::BTreeMap;

use gridweave_core::{Bytes, Memory};
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::input::{OneOrMore, one_or_many, quoted};

/// A size for the whole job, or a table with `per_core` or `per_node`.
#[derive(Debug, Clone, Copy, JsonSchema)]
#[schemars(untagged)]
pub(super) enum MemoryKey {
    Whole(Bytes),
    Table(Memory),
}

impl From<MemoryKey> for Memory {
    fn from(key: MemoryKey) -> Self {
        match key {
            MemoryKey::Whole(size) => Self::PerJob(size),
            MemoryKey::Table(memory) => memory,
        }
    }
}

impl<'de> Deserialize<'de> for MemoryKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = match Value::deserialize(deserializer)? {
            table @ Value::Object(_) => Memory::deserialize(table).map(Self::Table),
            size => Bytes::deserialize(size).map(Self::Whole),
        };
        key.map_err(D::Error::custom)
    }
}

/// Reads one [`MemoryKey`] or a list of them.
pub(super) fn memories<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Memory>, D::Error> {
    Ok(one_or_many::<_, MemoryKey>(source)?.into_iter().map(Into::into).collect())
}

/// A table of seats by name, or names such as `matlab` and `abaqus:4`.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes what `seats` reads")]
pub(super) enum SeatsKey {
    Table(BTreeMap<String, u32>),
    Names(OneOrMore<String>),
}

/// Reads a [`SeatsKey`].
pub(super) fn seats<'de, D: Deserializer<'de>>(
    source: D,
) -> Result<BTreeMap<String, u32>, D::Error> {
    let names: Vec<String> = match Value::deserialize(source)? {
        table @ Value::Object(_) => return BTreeMap::deserialize(table).map_err(D::Error::custom),
        names => one_or_many(names).map_err(D::Error::custom)?,
    };
    let mut licenses = BTreeMap::<String, u32>::new();
    for item in
        names.iter().flat_map(|names| names.split([',', ' '])).filter(|item| !item.is_empty())
    {
        let (name, seats) = item.split_once(':').unwrap_or((item, "1"));
        let bad =
            |_| D::Error::custom(format!("{} is no license such as `abaqus:4`", quoted(item)));
        let total = licenses.entry(name.to_owned()).or_default();
        *total = total.saturating_add(seats.parse().map_err(bad)?);
    }
    Ok(licenses)
}
