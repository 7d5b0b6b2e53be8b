//! One policy of a combination, whose parameters a sweep can vary.

use gridweave_core::{Extension, Policies, Policy, PolicyError, Role};
use serde_json::{Map, Value};

use crate::scenario::{Entry, extension_with, with_parameter};

#[derive(Clone, Copy)]
pub(super) enum Part<'p> {
    Role(&'p Policy),
    Order(&'p Extension),
}

impl<'p> Part<'p> {
    pub(super) fn all(policies: &'p Policies) -> impl Iterator<Item = Self> {
        let roles = Role::ALL.map(|role| Self::Role(policies.get(role)));
        roles.into_iter().chain(policies.priority().map(Self::Order))
    }

    /// The one of that name, role or kind.
    pub(super) fn called(policies: &'p Policies, name: &str) -> Option<Self> {
        Self::all(policies).find(|part| [part.entry().name, part.entry().part].contains(&name))
    }

    pub(super) fn entry(self) -> Entry {
        match self {
            Self::Role(policy) => policy.info().into(),
            Self::Order(order) => order.info().into(),
        }
    }

    pub(super) fn parameters(self) -> &'p Map<String, Value> {
        match self {
            Self::Role(policy) => policy.parameters(),
            Self::Order(order) => order.parameters(),
        }
    }

    /// Puts it into `policies` with one parameter changed.
    pub(super) fn set_in(
        self,
        policies: &mut Policies,
        key: &str,
        value: &Value,
    ) -> Result<(), PolicyError> {
        match self {
            Self::Role(policy) => policies.set(with_parameter(policy, key, value)?),
            Self::Order(order) => policies.set_priority(Some(extension_with(order, key, value)?)),
        }
        Ok(())
    }
}
