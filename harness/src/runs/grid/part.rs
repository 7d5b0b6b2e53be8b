//! One policy of a combination, whose parameters a sweep can vary.

use gridweave_core::{Extension, Policies, Policy, PolicyError, Role};
use serde_json::{Map, Value};

use crate::scenario::{Entry, extension_with, with_parameter};

#[derive(Clone, Copy)]
pub(crate) enum Part<'p> {
    Role(&'p Policy),
    Order(&'p Extension),
    /// These two are with their places in their lists.
    Fallback(usize, &'p Policy),
    Filter(usize, &'p Extension),
}

impl<'p> Part<'p> {
    pub(crate) fn all(policies: &'p Policies) -> impl Iterator<Item = Self> {
        let roles = Role::ALL.map(|role| Self::Role(policies.get(role)));
        let fallbacks =
            policies.fallbacks().iter().enumerate().map(|(place, own)| Self::Fallback(place, own));
        let filters =
            policies.filters().iter().enumerate().map(|(place, own)| Self::Filter(place, own));
        roles
            .into_iter()
            .chain(policies.priority().map(Self::Order))
            .chain(fallbacks)
            .chain(filters)
    }

    /// The one of that name, role or kind.
    pub(crate) fn called(policies: &'p Policies, name: &str) -> Option<Self> {
        Self::all(policies).find(|part| [part.entry().name, part.entry().part].contains(&name))
    }

    pub(crate) fn entry(self) -> Entry {
        match self {
            Self::Role(policy) | Self::Fallback(_, policy) => policy.info().into(),
            Self::Order(own) | Self::Filter(_, own) => own.info().into(),
        }
    }

    pub(crate) fn parameters(self) -> &'p Map<String, Value> {
        match self {
            Self::Role(policy) | Self::Fallback(_, policy) => policy.parameters(),
            Self::Order(own) | Self::Filter(_, own) => own.parameters(),
        }
    }

    /// Puts it into `policies` with one parameter changed.
    pub(crate) fn set_in(
        self,
        policies: &mut Policies,
        key: &str,
        value: &Value,
    ) -> Result<(), PolicyError> {
        match self {
            Self::Role(policy) => policies.set(with_parameter(policy, key, value)?),
            Self::Order(order) => policies.set_priority(Some(extension_with(order, key, value)?)),
            Self::Fallback(place, policy) => {
                let mut all = policies.fallbacks().to_vec();
                all[place] = with_parameter(policy, key, value)?;
                policies.set_fallbacks(all);
            }
            Self::Filter(place, filter) => {
                let mut all = policies.filters().to_vec();
                all[place] = extension_with(filter, key, value)?;
                policies.set_filters(all);
            }
        }
        Ok(())
    }
}
