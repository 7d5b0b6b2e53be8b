//! What was asked for, by flags or else by the scenario's `[compare]` table.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use gridweave_core::{Discipline, Role, Span, Takes};
use serde_json::Value;

use super::sweep::{Subject, Sweep};
use crate::Error;
use crate::input::KeyPath;
use crate::scenario::measure::Measure;
use crate::scenario::spec::queues_named;
use crate::scenario::spec::roles::is_compared;
use crate::scenario::{PolicyNames, Purpose, Scenario, key_path, parse_span, sole};

pub(crate) const DEFAULT_TIMEOUT: Span = Span::from_hours(1);

pub(crate) const PERIODS: RangeInclusive<u32> = 1..=1000;

/// How many seeds a shaken log gets, since one gives no interval.
const SEEDS_OF_SHAKING: NonZeroU32 = NonZeroU32::new(10).unwrap();

/// Before the name of a metric, it says that more is better.
pub(super) const MOST: &str = "max:";

/// What takes the place of the `[compare]` table's values.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct GridOptions {
    #[command(flatten)]
    pub(crate) policies: PolicyNames<ToCompare>,
    /// Those of a program's own comparison. The flag `--queue` is the scenario's.
    #[arg(skip)]
    pub(crate) queues: Vec<String>,
    /// Rank on each log by itself, and give a table of logs by policies
    #[arg(long)]
    pub(crate) each_trace: bool,
    /// Run this many seeds, counting up from --seed; two or more give intervals [default: 1, or 10 with --shake]
    #[arg(long, value_name = "N", value_parser = seed_count)]
    pub(crate) seeds: Option<NonZeroU32>,
    /// Also rank within each of N equal spans of the log, and give intervals over them
    #[arg(long, value_name = "N")]
    pub(crate) periods: Option<u32>,
    /// Try several values of the load, a scenario's key or a parameter, as in load=0.8,1,1.2,
    /// site.north.cores=64,128 or random-k.k=2..8:2; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    pub(crate) sweep: Vec<Sweep>,
    /// What to rank by [default: wait]
    #[arg(long, value_enum, value_name = "MEASURE")]
    pub(crate) rank_by: Option<Measure>,
    /// Rank by a metric that policies report, the lowest first; with max:NAME, the highest
    #[arg(long = "rank-by-metric", value_name = "NAME", conflicts_with = "rank_by")]
    pub(crate) metric: Option<String>,
    /// Take differences from `alone`, `pooled`, `omniscient` or a combination, as in random+directory or wfp
    /// [default: alone]
    #[arg(long, value_name = "NAME")]
    pub(crate) baseline: Option<String>,
    /// Give up a run that takes longer than this by the wall clock [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub(crate) timeout: Option<Span>,
}

/// The flags of the roles that send messages. Those of the others are the scenario's.
#[derive(Debug, Clone, Default)]
pub(crate) struct ToCompare;

impl Purpose for ToCompare {
    fn help(role: Role) -> Option<String> {
        let more = match role {
            Role::Scheduler => " [default: each one, with its own discovery policy]",
            _ if role.info().takes == Takes::Chain => "; A+B asks B when A finds nobody",
            _ => "",
        };
        let help = format!("The {} to compare, or `all`{more}", role.info().plural);
        Role::MESSAGING.contains(&role).then_some(help)
    }
}

pub(crate) fn seed_count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "must be a count of seeds, from 1; --seed sets the first")
}

/// A value that remembers where it was given, for a message about it.
#[derive(Debug)]
pub(super) struct Located<T> {
    pub(super) value: T,
    source: Source,
}

#[derive(Debug)]
enum Source {
    Flag(&'static str),
    Key(KeyPath),
}

impl<T> Located<T> {
    fn either(name: &'static str, flag: Option<T>, in_file: T) -> Self {
        match flag {
            Some(value) => Self { value, source: Source::Flag(name) },
            None => Self { value: in_file, source: Source::Key(table().key(name)) },
        }
    }

    pub(super) fn error(&self, scenario: &Scenario, cause: impl Display) -> Error {
        match &self.source {
            Source::Flag(name) => Error::input(format!("--{}: {cause}", name.replace('_', "-"))),
            Source::Key(path) => scenario.error_at(path, cause),
        }
    }
}

fn table() -> KeyPath {
    KeyPath::root().key("compare")
}

/// The flags, with the scenario's table and the defaults filled in.
#[derive(Debug)]
pub(super) struct Request {
    /// The names to compare in each role. A queue order that every site is given is not among them.
    pub(super) policies: BTreeMap<Role, Located<Vec<String>>>,
    /// The queues to compare. One that every site is given is not among them.
    pub(super) queues: Vec<Discipline>,
    pub(super) seeds: Located<NonZeroU32>,
    /// 0 if the jobs are not split.
    pub(super) periods: u32,
    pub(super) sweeps: Vec<Located<Sweep>>,
    pub(super) rank_by: Measure,
    pub(super) baseline: Located<String>,
    pub(super) timeout: Span,
}

impl Request {
    pub(super) fn new(scenario: &Scenario, flags: &GridOptions) -> Result<Self, Error> {
        let file = scenario.spec().compare.clone().unwrap_or_default();
        let list = |role: Role| {
            let flag = match (flags.policies.of(role), scenario.asked(role)) {
                ([], []) => None,
                ([], names) if sole(names).is_some() => Some(Vec::new()),
                ([], names) | (names, _) => Some(names.to_vec()),
            };
            let in_file = file.policies.get(&role).cloned().unwrap_or_default();
            (role, Located::either(role.name(), flag, in_file))
        };
        if let Some(role) = flags.policies.by_role.keys().find(|&&role| !is_compared(role)) {
            let cause = "are stacked on every combination: name them in the scenario";
            return Err(Error::input(format!("{} {cause}", role.info().plural)));
        }
        let timeout =
            Located::either("timeout", flags.timeout, file.timeout.unwrap_or(DEFAULT_TIMEOUT));
        if timeout.value.is_zero() {
            return Err(timeout.error(scenario, "must be more than 0"));
        }
        let periods = Located::either("periods", flags.periods.map(Some), file.periods);
        if periods.value.is_some_and(|count| !PERIODS.contains(&count)) {
            return Err(periods.error(scenario, "must be from 1 to 1,000"));
        }
        let baseline = file.baseline.clone().unwrap_or_else(|| "alone".into());
        let sweeps = sweeps(scenario, &flags.sweep)?;
        let is_shaken = scenario.is_shaken() || sweep_of(&sweeps, "shake").is_some();
        let seeds =
            file.seeds.unwrap_or(if is_shaken { SEEDS_OF_SHAKING } else { NonZeroU32::MIN });
        let queues = queues(scenario, &flags.queues, file.queue.clone())?;
        if let Some(sweep) = sweep_of(&sweeps, "queue").filter(|_| !queues.is_empty()) {
            return Err(sweep.error(scenario, "the queues are listed too: sweep them or list them"));
        }
        Ok(Self {
            queues,
            policies: Role::ALL.into_iter().filter(|&role| is_compared(role)).map(list).collect(),
            seeds: Located::either("seeds", flags.seeds, seeds),
            periods: periods.value.unwrap_or(0),
            sweeps,
            rank_by: match &flags.metric {
                Some(name) if name.starts_with(MOST) => Measure::MostReported,
                Some(_) => Measure::Reported,
                None => flags.rank_by.or(file.rank_by).unwrap_or_default(),
            },
            baseline: Located::either("baseline", flags.baseline.clone(), baseline),
            timeout: timeout.value,
        })
    }
}

fn queues(
    scenario: &Scenario,
    own: &[String],
    in_file: Vec<String>,
) -> Result<Vec<Discipline>, Error> {
    let flag = match (own, scenario.asked_queues()) {
        ([], []) => None,
        ([], names) if sole(names).is_some() => Some(Vec::new()),
        ([], names) | (names, _) => Some(names.to_vec()),
    };
    let names = Located::either("queue", flag, in_file);
    queues_named(&names.value).map_err(|cause| names.error(scenario, cause))
}

/// A sweep of a scenario's key of that name, in any of its tables.
pub(super) fn sweep_of<'s>(sweeps: &'s [Located<Sweep>], key: &str) -> Option<&'s Located<Sweep>> {
    sweeps.iter().find(|sweep| {
        matches!(&sweep.value.subject, Subject::Key(path) if path.rsplit('.').next() == Some(key))
    })
}

/// The file's sweeps, but for those that a flag replaces, and then the flags'.
fn sweeps(scenario: &Scenario, flags: &[Sweep]) -> Result<Vec<Located<Sweep>>, Error> {
    let mut in_file = Vec::new();
    for (name, values) in scenario.spec().compare.iter().flat_map(|table| &table.sweep) {
        flatten(name.clone(), values, table().key("sweep").key(name), &mut in_file);
    }
    let mut sweeps = Vec::new();
    for (name, values, path) in in_file {
        let value = Sweep::new(&name, values).map_err(|cause| scenario.error_at(&path, cause))?;
        if flags.iter().all(|flag| flag.subject != value.subject) {
            sweeps.push(Located { value, source: Source::Key(path) });
        }
    }
    sweeps.extend(
        flags.iter().map(|flag| Located { value: flag.clone(), source: Source::Flag("sweep") }),
    );
    Ok(sweeps)
}

/// TOML reads `random-k.k = [2, 4]` as a table within a table. A parameter's value may be a table.
fn flatten<'v>(
    name: String,
    values: &'v Value,
    path: KeyPath,
    sweeps: &mut Vec<(String, &'v Value, KeyPath)>,
) {
    let is_parameter = name.contains('.') && key_path(&name).is_none();
    match values {
        Value::Object(keys) if !is_parameter => {
            for (key, values) in keys {
                flatten(format!("{name}.{key}"), values, path.key(key), sweeps);
            }
        }
        values => sweeps.push((name, values, path)),
    }
}
