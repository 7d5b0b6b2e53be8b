//! The list of registered policies.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::factory::Registration;
use crate::model::Role;

/// What the catalog knows of a policy. Its texts are the doc comments of its parameter struct.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PolicyInfo {
    /// Which trait it implements.
    pub role: Role,
    /// Its name in scenarios and flags.
    pub name: &'static str,
    /// The crate that registered it.
    pub package: &'static str,
    /// The first paragraph of its description, on one line.
    pub summary: String,
    /// Its whole description, in Markdown.
    pub description: String,
    /// The Discovery that a scheduler was designed for, or the reverse.
    pub partner: Option<&'static str>,
    /// Whether it is a scheduler whose results can depend on the Discovery.
    pub uses_discovery: bool,
    /// Its parameters, in the order of their fields.
    pub parameters: Vec<ParameterInfo>,
    /// A JSON Schema for a table of its parameters, with their defaults. None is required.
    pub schema: Value,
    is_baseline: bool,
}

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

/// Every registered policy: by role, with this crate's first, then by crate and name.
///
/// It fails if two policies of one role have the same name, and names both crates.
pub fn catalog() -> Result<&'static [PolicyInfo], PolicyError> {
    static CATALOG: LazyLock<Result<Vec<PolicyInfo>, PolicyError>> =
        LazyLock::new(|| collect(inventory::iter::<Registration>));
    CATALOG.as_deref().map_err(Clone::clone)
}

fn collect<'r>(
    registrations: impl IntoIterator<Item = &'r Registration>,
) -> Result<Vec<PolicyInfo>, PolicyError> {
    let mut all = registrations.into_iter().map(PolicyInfo::new).collect::<Result<Vec<_>, _>>()?;
    all.sort_by_key(|info| (info.role, !info.is_baseline(), info.package, info.name));
    for (index, info) in all.iter().enumerate() {
        let (role, name) = (info.role, info.name);
        if let Some(twin) = all[..index].iter().find(|twin| (twin.role, twin.name) == (role, name))
        {
            let problem = format!("is registered by both {} and {}", twin.package, info.package);
            return Err(PolicyError::Registration { role, name, problem });
        }
    }
    Ok(all)
}

impl PolicyInfo {
    fn new(registration: &Registration) -> Result<Self, PolicyError> {
        let &Registration { name, package, module, partners, describe } = registration;
        let described = describe();
        let role = described.role;
        let defaults = match described.defaults {
            Ok(Value::Object(defaults)) if !defaults.contains_key("type") => defaults,
            _ => {
                let problem = format!(
                    "of {package} must keep its parameters in a struct with braces, \
                     and none may be named `type`"
                );
                return Err(PolicyError::Registration { role, name, problem });
            }
        };
        let mut schema = described.schema;
        schema.remove("required");
        schema.remove("title");
        let mut schema = schema.to_value();
        let description = schema["description"].as_str().unwrap_or_default().to_owned();
        Ok(Self {
            role,
            name,
            package,
            summary: one_line(description.split("\n\n").next().unwrap_or_default()),
            description,
            partner: partners.first().copied(),
            uses_discovery: described.uses_discovery,
            parameters: describe_parameters(&mut schema, &defaults),
            schema,
            is_baseline: module.starts_with("gridweave_core::"),
        })
    }

    /// Whether it is one of this crate's own policies.
    pub fn is_baseline(&self) -> bool {
        self.is_baseline
    }

    pub(crate) fn find(role: Role, name: &str) -> Result<&'static Self, PolicyError> {
        let of_role = catalog()?.iter().filter(|info| info.role == role);
        of_role.clone().find(|info| info.name == name).ok_or_else(|| PolicyError::Unknown {
            role,
            name: name.to_owned(),
            known: of_role.map(|info| info.name).collect(),
        })
    }

    pub(crate) fn blame(&self, error: ParameterError) -> PolicyError {
        PolicyError::Parameter { role: self.role, name: self.name, error }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_taken_twice_is_an_error_that_names_both_crates() {
        let local = inventory::iter::<Registration>().find(|r| r.name == "local").unwrap();
        let twin = Registration { package: "my-plugin", module: "my_plugin", ..*local };
        assert_eq!(
            collect([&twin, local]).unwrap_err().to_string(),
            "scheduler `local` is registered by both gridweave-core and my-plugin"
        );
    }
}
