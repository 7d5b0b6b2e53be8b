//! An amount of memory or of data.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A number of bytes.
///
/// In files it is a text with a unit. `"64G"` and `"64GiB"` are powers of 1,024, as in Slurm, and
/// `"64GB"` is a power of 1,000.
///
/// ```
/// use gridweave_core::Bytes;
///
/// assert_eq!("1.5G".parse(), Ok(Bytes(1536 << 20)));
/// assert_eq!("100MB".parse(), Ok(Bytes(100_000_000)));
/// assert_eq!(Bytes(1536 << 20).to_string(), "1536M");
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

/// Why a text is no number of [`Bytes`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no size with a unit, such as \"64G\" or \"100MB\", of at most 1024P")]
pub struct BytesError(String);

impl Bytes {
    /// The most that input may hold.
    pub(crate) const LIMIT: Self = Self(1 << 60);
}

impl FromStr for Bytes {
    type Err = BytesError;

    fn from_str(text: &str) -> Result<Self, BytesError> {
        let text = text.trim();
        let config = parse_size::Config::new();
        let config = if text.ends_with(['B', 'b']) { config } else { config.with_binary() };
        // A bare number is megabytes to Slurm and bytes to others, and a comma may be a decimal one.
        let is_clear = (text == "0" || text.ends_with(char::is_alphabetic)) && !text.contains(',');
        let bytes = config.parse_size(text).ok().map(Self);
        bytes
            .filter(|&bytes| is_clear && bytes <= Self::LIMIT)
            .ok_or_else(|| BytesError(text.into()))
    }
}

impl fmt::Display for Bytes {
    /// Exact, and read back by `parse`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = if self.0 == 0 { 0 } else { (self.0.trailing_zeros() / 10).min(5) };
        f.pad(&format!(
            "{}{}",
            self.0 >> (10 * power),
            ["B", "K", "M", "G", "T", "P"][power as usize]
        ))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Bytes {
    fn schema_name() -> Cow<'static, str> {
        "Size".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}
