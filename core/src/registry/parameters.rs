//! Reading a policy's parameters so that every error names its key.

use serde_json::{Map, Value};

use super::error::ParameterError;
use super::schema::ParameterInfo;

/// Has `parse` read the defaults with `given` in their place.
pub(super) fn read<T>(
    (known, schema): (&[ParameterInfo], &Value),
    given: &Map<String, Value>,
    parse: impl Fn(Map<String, Value>) -> serde_json::Result<T>,
) -> Result<T, ParameterError> {
    for (key, value) in given {
        if !known.iter().any(|parameter| parameter.name == *key) {
            return Err(unknown(known, key));
        }
        check_range(&schema["properties"][key], value)
            .map_err(|problem| ParameterError::new(key, problem))?;
    }
    parse(over_defaults(known, given)).map_err(|whole| {
        // Serde's error does not name the key, so each is tried alone.
        let alone = given
            .iter()
            .find_map(|entry| Some((entry.0, parse(over_defaults(known, [entry])).err()?)));
        let (key, cause) = alone.map_or(("type", whole), |(key, cause)| (key.as_str(), cause));
        ParameterError::new(key, format_args!("is not valid: {cause}"))
    })
}

fn over_defaults<'v>(
    known: &[ParameterInfo],
    given: impl IntoIterator<Item = (&'v String, &'v Value)>,
) -> Map<String, Value> {
    let defaults = known.iter().filter(|parameter| !parameter.default.is_null());
    let defaults = defaults.map(|parameter| (parameter.name.clone(), parameter.default.clone()));
    defaults.chain(given.into_iter().map(|(key, value)| (key.clone(), value.clone()))).collect()
}

fn unknown(known: &[ParameterInfo], key: &str) -> ParameterError {
    let names: Vec<&str> = known.iter().map(|parameter| &*parameter.name).collect();
    let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    ParameterError::new(key, format_args!("is no parameter; it has {known}"))
}

fn check_range(schema: &Value, value: &Value) -> Result<(), String> {
    let Some(number) = value.as_f64() else { return Ok(()) };
    let bound = |key: &str| schema[key].as_f64();
    let range = match (bound("minimum"), bound("maximum")) {
        (Some(low), Some(high)) if number < low || number > high => format!("from {low} to {high}"),
        (Some(low), _) if number < low => format!("at least {low}"),
        (_, Some(high)) if number > high => format!("at most {high}"),
        _ => return Ok(()),
    };
    Err(format!("must be {range}, not {value}"))
}
