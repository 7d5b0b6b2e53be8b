//! Finding a policy by its role and its name.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value, json};

use super::error::PolicyError;
use super::info::{Maker, PolicyInfo};
use super::policy::Policy;
use super::register::{Factory, Registration};
use crate::model::{Choice, Role};

/// The policies that names can stand for: by role, with this crate's first, then by crate and name.
///
/// It is a plain value that is cheap to clone, so what one caller adds no other sees.
#[derive(Debug, Clone)]
pub struct Catalog(Arc<[Arc<PolicyInfo>]>);

/// The policies that [`register!`](crate::register) has linked into the program.
///
/// It fails if two policies of one role have the same name, and names both crates.
pub fn catalog() -> Result<&'static Catalog, PolicyError> {
    static LINKED: LazyLock<Result<Catalog, PolicyError>> = LazyLock::new(|| {
        Catalog::new(inventory::iter::<Registration>().map(linked).collect::<Result<_, _>>()?)
    });
    LINKED.as_ref().map_err(Clone::clone)
}

fn linked(registration: &Registration) -> Result<Arc<PolicyInfo>, PolicyError> {
    let &Registration { name, package, is_baseline, partners, deployments, describe } =
        registration;
    let described = describe();
    let tag = format!("{} {name}", described.role);
    let read = move |table: Map<String, Value>| {
        let factory: Box<dyn Factory> = serde_json::from_value(json!({ &tag: table }))?;
        let written = serde_json::from_value(serde_json::to_value(&factory)?[&tag].take())?;
        let make: Arc<Maker> = Arc::new(move |setup| factory.build(setup));
        Ok((written, make))
    };
    let plain = PolicyInfo::new(name, package, described, Box::new(read))?;
    let (partner, deployment) = (partners.first().copied(), deployments.first().copied());
    Ok(Arc::new(PolicyInfo { partner, is_baseline, deployment, ..plain }))
}

impl Catalog {
    fn new(mut all: Vec<Arc<PolicyInfo>>) -> Result<Self, PolicyError> {
        all.retain(|info| !info.is_twin);
        let twin = |info: &Arc<PolicyInfo>| PolicyInfo {
            role: Role::BackfillOrder,
            is_twin: true,
            ..PolicyInfo::clone(info)
        };
        all.extend(Vec::from_iter(
            all.iter().filter(|info| info.role == Role::Priority).map(twin).map(Arc::new),
        ));
        let is_foreign = |info: &PolicyInfo| info.package != env!("CARGO_PKG_NAME");
        all.sort_by_key(|info| (info.role, is_foreign(info), info.package, info.name));
        for (index, info) in all.iter().enumerate() {
            let (role, name) = (info.role, info.name);
            if let Some(twin) = all[..index].iter().find(|old| (old.role, old.name) == (role, name))
            {
                let problem =
                    format!("is registered by both {} and {}", twin.package, info.package);
                return Err(PolicyError::Registration { role, name, problem });
            }
        }
        Ok(Self(all.into()))
    }

    /// This catalog with one more policy, which a [`Plugin`](crate::Plugin) made. Its name must be free.
    pub fn with(&self, policy: &Policy) -> Result<Self, PolicyError> {
        Self::new(self.0.iter().chain([&policy.info]).cloned().collect())
    }

    /// Every policy, in the role for which it was registered.
    pub fn iter(&self) -> impl Iterator<Item = &PolicyInfo> + Clone {
        self.0.iter().map(|info| &**info).filter(|info| !info.is_twin)
    }

    /// The policies that can play one role.
    pub fn of(&self, role: Role) -> impl Iterator<Item = &PolicyInfo> + Clone {
        self.0.iter().map(|info| &**info).filter(move |info| info.role == role)
    }

    /// The policy of that role and name, with its defaults.
    pub fn policy(&self, role: Role, name: &str) -> Result<Policy, PolicyError> {
        self.chosen(role, &Choice::new(name))
    }

    /// The policy with the parameters of `choice`, and its defaults for the rest.
    pub fn chosen(&self, role: Role, choice: &Choice) -> Result<Policy, PolicyError> {
        match self.0.iter().find(|info| info.role == role && info.name == choice.name) {
            Some(info) => Policy::read(info, &choice.parameters),
            None => {
                let known = self.of(role).map(|info| info.name).collect();
                Err(PolicyError::Unknown { role, name: choice.name.clone(), known })
            }
        }
    }
}

impl Policy {
    /// The policy of that role and name in the [`catalog`], with its defaults.
    pub fn new(role: Role, name: &str) -> Result<Self, PolicyError> {
        catalog()?.policy(role, name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_taken_twice_is_an_error_that_names_both_crates() {
        let local = inventory::iter::<Registration>().find(|r| r.name == "local").unwrap();
        let twin = Registration { package: "my-plugin", ..*local };
        assert_eq!(
            Catalog::new([&twin, local].map(|r| linked(r).unwrap()).into())
                .unwrap_err()
                .to_string(),
            "scheduler `local` is registered by both gridweave-core and my-plugin"
        );
    }
}
