//! Lists of values to try, for the load factor, a scenario's key or a policy's parameter.

use std::collections::HashSet;
use std::str::FromStr;

use gridweave_core::catalog;
use serde_json::Value;

use super::design::Design;
use crate::input::{did_you_mean, quoted};
use crate::scenario::{Parameter, key_path, top_keys};

/// The most values that a range may give.
const MAX_VALUES: f64 = 10_000.0;

/// What a sweep varies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Subject {
    Load,
    /// A key of the scenario, by its whole path.
    Key(String),
    /// With a role for its owner, that of each policy of the role that has it.
    Parameter(Parameter),
}

/// One subject and its values, written `load=0.8,1,1.2` or `random-k.k=2..8:2`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sweep {
    pub(super) subject: Subject,
    pub(super) values: Vec<Value>,
}

/// Why a sweep makes no sense.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum SweepError {
    #[error("expected NAME=VALUES, as in load=0.8,1,1.2")]
    NoName,
    #[error(
        "{} is not `load`, POLICY.KEY as in `random-k.k`, or a scenario's key as in `site.north.cores`: {}",
        quoted(.0),
        did_you_mean(.0, top_keys())
    )]
    UnknownSubject(String),
    #[error("there are no values to try")]
    NoValues,
    #[error("there are more values than the limit of 1,000,000 runs")]
    TooManyValues,
    #[error("{0} is listed twice")]
    Repeated(Value),
    #[error("a load factor must be from 0.001 to 1000, not {0}")]
    LoadOutOfRange(Value),
    #[error("{} is not a list of JSON values", quoted(.0))]
    BadJson(String),
    #[error("{} is not FIRST..LAST or FIRST..LAST:STEP, rising, of up to 10,000 values", quoted(.0))]
    BadRange(String),
}

impl Subject {
    pub(crate) fn named(name: &str) -> Result<Self, SweepError> {
        if ["load", "load_factor", "load-factor"].contains(&name) {
            return Ok(Self::Load);
        }
        let is_of_policy = |parameter: &Parameter| {
            catalog().is_ok_and(|all| all.iter().any(|own| own.is_called(&parameter.owner)))
        };
        match (key_path(name), Parameter::parse(name)) {
            (Some(path), parameter) if !parameter.as_ref().is_some_and(is_of_policy) => {
                Ok(Self::Key(path))
            }
            (_, Some(parameter)) => Ok(Self::Parameter(parameter)),
            _ => Err(SweepError::UnknownSubject(name.into())),
        }
    }
}

impl Sweep {
    /// `values` is a list, one value, or text as on the command line.
    pub(crate) fn new(name: &str, values: &Value) -> Result<Self, SweepError> {
        let subject = Subject::named(name)?;
        let values = match values {
            Value::Array(values) => values.clone(),
            Value::String(text) => parse_values(text)?,
            value => vec![value.clone()],
        };
        if values.is_empty() {
            return Err(SweepError::NoValues);
        }
        let mut seen = HashSet::new();
        for value in &values {
            // 1 and 1.0 are one value.
            if !seen.insert(value.as_f64().map_or_else(|| value.clone(), Value::from)) {
                return Err(SweepError::Repeated(value.clone()));
            }
            if subject == Subject::Load && !matches!(value.as_f64(), Some(0.001..=1000.0)) {
                return Err(SweepError::LoadOutOfRange(value.clone()));
            }
        }
        Ok(Self { subject, values })
    }

    pub(super) fn parameter(&self) -> Option<&Parameter> {
        match &self.subject {
            Subject::Load | Subject::Key(_) => None,
            Subject::Parameter(parameter) => Some(parameter),
        }
    }
}

impl FromStr for Sweep {
    type Err = SweepError;

    fn from_str(text: &str) -> Result<Self, SweepError> {
        let (name, values) = text.split_once('=').ok_or(SweepError::NoName)?;
        Self::new(name.trim(), &values.into())
    }
}

pub(crate) fn parse_values(text: &str) -> Result<Vec<Value>, SweepError> {
    // Values that are lists or tables hold commas of their own.
    if text.contains(['[', '{', '"']) {
        return serde_json::from_str(&format!("[{text}]"))
            .map_err(|_| SweepError::BadJson(text.into()));
    }
    let mut values = Vec::new();
    for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        match word.split_once("..") {
            Some((first, rest)) => {
                values.extend(range(first, rest).ok_or_else(|| SweepError::BadRange(word.into()))?)
            }
            None => values.push(number(word).unwrap_or_else(|| match word {
                "true" | "false" => (word == "true").into(),
                _ => word.into(),
            })),
        }
        if values.len() > Design::MAX_RUNS {
            return Err(SweepError::TooManyValues);
        }
    }
    Ok(values)
}

fn number(word: &str) -> Option<Value> {
    let fraction = || word.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
    word.parse::<i64>().map(Value::from).ok().or_else(fraction)
}

/// Both ends are included.
fn range(first: &str, rest: &str) -> Option<Vec<Value>> {
    let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let parse = |word: &str| word.trim().parse::<f64>().ok();
    let (first, last, step) = (parse(first)?, parse(last)?, parse(step)?);
    let steps = ((last - first) / step + 1e-9).floor();
    if step <= 0.0 || !(0.0..MAX_VALUES).contains(&steps) {
        return None;
    }
    // Rounding makes 0.1 + 0.2 the 0.3 that the user means, and 2.0 a whole number.
    let value = |index| {
        let rounded: f64 = format!("{:.12e}", first + f64::from(index) * step).parse().ok()?;
        number(&rounded.to_string())
    };
    (0..=steps as u32).map(value).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values(text: &str) -> Value {
        text.parse::<Sweep>().unwrap().values.into()
    }

    #[test]
    fn a_range_includes_both_ends_and_has_round_values() {
        assert_eq!(values("load=0.1..0.4:0.1"), json!([0.1, 0.2, 0.3, 0.4]));
        assert_eq!(values("random-k.k=1..3, 8"), json!([1, 2, 3, 8]));
    }

    #[test]
    fn values_keep_their_types() {
        assert_eq!(values("a.b=30s,true,.5,nan"), json!(["30s", true, 0.5, "nan"]));
        assert_eq!(values("a.b=[1,2],[3]"), json!([[1, 2], [3]]));
    }

    #[test]
    fn a_sweep_that_makes_no_sense_is_refused() {
        let texts = ["k=1", "load", "load=", "load=0", "load=1,1.0", "a.b=3..1", "a.b=0..1:0"];
        for text in texts.into_iter().chain(["a.b=1..1e9", "a.b=nan..1", "a.b=1..2:inf", "a.b=[1"])
        {
            assert!(text.parse::<Sweep>().is_err(), "{text}");
        }
    }
}
