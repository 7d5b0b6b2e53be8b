//! The values that `--vary` allows a parameter.

use std::fmt::Display;
use std::str::FromStr;

use gridweave_core::Span;
use serde_json::Value;

use crate::Error;
use crate::input::quoted;
use crate::runs::grid::sweep::parse_values;
use crate::scenario::{Parameter, parse_span};

/// A parameter and its range, written `random-k.k=1..8`, `casp.inform_every=10s..1h` or `lending.strategy=equal,proportional`.
#[derive(Debug, Clone)]
pub(crate) struct Vary {
    pub(super) parameter: Parameter,
    range: Range,
}

#[derive(Debug, Clone)]
enum Range {
    List(Vec<Value>),
    Numbers(f64, f64),
    /// In seconds.
    Durations(f64, f64),
}

impl FromStr for Vary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SHAPE: &str = "must look like random-k.k=1..8";
        let (name, values) = text.split_once('=').ok_or(SHAPE)?;
        let parameter = Parameter::parse(name).ok_or(SHAPE)?;
        let range =
            match values.split_once("..").filter(|_| !values.contains([',', ':', '[', '{', '"'])) {
                None => Range::List(parse_values(values).map_err(|error| error.to_string())?),
                Some((low, high)) => match [low, high].map(|end| end.trim().parse::<f64>()) {
                    [Ok(low), Ok(high)] => Range::Numbers(low, high),
                    _ => Range::Durations(
                        parse_span(low)?.as_secs_f64(),
                        parse_span(high)?.as_secs_f64(),
                    ),
                },
            };
        match range {
            Range::List(values) if values.is_empty() => Err("there are no values to try".into()),
            Range::Numbers(low, high) | Range::Durations(low, high)
                if !(low < high && (high - low).is_finite()) =>
            {
                Err(format!("{} must rise from one finite value to another", quoted(values)))
            }
            range => Ok(Self { parameter, range }),
        }
    }
}

impl Vary {
    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("--vary {}: {cause}", self.parameter))
    }

    /// The value that is `share` of the way through the range. A range over more than a factor of ten is
    /// walked in even ratios.
    pub(super) fn at(&self, share: f64, is_whole: bool) -> Value {
        let between = |low: f64, high: f64| match low > 0.0 && high > 10.0 * low {
            true => low * libm::pow(high / low, share),
            false => low + (high - low) * share,
        };
        let rounded = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        match self.range {
            Range::List(ref values) => {
                values[((share * values.len() as f64) as usize).min(values.len() - 1)].clone()
            }
            Range::Numbers(low, high) if is_whole => {
                (between(low.ceil(), high.floor() + 1.0).min(high) as i64).into()
            }
            Range::Numbers(low, high) => rounded(between(low, high)).clamp(low, high).into(),
            Range::Durations(low, high) => {
                Span::from_secs_f64(rounded(between(low, high)).clamp(low, high)).to_string().into()
            }
        }
    }
}

/// The point of that number in Halton's sequence, which fills a box of any dimension evenly.
pub(super) fn halton(number: u32, dimensions: usize) -> Vec<f64> {
    let primes = (2_u32..).filter(|&base| (2..base).all(|divisor| base % divisor != 0));
    let mirrored = |base: u32| {
        let digits = std::iter::successors(Some(number), |rest| Some(rest / base))
            .take_while(|&rest| rest > 0);
        (1..)
            .zip(digits)
            .map(|(place, rest)| f64::from(rest % base) / f64::from(base).powi(place))
            .sum()
    };
    primes.take(dimensions).map(mirrored).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn haltons_sequence_mirrors_the_digits_in_each_prime_base() {
        assert_eq!(halton(1, 2), [0.5, 1.0 / 3.0]);
        assert_eq!(halton(6, 2), [0.375, 2.0 / 9.0]);
    }

    #[test]
    fn a_range_gives_both_its_ends_and_its_middle() {
        let values = |text: &str, is_whole| {
            [0.0, 0.5, 1.0].map(|share| text.parse::<Vary>().unwrap().at(share, is_whole))
        };
        assert_eq!(values("a.b=1..4", true), [1, 3, 4]);
        assert_eq!(values("a.b=0..1", false), [0.0, 0.5, 1.0]);
        assert_eq!(values("a.b=1s..100s", false), ["1s", "10s", "1m 40s"]);
        assert_eq!(values("a.b=x,y,z", false), ["x", "y", "z"]);
    }
}
