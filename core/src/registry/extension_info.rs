//! The list of registered extensions.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{ParameterError, PolicyError};
use super::factory::Build;
use super::kind::ExtensionKind;
use super::setup::Setup;
use super::sheet;
use super::sheet::{ParameterInfo, Sheet};
use crate::api::Filter;
use crate::model::Site;
use crate::queue::QueuePolicy;

/// What the catalog knows of an extension. Its texts are the doc comments of its parameter struct.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ExtensionInfo {
    /// Which trait it implements.
    pub kind: ExtensionKind,
    /// Its name in scenarios and flags.
    pub name: &'static str,
    /// The crate that registered it.
    pub package: &'static str,
    /// The first paragraph of its description, on one line.
    pub summary: String,
    /// Its whole description, in Markdown.
    pub description: String,
    /// Its parameters, in the order of their fields.
    pub parameters: Vec<ParameterInfo>,
    /// A JSON Schema for a table of its parameters, with their defaults. None is required.
    pub schema: Value,
    /// Its place among the readers of parameters.
    pub(super) reader: usize,
    is_linked: bool,
}

type BuildOrder = dyn Fn(&Site) -> Result<Box<dyn QueuePolicy>, ParameterError> + Send + Sync;

type BuildFilters =
    dyn Fn(&mut Setup<'_>) -> Result<Vec<Box<dyn Filter>>, ParameterError> + Send + Sync;

/// Makes an extension's instances from its parameters.
#[derive(Clone)]
pub(super) enum Maker {
    Priority(Arc<BuildOrder>),
    Filter(Arc<BuildFilters>),
}

impl Maker {
    pub(super) fn filters<F: Filter>(
        build: impl Fn(&mut Setup<'_>) -> Result<Vec<F>, ParameterError> + Send + Sync + 'static,
    ) -> Self {
        let boxed = |filter| Box::new(filter) as Box<dyn Filter>;
        Self::Filter(Arc::new(move |setup| Ok(build(setup)?.into_iter().map(boxed).collect())))
    }
}

/// Reads a table of parameters. It gives them as they are written, and the maker that they set up.
pub(super) type Reader =
    dyn Fn(Map<String, Value>) -> serde_json::Result<(Value, Maker)> + Send + Sync;

#[doc(hidden)]
pub struct ExtensionRegistration {
    pub name: &'static str,
    pub package: &'static str,
    pub describe: fn() -> ExtensionDescription,
}

inventory::collect!(ExtensionRegistration);

#[doc(hidden)]
pub struct ExtensionDescription {
    pub(super) kind: ExtensionKind,
    pub(super) schema: Schema,
    pub(super) defaults: serde_json::Result<Value>,
    pub(super) reader: Box<Reader>,
}

impl ExtensionDescription {
    pub fn priority<T, P: QueuePolicy>(build: fn(&T, &Site) -> Result<P, ParameterError>) -> Self
    where
        T: Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static,
    {
        Self::of(ExtensionKind::Priority, move |parameters: T| {
            Maker::Priority(Arc::new(move |site| Ok(Box::new(build(&parameters, site)?))))
        })
    }

    pub fn filter<T, F: Filter>(build: Build<T, F>) -> Self
    where
        T: Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static,
    {
        Self::of(ExtensionKind::Filter, move |parameters: T| {
            Maker::filters(move |setup| build(&parameters, setup))
        })
    }

    fn of<T>(kind: ExtensionKind, maker: impl Fn(T) -> Maker + Send + Sync + 'static) -> Self
    where
        T: Default + Serialize + DeserializeOwned + JsonSchema,
    {
        let reader = Box::new(move |table: Map<String, Value>| {
            let parameters: T = serde_json::from_value(table.into())?;
            Ok((serde_json::to_value(&parameters)?, maker(parameters)))
        });
        Self {
            kind,
            schema: sheet::schema_of::<T>(),
            defaults: serde_json::to_value(T::default()),
            reader,
        }
    }
}

#[doc(hidden)]
pub fn clone<P: Clone>(policy: &P, _: &Site) -> Result<P, ParameterError> {
    Ok(policy.clone())
}

/// Every registered extension: by kind, with this crate's first, then by crate and name.
///
/// It fails if two of one kind have the same name, and names both crates.
pub fn extensions() -> Result<&'static [ExtensionInfo], PolicyError> {
    registry().as_ref().map(|registry| registry.infos).map_err(Clone::clone)
}

/// What has been registered. Entries are never freed, since callers keep references to them.
#[derive(Default)]
struct Registry {
    infos: &'static [ExtensionInfo],
    readers: Vec<&'static Reader>,
}

fn registry() -> MutexGuard<'static, Result<Registry, PolicyError>> {
    static REGISTRY: LazyLock<Mutex<Result<Registry, PolicyError>>> = LazyLock::new(|| {
        let mut registry = Registry::default();
        let mut linked = inventory::iter::<ExtensionRegistration>();
        let added =
            linked.try_for_each(|new| registry.add(new.name, new.package, (new.describe)(), true));
        Mutex::new(added.map(|()| registry))
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds an extension, in place of one of its kind and name that was added in this way before.
pub(super) fn add(
    name: &'static str,
    package: &'static str,
    described: ExtensionDescription,
) -> Result<(), PolicyError> {
    registry().as_mut().map_err(|error| error.clone())?.add(name, package, described, false)
}

impl Registry {
    fn add(
        &mut self,
        name: &'static str,
        package: &'static str,
        described: ExtensionDescription,
        is_linked: bool,
    ) -> Result<(), PolicyError> {
        let ExtensionDescription { kind, schema, defaults, reader } = described;
        let fail = |problem| PolicyError::ExtensionRegistration { kind, name, problem };
        let Sheet { summary, description, parameters, schema } =
            Sheet::new(package, schema, defaults).map_err(fail)?;
        let is_twin = |old: &ExtensionInfo| (old.kind, old.name) == (kind, name);
        if let Some(twin) = self.infos.iter().find(|old| is_twin(old) && old.is_linked) {
            return Err(fail(format!("is registered by both {} and {package}", twin.package)));
        }
        let mut all: Vec<_> = self.infos.iter().filter(|old| !is_twin(old)).cloned().collect();
        all.push(ExtensionInfo {
            kind,
            name,
            package,
            summary,
            description,
            parameters,
            schema,
            reader: self.readers.len(),
            is_linked,
        });
        all.sort_by_key(|info| {
            (info.kind, info.package != env!("CARGO_PKG_NAME"), info.package, info.name)
        });
        self.infos = all.leak();
        self.readers.push(Box::leak(reader));
        Ok(())
    }
}

impl ExtensionInfo {
    pub(super) fn find(
        kind: ExtensionKind,
        name: &str,
    ) -> Result<(&'static Self, &'static Reader), PolicyError> {
        let registry = registry();
        let registry = registry.as_ref().map_err(Clone::clone)?;
        let of_kind = registry.infos.iter().filter(|info| info.kind == kind);
        let info = of_kind.clone().find(|info| info.name == name).ok_or_else(|| {
            PolicyError::UnknownExtension {
                kind,
                name: name.to_owned(),
                known: of_kind.map(|info| info.name).collect(),
            }
        })?;
        Ok((info, registry.readers[info.reader]))
    }

    pub(super) fn blame(&self, error: ParameterError) -> PolicyError {
        PolicyError::ExtensionParameter { kind: self.kind, name: self.name, error }
    }
}
