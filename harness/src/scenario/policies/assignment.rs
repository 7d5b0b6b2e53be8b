//! The flag `--set POLICY.KEY=VALUE`.

use std::fmt::Display;
use std::str::FromStr;

use gridweave_core::{Catalog, Policy, PolicyInfo, Role};
use serde_json::Value;

use crate::Error;
use crate::input::{Document, did_you_mean, quoted};

/// A value for one parameter.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    /// The name of a policy or of a role.
    target: String,
    pub(crate) key: String,
    pub(super) value: Value,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "must look like random-k.k=5";
        let (path, value) = text.split_once('=').ok_or(SHAPE)?;
        let (target, key) = path.trim().split_once('.').ok_or(SHAPE)?;
        Ok(Self { target: target.to_owned(), key: key.to_owned(), value: parse_value(value) })
    }
}

impl Assignment {
    pub(crate) fn applies_to(&self, policy: &PolicyInfo) -> bool {
        policy.is_called(&self.target) && policy.parameters.iter().any(|own| own.name == self.key)
    }

    /// Refuses a target that is neither a policy nor a role.
    pub(super) fn check_target(&self, catalog: &Catalog) -> Result<(), Error> {
        if catalog.iter().any(|policy| policy.is_called(&self.target)) {
            return Ok(());
        }
        let tunable = catalog.iter().filter(|policy| !policy.parameters.is_empty());
        let names = Role::ALL.map(Role::name).into_iter().chain(tunable.map(|policy| policy.name));
        let advice = did_you_mean(&self.target, names);
        Err(self.error(format_args!("unknown policy {}: {advice}", quoted(&self.target))))
    }

    /// Refuses an assignment that would change none of the `chosen` policies.
    pub(crate) fn check_is_used(&self, chosen: &[Policy]) -> Result<(), Error> {
        let mut targets = Vec::<&PolicyInfo>::new();
        for policy in chosen.iter().map(Policy::info).filter(|own| own.is_called(&self.target)) {
            if self.applies_to(policy) {
                return Ok(());
            }
            targets.extend(targets.iter().all(|known| known.name != policy.name).then_some(policy));
        }
        if targets.is_empty() {
            return Err(
                self.error(format_args!("{} is not among the policies that run", self.target))
            );
        }
        let keys = targets.iter().flat_map(|policy| &policy.parameters).map(|known| &known.name);
        let names: Vec<_> = targets.iter().map(|policy| quoted(policy.name)).collect();
        let (names, advice) = (names.join(", "), did_you_mean(&self.key, keys));
        Err(self.error(format_args!("{} is no parameter of {names}: {advice}", quoted(&self.key))))
    }

    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("--set {}.{}: {cause}", self.target, self.key))
    }
}

/// A value as a scenario file would have it, but text needs no quotes.
fn parse_value(text: &str) -> Value {
    let text = text.trim();
    let document = Document::parse("", &format!("value = {text}"));
    document.map_or_else(|_| text.into(), |document| document.value()["value"].clone())
}
