//! Registering a policy while the program runs.

use std::sync::Arc;

use schemars::{Schema, json_schema};
use serde_json::{Map, Value, json};

use super::error::{ParameterError, PolicyError};
use super::extension_info::{ExtensionDescription, Maker};
use super::factory::{Built, Description};
use super::info::PolicyInfo;
use super::kind::ExtensionKind;
use super::layers::Instances;
use super::setup::Setup;
use super::{extension_info, info};
use crate::api::{Discovery, Filter, MutexPolicy, Scheduler};
use crate::model::{Role, Site};
use crate::queue::QueuePolicy;

/// A policy to put in the [`catalog`](crate::catalog) at run time, such as one that a script defines.
///
/// It takes the place of an earlier one of its role and name that was registered in this way. The name
/// of a policy that [`register!`](crate::register) has linked in cannot be taken.
///
/// ```
/// use gridweave_core::*;
///
/// struct Tardy(Span);
///
/// impl Scheduler for Tardy {
///     type Message = ();
///     type Timer = ();
///
///     fn on_job(&mut self, _: &mut SchedulerContext<Self>, _: Job) -> Placement {
///         Placement::Later(self.0)
///     }
///
///     fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
///         Placement::Here
///     }
/// }
///
/// Plugin::new("tardy", "Keeps every job waiting for a while.")
///     .parameter("delay_s", 60, "How long.")
///     .scheduler(|parameters, setup| {
///         let seconds = parameters["delay_s"].as_u64();
///         let seconds = seconds.ok_or_else(|| ParameterError::new("delay_s", "must be whole"))?;
///         Ok(setup.each_site(|_| Tardy(Span::from_secs(seconds))))
///     })?;
/// assert_eq!(Policy::new(Role::Scheduler, "tardy")?.parameters()["delay_s"], 60);
/// # Ok::<(), PolicyError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plugin {
    name: String,
    description: String,
    defaults: Map<String, Value>,
    properties: Map<String, Value>,
    marks: Map<String, Value>,
}

/// What the catalog gives as the crate of these policies.
const PACKAGE: &str = "run time";

macro_rules! role {
    ($(#[$doc:meta])* $method:ident, $policy:ident, $variant:ident, $uses_discovery:expr, $supports_seats:expr) => {
        $(#[$doc])*
        pub fn $method<P: $policy>(
            self,
            build: impl Fn(&Map<String, Value>, &mut Setup<'_>) -> Result<Vec<P>, ParameterError>
            + Send
            + Sync
            + 'static,
        ) -> Result<(), PolicyError> {
            let info = self.info(Role::$variant, $uses_discovery, $supports_seats)?;
            info::add(
                info,
                Box::new(move |parameters, setup| {
                    let instances = Instances::<P, P::Message, P::Timer>::new(build(parameters, setup)?);
                    Ok(Built::$variant(Box::new(instances)))
                }),
            )
        }
    };
}

impl Plugin {
    /// A policy with no parameters. The first paragraph of its description is its summary.
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        let (name, description) = (name.into(), description.into());
        Self {
            name,
            description,
            defaults: Map::new(),
            properties: Map::new(),
            marks: Map::from_iter([("x-version".into(), false.into())]),
        }
    }

    /// Adds a parameter. The function that builds the policy checks its value.
    pub fn parameter(mut self, name: &str, default: impl Into<Value>, meaning: &str) -> Self {
        self.defaults.insert(name.to_owned(), default.into());
        self.properties.insert(name.to_owned(), json!({ "description": meaning }));
        self
    }

    /// Sets one of the marks that [`register!`](crate::register) lists for a struct, or `x-version`.
    ///
    /// Nothing else tells whether its code has changed, so its runs are saved and used again only if
    /// `x-version` is a text, and only while that stays the same.
    pub fn mark(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.marks.insert(key.to_owned(), value.into());
        self
    }

    role! {
        /// Registers it as a scheduler. For each run, `build` makes one instance for each site.
        scheduler, Scheduler, Scheduler, P::USES_DISCOVERY, false
    }

    role! {
        /// Registers it as a discovery policy. For each run, `build` makes one instance for each site.
        discovery, Discovery, Discovery, false, false
    }

    role! {
        /// Registers it as a mutex policy. For each run, `build` makes one instance for each site.
        mutex, MutexPolicy, Mutex, false, P::SUPPORTS_SEATS
    }

    /// Registers it as a queue order. For each run, `build` makes the instance of each site that uses it.
    pub fn priority<P: QueuePolicy>(
        self,
        build: impl Fn(&Map<String, Value>, &Site) -> Result<P, ParameterError> + Send + Sync + 'static,
    ) -> Result<(), PolicyError> {
        let build = Arc::new(build);
        self.extension(ExtensionKind::Priority, move |parameters| {
            let build = build.clone();
            Maker::Priority(Arc::new(move |site| Ok(Box::new(build(&parameters, site)?))))
        })
    }

    /// Registers it as a filter. For each run, `build` makes one instance for each site.
    pub fn filter<F: Filter>(
        self,
        build: impl Fn(&Map<String, Value>, &mut Setup<'_>) -> Result<Vec<F>, ParameterError>
        + Send
        + Sync
        + 'static,
    ) -> Result<(), PolicyError> {
        let build = Arc::new(build);
        self.extension(ExtensionKind::Filter, move |parameters| {
            let build = build.clone();
            Maker::filters(move |setup| build(&parameters, setup))
        })
    }

    fn extension(
        self,
        kind: ExtensionKind,
        maker: impl Fn(Map<String, Value>) -> Maker + Send + Sync + 'static,
    ) -> Result<(), PolicyError> {
        let reader =
            Box::new(move |table: Map<String, Value>| Ok((table.clone().into(), maker(table))));
        let described = ExtensionDescription {
            kind,
            schema: self.schema(),
            defaults: Ok(self.defaults.into()),
            reader,
        };
        extension_info::add(self.name.leak(), PACKAGE, described)
    }

    fn info(
        self,
        role: Role,
        uses_discovery: bool,
        supports_seats: bool,
    ) -> Result<PolicyInfo, PolicyError> {
        let described = Description {
            role,
            uses_discovery,
            supports_seats,
            schema: self.schema(),
            defaults: Ok(self.defaults.into()),
        };
        PolicyInfo::described(self.name.leak(), PACKAGE, described)
    }

    fn schema(&self) -> Schema {
        let mut schema = json_schema!({ "type": "object", "description": self.description, "properties": self.properties });
        schema.ensure_object().extend(self.marks.clone());
        schema
    }
}
