//! The flag `--set POLICY.KEY=VALUE`.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::Value;

use super::entry::Entry;
use crate::Error;
use crate::input::{Document, did_you_mean, quoted};

/// A value for one parameter.
#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    /// The name of a policy or of a role.
    target: String,
    pub(super) key: String,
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
    pub(super) fn applies_to(&self, policy: impl Into<Entry>) -> bool {
        let policy = policy.into();
        self.aims_at(&policy) && policy.parameters.iter().any(|known| known.name == self.key)
    }

    fn aims_at(&self, policy: &Entry) -> bool {
        self.target == policy.name || self.target == policy.part
    }

    /// Refuses a target that is neither a policy nor a role.
    pub(crate) fn check_target(&self) -> Result<(), Error> {
        let all = Entry::all()?;
        if all.iter().any(|policy| self.aims_at(policy)) {
            return Ok(());
        }
        let tunable = all.iter().filter(|policy| !policy.parameters.is_empty());
        let names = Entry::parts().chain(tunable.map(|policy| policy.name));
        let advice = did_you_mean(&self.target, names);
        Err(self.error(format_args!("unknown policy {}: {advice}", quoted(&self.target))))
    }

    /// Refuses an assignment that would change none of the `chosen` policies.
    pub(crate) fn check_is_used(&self, chosen: &[Entry]) -> Result<(), Error> {
        if chosen.iter().any(|&policy| self.applies_to(policy)) {
            return Ok(());
        }
        let targets: Vec<_> = chosen.iter().filter(|policy| self.aims_at(policy)).collect();
        if targets.is_empty() {
            return Err(
                self.error(format_args!("{} is not among the policies that run", self.target))
            );
        }
        let keys = targets.iter().flat_map(|policy| policy.parameters).map(|known| &known.name);
        let names: Vec<_> = targets.iter().map(|policy| quoted(policy.name)).collect();
        let (names, advice) = (names.join(", "), did_you_mean(&self.key, keys));
        Err(self.error(format_args!("{} is no parameter of {names}: {advice}", quoted(&self.key))))
    }

    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("--set {}.{}: {cause}", self.target, self.key))
    }
}

/// A value as a scenario file would have it, but text needs no quotes.
fn parse_value(text: &str) -> Value {
    let text = text.trim();
    let document = Document::parse("", &format!("value = {text}"));
    document.map_or_else(|_| text.into(), |document| document.value()["value"].clone())
}
