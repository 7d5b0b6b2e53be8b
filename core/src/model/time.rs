//! Simulated time, in whole microseconds so that every run is exact and repeatable.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MICROS_PER_SECOND: u64 = 1_000_000;

/// A length of simulated time. Arithmetic saturates.
///
/// In files it is a number of seconds or a text such as `"20ms"` or `"1h 30m"`.
///
/// ```
/// use gridweave_core::Span;
///
/// assert_eq!("1h 30m".parse(), Ok(Span::from_mins(90)));
/// assert_eq!(Span::from_millis(1500).as_secs_f64(), 1.5);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

/// Why a text or a number is no [`Span`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SpanError(String);

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// The longest span that input may hold: 1,000 years.
    pub const LIMIT: Self = Self::from_hours(1000 * 8766);

    /// That many microseconds.
    #[inline]
    pub const fn from_micros(micros: u64) -> Self {
        Self(micros)
    }

    /// That many milliseconds.
    #[inline]
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1000))
    }

    /// That many seconds.
    #[inline]
    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds.saturating_mul(MICROS_PER_SECOND))
    }

    /// That many minutes.
    #[inline]
    pub const fn from_mins(minutes: u64) -> Self {
        Self::from_secs(minutes.saturating_mul(60))
    }

    /// That many hours.
    #[inline]
    pub const fn from_hours(hours: u64) -> Self {
        Self::from_secs(hours.saturating_mul(3600))
    }

    /// The nearest span to that many seconds. A negative number or NaN gives zero.
    #[inline]
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self((seconds * MICROS_PER_SECOND as f64 + 0.5) as u64)
    }

    /// The nearest span to that many seconds, which must be from zero to [`Span::LIMIT`].
    #[inline]
    pub fn try_from_secs_f64(seconds: f64) -> Result<Self, SpanError> {
        if (0.0..=Self::LIMIT.as_secs_f64()).contains(&seconds) {
            Ok(Self::from_secs_f64(seconds))
        } else {
            Err(SpanError(format!("a duration must be from 0 to 1,000 years, not {seconds:?} s")))
        }
    }

    /// The span in microseconds.
    #[inline]
    pub const fn as_micros(self) -> u64 {
        self.0
    }

    /// The span in seconds.
    #[inline]
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / MICROS_PER_SECOND as f64
    }

    /// The span times a factor, to the nearest microsecond.
    #[inline]
    pub fn mul_f64(self, factor: f64) -> Self {
        if factor == 1.0 { self } else { Self((self.0 as f64 * factor + 0.5) as u64) }
    }

    /// Whether the span is empty.
    #[inline]
    pub const fn is_zero(self) -> bool {
        self.0 == 0
    }
}

impl Span {
    /// The least that any job is planned to last, so that it needs its cores at some instant.
    pub(crate) const INSTANT: Self = Self(1);
    pub(crate) const FOR_EVER: Self = Self(u64::MAX);

    /// The longest span that is shorter, if there is one.
    #[inline]
    pub(crate) fn just_under(self) -> Option<Self> {
        self.0.checked_sub(1).map(Self)
    }

    /// This span times `to` over `from`. It is exact if either equals `from`, and unchanged if that is 0.
    #[inline]
    pub(crate) fn scaled(self, to: Self, from: Self) -> Self {
        match from {
            _ if from == self => to,
            _ if from == to || from.is_zero() => self,
            _ => to.mul_f64(self.as_secs_f64() / from.as_secs_f64()),
        }
    }
}

impl Add for Span {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Span {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Span {
    type Output = Self;
    #[inline]
    fn mul(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<u64> for Span {
    type Output = Self;
    #[inline]
    fn div(self, divisor: u64) -> Self {
        Self(self.0 / divisor)
    }
}

impl fmt::Display for Span {
    /// Exact, and read back by `parse`. Days are the largest unit, since months differ in length.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(&str, Span); 6] = [
            ("d", Span::from_hours(24)),
            ("h", Span::from_hours(1)),
            ("m", Span::from_mins(1)),
            ("s", Span::from_secs(1)),
            ("ms", Span::from_millis(1)),
            ("us", Span::from_micros(1)),
        ];
        let mut rest = self.0;
        let mut parts = Vec::new();
        for (name, unit) in UNITS {
            if rest >= unit.0 {
                parts.push(format!("{}{name}", rest / unit.0));
                rest %= unit.0;
            }
        }
        if parts.is_empty() { f.pad("0s") } else { f.pad(&parts.join(" ")) }
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Span {
    type Err = SpanError;

    fn from_str(text: &str) -> Result<Self, SpanError> {
        let text = text.trim();
        if let Ok(seconds) = text.parse() {
            return Self::try_from_secs_f64(seconds);
        }
        let duration = humantime::parse_duration(text).map_err(|cause| {
            SpanError(format!("{text:?} is no duration such as \"90s\" or \"1h 30m\": {cause}"))
        })?;
        if duration > Duration::from_micros(Self::LIMIT.0) {
            return Err(SpanError(format!("{text:?} is above the limit of 1,000 years")));
        }
        Ok(Self(duration.as_micros() as u64))
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Span;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number of seconds, or a duration such as \"1h 30m\"")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Span, E> {
                text.parse().map_err(E::custom)
            }
            fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Span, E> {
                Span::try_from_secs_f64(seconds).map_err(E::custom)
            }
            fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Span, E> {
                self.visit_f64(seconds as f64)
            }
            fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Span, E> {
                self.visit_f64(seconds as f64)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "minimum": 0 })
    }
}

/// An instant of simulated time. Daily profiles take zero as midnight UTC on a Monday.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Span);

impl Time {
    /// The origin of the clock.
    pub const ZERO: Self = Self(Span::ZERO);
    /// Later than anything that happens.
    pub const NEVER: Self = Self(Span(u64::MAX));

    /// That many seconds after the origin.
    #[inline]
    pub const fn from_secs(seconds: u64) -> Self {
        Self(Span::from_secs(seconds))
    }

    /// That many microseconds after the origin.
    #[inline]
    pub const fn from_micros(micros: u64) -> Self {
        Self(Span(micros))
    }

    /// The nearest instant to that many seconds after the origin.
    #[inline]
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self(Span::from_secs_f64(seconds))
    }

    /// Microseconds since the origin.
    #[inline]
    pub const fn as_micros(self) -> u64 {
        self.0.0
    }

    /// Seconds since the origin.
    #[inline]
    pub fn as_secs_f64(self) -> f64 {
        self.0.as_secs_f64()
    }
}

impl Add<Span> for Time {
    type Output = Self;
    #[inline]
    fn add(self, span: Span) -> Self {
        Self(self.0 + span)
    }
}

impl AddAssign<Span> for Time {
    #[inline]
    fn add_assign(&mut self, span: Span) {
        self.0 += span;
    }
}

impl Sub for Time {
    type Output = Span;
    /// How long after `earlier` this is, or zero if it is not after it.
    #[inline]
    fn sub(self, earlier: Self) -> Span {
        self.0 - earlier.0
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} s", self.as_secs_f64()))
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_printed_span_reads_back_exactly(micros in 0..=Span::LIMIT.0) {
            prop_assert_eq!(Span(micros).to_string().parse(), Ok(Span(micros)));
        }
    }

    #[test]
    fn negative_and_absurd_spans_are_refused() {
        for text in ["-1", "NaN", "inf", "1e300", "1001 years", "soon", ""] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }
}
