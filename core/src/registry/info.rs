//! The list of registered policies.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::factory::{Description, Factory, Registration, RunTimeBuild, RunTimeFactory};
use super::sheet::{ParameterInfo, Sheet};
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
    /// Whether it is a mutex policy that can give a license's seats to several jobs.
    pub supports_seats: bool,
    /// Its parameters, in the order of their fields.
    pub parameters: Vec<ParameterInfo>,
    /// A JSON Schema for a table of its parameters, with their defaults. None is required.
    pub schema: Value,
    is_baseline: bool,
    deployment: Option<&'static str>,
    /// Its place among the builders that were registered at run time.
    builder: Option<usize>,
}

/// Every registered policy: by role, with this crate's first, then by crate and name.
///
/// It fails if two policies of one role have the same name, and names both crates.
pub fn catalog() -> Result<&'static [PolicyInfo], PolicyError> {
    registry().policies.clone()
}

/// What has been registered. Entries are never freed, since callers keep references to them.
struct Registry {
    policies: Result<&'static [PolicyInfo], PolicyError>,
    builders: Vec<&'static RunTimeBuild>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
        let linked = inventory::iter::<Registration>().map(PolicyInfo::new);
        let policies = linked.collect::<Result<_, _>>().and_then(arrange);
        Mutex::new(Registry { policies, builders: Vec::new() })
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds a policy, in place of one of its role and name that was added in this way before.
pub(super) fn add(mut info: PolicyInfo, build: Box<RunTimeBuild>) -> Result<(), PolicyError> {
    let mut registry = registry();
    let mut all = registry.policies.clone()?.to_vec();
    all.retain(|old| old.builder.is_none() || (old.role, old.name) != (info.role, info.name));
    info.builder = Some(registry.builders.len());
    all.push(info);
    registry.policies = Ok(arrange(all)?);
    registry.builders.push(Box::leak(build));
    Ok(())
}

fn arrange(mut all: Vec<PolicyInfo>) -> Result<&'static [PolicyInfo], PolicyError> {
    let is_foreign = |info: &PolicyInfo| info.package != env!("CARGO_PKG_NAME");
    all.sort_by_key(|info| (info.role, is_foreign(info), info.package, info.name));
    for (index, info) in all.iter().enumerate() {
        let (role, name) = (info.role, info.name);
        if let Some(twin) = all[..index].iter().find(|twin| (twin.role, twin.name) == (role, name))
        {
            let problem = format!("is registered by both {} and {}", twin.package, info.package);
            return Err(PolicyError::Registration { role, name, problem });
        }
    }
    Ok(all.leak())
}

impl PolicyInfo {
    fn new(registration: &Registration) -> Result<Self, PolicyError> {
        let &Registration { name, package, is_baseline, partners, deployments, describe } =
            registration;
        let plain = Self::described(name, package, describe())?;
        let (partner, deployment) = (partners.first().copied(), deployments.first().copied());
        Ok(Self { partner, is_baseline, deployment, ..plain })
    }

    pub(super) fn described(
        name: &'static str,
        package: &'static str,
        described: Description,
    ) -> Result<Self, PolicyError> {
        let role = described.role;
        let sheet = Sheet::new(package, described.schema, described.defaults);
        let Sheet { summary, description, parameters, schema } =
            sheet.map_err(|problem| PolicyError::Registration { role, name, problem })?;
        Ok(Self {
            role,
            name,
            package,
            summary,
            description,
            partner: None,
            uses_discovery: described.uses_discovery,
            supports_seats: described.supports_seats,
            parameters,
            schema,
            is_baseline: false,
            deployment: None,
            builder: None,
        })
    }

    /// Whether it is a well-known policy that others are measured against.
    pub fn is_baseline(&self) -> bool {
        self.is_baseline
    }

    /// If it is the policy of a real system, the settings that switch it on there, in Markdown.
    pub fn deployment(&self) -> Option<&'static str> {
        self.deployment
    }

    /// Reads a table of its parameters.
    pub(super) fn factory(&self, mut table: Map<String, Value>) -> serde_json::Result<Factory> {
        let Some(index) = self.builder else {
            table.shift_insert(0, "type".to_owned(), self.name.into());
            return Factory::read(self.role, table.into());
        };
        let build = registry().builders[index];
        Ok(Factory::RunTime(RunTimeFactory { r#type: self.name, table, build }))
    }

    /// Whether the two are one registration.
    pub(super) fn is(&self, other: &Self) -> bool {
        (self.role, self.name, self.builder) == (other.role, other.name, other.builder)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_taken_twice_is_an_error_that_names_both_crates() {
        let local = inventory::iter::<Registration>().find(|r| r.name == "local").unwrap();
        let twin = Registration { package: "my-plugin", ..*local };
        assert_eq!(
            arrange([&twin, local].map(|r| PolicyInfo::new(r).unwrap()).into())
                .unwrap_err()
                .to_string(),
            "scheduler `local` is registered by both gridweave-core and my-plugin"
        );
    }
}
