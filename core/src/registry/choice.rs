//! A policy with its parameters.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::error::PolicyError;
use super::factory::Factory;
use super::info::PolicyInfo;
use super::parameters;
use crate::model::{Choice, Role};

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
        let factory = parameters::read((&info.parameters, &info.schema), parameters, |table| {
            info.factory(table)
        })
        .map_err(|error| info.blame(error))?;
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

    /// Its name and every parameter that is set, as a site can hold them.
    pub fn choice(&self) -> Choice {
        let mut parameters = self.parameters.clone();
        parameters.retain(|_, value| !value.is_null());
        Choice { name: self.name().to_owned(), parameters }
    }

    /// The parameters that differ from their defaults.
    pub fn changed_parameters(&self) -> impl Iterator<Item = (&String, &Value)> {
        parameters::changed(&self.info.parameters, &self.parameters)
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
        f.pad(&parameters::label(self.name(), self.changed_parameters()))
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
