//! A JSON Schema for scenario files.

use std::sync::LazyLock;

use gridweave_core::{Catalog, PolicyInfo, Role, RoleInfo, Takes, catalog};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::partial::without_nulls;
use super::roles::{is_compared, is_inherited};
use super::spelling;
use super::top::{FORMAT, Spec};
use crate::Error;
use crate::input::OneOrMore;

/// The schema, with the parameters of every policy that is linked into this program.
pub(crate) fn schema() -> Result<&'static Value, Error> {
    static SCHEMA: LazyLock<Result<Value, Error>> = LazyLock::new(|| Ok(schema_of(catalog()?)));
    SCHEMA.as_ref().map_err(Clone::clone)
}

/// The keys at the top of a scenario, or those of one of its tables or lists of tables.
pub(super) fn keys_of(table: Option<&str>) -> Vec<&'static str> {
    schema().map(|schema| spelling::keys_of(table, schema)).unwrap_or_default()
}

/// The schema, with the parameters of every policy of `catalog`.
pub(crate) fn schema_of(catalog: &Catalog) -> Value {
    // Draft 7 is the latest that the common TOML editors read.
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut names = OneOrMore::<String>::json_schema(&mut generator).to_value();
    let mut schema = generator.into_root_schema_for::<Spec>().to_value();
    schema["properties"]["format"]["enum"] = json!([FORMAT]);
    schema["definitions"]["Generator"]["required"] = json!(["generator"]);
    names["description"] = "Its nodes, such as `n[1-4]`; all by default.".into();
    schema["definitions"]["Partition"]["properties"]["nodes"] = names.clone();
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
        let RoleInfo { name, plural, purpose, usual, takes, is_key_of_sites, .. } = *role.info();
        let more = match (takes, usual) {
            (Takes::Chain, _) => {
                ". Of a list, each is asked if those before it find nothing".into()
            }
            (Takes::Stack, _) => ". Of a list, all must agree".into(),
            _ if is_inherited(role) => ", where a site does not say".into(),
            (_, usual) => usual.map_or(String::new(), |name| format!("; {name} by default")),
        };
        schema["properties"][name] =
            json!({ "description": format!("{purpose}{more}."), "oneOf": choices });
        if is_key_of_sites {
            let description = format!("Its own policy, in place of the scenario's `{name}`.");
            schema["definitions"]["SiteTable"]["properties"][name] =
                json!({ "description": description, "oneOf": choices });
        }
        if is_compared(role) {
            names["description"] = format!("The {plural} to compare, or \"all\".").into();
            schema["definitions"]["Compare"]["properties"][name] = names.clone();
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
