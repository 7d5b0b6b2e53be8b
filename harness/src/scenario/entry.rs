//! A policy of any role or kind, as the catalog describes it.

use gridweave_core::{
    ExtensionInfo, ExtensionKind, ParameterInfo, Policies, PolicyInfo, Role, catalog, extensions,
};
use serde_json::{Map, Value};

use crate::Error;

/// What the entries of policies and of extensions have in common.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    /// The name of its role or its kind.
    pub(crate) part: &'static str,
    pub(crate) name: &'static str,
    pub(crate) package: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) description: &'static str,
    pub(crate) partner: Option<&'static str>,
    pub(crate) parameters: &'static [ParameterInfo],
    pub(crate) schema: &'static Value,
}

impl Entry {
    /// The names of the roles, then those of the kinds.
    pub(crate) fn parts() -> impl Iterator<Item = &'static str> {
        Role::ALL
            .map(Role::name)
            .into_iter()
            .chain(ExtensionKind::ALL.iter().map(|kind| kind.name()))
    }

    /// Every policy and extension of a combination, with its parameters.
    pub(crate) fn in_use(policies: &Policies) -> impl Iterator<Item = (Self, &Map<String, Value>)> {
        let roles =
            Role::ALL.map(|role| policies.get(role)).into_iter().chain(policies.fallbacks());
        let extensions = policies.priority().into_iter().chain(policies.filters());
        let extensions = extensions.map(|own| (own.info().into(), own.parameters()));
        roles.map(|own| (own.info().into(), own.parameters())).chain(extensions)
    }

    /// The policies by role, then the extensions by kind.
    pub(crate) fn all() -> Result<Vec<Self>, Error> {
        let policies = catalog().map_err(Error::failure)?.iter().map(Self::from);
        Ok(policies.chain(extensions().map_err(Error::failure)?.iter().map(Self::from)).collect())
    }
}

impl From<&'static PolicyInfo> for Entry {
    fn from(info: &'static PolicyInfo) -> Self {
        let PolicyInfo { name, package, summary, description, parameters, schema, .. } = info;
        Self {
            part: info.role.name(),
            partner: info.partner,
            name,
            package,
            summary,
            description,
            parameters,
            schema,
        }
    }
}

impl From<&'static ExtensionInfo> for Entry {
    fn from(info: &'static ExtensionInfo) -> Self {
        let ExtensionInfo { name, package, summary, description, parameters, schema, .. } = info;
        Self {
            part: info.kind.name(),
            partner: None,
            name,
            package,
            summary,
            description,
            parameters,
            schema,
        }
    }
}
