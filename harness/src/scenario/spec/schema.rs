//! A JSON Schema for scenario files.

use std::sync::LazyLock;

use gridweave_core::{Catalog, PolicyInfo, Role, Takes, catalog};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::partial::without_nulls;
use super::top::{FORMAT, Spec};
use crate::Error;
use crate::input::OneOrMore;

/// The schema, with the parameters of every policy that is linked into this program.
pub(crate) fn schema() -> Result<&'static Value, Error> {
    static SCHEMA: LazyLock<Result<Value, Error>> = LazyLock::new(|| Ok(schema_of(catalog()?)));
    SCHEMA.as_ref().map_err(Clone::clone)
}

/// The schema, with the parameters of every policy of `catalog`.
pub(crate) fn schema_of(catalog: &Catalog) -> Value {
    // Draft 7 is the latest that the common TOML editors read.
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut node_lists = OneOrMore::<String>::json_schema(&mut generator).to_value();
    node_lists["description"] = "Its nodes, such as `n[1-4]`; all by default.".into();
    let mut schema = generator.into_root_schema_for::<Spec>().to_value();
    schema["properties"]["format"]["enum"] = json!([FORMAT]);
    schema["definitions"]["Generator"]["required"] = json!(["generator"]);
    schema["definitions"]["Partition"]["properties"]["nodes"] = node_lists;
    for role in Role::ALL {
        let of_role = catalog.of(role);
        let mut choices = vec![json!({ "enum": Vec::from_iter(of_role.clone().map(|p| p.name)) })];
        for policy in of_role {
            let key = format!("{role}.{}", policy.name);
            let place = format!("#/definitions/{key}");
            schema["definitions"][key] = policy_table(policy, &place);
            choices.push(json!({ "$ref": place }));
        }
        if role.info().takes != Takes::One {
            choices.push(json!({ "type": "array", "items": { "oneOf": choices } }));
        }
        for table in ["/properties", "/definitions/SiteTable/properties"] {
            if let Some(key) = schema.pointer_mut(&format!("{table}/{role}")) {
                key["oneOf"] = choices.clone().into();
            }
        }
    }
    without_nulls(schema)
}

/// The policy's own schema as it must be to stand at `place`, with `type` among its keys.
fn policy_table(policy: &PolicyInfo, place: &str) -> Value {
    let mut table = policy.schema.clone();
    move_references(&mut table, place);
    table["$schema"] = Value::Null;
    table["properties"]["type"] = json!({ "const": policy.name, "description": policy.summary });
    table["required"] = json!(["type"]);
    table["additionalProperties"] = false.into();
    table
}

fn move_references(schema: &mut Value, place: &str) {
    if let Some(Value::String(target)) = schema.get_mut("$ref") {
        *target = target.replacen('#', place, 1);
    }
    match schema {
        Value::Object(table) => table.values_mut().for_each(|part| move_references(part, place)),
        Value::Array(items) => items.iter_mut().for_each(|part| move_references(part, place)),
        _ => {}
    }
}
