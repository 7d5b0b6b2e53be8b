//! A policy's parameters, as its schema describes them.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// One parameter of a policy.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ParameterInfo {
    /// Its key.
    pub name: String,
    /// Its value if none is given; null if it is optional.
    pub default: Value,
    /// What it means, on one line.
    pub meaning: String,
}

pub(super) fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>()
}

/// Lists the schema's properties, and writes their defaults into it.
pub(super) fn describe_parameters(
    schema: &mut Value,
    defaults: &Map<String, Value>,
) -> Vec<ParameterInfo> {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    let describe = |(name, property): (&String, &mut Value)| {
        let default = defaults.get(name).cloned().unwrap_or_default();
        if let Some(property) = property.as_object_mut().filter(|_| !default.is_null()) {
            property.insert("default".into(), default.clone());
        }
        let meaning = one_line(property["description"].as_str().unwrap_or_default());
        ParameterInfo { name: name.clone(), default, meaning }
    };
    properties.into_iter().flatten().map(describe).collect()
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
