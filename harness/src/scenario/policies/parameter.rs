//! The one way in which a user's text names a policy's parameter: for `--set`, `--sweep` and `--vary`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use gridweave_core::{Policies, Policy, PolicyInfo};
use serde_json::{Value, json};

use crate::Error;
use crate::input::{Document, did_you_mean, in_plain_words, quoted};
use crate::scenario::spec::{respell, schema};

/// A parameter, written `random-k.k` or `discovery.k`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Parameter {
    /// The name of a policy or of a role.
    pub(crate) owner: String,
    pub(crate) key: String,
}

impl Parameter {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (owner, key) = text.trim().split_once('.')?;
        (!owner.is_empty() && !key.is_empty())
            .then(|| Self { owner: owner.into(), key: key.into() })
    }

    pub(crate) fn is_of(&self, policy: &PolicyInfo) -> bool {
        policy.is_called(&self.owner) && policy.parameters.iter().any(|own| own.name == self.key)
    }

    /// The first policy of a run that has it, with its place among them.
    pub(crate) fn find<'p>(&self, policies: &'p Policies) -> Option<(usize, &'p Policy)> {
        policies.all().iter().enumerate().find(|(_, policy)| self.is_of(policy.info()))
    }

    /// Why none of the policies that run has it.
    pub(crate) fn why_unused<'p>(&self, policies: impl IntoIterator<Item = &'p Policy>) -> String {
        let infos = BTreeMap::from_iter(
            policies.into_iter().map(|own| ((own.role(), own.name()), own.info())),
        );
        let owners = Vec::from_iter(infos.values().filter(|info| info.is_called(&self.owner)));
        if owners.is_empty() {
            let advice = did_you_mean(&self.owner, infos.values().map(|info| info.name));
            return format!("{} is not among the policies that run: {advice}", quoted(&self.owner));
        }
        let keys = owners.iter().flat_map(|info| &info.parameters).map(|own| &own.name);
        let names = Vec::from_iter(owners.iter().map(|info| quoted(info.name))).join(", ");
        format!(
            "{} is no parameter of {names}: {}",
            quoted(&self.key),
            did_you_mean(&self.key, keys)
        )
    }

    /// The policy with this parameter changed. The value may be spelled in any way that a file takes.
    pub(crate) fn set(&self, policy: &Policy, value: &Value) -> Result<Policy, String> {
        let (role, key) = (policy.role().name(), &self.key);
        let respelled = || {
            let table = json!({role: {"type": policy.name(), key: value}});
            Some(respell(&table, schema().ok()?).ok()?[role].get(key)?.clone())
        };
        let changed = policy
            .with(key, value.clone())
            .or_else(|error| policy.with(key, respelled().ok_or(error)?));
        changed.map_err(|error| in_plain_words(&error.to_string()))
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner, self.key)
    }
}

/// The flag `--set POLICY.KEY=VALUE`.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub(crate) parameter: Parameter,
    pub(super) value: Value,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "must look like random-k.k=5";
        let (name, value) = text.split_once('=').ok_or(SHAPE)?;
        Ok(Self { parameter: Parameter::parse(name).ok_or(SHAPE)?, value: parse_value(value) })
    }
}

impl Assignment {
    /// Refuses an assignment that would change none of the `chosen` policies.
    pub(crate) fn check_is_used(&self, chosen: &[Policy]) -> Result<(), Error> {
        match chosen.iter().any(|policy| self.parameter.is_of(policy.info())) {
            true => Ok(()),
            false => Err(self.error(self.parameter.why_unused(chosen))),
        }
    }

    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("--set {}: {cause}", self.parameter))
    }
}

/// A value as a scenario file would have it, but text needs no quotes.
fn parse_value(text: &str) -> Value {
    let text = text.trim();
    let document = Document::parse("", &format!("value = {text}"));
    document.map_or_else(|_| text.into(), |document| document.value()["value"].clone())
}
