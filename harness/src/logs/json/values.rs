//! Values in JSON as programs write them.

use gridweave_core::Span;
use serde_json::Value;

use crate::input::{Fault, quoted};

/// A string, or a number. Anything else is empty.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

/// A number, perhaps in quotes, that is called `key`. Null and negative numbers are missing values.
pub(super) fn number(value: &Value, key: &str) -> Result<Option<f64>, Fault> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    match number.filter(|number| number.is_finite()) {
        Some(number) => Ok(Some(number).filter(|&number| number >= 0.0)),
        None if value.is_null() => Ok(None),
        None => Err(Fault::Bad(format!("{key}: {} is not a number", quoted(&value.to_string())))),
    }
}

/// A number of cores.
pub(super) fn count(value: &Value, key: &str) -> Result<Option<u64>, Fault> {
    match number(value, key)? {
        Some(count) if count.fract() != 0.0 => {
            Err(Fault::Bad(format!("{key}: {count} is not a whole number")))
        }
        count => Ok(count.map(|count| count as u64)),
    }
}

/// A number of units of `unit` seconds.
pub(super) fn seconds(value: &Value, key: &str, unit: f64) -> Result<Option<Span>, Fault> {
    let span = number(value, key)?.map(|number| Span::try_from_secs_f64(number * unit));
    span.transpose().map_err(|cause| Fault::Bad(format!("{key}: {cause}")))
}
