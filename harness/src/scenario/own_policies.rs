//! The policies that a scenario and its flags choose.

use std::collections::BTreeSet;

use gridweave_core::{
    Catalog, Choice, Metrics, Options, Policies, Policy, PolicyError, Role, RunError, Takes, World,
    simulate,
};

use super::loaded::Scenario;
use super::policies::Assignment;
use super::spec::roles::{self, is_inherited};
use crate::Error;
use crate::input::KeyPath;

impl Scenario {
    /// The policies that it names. Where it names none, they are the scheduler's partner and
    /// [`Policies::default`].
    pub fn own_policies(&self) -> Result<Policies, Error> {
        self.policies(None, None, None)
    }

    /// Runs `policies` with the scenario's own seed.
    pub fn run(&self, policies: &Policies) -> Result<Metrics, Error> {
        let world = self.world(self.seed())?;
        let names = self.job_names(&world);
        let mut options = Options::seeded(self.seed());
        options.job_names = Some(&names);
        let outcome =
            simulate(&world, policies, &options).map_err(|error| self.run_error(error))?;
        Ok(outcome.metrics)
    }

    /// Its own policies, but for those that are named here.
    pub(crate) fn policies(
        &self,
        scheduler: Option<&str>,
        discovery: Option<&str>,
        mutex: Option<&str>,
    ) -> Result<Policies, Error> {
        let mut policies = Policies::usual(self.catalog())?;
        for (role, asked) in Role::MESSAGING.into_iter().zip([scheduler, discovery, mutex]) {
            let partner = policies.get(Role::Scheduler).info().partner;
            let usual = partner.filter(|_| role == Role::Discovery).or(role.info().usual);
            let chosen = match asked.or(usual.filter(|_| self.named(role).is_none())) {
                Some(names) => self.policy_chain(role, names)?,
                None => self.at_top(role)?,
            };
            policies.set_all(chosen);
        }
        for role in Role::ALL.into_iter().filter(|role| !Role::MESSAGING.contains(role)) {
            match sole(self.asked(role)) {
                Some(name) => policies.set(self.policy(role, name)?),
                None => policies.set_all(self.at_top(role)?),
            }
        }
        Ok(policies)
    }

    /// The policy of that name or, in a role that takes a chain, those of `A+B`.
    pub(crate) fn policy_chain(&self, role: Role, names: &str) -> Result<Vec<Policy>, Error> {
        links(role, names).map(|name| self.policy(role, name)).collect()
    }

    /// Refuses a name in such a chain that stands for no policy.
    pub(crate) fn check_chain(&self, role: Role, names: &str) -> Result<(), Error> {
        links(role, names).try_for_each(|name| self.sources.chooser.named(role, name).map(drop))
    }

    /// The policy with the parameters that the file and `--set` give it. A queue order has those of the
    /// sites that have it, if they agree.
    pub(crate) fn policy(&self, role: Role, name: &str) -> Result<Policy, Error> {
        let mut own = self.inherited(role).filter(|own| own.name == name);
        match own.next().filter(|&first| own.all(|other| other == first)) {
            Some(choice) => Ok(self.catalog().chosen(role, choice)?),
            None => {
                let chooser = &self.sources.chooser;
                let own =
                    self.plan.policies.iter().find(|own| (own.role(), own.name()) == (role, name));
                chooser.assigned(own.cloned().map_or_else(|| chooser.named(role, name), Ok)?)
            }
        }
    }

    /// The policies that its names can stand for.
    pub(crate) fn catalog(&self) -> &Catalog {
        &self.sources.chooser.catalog
    }

    /// What `--set` says.
    pub(crate) fn assignments(&self) -> &[Assignment] {
        &self.sources.chooser.assignments
    }

    /// Those that the top of the scenario gives `role`, with the parameters of `--set`.
    pub(crate) fn at_top(&self, role: Role) -> Result<Vec<Policy>, Error> {
        let own = self.plan.policies.iter().filter(|policy| policy.role() == role);
        own.map(|policy| self.sources.chooser.assigned(policy.clone())).collect()
    }

    /// What a flag such as `--priority` names.
    pub(crate) fn asked(&self, role: Role) -> &[String] {
        self.sources.asked.get(&role).map_or(&[], Vec::as_slice)
    }

    /// Its sites' policies in a role that they inherit from the top of the scenario.
    pub(crate) fn inherited(&self, role: Role) -> impl Iterator<Item = &Choice> + Clone {
        let sites = if is_inherited(role) { self.sites() } else { &[] };
        sites.iter().filter_map(move |site| site.own_policy(role))
    }

    /// The first name that the top of the file gives for `role`.
    pub(crate) fn named(&self, role: Role) -> Option<&'static str> {
        self.plan.policies.iter().find(|own| own.role() == role).map(Policy::name)
    }

    /// The policies that its sites have of their own.
    pub(crate) fn sites_own_policies(&self) -> Result<Vec<Policy>, Error> {
        let own = roles::of_sites().flat_map(|role| {
            let alike = self.sites().chunk_by(move |a, b| a.own_policy(role) == b.own_policy(role));
            alike.filter_map(move |alike| {
                Some(self.catalog().chosen(role, alike[0].own_policy(role)?))
            })
        });
        Ok(own.collect::<Result<_, _>>()?)
    }

    /// Those of `policies` that take part in a run on `world`, and those that its sites inherit.
    pub(crate) fn policies_in_words(policies: &Policies, world: &World) -> Vec<String> {
        let used = Role::MESSAGING.into_iter().filter(|&role| policies.uses(role, world));
        let mut words = Vec::from_iter(used.map(|role| format!("{:?}", policies.get(role))));
        for role in Role::ALL.into_iter().filter(|&role| is_inherited(role)) {
            let own = world.sites().iter().filter_map(|site| Some(&*site.own_policy(role)?.name));
            let names =
                BTreeSet::from_iter(own.chain(policies.of(role).iter().map(|own| own.name())));
            words.extend(names.iter().map(|name| format!("{role} {name}")));
        }
        words.extend(policies.of(Role::Discovery)[1..].iter().map(|own| format!("then {own:?}")));
        let others = policies
            .all()
            .iter()
            .filter(|own| !Role::MESSAGING.contains(&own.role()) && !is_inherited(own.role()));
        words.extend(others.map(|own| format!("{own:?}")));
        words
    }

    /// Refuses a `--set` that none of these policies takes.
    pub(crate) fn check_settings_are_used<'p>(
        &self,
        policies: impl IntoIterator<Item = &'p Policies>,
    ) -> Result<(), Error> {
        if self.assignments().is_empty() {
            return Ok(());
        }
        let mut chosen = self.sites_own_policies()?;
        chosen.extend(policies.into_iter().flat_map(Policies::all).cloned());
        self.assignments().iter().try_for_each(|set| set.check_is_used(&chosen))
    }

    /// A parameter that does not suit the world is bad input, and is placed where it was given.
    pub(crate) fn run_error(&self, error: RunError) -> Error {
        let RunError::Policy(PolicyError::Parameter { role, name, error: cause, .. }) = &error
        else {
            return error.into();
        };
        let info = self.catalog().of(*role).find(|info| info.name == *name);
        let is_set = |set: &&Assignment| {
            set.parameter.key == cause.key && info.is_some_and(|info| set.parameter.is_of(info))
        };
        match self.assignments().iter().rfind(is_set) {
            Some(assignment) => assignment.error(&error),
            None if self.named(*role) == Some(name) => {
                self.error_at(&KeyPath::root().key(role.name()).key(&cause.key), &cause.problem)
            }
            None => Error::input(error),
        }
    }
}

/// The name, if a list has only one and that is not `all`.
pub(crate) fn sole(names: &[String]) -> Option<&str> {
    match names {
        [only] if only != "all" => Some(only),
        _ => None,
    }
}

fn links(role: Role, names: &str) -> impl Iterator<Item = &str> {
    names.split(move |mark| mark == '+' && role.info().takes == Takes::Chain).map(str::trim)
}
