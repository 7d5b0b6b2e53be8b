//! What is known of a policy before it has parameters.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use schemars::Schema;
use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::schema::{ParameterInfo, describe_parameters, one_line};
use super::setup::Setup;
use crate::model::{Plays, Role, RoleType};

/// What a catalog knows of a policy. Its texts are the doc comments of its parameter struct.
#[derive(Clone)]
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
    pub(super) is_baseline: bool,
    pub(super) deployment: Option<&'static str>,
    pub(super) read: Arc<Reader>,
    /// Whether it is a queue order that stands here again as a backfill order.
    pub(super) is_twin: bool,
}

/// Reads a table of parameters. It gives them as the policy writes them, and the maker that they set up.
pub(super) type Reader = dyn Fn(Map<String, Value>) -> serde_json::Result<(Map<String, Value>, Arc<Maker>)>
    + Send
    + Sync;

pub(super) type Maker = dyn Fn(&mut Setup<'_>) -> Result<Instances, ParameterError> + Send + Sync;

/// What a maker made.
pub struct Instances {
    pub(crate) count: usize,
    erased: Box<dyn Any>,
}

impl Instances {
    /// These instances, in the role that they play.
    pub fn new<R: RoleType, P: Plays<R>>(_role: R, instances: Vec<P>) -> Self {
        Self { count: instances.len(), erased: P::erase(instances) }
    }

    /// `T` is the type that [`Plays::erase`] gives for their role.
    pub(crate) fn take<T: Any>(self) -> T {
        *self.erased.downcast().expect("the instances of a role have one type")
    }
}

/// What a policy's types say of it.
pub struct Description {
    pub(super) role: Role,
    uses_discovery: bool,
    supports_seats: bool,
    schema: Schema,
    defaults: serde_json::Result<Value>,
}

impl Description {
    pub(super) fn new<R: RoleType, P: Plays<R>>(
        schema: Schema,
        defaults: serde_json::Result<Value>,
    ) -> Self {
        let (uses_discovery, supports_seats) = (P::USES_DISCOVERY, P::SUPPORTS_SEATS);
        Self { role: R::ROLE, uses_discovery, supports_seats, schema, defaults }
    }
}

impl PolicyInfo {
    pub(super) fn new(
        name: &'static str,
        package: &'static str,
        described: Description,
        read: Box<Reader>,
    ) -> Result<Self, PolicyError> {
        let Description { role, uses_discovery, supports_seats, mut schema, defaults } = described;
        let defaults = match defaults {
            Ok(Value::Object(defaults)) if !defaults.contains_key("type") => defaults,
            _ => {
                let problem = format!(
                    "of {package} must keep its parameters in a struct with braces, \
                     and none may be named `type`"
                );
                return Err(PolicyError::Registration { role, name, problem });
            }
        };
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
            partner: None,
            uses_discovery,
            supports_seats,
            parameters: describe_parameters(&mut schema, &defaults),
            schema,
            is_baseline: false,
            deployment: None,
            read: read.into(),
            is_twin: false,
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

    /// Whether `word` is its name or that of its role, as the target of a setting may be.
    pub fn is_called(&self, word: &str) -> bool {
        word == self.name || word == self.role.name()
    }

    pub(crate) fn blame(&self, error: ParameterError) -> PolicyError {
        PolicyError::Parameter { role: self.role, name: self.name, error }
    }
}

impl fmt::Debug for PolicyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}` of {}", self.role, self.name, self.package)
    }
}
