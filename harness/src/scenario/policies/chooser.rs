//! One policy as a file or a flag writes it: a name, or a table with a `type`.

use gridweave_core::{Catalog, Choice, Policy, PolicyError, Role, Takes};

use super::parameter::Assignment;
use super::published::{NOTE, as_published};
use crate::Error;
use crate::input::{KeyPath, did_you_mean, in_plain_words, quoted};
use crate::scenario::spec::roles::is_inherited;
use crate::scenario::spec::{Invalid, PolicyKey, Spec};

/// What decides the policy that a name stands for, beside a scenario's own tables.
#[derive(Debug, Clone)]
pub(crate) struct Chooser {
    pub(crate) catalog: Catalog,
    pub(crate) assignments: Vec<Assignment>,
    /// Whether the papers' parameters take the place of the defaults.
    is_as_published: bool,
}

impl Chooser {
    /// Refuses an assignment whose owner is neither a policy nor a role.
    pub(crate) fn new(
        catalog: &Catalog,
        assignments: &[Assignment],
        is_as_published: bool,
    ) -> Result<Self, Error> {
        for set in assignments {
            let owner = &set.parameter.owner;
            if !catalog.iter().any(|policy| policy.is_called(owner)) {
                let tunable = catalog.iter().filter(|policy| !policy.parameters.is_empty());
                let names =
                    Role::ALL.map(Role::name).into_iter().chain(tunable.map(|own| own.name));
                return Err(set.error(format!(
                    "unknown policy {}: {}",
                    quoted(owner),
                    did_you_mean(owner, names)
                )));
            }
        }
        Ok(Self { catalog: catalog.clone(), assignments: assignments.to_vec(), is_as_published })
    }

    /// What its user should hear.
    pub(crate) fn note(&self) -> Option<String> {
        self.is_as_published.then(|| NOTE.to_owned())
    }

    /// The policy of that role and name, before `--set`.
    pub(crate) fn named(&self, role: Role, name: &str) -> Result<Policy, Error> {
        let policy = self.catalog.policy(role, name).map_err(|error| match error {
            PolicyError::Unknown { known, .. } => {
                let (shown, advice) = (quoted(name), did_you_mean(name, known));
                Error::input(match self.catalog.iter().find(|other| other.name == name) {
                    Some(other) => {
                        format!("{shown} has the role {}, not {role}: {advice}", other.role)
                    }
                    None => format!("unknown {role} {shown}: {advice}"),
                })
            }
            other => Error::failure(other),
        })?;
        Ok(if self.is_as_published { as_published(&policy)? } else { policy })
    }

    /// The policy with the parameters that `--set` gives it.
    pub(crate) fn assigned(&self, mut policy: Policy) -> Result<Policy, Error> {
        for set in &self.assignments {
            if set.parameter.is_of(policy.info()) {
                policy =
                    set.parameter.set(&policy, &set.value).map_err(|cause| set.error(cause))?;
            }
        }
        Ok(policy)
    }

    /// Reads the name or the table that stands at `path`. If it names the policy of `base`, it keeps
    /// the parameters of that where it sets none.
    pub(crate) fn read(
        &self,
        role: Role,
        key: &PolicyKey,
        path: &KeyPath,
        base: Option<&Choice>,
    ) -> Result<Policy, Invalid> {
        let (name, own, name_path) = match key {
            PolicyKey::Name(name) => (&**name, None, path.clone()),
            PolicyKey::Table(table) => (&*table.name, Some(&table.parameters), path.key("type")),
            PolicyKey::List(_) => {
                return Err(Invalid::at(path.clone(), "must be a name, or a table with a `type`"));
            }
        };
        let policy = self.named(role, name).map_err(|error| Invalid::at(name_path, error))?;
        let own = own.into_iter().flatten();
        let keys = || policy.info().parameters.iter().map(|known| &known.name);
        if let Some((key, _)) = own.clone().find(|&(key, _)| keys().all(|known| known != key)) {
            let advice = did_you_mean(key, keys());
            let cause = format!("{} is no parameter of `{name}`: {advice}", quoted(key));
            return Err(Invalid::at(path.key(key), cause));
        }
        let inherited =
            base.iter().filter(|base| base.name == name).flat_map(|base| &base.parameters);
        policy.with_all(inherited.chain(own)).map_err(|error| match error {
            PolicyError::Parameter { error, .. } => {
                Invalid::at(path.key(error.key), in_plain_words(&error.problem))
            }
            other => Invalid::at(path.clone(), other),
        })
    }

    /// The policies at the top of a scenario, before `--set`, but for those that its sites inherit.
    pub(crate) fn read_top(&self, spec: &Spec) -> Result<Vec<Policy>, Invalid> {
        let mut policies = Vec::new();
        for (&role, key) in spec.policies.iter().filter(|&(&role, _)| !is_inherited(role)) {
            let path = KeyPath::root().key(role.name());
            match key {
                PolicyKey::List(keys) if role.info().takes != Takes::One => {
                    for (index, key) in keys.iter().enumerate() {
                        policies.push(self.read(role, key, &path.index(index), None)?);
                    }
                }
                key => policies.push(self.read(role, key, &path, None)?),
            }
        }
        Ok(policies)
    }
}
