//! What was asked for, by flags or else by the scenario's `[compare]` table.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::time::Duration;

use gridweave_core::{Role, Span};
use serde_json::Value;

use super::Measure;
use super::sweep::Sweep;
use crate::Error;
use crate::input::KeyPath;
use crate::scenario::Scenario;

const DEFAULT_TIMEOUT: Span = Span::from_hours(1);

// The flags that decide the results. A doc comment here would become the command's help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct Choices {
    /// The schedulers to compare, or `all` [default: each one, with its own discovery policy]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) scheduler: Vec<String>,
    /// The discovery policies to compare, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) discovery: Vec<String>,
    /// The mutex policies to compare, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(super) mutex: Vec<String>,
    /// Run this many seeds, counting up from --seed; two or more give intervals
    #[arg(long, value_name = "N", value_parser = seed_count)]
    pub(super) seeds: Option<NonZeroU32>,
    /// Try several values, as in load=0.8,1,1.2 or random-k.k=2..8:2; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    pub(super) sweep: Vec<Sweep>,
    /// What to rank by [default: wait]
    #[arg(long, value_enum, value_name = "MEASURE")]
    pub(super) rank_by: Option<Measure>,
    /// Take differences from `alone`, `pooled` or a combination, as in random+directory
    /// [default: alone]
    #[arg(long, value_name = "NAME")]
    pub(super) baseline: Option<String>,
    /// Give up a run that takes longer than this by the wall clock [default: 1h]
    #[arg(long, value_name = "DURATION")]
    pub(super) timeout: Option<Span>,
}

fn seed_count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "must be a count of seeds, from 1; --seed sets the first")
}

/// A value that remembers where it was given, for a message about it.
#[derive(Debug)]
pub(super) struct Given<T> {
    pub(super) value: T,
    source: Source,
}

#[derive(Debug)]
enum Source {
    Flag(&'static str),
    Key(KeyPath),
}

impl<T> Given<T> {
    fn either(name: &'static str, flag: Option<T>, in_file: T) -> Self {
        match flag {
            Some(value) => Self { value, source: Source::Flag(name) },
            None => Self { value: in_file, source: Source::Key(table().key(name)) },
        }
    }

    pub(super) fn error(&self, scenario: &Scenario, cause: impl Display) -> Error {
        match &self.source {
            Source::Flag(name) => Error::input(format!("--{name}: {cause}")),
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
    /// In the order of [`Role::ALL`].
    pub(super) policies: [Given<Vec<String>>; 3],
    pub(super) seeds: Given<NonZeroU32>,
    pub(super) sweeps: Vec<Given<Sweep>>,
    pub(super) rank_by: Measure,
    pub(super) baseline: Given<String>,
    pub(super) timeout: Duration,
}

impl Request {
    pub(super) fn new(scenario: &Scenario, flags: &Choices) -> Result<Self, Error> {
        let file = scenario.compare_settings();
        let list = |role: Role, flag: &Vec<String>, in_file: &Vec<String>| {
            Given::either(
                role.name(),
                Some(flag.clone()).filter(|f| !f.is_empty()),
                in_file.clone(),
            )
        };
        let timeout =
            Given::either("timeout", flags.timeout, file.timeout.unwrap_or(DEFAULT_TIMEOUT));
        if timeout.value.is_zero() {
            return Err(timeout.error(scenario, "must be more than 0"));
        }
        let baseline = file.baseline.clone().unwrap_or_else(|| "alone".into());
        Ok(Self {
            policies: [
                list(Role::Scheduler, &flags.scheduler, &file.scheduler),
                list(Role::Discovery, &flags.discovery, &file.discovery),
                list(Role::Mutex, &flags.mutex, &file.mutex),
            ],
            seeds: Given::either("seeds", flags.seeds, file.seeds.unwrap_or(NonZeroU32::MIN)),
            sweeps: sweeps(scenario, &flags.sweep)?,
            rank_by: flags.rank_by.or(file.rank_by).unwrap_or_default(),
            baseline: Given::either("baseline", flags.baseline.clone(), baseline),
            timeout: Duration::from_micros(timeout.value.as_micros()),
        })
    }
}

/// The file's sweeps, but for those that a flag replaces, and then the flags'.
fn sweeps(scenario: &Scenario, flags: &[Sweep]) -> Result<Vec<Given<Sweep>>, Error> {
    let mut in_file = Vec::new();
    for (name, values) in &scenario.compare_settings().sweep {
        let path = table().key("sweep").key(name);
        // TOML reads `random-k.k = [2, 4]` as a table within a table.
        match values {
            Value::Object(keys) if !name.contains('.') => {
                in_file.extend(keys.iter().map(|(k, v)| (format!("{name}.{k}"), v, path.key(k))));
            }
            values => in_file.push((name.clone(), values, path)),
        }
    }
    let mut sweeps = Vec::new();
    for (name, values, path) in in_file {
        let value = Sweep::new(&name, values).map_err(|cause| scenario.error_at(&path, cause))?;
        if flags.iter().all(|flag| flag.subject != value.subject) {
            sweeps.push(Given { value, source: Source::Key(path) });
        }
    }
    sweeps.extend(
        flags.iter().map(|flag| Given { value: flag.clone(), source: Source::Flag("sweep") }),
    );
    Ok(sweeps)
}
