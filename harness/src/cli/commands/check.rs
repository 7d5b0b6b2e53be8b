//! `gridweave check`: the conformance kit from the command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use gridweave_core::conformance::{self, Failure};
use gridweave_core::{Extension, ExtensionKind, Policy, Role};
use serde::Serialize;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::at_least_one;
use crate::input::{did_you_mean, quoted};
use crate::output::{self, OutputFile, Table, row};
use crate::runs::message_trace::MessageTrace;
use crate::scenario::{
    Assignment, Entry, Overrides, Scenario, assigned, extension_named, policy_named,
    with_assignments,
};

/// Seeds in one piece of work.
const BATCH: u64 = 25;

const MOST_SEEDS: u64 = 10_000_000;
const MESSAGES_SHOWN: usize = 40;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Check the world and the policies of this scenario, such as a failure's, and derive none
    #[arg(conflicts_with_all = ["scheduler", "discovery", "mutex", "priority", "filter", "seeds", "out"])]
    scenario: Option<PathBuf>,
    /// The schedulers to check, or `all`. With no policy named, every policy is checked
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    scheduler: Vec<String>,
    /// The discovery policies to check, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    discovery: Vec<String>,
    /// The mutex policies to check, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    mutex: Vec<String>,
    /// The queue orders to check, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    priority: Vec<String>,
    /// The filters to check, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter: Vec<String>,
    /// Set a parameter of a policy, named or by its role, such as random-k.k=5; may be repeated
    #[arg(long, value_name = "POLICY.KEY=VALUE")]
    set: Vec<Assignment>,
    /// The first seed [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many worlds each policy is checked in
    #[arg(long, value_name = "N", default_value = "300", value_parser = at_least_one::<NonZeroU64>)]
    seeds: NonZeroU64,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// The folder for the scenario files of failures
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

#[derive(Serialize)]
struct Verdict {
    role: &'static str,
    name: &'static str,
    /// How many seeds it passed before its first failure.
    passed: u64,
    failure: Option<Finding>,
}

#[derive(Serialize)]
struct Finding {
    seed: u64,
    flaw: String,
    /// The shrunk scenario, and the command that replays it. None if it could not be written.
    scenario: Option<PathBuf>,
    replay: Option<String>,
    /// The last messages and changes of links in the shrunk scenario.
    messages: Option<Table>,
}

pub(super) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let verdicts = match &args.scenario {
        Some(path) => replay(path, &args)?,
        None => explore(&args)?,
    };
    if format == Format::Json {
        console::print_json(&serde_json::json!({ "format": 1, "policies": verdicts }))?;
    } else {
        let mut table = Table::new(["role", "policy", "passed", "result"]);
        for Verdict { role, name, passed, failure } in &verdicts {
            table.push(row![
                *role,
                *name,
                *passed,
                if failure.is_some() { "FAILED" } else { "ok" }
            ]);
        }
        console::print_table(&table, format)?;
    }
    let mut findings: Vec<String> =
        verdicts.iter().flat_map(|v| &v.failure).map(describe).collect();
    findings.dedup();
    if findings.is_empty() { Ok(()) } else { Err(Error::failure(findings.join("\n"))) }
}

fn describe(Finding { flaw, replay, messages, .. }: &Finding) -> String {
    let replay = replay.as_ref().map(|command| format!("\n  replay it with: {command}"));
    let messages = messages
        .as_ref()
        .map(|table| format!("\nits last messages:\n{table}").replace('\n', "\n  "));
    format!("{flaw}{}{}", replay.unwrap_or_default(), messages.unwrap_or_default())
}

fn replay(path: &Path, args: &Args) -> Result<Vec<Verdict>, Error> {
    let scenario = Scenario::open_with(
        Some(path),
        &Overrides { set: args.set.clone(), seed: args.seed, ..Overrides::default() },
    )?;
    let (seed, policies) = (scenario.seed(), scenario.own_policies()?);
    scenario.check_settings_are_used([&policies])?;
    let world = scenario.world(seed)?;
    if let Err(error @ gridweave_core::RunError::Policy(_)) = policies.check(&world) {
        return Err(scenario.run_error(error));
    }
    let flaw = conformance::replay(&world, &policies, seed).err();
    let verdict = |entry: Entry| {
        let finding = |flaw: &conformance::Flaw| Finding {
            seed,
            flaw: flaw.to_string(),
            scenario: Some(path.to_owned()),
            replay: None,
            messages: None,
        };
        Verdict {
            role: entry.part,
            name: entry.name,
            passed: flaw.is_none().into(),
            failure: flaw.as_ref().map(finding),
        }
    };
    let is_idle = |entry: &Entry| {
        Role::ALL.into_iter().any(|role| role.name() == entry.part && !policies.uses(role, &world))
    };
    Ok(Entry::in_use(&policies)
        .map(|(entry, _)| entry)
        .filter(|entry| !is_idle(entry))
        .map(verdict)
        .collect())
}

/// What is checked.
enum Subject {
    Role(Policy),
    Extension(Extension),
}

impl Subject {
    fn new(entry: Entry, assignments: &[Assignment]) -> Result<Self, Error> {
        if let Some(role) = Role::ALL.into_iter().find(|role| role.name() == entry.part) {
            return with_assignments(policy_named(role, entry.name)?, assignments).map(Self::Role);
        }
        let kind = ExtensionKind::ALL
            .iter()
            .find(|kind| kind.name() == entry.part)
            .expect("a part is a role or a kind");
        assigned(extension_named(*kind, entry.name)?, assignments).map(Self::Extension)
    }

    fn check(&self, partners: &[Policy], seed: u64) -> Result<(), Box<Failure>> {
        match self {
            Self::Role(policy) => conformance::check(policy, partners, seed),
            Self::Extension(extension) => conformance::check_extension(extension, partners, seed),
        }
    }
}

/// Checks each named policy, with the other named ones as its partners. In a role for which none is
/// named, every policy is a partner.
fn explore(args: &Args) -> Result<Vec<Verdict>, Error> {
    let named = [&args.scheduler, &args.discovery, &args.mutex, &args.priority, &args.filter];
    let (mut entries, mut taking_part, mut partners) = (Vec::new(), Vec::new(), Vec::new());
    args.set.iter().try_for_each(Assignment::check_target)?;
    for (part, names) in Entry::parts().zip(named) {
        for entry in entries_named(part, names)? {
            let is_subject = !names.is_empty() || named.iter().all(|names| names.is_empty());
            entries.extend(is_subject.then_some(entry));
            if let Subject::Role(policy) = Subject::new(entry, &args.set)? {
                partners.push(policy);
                taking_part.push(entry);
            }
        }
    }
    taking_part.extend(&entries);
    args.set.iter().try_for_each(|set| set.check_is_used(&taking_part))?;
    let subjects = entries
        .iter()
        .map(|&entry| Subject::new(entry, &args.set))
        .collect::<Result<Vec<_>, _>>()?;
    let (first, count) = (args.seed.unwrap_or(1), args.seeds.get());
    if count > MOST_SEEDS || first.checked_add(count).is_none_or(|end| end > i64::MAX as u64) {
        return Err(Error::input("--seeds must be at most 10,000,000, and every seed below 2^63"));
    }
    // Each policy's lowest failing seed so far. Later seeds are skipped and earlier ones are not, so
    // the verdict is the same on any number of threads.
    let ends: Vec<AtomicU64> = subjects.iter().map(|_| AtomicU64::new(first + count)).collect();
    let starts = (first..first + count).step_by(BATCH as usize);
    let batches: Vec<(usize, u64)> =
        starts.flat_map(|start| (0..subjects.len()).map(move |i| (i, start))).collect();
    let cancel = console::cancel_flag().unwrap_or_default();
    let found = console::pool(args.threads).map("checking", &batches, |&(index, start)| {
        let seeds = (start..start + BATCH).take_while(|&seed| {
            seed < ends[index].load(Ordering::Relaxed) && !cancel.load(Ordering::Relaxed)
        });
        let mut failures = seeds.filter_map(|seed| subjects[index].check(&partners, seed).err());
        let failure = failures.next()?;
        ends[index].fetch_min(failure.seed(), Ordering::Relaxed);
        Some((index, failure))
    });
    if cancel.load(Ordering::Relaxed) {
        return Err(gridweave_core::RunError::Cancelled.into());
    }
    let verdict = |(index, entry): (usize, &Entry)| {
        let failure = found
            .iter()
            .flatten()
            .find(|(subject, _)| *subject == index)
            .map(|(_, failure)| failure);
        Verdict {
            role: entry.part,
            name: entry.name,
            passed: failure.map_or(count, |failure| failure.seed() - first),
            failure: failure.map(|failure| keep(failure, entry.name, &args.out)),
        }
    };
    Ok(entries.iter().enumerate().map(verdict).collect())
}

fn entries_named(part: &str, names: &[String]) -> Result<Vec<Entry>, Error> {
    let all = Vec::from_iter(Entry::all()?.into_iter().filter(|entry| entry.part == part));
    let mut chosen: Vec<&str> = names.iter().map(|name| name.trim()).collect();
    if chosen.is_empty() || chosen.contains(&"all") {
        chosen.retain(|&name| name != "all");
        chosen.extend(all.iter().map(|entry| entry.name));
    }
    let mut entries = Vec::new();
    for name in chosen {
        let entry = all.iter().find(|entry| entry.name == name).ok_or_else(|| {
            let role = Role::ALL.into_iter().find(|role| role.name() == part);
            let advice = did_you_mean(name, all.iter().map(|entry| entry.name));
            let cause =
                role.and_then(|role| policy_named(role, name).err()).map(|error| error.to_string());
            Error::input(format!(
                "--{part}: {}",
                cause.unwrap_or(format!("unknown {part} {}: {advice}", quoted(name)))
            ))
        })?;
        if !entries.contains(entry) {
            entries.push(*entry);
        }
    }
    Ok(entries)
}

/// Writes a failure's scenario. If that cannot be done it is printed, so that it is not lost.
fn keep(failure: &Failure, name: &str, folder: &Path) -> Finding {
    let path = folder.join(format!("failure-{name}-{}.toml", failure.seed()));
    let written = output::create_folder(folder)
        .and_then(|()| OutputFile::new(&path, &[])?.write(failure.scenario()))
        .inspect_err(|error| {
            console::warn(format_args!("{error}; the scenario is:\n{}", failure.scenario()))
        });
    let program = console::arguments().into_iter().next().unwrap_or_else(|| "gridweave".into());
    let replay = shlex::try_join([&program, "check", &*path.to_string_lossy()]);
    let (world, trace) = (failure.world(), failure.trace());
    let events = &trace[trace.len().saturating_sub(MESSAGES_SHOWN)..];
    let messages = MessageTrace {
        world: &world,
        events,
        job_names: &|job| (world.position(job) + 1).to_string(),
    }
    .table();
    Finding {
        seed: failure.seed(),
        flaw: failure.to_string(),
        messages: (!events.is_empty()).then_some(messages),
        replay: replay.ok().filter(|_| written.is_ok()),
        scenario: written.is_ok().then_some(path),
    }
}
