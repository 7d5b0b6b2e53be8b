//! A policy of any role or kind, as the catalog describes it.

use gridweave_core::{ExtensionInfo, ParameterInfo, PolicyInfo, catalog, extensions};
use serde_json::Value;

use crate::Error;

/// What the entries of policies and of extensions have in common.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    /// The name of its role or its kind.
    pub(crate) part: &'static str,
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) parameters: &'static [ParameterInfo],
    pub(crate) schema: &'static Value,
}

impl Entry {
    /// The policies by role, then the extensions by kind.
    pub(crate) fn all() -> Result<Vec<Self>, Error> {
        let policies = catalog().map_err(Error::failure)?.into_iter().map(Self::from);
        Ok(policies
            .chain(extensions().map_err(Error::failure)?.into_iter().map(Self::from))
            .collect())
    }
}

impl From<&'static PolicyInfo> for Entry {
    fn from(info: &'static PolicyInfo) -> Self {
        let PolicyInfo { name, summary, parameters, schema, .. } = info;
        Self { part: info.role.name(), name, summary, parameters, schema }
    }
}

impl From<&'static ExtensionInfo> for Entry {
    fn from(info: &'static ExtensionInfo) -> Self {
        let ExtensionInfo { name, summary, parameters, schema, .. } = info;
        Self { part: info.kind.name(), name, summary, parameters, schema }
    }
}
