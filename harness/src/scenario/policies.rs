//! The tables `[scheduler]`, `[discovery]` and `[mutex]`, and the flags that override them.

use gridweave_core::{
    ByRole, Extension, ExtensionKind, Policies, Policy, PolicyError, Role, RunError, Site, catalog,
};
use serde_json::{Map, Value, json};

use super::Scenario;
use super::assignment::Assignment;
use super::entry::Entry;
use super::extensions::{self, assigned, extension_named, items};
use super::file::File;
use super::overrides::Overrides;
use super::published::{as_published, published_parameters};
use super::schema::schema;
use super::spelling::respell;
use crate::Error;
use crate::input::{Document, KeyPath, did_you_mean, in_plain_words, quoted};

/// What a scenario and `--set` say of policies.
#[derive(Debug)]
pub(super) struct PolicySettings {
    named: ByRole<Option<Policy>>,
    /// The discovery policies after the first.
    fallbacks: Vec<Policy>,
    filters: Vec<Extension>,
    assignments: Vec<Assignment>,
    /// Whether the papers' parameters take the place of the defaults.
    is_as_published: bool,
}

impl PolicySettings {
    pub(super) fn read(
        document: &Document,
        file: &File,
        overrides: &Overrides,
    ) -> Result<Self, Error> {
        let (assignments, is_as_published) = (overrides.set.clone(), overrides.as_published);
        assignments.iter().try_for_each(Assignment::check_target)?;
        let read = |role: Role, value: Option<&Value>| {
            let tables =
                items(value, KeyPath::root().key(role.name()), role == Role::Discovery).into_iter();
            let policies = tables.map(|table| read_table(document, role, table, is_as_published));
            policies.collect::<Result<Vec<_>, _>>().map(Vec::into_iter)
        };
        let mut discoveries = read(Role::Discovery, file.discovery.as_ref())?;
        let named = ByRole {
            scheduler: read(Role::Scheduler, file.scheduler.as_ref())?.next(),
            discovery: discoveries.next(),
            mutex: read(Role::Mutex, file.mutex.as_ref())?.next(),
        };
        let filters = extensions::filters(document, file, overrides)?;
        Ok(Self { named, fallbacks: discoveries.collect(), filters, assignments, is_as_published })
    }
}

/// Gives the sites the schedulers that their tables name.
pub(super) fn give_own_schedulers(
    document: &Document,
    file: &File,
    overrides: &Overrides,
    sites: &mut [Site],
) -> Result<(), Error> {
    let mut sites = sites.iter_mut();
    for (index, table) in file.site.iter().enumerate() {
        let path = KeyPath::root().key("site").index(index).key("scheduler");
        let read = |own| {
            let policy =
                read_table(document, Role::Scheduler, (own, path), overrides.as_published)?;
            with_assignments(policy, &overrides.set).map(|policy| policy.choice())
        };
        let own = table.scheduler.as_ref().map(read).transpose()?;
        sites
            .by_ref()
            .take(table.count.unwrap_or(1))
            .for_each(|site| site.scheduler.clone_from(&own));
    }
    Ok(())
}

/// The policy with the parameters that `--set` gives it.
pub(crate) fn with_assignments(
    policy: Policy,
    assignments: &[Assignment],
) -> Result<Policy, Error> {
    let info = policy.info();
    assignments.iter().filter(|set| set.applies_to(info)).try_fold(policy, |policy, set| {
        with_parameter(&policy, &set.key, &set.value)
            .map_err(|error| set.error(in_plain_words(&error.to_string())))
    })
}

fn read_table(
    document: &Document,
    role: Role,
    (table, path): (&Value, KeyPath),
    is_as_published: bool,
) -> Result<Policy, Error> {
    #[derive(serde::Deserialize)]
    #[serde(expecting = "a table with a `type`")]
    struct Table {
        r#type: String,
        #[serde(flatten)]
        parameters: Map<String, Value>,
    }
    let (Table { r#type, parameters }, type_path) = match table {
        Value::String(name) => {
            (Table { r#type: name.clone(), parameters: Map::new() }, path.clone())
        }
        table => (document.deserialize_at(&path, table)?, path.key("type")),
    };
    let info = policy_named(role, &r#type).map_err(|e| document.error_at(&type_path, e))?.info();
    let keys = || info.parameters.iter().map(|known| &known.name);
    if let Some(key) = parameters.keys().find(|&key| keys().all(|known| known != key)) {
        let advice = did_you_mean(key, keys());
        let cause = format!("{} is no parameter of `{}`: {advice}", quoted(key), info.name);
        return Err(document.error_at(&path.key(key), cause));
    }
    let mut all = if is_as_published { published_parameters(info) } else { Map::new() };
    all.extend(parameters);
    Policy::with_parameters(role, info.name, &all).map_err(|error| match error {
        PolicyError::Parameter { error, .. } => {
            document.error_at(&path.key(error.key), in_plain_words(&error.problem))
        }
        other => Error::failure(other),
    })
}

/// The policy of that role and name, with its defaults.
pub(crate) fn policy_named(role: Role, name: &str) -> Result<Policy, Error> {
    Policy::new(role, name).map_err(|error| match error {
        PolicyError::Unknown { known, .. } => {
            let elsewhere = catalog().into_iter().flatten().find(|policy| policy.name == name);
            let (shown, advice) = (quoted(name), did_you_mean(name, known));
            Error::input(match elsewhere {
                Some(other) => format!("{shown} has the role {}, not {role}: {advice}", other.role),
                None => format!("unknown {role} {shown}: {advice}"),
            })
        }
        other => Error::failure(other),
    })
}

/// The policy with one parameter changed. The value may be spelled in any way that a file takes.
pub(crate) fn with_parameter(
    policy: &Policy,
    key: &str,
    value: &Value,
) -> Result<Policy, PolicyError> {
    let respelled = || {
        let role = policy.role().name();
        let table = json!({role: {"type": policy.name(), key: value}});
        Some(respell(&table, schema().ok()?).ok()?[role].get(key)?.clone())
    };
    policy.with(key, value.clone()).or_else(|error| policy.with(key, respelled().ok_or(error)?))
}

/// A policy, and the parameters that a scenario gives it.
type Chosen<'a> = (Entry, &'a Map<String, Value>);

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
        catalog().map_err(Error::failure)?;
        let mut policies = Policies::default();
        for (role, asked) in Role::ALL.into_iter().zip([scheduler, discovery, mutex]) {
            let partner = policies.get(Role::Scheduler).info().partner;
            let partner = partner.filter(|_| role == Role::Discovery);
            let name = asked.or(self.named(role)).or(partner).unwrap_or(policies.get(role).name());
            let mut chain = name.split('+').map(|name| self.policy(role, name.trim()));
            if role != Role::Discovery {
                policies.set(self.policy(role, name)?);
                continue;
            }
            chain.next().transpose()?.into_iter().for_each(|first| policies.set(first));
            let own = self.policy_settings.fallbacks.iter().filter(|_| asked.is_none());
            let own = own
                .map(|policy| with_assignments(policy.clone(), &self.policy_settings.assignments));
            policies.set_fallbacks(chain.chain(own).collect::<Result<Vec<_>, _>>()?);
        }
        policies.set_filters(self.filters().to_vec());
        policies.set_priority(self.overrides.order().map(|name| self.order(name)).transpose()?);
        Ok(policies)
    }

    /// The queue order of that name. It has the parameters of the sites that have it if they agree, and
    /// else those of `--set`.
    pub(crate) fn order(&self, name: &str) -> Result<Extension, Error> {
        let orders = self.plan.sites.iter().filter_map(|site| site.priority.as_ref());
        let mut own = orders.filter(|order| order.name == name);
        match own.next().filter(|&first| own.all(|other| other == first)) {
            Some(choice) => Ok(Extension::chosen(ExtensionKind::Priority, choice)?),
            None => assigned(
                extension_named(ExtensionKind::Priority, name)?,
                &self.policy_settings.assignments,
            ),
        }
    }

    /// What `--set` says.
    pub(crate) fn assignments(&self) -> &[Assignment] {
        &self.policy_settings.assignments
    }

    /// The filters of the file or of `--filter`.
    pub(crate) fn filters(&self) -> &[Extension] {
        &self.policy_settings.filters
    }

    /// The name that the file gives for `role`.
    pub(crate) fn named(&self, role: Role) -> Option<&'static str> {
        self.policy_settings.named.get(role).as_ref().map(Policy::name)
    }

    /// The policy with the parameters that the file and `--set` give it.
    pub(crate) fn policy(&self, role: Role, name: &str) -> Result<Policy, Error> {
        let PolicySettings { named, fallbacks, assignments, is_as_published, .. } =
            &self.policy_settings;
        let mut own = named.get(role).iter().chain(fallbacks);
        let policy = match own.find(|policy| (policy.role(), policy.name()) == (role, name)) {
            Some(policy) => policy.clone(),
            None if *is_as_published => as_published(role, policy_named(role, name)?.name())?,
            None => policy_named(role, name)?,
        };
        with_assignments(policy, assignments)
    }

    /// The queue orders and the schedulers that its sites have of their own, with their parameters.
    pub(crate) fn sites_own_policies(&self) -> Result<Vec<Chosen<'_>>, Error> {
        let (all, mut own) = (Entry::all()?, Vec::new());
        for alike in
            self.sites().chunk_by(|a, b| (&a.priority, &a.scheduler) == (&b.priority, &b.scheduler))
        {
            for (part, choice) in
                [("priority", &alike[0].priority), ("scheduler", &alike[0].scheduler)]
            {
                let Some(choice) = choice else { continue };
                let entry =
                    all.iter().find(|entry| (entry.part, entry.name) == (part, &choice.name));
                own.extend(entry.map(|&entry| (entry, &choice.parameters)));
            }
        }
        Ok(own)
    }

    /// Refuses a `--set` that none of these policies takes.
    pub(crate) fn check_settings_are_used<'p>(
        &self,
        policies: impl IntoIterator<Item = &'p Policies>,
    ) -> Result<(), Error> {
        let mut chosen = Vec::<Entry>::new();
        let asked = policies.into_iter().flat_map(Entry::in_use).map(|(entry, _)| entry);
        for entry in self.sites_own_policies()?.into_iter().map(|(entry, _)| entry).chain(asked) {
            if !chosen.iter().any(|known| (known.part, known.name) == (entry.part, entry.name)) {
                chosen.push(entry);
            }
        }
        self.policy_settings.assignments.iter().try_for_each(|set| set.check_is_used(&chosen))
    }

    /// A parameter that does not suit the world is bad input, and is placed where it was given.
    pub(crate) fn run_error(&self, error: RunError) -> Error {
        let RunError::Policy(PolicyError::Parameter { role, name, error: cause, .. }) = &error
        else {
            return error.into();
        };
        let is_set = |set: &&Assignment| {
            set.key == cause.key
                && Policy::new(*role, name).is_ok_and(|policy| set.applies_to(policy.info()))
        };
        match self.policy_settings.assignments.iter().rfind(is_set) {
            Some(assignment) => assignment.error(&error),
            None if self.named(*role) == Some(name) => {
                self.error_at(&KeyPath::root().key(role.name()).key(&cause.key), &cause.problem)
            }
            None => Error::input(error),
        }
    }
}
