//! Reading a policy's parameters so that every error names its key.

use serde_json::{Map, Value};

use super::error::ParameterError;
use super::sheet::ParameterInfo;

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
        // Serde loses the key of a tagged table's bad value, so each is tried alone.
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

/// Those of `parameters` that differ from their defaults.
pub(super) fn changed<'a>(
    known: &'a [ParameterInfo],
    parameters: &'a Map<String, Value>,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    parameters.iter().filter(|&(key, value)| {
        !known.iter().any(|known| known.name == *key && known.default == *value)
    })
}

/// The name, then the parameters that differ from their defaults: `random-k(k=5)`.
pub(super) fn label<'a>(
    name: &str,
    changed: impl Iterator<Item = (&'a String, &'a Value)>,
) -> String {
    let show = |(key, value): (&String, &Value)| match value {
        Value::String(text) => format!("{key}={text}"),
        _ => format!("{key}={value}"),
    };
    let changed: Vec<String> = changed.map(show).collect();
    if changed.is_empty() { name.to_owned() } else { format!("{name}({})", changed.join(", ")) }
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
