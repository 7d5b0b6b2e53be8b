//! The values that a scenario may spell in more than one way.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use gridweave_core::{Bytes, Choice, Memory};
use schemars::JsonSchema;
use serde::de::{self, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::invalid::Invalid;
use crate::input::{KeyPath, OneOrMore, one_or_many, quoted};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A policy: its name, or a table with its `type` and parameters. Some keys take a list.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum PolicyKey {
    Name(String),
    Table(Choice),
    List(Vec<PolicyKey>),
}

impl<'de> Deserialize<'de> for PolicyKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = match Value::deserialize(deserializer)? {
            Value::String(name) => Ok(Self::Name(name)),
            table @ Value::Object(_) => Choice::deserialize(table).map(Self::Table),
            list @ Value::Array(_) => Vec::deserialize(list).map(Self::List),
            _ => return Err(D::Error::custom("must be a name, or a table with a `type`")),
        };
        key.map_err(D::Error::custom)
    }
}

impl PolicyKey {
    /// The policy of that name, with the parameters that `key` gives it if that has it.
    pub(crate) fn keeping(key: Option<&Self>, name: &str) -> Self {
        let all = match key {
            Some(Self::List(keys)) => keys,
            key => key.map(std::slice::from_ref).unwrap_or_default(),
        };
        let own = all.iter().find(|own| matches!(own, Self::Table(table) if table.name == name));
        own.cloned().unwrap_or_else(|| Self::Name(name.into()))
    }
}

/// Text, or a whole number that stands for its digits: logs often number their sites and jobs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline, description = "", extend("type" = ["string", "integer"]))]
pub(crate) struct Name(String);

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Name;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a name in quotes")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
                if text.is_empty() { Err(E::custom("must not be empty")) } else { Ok(text.into()) }
            }
            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Name, E> {
                Ok(Name(number.to_string()))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

/// A size for each second, such as "100MB/s" or "10Gbit/s".
#[derive(Debug, Clone, Copy, JsonSchema)]
pub(crate) struct Bandwidth(#[schemars(with = "String")] pub(crate) Bytes);

impl Bandwidth {
    fn parse(text: &str) -> Option<Self> {
        let size = text.trim().strip_suffix("/s").or(text.trim().strip_suffix("ps"))?.trim_end();
        let bytes = match size.strip_suffix("bit").or(size.strip_suffix('b')) {
            // "100mb/s" is bytes to some people and bits to others.
            Some(bits) if size.ends_with('b') && bits.ends_with(['m', 'g', 't']) => return None,
            Some(bits) => format!("{bits}B").parse::<Bytes>().ok()?.0 / 8,
            None => size.parse::<Bytes>().ok()?.0,
        };
        (bytes > 0).then_some(Self(Bytes(bytes)))
    }
}

impl<'de> Deserialize<'de> for Bandwidth {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        value.as_str().and_then(Self::parse).ok_or_else(|| {
            let expected = "a rate above zero, such as \"100MB/s\" or \"10Gbit/s\"";
            D::Error::custom(format!("must be {expected}, not {value}"))
        })
    }
}

impl Serialize for Bandwidth {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}/s", self.0))
    }
}

/// A size for the whole job, or a table with `per_core` or `per_node`.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum MemoryKey {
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
            all if all == "all" => Ok(Self::Table(Memory::All)),
            size => Bytes::deserialize(size).map(Self::Whole),
        };
        key.map_err(D::Error::custom)
    }
}

/// How many GPUs there are in all and of each type, by the keys `gpus`, `gpu_type` and `gpu_types`.
pub(crate) fn gpus_by_type(
    gpus: u32,
    (only, mixed): (&Option<String>, &BTreeMap<String, u32>),
    path: &KeyPath,
) -> Result<(u32, BTreeMap<String, u32>), Invalid> {
    let typed = mixed.values().fold(0, |sum: u32, &count| sum.saturating_add(count));
    let fail = |cause: String| Err(Invalid::at(path.key("gpu_types"), cause));
    match only {
        Some(_) if !mixed.is_empty() => fail("cannot stand beside `gpu_type`".into()),
        Some(name) => Ok((gpus, BTreeMap::from_iter((gpus > 0).then(|| (name.clone(), gpus))))),
        None if (1..typed).contains(&gpus) => {
            fail(format!("has {typed} GPUs, but `gpus` is {gpus}"))
        }
        None => Ok((gpus.max(typed), mixed.clone().into_iter().filter(|own| own.1 > 0).collect())),
    }
}

/// Reads one [`MemoryKey`] or a list of them.
pub(crate) fn memories<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Memory>, D::Error> {
    Ok(one_or_many::<_, MemoryKey>(source)?.into_iter().map(Into::into).collect())
}

/// A table of seats by name, or names such as `matlab` and `abaqus:4`.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes what `licenses` reads")]
pub(crate) enum LicensesKey {
    Table(BTreeMap<String, u32>),
    Names(OneOrMore<String>),
}

/// Reads a [`LicensesKey`].
pub(crate) fn licenses<'de, D: Deserializer<'de>>(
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_b_is_a_bit_and_what_is_unclear_is_refused() {
        let bytes = |text| Bandwidth::parse(text).map(|bandwidth| bandwidth.0.0);
        for text in ["125MB/s", "125 MBps", "1Gb/s", "1 Gbps", "1gbit/s", "0.125GB/s"] {
            assert_eq!(bytes(text), Some(125_000_000), "{text}");
        }
        assert_eq!([bytes("1MiB/s"), bytes("1M/s")], [Some(1 << 20); 2]);
        for text in ["100", "100MB", "100/s", "0B/s", "100mb/s", "-1MB/s", "fast"] {
            assert_eq!(bytes(text), None, "{text}");
        }
    }
}
