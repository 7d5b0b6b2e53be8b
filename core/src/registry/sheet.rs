//! What a plugin says of itself and of its parameters.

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

pub(super) struct Sheet {
    pub(super) summary: String,
    pub(super) description: String,
    pub(super) parameters: Vec<ParameterInfo>,
    pub(super) schema: Value,
}

impl Sheet {
    /// The error is worded to follow the plugin's name.
    pub(super) fn new(
        package: &str,
        mut schema: Schema,
        defaults: serde_json::Result<Value>,
    ) -> Result<Self, String> {
        let defaults = match defaults {
            Ok(Value::Object(defaults)) if !defaults.contains_key("type") => defaults,
            _ => {
                return Err(format!(
                    "of {package} must keep its parameters in a struct with braces, \
                     and none may be named `type`"
                ));
            }
        };
        schema.remove("required");
        schema.remove("title");
        let mut schema = schema.to_value();
        let description = schema["description"].as_str().unwrap_or_default().to_owned();
        let summary = one_line(description.split("\n\n").next().unwrap_or_default());
        Ok(Self {
            summary,
            description,
            parameters: describe_parameters(&mut schema, &defaults),
            schema,
        })
    }
}

pub(super) fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>()
}

/// Lists the schema's properties, and writes their defaults into it.
fn describe_parameters(schema: &mut Value, defaults: &Map<String, Value>) -> Vec<ParameterInfo> {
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

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
