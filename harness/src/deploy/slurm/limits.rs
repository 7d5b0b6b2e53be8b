//! Limits and shares, as arguments of `sacctmgr`.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Association, Limits, Qos};
use minijinja::{Value, context};

use super::queue::minutes;
use crate::deploy::change::{SiteChange, differing_keys};
use crate::deploy::template::{Unwritable, word};

/// Each value under what stands before its `=`, such as `GrpTRES=cpu`.
pub(super) type Columns = BTreeMap<String, u64>;

/// The columns for running jobs, accruing jobs, resources and running minutes.
type Names = [&'static str; 4];
pub(super) const TOTAL: Names = ["GrpJobs", "GrpJobsAccrue", "GrpTRES", "GrpTRESRunMins"];
const PER_USER: Names =
    ["MaxJobsPerUser", "MaxJobsAccruePerUser", "MaxTRESPerUser", "MaxTRESRunMinsPerUser"];
const PER_ACCOUNT: Names = [
    "MaxJobsPerAccount",
    "MaxJobsAccruePerAccount",
    "MaxTRESPerAccount",
    "MaxTRESRunMinsPerAccount",
];
const PER_JOB: Names = ["", "", "MaxTRESPerJob", "MaxTRESMinsPerJob"];
const PER_ASSOCIATION: Names = ["MaxJobs", "MaxJobsAccrue", "", ""];

/// A limit of a QOS overrides an association's only if it is set, so this stands for none.
const BOUNDLESS: u64 = 1_000_000_000;

/// What to change in the database.
#[derive(Default)]
pub(super) struct Changes {
    /// What to modify, the new values, and today's.
    commands: Vec<[Vec<String>; 3]>,
    /// For the default QOS, if the site's `per_user` changes. Where today's limit is set is not known.
    per_user: Vec<String>,
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.commands.is_empty() && self.per_user.is_empty()
    }

    pub(super) fn context(&self) -> Value {
        let command = |[what, new, old]: &[Vec<String>; 3]| {
            context! { what => what.clone(), new => new.clone(), old => old.clone() }
        };
        context! {
            commands => self.commands.iter().map(command).collect::<Value>(),
            per_user => self.per_user.clone(),
            has_qos => !self.per_user.is_empty() || self.commands.iter().any(|[what, ..]| what[0] == "qos"),
        }
    }

    fn add(&mut self, what: Vec<String>, [old, new]: [Columns; 2], is_own: impl Fn(&str) -> bool) {
        let mut keys = BTreeSet::from_iter(old.keys().chain(new.keys()));
        keys.retain(|&key| old.get(key) != new.get(key) && is_own(key));
        if !keys.is_empty() {
            self.commands.push([what, arguments(&keys, &new), arguments(&keys, &old)]);
        }
    }
}

pub(super) fn obstacles(change: &SiteChange<'_>) -> Vec<String> {
    fn other_keys<T: serde::Serialize>(
        table: &str,
        [old, new]: [&[T]; 2],
        settable: &str,
    ) -> BTreeSet<String> {
        let keys = old.iter().zip(new).flat_map(|(old, new)| differing_keys(old, new));
        let keys = keys.filter(|key| !settable.split(' ').any(|own| own == key));
        let count = (old.len() != new.len()).then(|| format!("other tables of `{table}`"));
        count.map_or_else(
            || keys.map(|key| format!("another `{table}.{key}`")).collect(),
            |own| [own].into(),
        )
    }
    let clusters = change.clusters();
    let limits = "priority total per_user per_job time_limit";
    let qos = other_keys("qos", clusters.map(|own| &own.qos[..]), &format!("{limits} per_account"));
    let associations = other_keys(
        "association",
        clusters.map(|own| &own.associations[..]),
        &format!("{limits} shares"),
    );
    let per_user = clusters.map(|own| std::slice::from_ref(&own.per_user));
    let per_user = other_keys(
        "per_user",
        per_user,
        "jobs cores nodes gpus gpu_types memory billing spares_one",
    );
    qos.into_iter().chain(associations).chain(per_user).collect()
}

pub(super) fn changes(change: &SiteChange<'_>) -> Result<Changes, Unwritable> {
    let ([old, new], mut changes) = (change.clusters(), Changes::default());
    for (old, new) in old.qos.iter().zip(&new.qos).filter(|(old, new)| old != new) {
        let what = vec!["qos".into(), "where".into(), format!("name={}", word(&new.name)?)];
        changes.add(what, [of_qos(old)?, of_qos(new)?], |_| true);
    }
    let pairs = || old.associations.iter().zip(&new.associations);
    let accounts = pairs().filter(|(own, _)| own.user.is_none());
    let accounts = BTreeMap::from_iter(accounts.map(|pair| (&*pair.0.account, pair)));
    for (old, new) in pairs().filter(|(old, new)| old != new) {
        let account = word(&new.account)?;
        let (what, parent) = match &new.user {
            Some(user) => (format!("user where name={} account={account}", word(user)?), account),
            None => (format!("account where name={account}"), new.parent.as_deref().unwrap_or("")),
        };
        let what = format!("{what} cluster={}", word(&change.member.cluster)?);
        let both = |(old, new): (&Association, &Association)| {
            Ok::<_, Unwritable>([of_association(old)?, of_association(new)?])
        };
        let (own, above) =
            (both((old, new))?, accounts.get(parent).map(|&pair| both(pair)).transpose()?);
        // An export shows inherited limits as if they were set. Those follow the account above by themselves.
        let is_inherited = |key: &str| {
            let follows = |above: &[Columns; 2]| {
                above.iter().zip(&own).all(|(a, b)| a.get(key) == b.get(key))
            };
            key.starts_with("Max") && above.as_ref().is_some_and(follows)
        };
        changes
            .add(what.split(' ').map(Into::into).collect(), own.clone(), |key| !is_inherited(key));
    }
    let (before, mut after) =
        (columns(&old.per_user, PER_USER)?, columns(&new.per_user, PER_USER)?);
    before.keys().for_each(|key| _ = after.entry(key.clone()).or_insert(BOUNDLESS));
    after.retain(|key, value| before.get(key) != Some(value));
    changes.per_user = arguments(after.keys(), &after);
    Ok(changes)
}

/// A key that has no value is cleared.
pub(super) fn arguments<K: AsRef<str>>(
    keys: impl IntoIterator<Item = K>,
    values: &Columns,
) -> Vec<String> {
    let argument = |key: K| match values.get(key.as_ref()) {
        Some(value) => format!("{}={value}", key.as_ref()),
        None => format!("{}=-1", key.as_ref()),
    };
    keys.into_iter().map(argument).collect()
}

pub(super) fn of_qos(qos: &Qos) -> Result<Columns, Unwritable> {
    let parts = [
        (&qos.total, TOTAL),
        (&qos.per_user, PER_USER),
        (&qos.per_account, PER_ACCOUNT),
        (&qos.per_job, PER_JOB),
    ];
    let mut all = Columns::from([("Priority".into(), qos.priority.into())]);
    all.extend(qos.time_limit.map(|limit| ("MaxWall".into(), minutes(limit))));
    for (limits, names) in parts {
        all.extend(columns(limits, names)?);
    }
    Ok(all)
}

fn of_association(own: &Association) -> Result<Columns, Unwritable> {
    let mut all = Columns::from([("Fairshare".into(), own.shares.into())]);
    all.extend(own.priority.map(|priority| ("Priority".into(), priority.into())));
    all.extend(own.time_limit.map(|limit| ("MaxWall".into(), minutes(limit))));
    for (limits, names) in
        [(&own.total, TOTAL), (&own.per_user, PER_ASSOCIATION), (&own.per_job, PER_JOB)]
    {
        all.extend(columns(limits, names)?);
    }
    Ok(all)
}

pub(super) fn columns(
    limits: &Limits,
    [jobs, accruing, held, running]: Names,
) -> Result<Columns, Unwritable> {
    let (wide, timed) = (|most: Option<u32>| most.map(u64::from), &limits.running_minutes);
    let [memory, timed_memory] =
        [limits.memory, timed.memory].map(|most| most.map(|bytes| bytes.0 >> 20));
    let mut all = vec![
        (jobs, String::new(), wide(limits.jobs)),
        (accruing, String::new(), wide(limits.accruing)),
    ];
    let resources = [
        ("cpu", wide(limits.cores), timed.cores),
        ("node", wide(limits.nodes), timed.nodes),
        ("gres/gpu", wide(limits.gpus), timed.gpus),
        ("mem", memory, timed_memory),
        ("billing", wide(limits.billing), timed.billing),
    ];
    for (name, now, over_time) in resources {
        all.extend([(held, format!("={name}"), now), (running, format!("={name}"), over_time)]);
    }
    let types = limits.gpu_types.iter().map(|(name, &most)| (held, name, most.into()));
    for (column, name, most) in
        types.chain(timed.gpu_types.iter().map(|(name, &most)| (running, name, most)))
    {
        all.push((column, format!("=gres/gpu:{}", word(name)?), Some(most)));
    }
    let set = all.into_iter().filter(|(column, ..)| !column.is_empty());
    Ok(set
        .filter_map(|(column, resource, most)| Some((format!("{column}{resource}"), most?)))
        .collect())
}
