//! Reading a policy's parameters so that every error names its key.

use serde_json::{Map, Value};

use super::error::ParameterError;
use super::factory::Factory;
use super::info::PolicyInfo;

/// The policy with `given` in place of its defaults.
pub(super) fn read(
    info: &PolicyInfo,
    given: &Map<String, Value>,
) -> Result<Factory, ParameterError> {
    for (key, value) in given {
        if !info.parameters.iter().any(|parameter| parameter.name == *key) {
            return Err(unknown(info, key));
        }
        check_range(&info.schema["properties"][key], value)
            .map_err(|problem| ParameterError::new(key, problem))?;
    }
    over_defaults(info, given).map_err(|whole| {
        // Serde loses the key of a tagged table's bad value, so each is tried alone.
        let alone =
            given.iter().find_map(|entry| Some((entry.0, over_defaults(info, [entry]).err()?)));
        let (key, cause) = alone.map_or(("type", whole), |(key, cause)| (key.as_str(), cause));
        ParameterError::new(key, format_args!("is not valid: {cause}"))
    })
}

fn over_defaults<'v>(
    info: &PolicyInfo,
    given: impl IntoIterator<Item = (&'v String, &'v Value)>,
) -> serde_json::Result<Factory> {
    let mut table = Map::from_iter([("type".to_owned(), info.name.into())]);
    let defaults = info.parameters.iter().filter(|parameter| !parameter.default.is_null());
    table.extend(defaults.map(|parameter| (parameter.name.clone(), parameter.default.clone())));
    table.extend(given.into_iter().map(|(key, value)| (key.clone(), value.clone())));
    info.factory(table)
}

fn unknown(info: &PolicyInfo, key: &str) -> ParameterError {
    let names: Vec<&str> = info.parameters.iter().map(|parameter| &*parameter.name).collect();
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
