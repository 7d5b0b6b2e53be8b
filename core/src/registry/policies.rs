//! The policies of one run.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::choice::Policy;
use super::error::PolicyError;
use super::extension::Extension;
use super::kind::ExtensionKind;
use crate::model::defaults::is_default;
use crate::model::{Choice, Role, Site, World};

/// One policy of each role. The default is `local`, `directory` and `central`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Policies {
    scheduler: Policy,
    discovery: Policy,
    mutex: Policy,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<Extension>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    filters: Vec<Extension>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fallbacks: Vec<Policy>,
    #[serde(skip_serializing_if = "is_default")]
    imposes_scheduler: bool,
}

impl Default for Policies {
    /// # Panics
    ///
    /// If the [`catalog`](crate::catalog) fails, as it does when two plugins have one name.
    fn default() -> Self {
        Self::named("local", "directory", "central").unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Policies {
    /// These three, with their default parameters.
    pub fn named(scheduler: &str, discovery: &str, mutex: &str) -> Result<Self, PolicyError> {
        Ok(Self {
            scheduler: Policy::new(Role::Scheduler, scheduler)?,
            discovery: Policy::new(Role::Discovery, discovery)?,
            mutex: Policy::new(Role::Mutex, mutex)?,
            priority: None,
            filters: Vec::new(),
            fallbacks: Vec::new(),
            imposes_scheduler: false,
        })
    }

    /// The policy of one role.
    pub fn get(&self, role: Role) -> &Policy {
        match role {
            Role::Scheduler => &self.scheduler,
            Role::Discovery => &self.discovery,
            Role::Mutex => &self.mutex,
        }
    }

    /// Puts `policy` in place of the one that has its role.
    pub fn set(&mut self, policy: Policy) {
        match policy.role() {
            Role::Scheduler => self.scheduler = policy,
            Role::Discovery => self.discovery = policy,
            Role::Mutex => self.mutex = policy,
        }
    }

    /// These policies, with `policy` in place of the one that has its role.
    pub fn with(mut self, policy: Policy) -> Self {
        self.set(policy);
        self
    }

    /// The queue order that takes the place of every site's own, if there is one.
    pub fn priority(&self) -> Option<&Extension> {
        self.priority.as_ref()
    }

    /// Orders every site's queue in this way or, with none, leaves each its own order. A site whose
    /// own order has the same name keeps the parameters that this one was not given.
    pub fn set_priority(&mut self, priority: Option<Extension>) {
        self.priority = priority.filter(|priority| priority.kind() == ExtensionKind::Priority);
    }

    /// The [filters](crate::Filter) that every site has.
    pub fn filters(&self) -> &[Extension] {
        &self.filters
    }

    /// Gives every site these filters, in place of any others.
    pub fn set_filters(&mut self, filters: impl IntoIterator<Item = Extension>) {
        self.filters =
            filters.into_iter().filter(|own| own.kind() == ExtensionKind::Filter).collect();
    }

    /// The discovery policies that are asked in turn when the first finds nobody.
    pub fn fallbacks(&self) -> &[Policy] {
        &self.fallbacks
    }

    /// Chains these discovery policies behind the first. A site deals with a peer if any of them would.
    pub fn set_fallbacks(&mut self, fallbacks: impl IntoIterator<Item = Policy>) {
        self.fallbacks =
            fallbacks.into_iter().filter(|own| own.role() == Role::Discovery).collect();
    }

    /// Whether their scheduler takes the place of the sites' [own](Site::scheduler) too.
    pub fn imposes_scheduler(&self) -> bool {
        self.imposes_scheduler
    }

    /// Has every site run their scheduler or, by default, leaves a site that has its own with that.
    pub fn impose_scheduler(&mut self, everywhere: bool) {
        self.imposes_scheduler = everywhere;
    }

    /// The scheduler that a site runs in place of theirs. One that is no member runs `local`.
    pub(crate) fn own_scheduler(&self, site: &Site) -> Result<Option<Policy>, PolicyError> {
        match &site.scheduler {
            _ if self.imposes_scheduler => Ok(None),
            Some(Choice { name, parameters }) => {
                Policy::with_parameters(Role::Scheduler, name, parameters).map(Some)
            }
            None if site.member => Ok(None),
            None => Policy::new(Role::Scheduler, "local").map(Some),
        }
    }

    /// Whether the policy of `role` takes part in a run on `world`. One that does not is not built,
    /// and cannot change the results.
    pub fn uses(&self, role: Role, world: &World) -> bool {
        match role {
            Role::Scheduler => true,
            Role::Discovery => {
                let asks = |policy: &Policy| policy.info().uses_discovery;
                let own = |site: &Site| self.own_scheduler(site).ok().flatten();
                asks(&self.scheduler) || world.sites().iter().filter_map(own).any(|own| asks(&own))
            }
            Role::Mutex => world.lock_count() > 0,
        }
    }
}

impl fmt::Display for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = [&self.scheduler, &self.discovery]
            .into_iter()
            .chain(&self.fallbacks)
            .chain([&self.mutex]);
        let extensions = self.priority.iter().chain(&self.filters).map(Extension::to_string);
        f.pad(&Vec::from_iter(roles.map(Policy::to_string).chain(extensions)).join(" + "))
    }
}

impl<'de> Deserialize<'de> for Policies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Tables {
            scheduler: Choice,
            discovery: Choice,
            mutex: Choice,
            priority: Option<Choice>,
            #[serde(default)]
            filters: Vec<Choice>,
            #[serde(default)]
            fallbacks: Vec<Choice>,
            #[serde(default)]
            imposes_scheduler: bool,
        }
        let tables = Tables::deserialize(deserializer)?;
        let read = |role, Choice { name, parameters }| {
            Policy::with_parameters(role, &name, &parameters).map_err(de::Error::custom)
        };
        let priority =
            tables.priority.map(|choice| Extension::chosen(ExtensionKind::Priority, &choice));
        let filters =
            tables.filters.iter().map(|choice| Extension::chosen(ExtensionKind::Filter, choice));
        let fallbacks = tables.fallbacks.into_iter().map(|choice| read(Role::Discovery, choice));
        Ok(Self {
            filters: filters.collect::<Result<_, _>>().map_err(de::Error::custom)?,
            fallbacks: fallbacks.collect::<Result<_, _>>()?,
            scheduler: read(Role::Scheduler, tables.scheduler)?,
            discovery: read(Role::Discovery, tables.discovery)?,
            mutex: read(Role::Mutex, tables.mutex)?,
            imposes_scheduler: tables.imposes_scheduler,
            priority: priority.transpose().map_err(de::Error::custom)?,
        })
    }
}
