//! A policy with its parameters, and one of each role.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

use super::error::PolicyError;
use super::factory::Factory;
use super::info::PolicyInfo;
use super::parameters;
use crate::metrics::ByRole;
use crate::model::{Role, World};

/// A registered policy with a value for each of its parameters.
///
/// It serializes as a scenario writes it: a table of `type` and every parameter.
#[derive(Clone)]
pub struct Policy {
    info: &'static PolicyInfo,
    parameters: Map<String, Value>,
    pub(crate) factory: Factory,
}

impl Policy {
    /// The policy of that role and name, with its defaults.
    pub fn new(role: Role, name: &str) -> Result<Self, PolicyError> {
        Self::with_parameters(role, name, &Map::new())
    }

    /// The policy with these parameters, and its defaults for the rest.
    pub fn with_parameters(
        role: Role,
        name: &str,
        parameters: &Map<String, Value>,
    ) -> Result<Self, PolicyError> {
        let info = PolicyInfo::find(role, name)?;
        let factory = parameters::read(info, parameters).map_err(|error| info.blame(error))?;
        let Ok(Value::Object(mut parameters)) = serde_json::to_value(&factory) else {
            let problem = "has parameters that cannot be written as a table".to_owned();
            return Err(PolicyError::Registration { role, name: info.name, problem });
        };
        parameters.retain(|key, _| key != "type");
        Ok(Self { info, parameters, factory })
    }

    /// The same policy with one parameter changed.
    pub fn with(&self, key: &str, value: impl Into<Value>) -> Result<Self, PolicyError> {
        let mut parameters = self.parameters.clone();
        parameters.insert(key.to_owned(), value.into());
        Self::with_parameters(self.role(), self.name(), &parameters)
    }

    /// Its entry in the catalog.
    pub fn info(&self) -> &'static PolicyInfo {
        self.info
    }

    /// Which trait it implements.
    pub fn role(&self) -> Role {
        self.info.role
    }

    /// Its name in scenarios and flags.
    pub fn name(&self) -> &'static str {
        self.info.name
    }

    /// Every parameter, defaults included. An optional one that is not set is null.
    pub fn parameters(&self) -> &Map<String, Value> {
        &self.parameters
    }

    /// The parameters that differ from their defaults.
    pub fn changed_parameters(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.parameters.iter().filter(|&(key, value)| {
            !self.info.parameters.iter().any(|known| known.name == *key && known.default == *value)
        })
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.info.is(other.info) && self.parameters == other.parameters
    }
}

impl fmt::Display for Policy {
    /// The name, then the parameters that differ from their defaults: `random-k(k=5)`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |(key, value): (&String, &Value)| match value {
            Value::String(text) => format!("{key}={text}"),
            _ => format!("{key}={value}"),
        };
        let changed: Vec<String> = self.changed_parameters().map(show).collect();
        if changed.is_empty() {
            f.pad(self.name())
        } else {
            f.pad(&format!("{}({})", self.name(), changed.join(", ")))
        }
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.role())
    }
}

impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.factory.serialize(serializer)
    }
}

/// One policy of each role. The default is `local`, `directory` and `central`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Policies {
    scheduler: Policy,
    discovery: Policy,
    mutex: Policy,
}

impl Default for Policies {
    /// # Panics
    ///
    /// If the [`catalog`](crate::catalog) fails, as it does when two plugins have one name.
    fn default() -> Self {
        Self::named("local", "directory", "central").unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Policies {
    /// These three, with their default parameters.
    pub fn named(scheduler: &str, discovery: &str, mutex: &str) -> Result<Self, PolicyError> {
        Ok(Self {
            scheduler: Policy::new(Role::Scheduler, scheduler)?,
            discovery: Policy::new(Role::Discovery, discovery)?,
            mutex: Policy::new(Role::Mutex, mutex)?,
        })
    }

    /// The policy of one role.
    pub fn get(&self, role: Role) -> &Policy {
        match role {
            Role::Scheduler => &self.scheduler,
            Role::Discovery => &self.discovery,
            Role::Mutex => &self.mutex,
        }
    }

    /// Puts `policy` in place of the one that has its role.
    pub fn set(&mut self, policy: Policy) {
        match policy.role() {
            Role::Scheduler => self.scheduler = policy,
            Role::Discovery => self.discovery = policy,
            Role::Mutex => self.mutex = policy,
        }
    }

    /// These policies, with `policy` in place of the one that has its role.
    pub fn with(mut self, policy: Policy) -> Self {
        self.set(policy);
        self
    }

    /// Whether the policy of `role` takes part in a run on `world`. One that does not is not built,
    /// and cannot change the results.
    pub fn uses(&self, role: Role, world: &World) -> bool {
        match role {
            Role::Scheduler => true,
            Role::Discovery => self.scheduler.info.uses_discovery,
            Role::Mutex => world.lock_count() > 0,
        }
    }
}

impl fmt::Display for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} + {} + {}", self.scheduler, self.discovery, self.mutex))
    }
}

impl<'de> Deserialize<'de> for Policies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Table {
            r#type: String,
            #[serde(flatten)]
            parameters: Map<String, Value>,
        }
        let tables = ByRole::<Table>::deserialize(deserializer)?;
        let read = |role| {
            let Table { r#type, parameters } = tables.get(role);
            Policy::with_parameters(role, r#type, parameters).map_err(de::Error::custom)
        };
        Ok(Self {
            scheduler: read(Role::Scheduler)?,
            discovery: read(Role::Discovery)?,
            mutex: read(Role::Mutex)?,
        })
    }
}
