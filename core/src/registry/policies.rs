//! The policies of one run.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::catalog::{Catalog, catalog};
use super::error::PolicyError;
use super::policy::Policy;
use crate::model::{Role, Site, Takes, World};

/// The policies of a run: one for each of [`Role::MESSAGING`], and any others that their roles allow.
///
/// The default is `local`, `directory` and `central`.
#[derive(Clone)]
pub struct Policies {
    /// In the order of their roles.
    chosen: Vec<Policy>,
    /// Where the policies that sites name for themselves are found.
    catalog: Catalog,
    imposes_scheduler: bool,
}

impl Default for Policies {
    /// # Panics
    ///
    /// If the [`catalog`] fails, as it does when two plugins have one name.
    fn default() -> Self {
        catalog().and_then(Self::usual).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Policies {
    /// The default, in a run whose sites may name any policy of `catalog` as their own.
    pub fn usual(catalog: &Catalog) -> Result<Self, PolicyError> {
        let usual = |role: Role| Some(catalog.policy(role, role.info().usual?));
        let chosen = Role::ALL.into_iter().filter_map(usual).collect::<Result<_, _>>()?;
        Ok(Self { chosen, catalog: catalog.clone(), imposes_scheduler: false })
    }

    /// These three, with their default parameters.
    pub fn named(scheduler: &str, discovery: &str, mutex: &str) -> Result<Self, PolicyError> {
        let mut policies = Self::usual(catalog()?)?;
        for (role, name) in Role::MESSAGING.into_iter().zip([scheduler, discovery, mutex]) {
            policies.set(Policy::new(role, name)?);
        }
        Ok(policies)
    }

    /// Every policy, in the order of their roles.
    pub fn all(&self) -> &[Policy] {
        &self.chosen
    }

    /// The policies of one role, in the order in which they are asked.
    pub fn of(&self, role: Role) -> &[Policy] {
        &self.chosen[self.places(role)]
    }

    /// The first policy of one role.
    ///
    /// # Panics
    ///
    /// If it has none, which cannot be for one of [`Role::MESSAGING`]. [`of`](Self::of) suits any role.
    pub fn get(&self, role: Role) -> &Policy {
        self.of(role).first().unwrap_or_else(|| panic!("the run has no {role}"))
    }

    /// The first policy whose name, or whose role's name, is `word`, with its place in [`all`](Self::all).
    pub fn called(&self, word: &str) -> Option<(usize, &Policy)> {
        self.chosen.iter().enumerate().find(|(_, policy)| policy.info().is_called(word))
    }

    /// Makes `policy` the only one of its role.
    ///
    /// A policy of a queue takes the place of every site's own. A site whose own has the same name
    /// keeps the parameters that this one was not given.
    pub fn set(&mut self, policy: Policy) {
        self.chosen.splice(self.places(policy.role()), [policy]);
    }

    /// These policies, with `policy` as the only one of its role.
    pub fn with(mut self, policy: Policy) -> Self {
        self.set(policy);
        self
    }

    /// Makes these the only policies of their roles, in the order in which they are asked. Of a role
    /// that [takes](Takes) one, the last counts.
    pub fn set_all(&mut self, policies: impl IntoIterator<Item = Policy>) {
        let mut begun = BTreeSet::new();
        for policy in policies {
            match begun.insert(policy.role()) || policy.role().info().takes == Takes::One {
                true => self.set(policy),
                false => self.chosen.insert(self.places(policy.role()).end, policy),
            }
        }
    }

    /// Leaves out the policies of a role that a run can do without.
    pub fn clear(&mut self, role: Role) {
        self.chosen.retain(|own| own.role() != role || role.info().usual.is_some());
    }

    /// Puts `policy` in place of the one at that place in [`all`](Self::all), if that has its role.
    pub fn replace(&mut self, place: usize, policy: Policy) {
        if self.places(policy.role()).contains(&place) {
            self.chosen[place] = policy;
        }
    }

    fn places(&self, role: Role) -> Range<usize> {
        self.chosen.partition_point(|own| own.role() < role)
            ..self.chosen.partition_point(|own| own.role() <= role)
    }

    /// Whether their scheduler takes the place of the sites' own too.
    pub fn imposes_scheduler(&self) -> bool {
        self.imposes_scheduler
    }

    /// Has every site run their scheduler or, by default, leaves a site that has its own with that.
    pub fn impose_scheduler(&mut self, everywhere: bool) {
        self.imposes_scheduler = everywhere;
    }

    /// The scheduler that a site runs in place of theirs. One that is no member runs `local`.
    pub(crate) fn own_scheduler(&self, site: &Site) -> Result<Option<Policy>, PolicyError> {
        match site.own_policy(Role::Scheduler) {
            _ if self.imposes_scheduler => Ok(None),
            Some(own) => self.catalog.chosen(Role::Scheduler, own).map(Some),
            None if site.member => Ok(None),
            None => self.catalog.policy(Role::Scheduler, "local").map(Some),
        }
    }

    /// The policy of a site's queue in `role`: theirs, or else the site's.
    #[doc(hidden)]
    pub fn at_site(&self, role: Role, site: &Site) -> Result<Option<Policy>, PolicyError> {
        match (site.own_policy(role), self.of(role).first()) {
            // Each site keeps its own weights, but for those that the run sets.
            (Some(own), Some(all)) if own.name == all.name() => {
                all.reread(&own.parameters)?.with_all(all.given_parameters()).map(Some)
            }
            (_, Some(all)) => Ok(Some(all.clone())),
            (own, None) => own.map(|own| self.catalog.chosen(role, own)).transpose(),
        }
    }

    /// Whether the policies of `role` take part in a run on `world`. One that does not is not built,
    /// and cannot change the results.
    pub fn uses(&self, role: Role, world: &World) -> bool {
        match role {
            Role::Discovery => {
                let asks = |policy: &Policy| policy.info().uses_discovery;
                let own = |site: &Site| self.own_scheduler(site).ok().flatten();
                asks(self.get(Role::Scheduler))
                    || world.sites().iter().filter_map(own).any(|own| asks(&own))
            }
            Role::Mutex => world.lock_count() > 0,
            _ => true,
        }
    }
}

impl PartialEq for Policies {
    fn eq(&self, other: &Self) -> bool {
        (&self.chosen, self.imposes_scheduler) == (&other.chosen, other.imposes_scheduler)
    }
}

impl fmt::Display for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.chosen.iter().map(Policy::to_string)).join(" + "))
    }
}

impl fmt::Debug for Policies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.chosen).finish()
    }
}

impl Serialize for Policies {
    /// Each role's policy under its name, a stack under the role's plural, and the rest of a chain
    /// under `fallbacks`.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = serializer.serialize_map(None)?;
        for role in Role::ALL {
            match (self.of(role), role.info().takes) {
                ([], _) => {}
                (stack, Takes::Stack) => table.serialize_entry(role.info().plural, stack)?,
                ([only], _) => table.serialize_entry(role.name(), only)?,
                ([first, rest @ ..], _) => {
                    table.serialize_entry(role.name(), first)?;
                    table.serialize_entry("fallbacks", rest)?;
                }
            }
        }
        if self.imposes_scheduler {
            table.serialize_entry("imposes_scheduler", &true)?;
        }
        table.end()
    }
}
