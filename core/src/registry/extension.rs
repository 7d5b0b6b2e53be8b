//! An extension with its parameters.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::extension_info::{ExtensionInfo, Maker};
use super::kind::ExtensionKind;
use super::parameters;
use crate::model::{Choice, Site};
use crate::queue::QueuePolicy;

/// A registered plugin that is none of the three roles, with a value for each of its parameters.
///
/// It serializes as a scenario writes it: a table of `type` and every parameter.
#[derive(Clone)]
pub struct Extension {
    info: &'static ExtensionInfo,
    parameters: Map<String, Value>,
    given: BTreeSet<String>,
    pub(super) maker: Maker,
}

impl Extension {
    /// The extension of that kind and name, with its defaults.
    pub fn new(kind: ExtensionKind, name: &str) -> Result<Self, PolicyError> {
        Self::chosen(kind, &Choice::new(name))
    }

    /// The extension with the parameters of `choice`, and its defaults for the rest.
    pub fn chosen(kind: ExtensionKind, choice: &Choice) -> Result<Self, PolicyError> {
        let (info, reader) = ExtensionInfo::find(kind, &choice.name)?;
        let read = parameters::read((&info.parameters, &info.schema), &choice.parameters, reader);
        let (parameters, maker) = read.map_err(|error| info.blame(error))?;
        let parameters = parameters.as_object().cloned().unwrap_or_default();
        Ok(Self { info, parameters, given: choice.parameters.keys().cloned().collect(), maker })
    }

    /// The same extension with one parameter changed.
    pub fn with(&self, key: &str, value: impl Into<Value>) -> Result<Self, PolicyError> {
        let mut choice = self.choice();
        choice.parameters.insert(key.to_owned(), value.into());
        let given = self.given.iter().cloned().chain([key.to_owned()]).collect();
        Ok(Self { given, ..Self::chosen(self.kind(), &choice)? })
    }

    /// Builds a queue order for one site, for a policy that wraps it.
    pub fn queue_policy(&self, site: &Site) -> Result<Box<dyn QueuePolicy>, ParameterError> {
        match &self.maker {
            Maker::Priority(make) => make(site),
            Maker::Filter(_) => Err(ParameterError::new(self.name(), "is no queue order")),
        }
    }

    /// Its entry in the catalog.
    pub fn info(&self) -> &'static ExtensionInfo {
        self.info
    }

    /// Which trait it implements.
    pub fn kind(&self) -> ExtensionKind {
        self.info.kind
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
        parameters::changed(&self.info.parameters, &self.parameters)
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
}

impl PartialEq for Extension {
    fn eq(&self, other: &Self) -> bool {
        self.info.reader == other.info.reader && self.parameters == other.parameters
    }
}

impl fmt::Display for Extension {
    /// The name, then the parameters that differ from their defaults.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&parameters::label(self.name(), self.changed_parameters()))
    }
}

impl fmt::Debug for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.kind())
    }
}

impl Serialize for Extension {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.choice().serialize(serializer)
    }
}
