//! Making a policy while the program runs.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::json_schema;
use serde_json::{Map, Value, json};

use super::error::{ParameterError, PolicyError};
use super::info::{Description, Instances, Maker, PolicyInfo};
use super::policy::Policy;
use super::setup::Setup;
use crate::model::{Plays, RoleType};

/// A policy that is defined at run time, as by a script, and not by [`register!`](crate::register).
///
/// It is registered nowhere. Run it with [`Policies::with`](crate::Policies::with), or let scenarios
/// name it with [`Catalog::with`](crate::Catalog::with).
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
/// let tardy = Plugin::new("tardy", "Keeps every job waiting for a while.")
///     .parameter("delay_s", 60, "How long.")
///     .build(roles::scheduler, |parameters, setup| {
///         let seconds = parameters["delay_s"].as_u64();
///         let seconds = seconds.ok_or_else(|| ParameterError::new("delay_s", "must be whole"))?;
///         Ok(setup.each_site(|_| Tardy(Span::from_secs(seconds))))
///     })?;
/// assert_eq!(tardy.parameters()["delay_s"], 60);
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

    /// Sets one of the marks that [`register!`](crate::register) lists for a struct, `x-version` or
    /// `x-own-chance`.
    ///
    /// Nothing else tells whether its code has changed, so its runs are saved and used again only if
    /// `x-version` is a text, and only while that stays the same. With `x-own-chance`, it may draw
    /// random numbers that the engine does not see, so no run of it stands for another seed's.
    pub fn mark(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.marks.insert(key.to_owned(), value.into());
        self
    }

    /// The policy, in one of the [`roles`](crate::roles) and with its defaults. For each run, `build`
    /// makes one instance for [each site](Setup::each_site).
    pub fn build<R: RoleType + Copy + Send + Sync, P: Plays<R>>(
        self,
        role: R,
        build: impl Fn(&Map<String, Value>, &mut Setup<'_>) -> Result<Vec<P>, ParameterError>
        + Send
        + Sync
        + 'static,
    ) -> Result<Policy, PolicyError> {
        let Self { name, description, defaults, properties, marks } = self;
        let mut schema = json_schema!({ "type": "object", "description": description, "properties": properties });
        schema.ensure_object().extend(marks);
        let described = Description::new::<R, P>(schema, Ok(defaults.into()));
        let build = Arc::new(build);
        let read = move |table: Map<String, Value>| {
            let (build, parameters) = (build.clone(), table.clone());
            let make: Arc<Maker> =
                Arc::new(move |setup| Ok(Instances::new(role, build(&parameters, setup)?)));
            Ok((table, make))
        };
        let info = PolicyInfo::new(intern(name), PACKAGE, described, Box::new(read))?;
        Policy::read(&Arc::new(info), &Map::new())
    }
}

/// Errors and results keep a policy's name after the policy is gone. Each distinct name is stored once.
fn intern(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}
