//! A policy with its parameters.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::info::{Maker, PolicyInfo};
use super::parameters;
use super::setup::Setup;
use crate::model::{Choice, Role};
use crate::queue::QueuePolicy;

/// A policy of any role, with a value for each of its parameters.
///
/// It serializes as a scenario writes it: a table of `type` and every parameter.
#[derive(Clone)]
pub struct Policy {
    pub(super) info: Arc<PolicyInfo>,
    parameters: Map<String, Value>,
    given: BTreeSet<String>,
    pub(crate) make: Arc<Maker>,
}

impl Policy {
    /// The policy with the `given` parameters, and its defaults for the rest.
    pub(super) fn read(
        info: &Arc<PolicyInfo>,
        given: &Map<String, Value>,
    ) -> Result<Self, PolicyError> {
        let read = parameters::read((&info.parameters, &info.schema), given, &*info.read);
        let (parameters, make) = read.map_err(|error| info.blame(error))?;
        Ok(Self { info: info.clone(), parameters, given: given.keys().cloned().collect(), make })
    }

    /// The same policy from a table of all its parameters.
    pub(crate) fn reread(&self, parameters: &Map<String, Value>) -> Result<Self, PolicyError> {
        Ok(Self { given: self.given.clone(), ..Self::read(&self.info, parameters)? })
    }

    /// The same policy with one parameter changed.
    pub fn with(&self, key: &str, value: impl Into<Value>) -> Result<Self, PolicyError> {
        self.with_all([(&key.to_owned(), &value.into())])
    }

    /// The same policy with these parameters changed.
    pub fn with_all<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a String, &'a Value)>,
    ) -> Result<Self, PolicyError> {
        let (mut parameters, mut given) = (self.parameters.clone(), self.given.clone());
        for (key, value) in changes {
            parameters.insert(key.clone(), value.clone());
            given.insert(key.clone());
        }
        Ok(Self { given, ..Self::read(&self.info, &parameters)? })
    }

    /// Its entry in the catalog.
    pub fn info(&self) -> &PolicyInfo {
        &self.info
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

    /// The parameters that it was given, even if they equal their defaults.
    pub fn given_parameters(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.parameters.iter().filter(|(key, _)| self.given.contains(*key))
    }

    /// Its name and every parameter that is set, as a site can hold them.
    pub fn choice(&self) -> Choice {
        let mut parameters = self.parameters.clone();
        parameters.retain(|_, value| !value.is_null());
        Choice { name: self.name().to_owned(), parameters }
    }

    /// Builds a queue order for each site of `setup`, for an order that wraps it.
    pub fn queue_policies(
        &self,
        setup: &mut Setup<'_>,
    ) -> Result<Vec<Box<dyn QueuePolicy>>, ParameterError> {
        match self.role() {
            Role::Priority | Role::BackfillOrder => Ok((self.make)(setup)?.take()),
            _ => Err(ParameterError::new(self.name(), "is no queue order")),
        }
    }
}

impl Setup<'_> {
    /// Has the scheduler that is being built wrap another. That one hears of everything as if it ran
    /// alone, and makes each decision that the wrapper has no method for or
    /// [delegates](crate::Context::delegate). Each has its own messages and timers.
    pub fn wrap(&mut self, scheduler: Policy) {
        self.wrapped = Some(Box::new(scheduler));
    }

    pub(crate) fn take_wrapped(&mut self) -> Option<Policy> {
        Some(*self.wrapped.take()?.downcast().ok()?)
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.info, &other.info) && self.parameters == other.parameters
    }
}

impl fmt::Display for Policy {
    /// The name, then the parameters that differ from their defaults: `random-k(k=5)`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |(key, value): (&String, &Value)| match value {
            Value::String(text) => format!("{key}={text}"),
            _ => format!("{key}={value}"),
        };
        match &*Vec::from_iter(self.changed_parameters().map(show)).join(", ") {
            "" => f.pad(self.name()),
            changed => f.pad(&format!("{}({changed})", self.name())),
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
        Choice { name: self.name().to_owned(), parameters: self.parameters.clone() }
            .serialize(serializer)
    }
}
