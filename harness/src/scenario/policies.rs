//! The policies that a scenario and its flags choose.

use std::collections::BTreeSet;

use gridweave_core::{Catalog, Policies, Policy, PolicyError, Role, RunError, Site, Takes, World};

use super::Scenario;
use super::assignment::Assignment;
use super::file::File;
use super::overrides::Overrides;
use super::policy_table::Chooser;
use crate::Error;
use crate::input::{Document, KeyPath};

/// The order that a queue has with no policy at all.
const SUBMIT_ORDER: &str = "submit-order";

/// What a scenario and its flags say of policies.
#[derive(Debug)]
pub(super) struct PolicySettings {
    chooser: Chooser,
    /// Those at the top of the file, before `--set`.
    in_file: Vec<Policy>,
    /// Those of `--filter`, or else the file's.
    filters: Vec<Policy>,
}

impl PolicySettings {
    pub(super) fn read(
        document: &Document,
        file: &File,
        overrides: &Overrides,
    ) -> Result<Self, Error> {
        let (chooser, mut in_file) = (overrides.chooser()?, Vec::new());
        for (role, value) in [
            (Role::Scheduler, &file.scheduler),
            (Role::Discovery, &file.discovery),
            (Role::Mutex, &file.mutex),
            (Role::Filter, &file.filter),
        ] {
            let Some(value) = value else { continue };
            in_file.extend(chooser.read_all(role, value).map_err(|bad| bad.locate(document))?);
        }
        let mut settings = Self { chooser, in_file, filters: Vec::new() };
        let names = overrides.filter.iter().map(|name| name.trim()).filter(|&name| name != "none");
        settings.filters = match overrides.filter.is_empty() {
            true => settings.of_file(Role::Filter)?,
            false => {
                let known = |name| settings.chooser.named(Role::Filter, name).map(drop);
                names
                    .clone()
                    .try_for_each(known)
                    .map_err(|e| Error::input(format!("--filter: {e}")))?;
                names.map(|name| settings.policy(Role::Filter, name)).collect::<Result<_, _>>()?
            }
        };
        Ok(settings)
    }

    fn of_file(&self, role: Role) -> Result<Vec<Policy>, Error> {
        let own = self.in_file.iter().filter(|policy| policy.role() == role);
        own.map(|policy| self.chooser.assigned(policy.clone())).collect()
    }

    fn policy(&self, role: Role, name: &str) -> Result<Policy, Error> {
        let own = self.in_file.iter().find(|own| (own.role(), own.name()) == (role, name));
        self.chooser.assigned(own.cloned().map_or_else(|| self.chooser.named(role, name), Ok)?)
    }
}

/// Gives the sites the schedulers that their tables name, and the order of `--priority` if there is
/// one. A site that has that order already keeps its weights. Both get the parameters of `--set`.
pub(super) fn give_to_sites(
    document: &Document,
    file: &File,
    overrides: &Overrides,
    sites: &mut [Site],
) -> Result<(), Error> {
    let (chooser, mut declared) = (overrides.chooser()?, sites.iter_mut());
    for (index, table) in file.site.iter().enumerate() {
        let path = KeyPath::root().key("site").index(index).key("scheduler");
        let read = |own| {
            let policy = chooser.read(Role::Scheduler, (own, &path), None);
            chooser.assigned(policy.map_err(|bad| bad.locate(document))?)
        };
        let own = table.scheduler.as_ref().map(read).transpose()?.map(|policy| policy.choice());
        let alike = declared.by_ref().take(table.count.unwrap_or(1));
        alike.for_each(|site| site.scheduler.clone_from(&own));
    }
    let name = overrides.order();
    let imposed = name.map(|name| chooser.named(Role::Priority, name)).transpose()?;
    for alike in sites.chunk_by_mut(|a, b| a.priority == b.priority) {
        let own = alike[0].priority.as_ref().filter(|own| name.is_none_or(|name| own.name == name));
        let own = own.map(|own| chooser.catalog.chosen(Role::Priority, own)).transpose()?;
        let order = own.or(imposed.clone()).filter(|order| order.name() != SUBMIT_ORDER);
        let choice =
            order.map(|order| chooser.assigned(order)).transpose()?.map(|own| own.choice());
        alike.iter_mut().for_each(|site| site.priority.clone_from(&choice));
    }
    Ok(())
}

impl Scenario {
    /// The policies that it names. Where it names none, they are the scheduler's partner and
    /// [`Policies::default`].
    pub fn own_policies(&self) -> Result<Policies, Error> {
        self.policies(None, None, None)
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
                Some(names) => self.chain(role, names)?,
                None => self.policy_settings.of_file(role)?,
            };
            policies.set_all(chosen);
        }
        policies.set_all(self.filters().to_vec());
        policies.set_all(
            self.overrides.order().map(|name| self.policy(Role::Priority, name)).transpose()?,
        );
        Ok(policies)
    }

    /// The policy of that name or, in a role that takes a chain, those of `A+B`.
    pub(crate) fn chain(&self, role: Role, names: &str) -> Result<Vec<Policy>, Error> {
        links(role, names).map(|name| self.policy(role, name)).collect()
    }

    /// Refuses a name in such a chain that stands for no policy.
    pub(crate) fn check_chain(&self, role: Role, names: &str) -> Result<(), Error> {
        links(role, names)
            .try_for_each(|name| self.policy_settings.chooser.named(role, name).map(drop))
    }

    /// The policy with the parameters that the file and `--set` give it. A queue order has those of the
    /// sites that have it, if they agree.
    pub(crate) fn policy(&self, role: Role, name: &str) -> Result<Policy, Error> {
        let orders = self.sites().iter().filter_map(|site| site.priority.as_ref());
        let mut own = orders.filter(|order| role == Role::Priority && order.name == name);
        match own.next().filter(|&first| own.all(|other| other == first)) {
            Some(choice) => Ok(self.catalog().chosen(role, choice)?),
            None => self.policy_settings.policy(role, name),
        }
    }

    /// The policies that its names can stand for.
    pub(crate) fn catalog(&self) -> &Catalog {
        &self.policy_settings.chooser.catalog
    }

    /// What `--set` says.
    pub(crate) fn assignments(&self) -> &[Assignment] {
        &self.policy_settings.chooser.assignments
    }

    /// The filters of the file or of `--filter`.
    pub(crate) fn filters(&self) -> &[Policy] {
        &self.policy_settings.filters
    }

    /// The first name that the top of the file gives for `role`.
    pub(crate) fn named(&self, role: Role) -> Option<&'static str> {
        self.policy_settings.in_file.iter().find(|own| own.role() == role).map(Policy::name)
    }

    /// The queue orders and the schedulers that its sites have of their own.
    pub(crate) fn sites_own_policies(&self) -> Result<Vec<Policy>, Error> {
        let is_alike =
            |a: &Site, b: &Site| (&a.priority, &a.scheduler) == (&b.priority, &b.scheduler);
        let own = self.sites().chunk_by(is_alike).flat_map(|alike| {
            [(Role::Priority, &alike[0].priority), (Role::Scheduler, &alike[0].scheduler)]
        });
        let own =
            own.filter_map(|(role, choice)| Some(self.catalog().chosen(role, choice.as_ref()?)));
        Ok(own.collect::<Result<_, _>>()?)
    }

    /// Those of `policies` that take part in a run on `world`, and the sites' queue orders.
    pub(crate) fn policies_in_words(policies: &Policies, world: &World) -> Vec<String> {
        let used = Role::MESSAGING.into_iter().filter(|&role| policies.uses(role, world));
        let mut words = Vec::from_iter(used.map(|role| format!("{:?}", policies.get(role))));
        let orders = world.sites().iter().filter_map(|site| Some(&*site.priority.as_ref()?.name));
        let orders = BTreeSet::from_iter(
            orders.chain(policies.of(Role::Priority).iter().map(|own| own.name())),
        );
        words.extend(orders.iter().map(|order| format!("priority {order}")));
        words.extend(policies.of(Role::Discovery)[1..].iter().map(|own| format!("then {own:?}")));
        let others = policies.all().iter().filter(|own| own.role() > Role::Priority);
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
            set.key == cause.key && info.is_some_and(|info| set.applies_to(info))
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

fn links(role: Role, names: &str) -> impl Iterator<Item = &str> {
    names.split(move |mark| mark == '+' && role.info().takes == Takes::Chain).map(str::trim)
}
