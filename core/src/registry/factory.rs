//! How a policy's parameters become one instance for each site.

// Only `register!` uses the public items here.
#![allow(missing_docs)]

use std::sync::Arc;

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Map, Value};

use super::error::ParameterError;
use super::layers::{DiscoveryLayer, Instances, MutexLayer, SchedulerLayer};
use super::setup::Setup;
use super::sheet;
use crate::api::{Discovery, MutexPolicy, Scheduler};
use crate::model::Role;

/// Puts a policy in the [`catalog`](crate::catalog), so that scenarios and flags can name it.
///
/// `register!(role, "name", Parameters)`, where the role is `scheduler`, `discovery` or `mutex`.
/// `Parameters` is a struct with named fields that implements `Clone`, `Default`, `Serialize`,
/// `Deserialize` and `JsonSchema`. Its doc comments are the policy's documentation, its `Default`
/// gives the defaults, and `#[schemars(range(min = .., max = ..))]` on a field is enforced.
///
/// As it stands, the struct is the policy itself, and each site gets a clone: mark its state
/// `#[serde(skip)]`. Four options may follow, in this order:
///
/// - `build = path` names a `fn(&Parameters, &mut Setup) -> Result<Vec<P>, ParameterError>` that
///   makes one policy `P` for each site.
/// - `partner = "name"` names the Discovery that a scheduler was designed for, or the reverse.
/// - `baseline = true` marks a well-known policy that others are measured against.
/// - `deployment = "text"` marks the policy of a real system, and says which of its settings switch it on.
///
/// ```
/// use gridweave_core::*;
///
/// /// Keeps every job waiting for a while.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct Parameters {
///     /// How long.
///     delay: Span,
/// }
///
/// struct Slow(Span);
///
/// impl Scheduler for Slow {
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
/// fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Slow>, ParameterError> {
///     Ok(setup.each_site(|_| Slow(parameters.delay)))
/// }
///
/// register!(scheduler, "slow", Parameters, build = build);
///
/// # fn main() -> Result<(), PolicyError> {
/// let policy = Policy::new(Role::Scheduler, "slow")?.with("delay", "90s")?;
/// assert_eq!(policy.parameters()["delay"], "1m 30s");
/// # Ok(()) }
/// ```
///
/// A [`QueuePolicy`](crate::QueuePolicy) is registered as `register!(priority, "name", Parameters)`.
/// Its one option, `build = path`, names a `fn(&Parameters, &Site) -> Result<P, ParameterError>`.
///
/// A [`Filter`](crate::Filter) is registered as `register!(filter, "name", Parameters)`, with `build`
/// as for the three roles.
///
/// Three marks may be put on the struct or on a field, as in `#[schemars(extend("x-file" = true))]`:
///
/// - `"x-files" = ["model.json"]` on the struct, or `"x-file" = true` on a field that holds a path,
///   declares a file that the policy reads. Saved runs are then used only while it stays the same.
/// - `"x-may-starve" = true` on the struct tells the conformance kit that a job may wait for ever.
/// - `"x-published" = VALUE` on a field gives the value that the policy's paper has.
///
/// A crate's policies are registered only if the program names the crate: `use my_plugin as _;`.
///
/// The registry names a target that Rust 1.95 does not know. This in `Cargo.toml` stops the warning:
///
/// ```toml
/// [lints.rust]
/// unexpected_cfgs = { level = "warn", check-cfg = ['cfg(target_os, values("qnx"))'] }
/// ```
#[macro_export]
macro_rules! register {
    (scheduler, $($rest:tt)*) => {
        $crate::register!(@ SchedulerFactory, Schedulers, scheduler, $($rest)*);
    };
    (discovery, $($rest:tt)*) => {
        $crate::register!(@ DiscoveryFactory, Discoveries, discovery, $($rest)*);
    };
    (mutex, $($rest:tt)*) => {
        $crate::register!(@ MutexFactory, Mutexes, mutex, $($rest)*);
    };
    (priority, $name:literal, $parameters:ty $(,)?) => {
        $crate::register!(priority, $name, $parameters, build = $crate::__private::clone::<$parameters>);
    };
    (priority, $name:literal, $parameters:ty, build = $build:expr $(,)?) => {
        $crate::__private::inventory::submit! {
            $crate::__private::ExtensionRegistration {
                name: $name,
                package: env!("CARGO_PKG_NAME"),
                describe: || $crate::__private::ExtensionDescription::priority::<$parameters, _>($build),
            }
        }
    };
    (filter, $name:literal, $parameters:ty $(,)?) => {
        $crate::register!(filter, $name, $parameters, build = $crate::__private::clones::<$parameters>);
    };
    (filter, $name:literal, $parameters:ty, build = $build:expr $(,)?) => {
        $crate::__private::inventory::submit! {
            $crate::__private::ExtensionRegistration {
                name: $name,
                package: env!("CARGO_PKG_NAME"),
                describe: || $crate::__private::ExtensionDescription::filter::<$parameters, _>($build),
            }
        }
    };
    (@ $factory:ident, $built:ident, $role:ident, $name:literal, $parameters:ty
        $(, partner = $partner:literal)? $(, baseline = $baseline:literal)?
        $(, deployment = $deployment:literal)? $(,)?) => {
        $crate::register!(@ $factory, $built, $role, $name, $parameters,
            build = $crate::__private::clones::<$parameters> $(, partner = $partner)?
            $(, baseline = $baseline)? $(, deployment = $deployment)?);
    };
    (@ $factory:ident, $built:ident, $role:ident, $name:literal, $parameters:ty,
        build = $build:expr $(, partner = $partner:literal)?
        $(, baseline = $baseline:literal)? $(, deployment = $deployment:literal)? $(,)?) => {
        const _: () = {
            use ::std::result::Result;
            use $crate::__private::{serde, typetag};

            struct Registered($parameters);

            impl serde::Serialize for Registered {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    serde::Serialize::serialize(&self.0, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for Registered {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    serde::Deserialize::deserialize(from).map(Self)
                }
            }

            #[typetag::serde(name = $name)]
            impl $crate::__private::$factory for Registered {
                fn build(
                    &self,
                    setup: &mut $crate::Setup<'_>,
                ) -> Result<$crate::__private::$built, $crate::ParameterError> {
                    $build(&self.0, setup).map($crate::__private::$built::new)
                }
            }

            $crate::__private::inventory::submit! {
                $crate::__private::Registration {
                    name: $name,
                    package: env!("CARGO_PKG_NAME"),
                    is_baseline: false $(|| $baseline)?,
                    partners: &[$($partner)?],
                    deployments: &[$($deployment)?],
                    describe: || $crate::__private::Description::$role::<$parameters, _>($build),
                }
            }
        };
    };
}

macro_rules! factory {
    ($factory:ident, $built:ident, $policy:ident, $layer:ident) => {
        #[typetag::serde(tag = "type")]
        pub trait $factory: Send + Sync {
            fn build(&self, setup: &mut Setup<'_>) -> Result<$built, ParameterError>;
        }

        pub struct $built(pub(crate) Box<dyn $layer>);

        impl $built {
            pub fn new<P: $policy>(policies: Vec<P>) -> Self {
                Self(Box::new(Instances::<P, P::Message, P::Timer>::new(policies)))
            }
        }
    };
}

factory!(SchedulerFactory, Schedulers, Scheduler, SchedulerLayer);
factory!(DiscoveryFactory, Discoveries, Discovery, DiscoveryLayer);
factory!(MutexFactory, Mutexes, MutexPolicy, MutexLayer);

/// A policy with its parameters, of any role.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Factory {
    Scheduler(Arc<dyn SchedulerFactory>),
    Discovery(Arc<dyn DiscoveryFactory>),
    Mutex(Arc<dyn MutexFactory>),
    RunTime(RunTimeFactory),
}

/// One policy's instances at all sites.
pub(crate) enum Built {
    Scheduler(Box<dyn SchedulerLayer>),
    Discovery(Box<dyn DiscoveryLayer>),
    Mutex(Box<dyn MutexLayer>),
}

pub(crate) type RunTimeBuild =
    dyn Fn(&Map<String, Value>, &mut Setup<'_>) -> Result<Built, ParameterError> + Send + Sync;

/// A policy that was registered while the program ran. Its parameters stay a table.
#[derive(Clone, Serialize)]
pub(crate) struct RunTimeFactory {
    pub(super) r#type: &'static str,
    #[serde(flatten)]
    pub(super) table: Map<String, Value>,
    #[serde(skip)]
    pub(super) build: &'static RunTimeBuild,
}

impl Factory {
    pub(crate) fn build(&self, setup: &mut Setup<'_>) -> Result<Built, ParameterError> {
        Ok(match self {
            Self::Scheduler(factory) => Built::Scheduler(factory.build(setup)?.0),
            Self::Discovery(factory) => Built::Discovery(factory.build(setup)?.0),
            Self::Mutex(factory) => Built::Mutex(factory.build(setup)?.0),
            Self::RunTime(factory) => (factory.build)(&factory.table, setup)?,
        })
    }

    /// Reads a table of parameters whose `type` names the policy.
    pub(crate) fn read(role: Role, table: Value) -> serde_json::Result<Self> {
        match role {
            Role::Scheduler => serde_json::from_value(table).map(Self::Scheduler),
            Role::Discovery => serde_json::from_value(table).map(Self::Discovery),
            Role::Mutex => serde_json::from_value(table).map(Self::Mutex),
        }
    }
}

pub struct Registration {
    pub name: &'static str,
    pub package: &'static str,
    pub is_baseline: bool,
    pub partners: &'static [&'static str],
    pub deployments: &'static [&'static str],
    pub describe: fn() -> Description,
}

inventory::collect!(Registration);

pub struct Description {
    pub(crate) role: Role,
    pub(crate) uses_discovery: bool,
    pub(crate) supports_seats: bool,
    pub(crate) schema: Schema,
    pub(crate) defaults: serde_json::Result<Value>,
}

pub(super) type Build<T, P> = fn(&T, &mut Setup<'_>) -> Result<Vec<P>, ParameterError>;

impl Description {
    pub fn scheduler<T: Default + Serialize + JsonSchema, P: Scheduler>(_: Build<T, P>) -> Self {
        Self { uses_discovery: P::USES_DISCOVERY, ..Self::of::<T>(Role::Scheduler) }
    }

    pub fn discovery<T: Default + Serialize + JsonSchema, P: Discovery>(_: Build<T, P>) -> Self {
        Self::of::<T>(Role::Discovery)
    }

    pub fn mutex<T: Default + Serialize + JsonSchema, P: MutexPolicy>(_: Build<T, P>) -> Self {
        Self { supports_seats: P::SUPPORTS_SEATS, ..Self::of::<T>(Role::Mutex) }
    }

    fn of<T: Default + Serialize + JsonSchema>(role: Role) -> Self {
        let schema = sheet::schema_of::<T>();
        Self {
            role,
            uses_discovery: false,
            supports_seats: false,
            schema,
            defaults: serde_json::to_value(T::default()),
        }
    }
}

pub fn clones<P: Clone>(policy: &P, setup: &mut Setup<'_>) -> Result<Vec<P>, ParameterError> {
    Ok(setup.each_site(|_| policy.clone()))
}
