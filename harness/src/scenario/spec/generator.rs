//! The keys of a seeded synthetic workload.

use std::num::NonZeroU32;

use gridweave_core::{Memory, Span, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::invalid::Invalid;
use super::partial::Partial;
use super::values::{MemoryKey, Name, is_default, memories};
use crate::Error;
use crate::input::{Document, KeyPath, OneOrMore, one_or_many};

/// How many jobs a generator makes if it is given neither `jobs` nor `duration`.
pub(crate) const USUAL_JOBS: usize = 1000;

/// A synthetic workload. Start from `poisson` or `realistic` and set the fields that differ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Generator {
    /// Which defaults the other keys have.
    generator: Preset,
    /// The sites or groups where jobs are submitted; all sites if empty.
    #[serde(deserialize_with = "names")]
    #[schemars(with = "OneOrMore<Name>")]
    pub site: Vec<String>,
    /// How many jobs to make in all; 1,000 unless there is a duration.
    pub jobs: Option<usize>,
    /// How long jobs keep arriving, in place of a number of jobs.
    pub duration: Option<Span>,
    /// When jobs begin to arrive.
    pub start: Span,
    /// The work that arrives at each site, as a share of what that site can do.
    pub load: f64,
    /// The widths that jobs have, equally likely. None is wider than its home site.
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMore<u32>")]
    pub cores: Vec<u32>,
    /// The mean runtime.
    pub runtime: Span,
    /// Runtimes are lognormal, with this standard deviation of their logarithm; else exponential.
    pub runtime_spread: Option<f64>,
    /// Users guess up to this many times their usual runtime, and round up. With 1 they are exact.
    pub overestimate: f64,
    /// The mean number of like jobs that one user submits in a row.
    pub burst: f64,
    /// How far, from 0 to 0.99, arrivals swing about their mean over a local day. They peak at 14:00.
    pub daily_swing: f64,
    /// The rate of arrivals on Saturday and Sunday, as a share of the rate on other days.
    pub weekend: f64,
    /// How many users each site has.
    pub users: u32,
    /// How many different locks there are. By default 8, or as many as keep each busy for at most a
    /// quarter of the time.
    pub locks: Option<u32>,
    /// The share of jobs that need locks.
    pub lock_share: f64,
    /// Such a job needs from one to this many locks.
    pub locks_per_job: u32,
    /// The share of jobs that have a deadline.
    pub deadline_share: f64,
    /// A deadline is from one to this many estimates after the job is submitted.
    pub deadline_slack: f64,
    /// The kinds of service that jobs ask for, equally likely.
    pub services: Vec<String>,
    /// The tags that every job needs.
    pub tags: Vec<String>,
    /// The numbers of nodes that jobs ask for, equally likely. None is above the job's cores.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<u32>")]
    pub nodes: Vec<u32>,
    /// The memory that jobs ask for, equally likely.
    #[serde(default, deserialize_with = "memories", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<MemoryKey>")]
    pub memory: Vec<Memory>,
    /// The numbers of GPUs that jobs ask for, equally likely.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<u32>")]
    pub gpus: Vec<u32>,
    /// The share of jobs that take whole nodes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclusive_share: f64,
    /// The accounts, over which the users are spread in turn.
    #[serde(default, deserialize_with = "names", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<Name>")]
    pub accounts: Vec<String>,
    /// The qualities of service that jobs ask for, equally likely.
    #[serde(default, deserialize_with = "names", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<Name>")]
    pub qos: Vec<String>,
    /// Keeps the jobs the same when the sites or the load factor change. A study writes it.
    pub(crate) drawn_for: Option<DrawnFor>,
}

/// The sites and the load for which a generator draws its jobs, in place of the scenario's. Its homes take
/// the values of a list in turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DrawnFor {
    /// The cores of each home.
    pub(crate) cores: OneOrMore<NonZeroU32>,
    /// The nodes of each, or 0 if it has only cores.
    pub(crate) nodes: OneOrMore<u32>,
    /// The speed of each.
    pub(crate) speed: OneOrMore<f64>,
    /// At any other load factor, the same jobs arrive faster or slower.
    pub(crate) load_factor: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Preset {
    Poisson,
    Realistic,
}

fn names<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(one_or_many::<_, Name>(deserializer)?.iter().map(|name| name.to_string()).collect())
}

impl Generator {
    /// Steady arrivals of serial jobs with exponential runtimes: each site is an M/M/c queue.
    pub fn poisson() -> Self {
        Self {
            generator: Preset::Poisson,
            site: Vec::new(),
            jobs: None,
            duration: None,
            start: Span::ZERO,
            load: 0.7,
            cores: vec![1],
            runtime: Span::from_hours(1),
            runtime_spread: None,
            overestimate: 1.0,
            burst: 1.0,
            daily_swing: 0.0,
            weekend: 1.0,
            users: 0,
            locks: None,
            lock_share: 0.0,
            locks_per_job: 2,
            deadline_share: 0.0,
            deadline_slack: 4.0,
            services: Vec::new(),
            tags: Vec::new(),
            nodes: Vec::new(),
            memory: Vec::new(),
            gpus: Vec::new(),
            exclusive_share: 0.0,
            accounts: Vec::new(),
            qos: Vec::new(),
            drawn_for: None,
        }
    }

    /// Daily and weekly cycles in each site's time zone, bursts, mixed widths, heavy-tailed
    /// runtimes, poor estimates, and some jobs with locks or deadlines.
    pub fn realistic() -> Self {
        Self {
            generator: Preset::Realistic,
            cores: vec![1, 1, 1, 1, 2, 2, 4, 4, 8, 16],
            runtime_spread: Some(1.4),
            overestimate: 5.0,
            burst: 4.0,
            daily_swing: 0.6,
            weekend: 0.6,
            users: 10,
            lock_share: 0.02,
            deadline_share: 0.2,
            ..Self::poisson()
        }
    }

    /// The generator of a `[[workload]]` table, which stands at `path`: its keys, over the defaults of the
    /// preset that it names.
    pub(crate) fn of(
        table: &Partial<Self>,
        document: &Document,
        path: &KeyPath,
    ) -> Result<Self, Error> {
        let name = table.keys.get("generator").unwrap_or(&Value::Null);
        let preset = match document.deserialize_at(&path.key("generator"), name)? {
            Preset::Poisson => Self::poisson(),
            Preset::Realistic => Self::realistic(),
        };
        document.deserialize_at(path, &table.merged(&preset))
    }

    /// A `[[workload]]` table that gives these jobs.
    pub(crate) fn to_table(&self) -> Partial<Self> {
        // Every optional key is unset in `poisson`, so one that is left out stays unset. A base of the
        // other name has the table name its preset.
        let base = Self { generator: Preset::Realistic, ..Self::poisson() };
        Partial::between(&base, &Self { generator: Preset::Poisson, ..self.clone() })
    }

    pub(crate) fn validate(&self, path: &KeyPath) -> Result<(), Invalid> {
        if self.jobs.is_some() && self.duration.is_some() {
            return Err(Invalid::at(path.key("duration"), "give `jobs` or `duration`, not both"));
        }
        if self.cores.is_empty() || self.cores.contains(&0) {
            return Err(Invalid::at(path.key("cores"), "must be one or more widths above 0"));
        }
        if self.nodes.contains(&0) {
            return Err(Invalid::at(path.key("nodes"), "must each be at least 1"));
        }
        if !(Span::from_millis(1)..=Span::from_hours(24 * 365)).contains(&self.runtime) {
            return Err(Invalid::at(path.key("runtime"), "must be from 1ms to 365d"));
        }
        if self.drawn_for.as_ref().is_some_and(|own| {
            !(0.001..=1000.0).contains(&own.load_factor)
                || own.speed.all().iter().any(|speed| !(0.001..=1e6).contains(speed))
        }) {
            let cause = "needs a `load_factor` from 0.001 to 1000, and a `speed` from 0.001 to 1e6";
            return Err(Invalid::at(path.key("drawn_for"), cause));
        }
        let ranges = [
            ("jobs", self.jobs.unwrap_or(USUAL_JOBS) as f64, 1.0, World::MAX_JOBS as f64),
            ("load", self.load, 1e-6, 1000.0),
            ("runtime_spread", self.runtime_spread.unwrap_or(0.0), 0.0, 3.0),
            ("overestimate", self.overestimate, 1.0, 1000.0),
            ("burst", self.burst, 1.0, 10_000.0),
            ("daily_swing", self.daily_swing, 0.0, 0.99),
            ("weekend", self.weekend, 0.01, 1.0),
            ("users", self.users.into(), 0.0, 1e6),
            ("locks", self.locks.unwrap_or(1).into(), 1.0, 1e6),
            ("lock_share", self.lock_share, 0.0, 1.0),
            ("locks_per_job", self.locks_per_job.into(), 1.0, 100.0),
            ("exclusive_share", self.exclusive_share, 0.0, 1.0),
            ("deadline_share", self.deadline_share, 0.0, 1.0),
            ("deadline_slack", self.deadline_slack, 1.0, 1000.0),
        ];
        match ranges.into_iter().find(|&(_, value, low, high)| !(low..=high).contains(&value)) {
            None => Ok(()),
            Some((key, value, low, high)) => Err(Invalid::at(
                path.key(key),
                format!("must be from {low} to {high}, not {value}"),
            )),
        }
    }
}
