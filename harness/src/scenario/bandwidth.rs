//! How a scenario spells a bandwidth.

use gridweave_core::Bytes;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A size for each second, such as "100MB/s" or "10Gbit/s".
#[derive(Debug, Clone, Copy, JsonSchema)]
pub(super) struct Bandwidth(#[schemars(with = "String")] pub(super) Bytes);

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
