//! `gridweave check`: the conformance kit from the command line.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use gridweave_core::conformance::{self, Failure};
use gridweave_core::{Policy, Role, catalog};
use serde::Serialize;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::at_least_one;
use crate::output::{self, OutputFile, Table, row};
use crate::scenario::{Scenario, policy_named};

/// Seeds in one piece of work.
const BATCH: u64 = 25;

const MOST_SEEDS: u64 = 10_000_000;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Check the world and the policies of this scenario, such as a failure's, and derive none
    #[arg(conflicts_with_all = ["scheduler", "discovery", "mutex", "seeds", "out"])]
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
    role: Role,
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
}

pub(super) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let verdicts = match &args.scenario {
        Some(path) => replay(path, args.seed)?,
        None => explore(&args)?,
    };
    if format == Format::Json {
        console::print_json(&serde_json::json!({ "format": 1, "policies": verdicts }))?;
    } else {
        let mut table = Table::new(["role", "policy", "passed", "result"]);
        for Verdict { role, name, passed, failure } in &verdicts {
            table.push(row![
                role.name(),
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

fn describe(Finding { flaw, replay, .. }: &Finding) -> String {
    replay
        .as_ref()
        .map_or_else(|| flaw.clone(), |command| format!("{flaw}\n  replay it with: {command}"))
}

fn replay(path: &Path, seed: Option<u64>) -> Result<Vec<Verdict>, Error> {
    let scenario = Scenario::open(path)?;
    let seed = seed.unwrap_or(scenario.seed());
    let (world, policies) = (scenario.world(seed)?, scenario.own_policies()?);
    if let Err(error @ gridweave_core::RunError::Policy(_)) = policies.check(&world) {
        return Err(scenario.run_error(error));
    }
    let flaw = conformance::replay(&world, &policies, seed).err();
    let verdict = |role| {
        let name = policies.get(role).name();
        let finding = |flaw: &conformance::Flaw| Finding {
            seed,
            flaw: flaw.to_string(),
            scenario: Some(path.to_owned()),
            replay: None,
        };
        Verdict { role, name, passed: flaw.is_none().into(), failure: flaw.as_ref().map(finding) }
    };
    Ok(Role::ALL.into_iter().filter(|&role| policies.uses(role, &world)).map(verdict).collect())
}

/// Checks each named policy, with the other named ones as its partners. In a role for which none is
/// named, every policy is a partner.
fn explore(args: &Args) -> Result<Vec<Verdict>, Error> {
    let named = [&args.scheduler, &args.discovery, &args.mutex];
    let (mut subjects, mut partners) = (Vec::new(), Vec::new());
    for (role, names) in Role::ALL.into_iter().zip(named) {
        let policies = policies_named(role, names)?;
        if !names.is_empty() || named.iter().all(|names| names.is_empty()) {
            subjects.extend(policies.clone());
        }
        partners.extend(policies);
    }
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
    let found = console::pool(args.threads).map("checking", &batches, |&(index, start)| {
        let seeds =
            (start..start + BATCH).take_while(|&seed| seed < ends[index].load(Ordering::Relaxed));
        let mut failures =
            seeds.filter_map(|seed| conformance::check(&subjects[index], &partners, seed).err());
        let failure = failures.next()?;
        ends[index].fetch_min(failure.seed(), Ordering::Relaxed);
        Some((index, failure))
    });
    let verdict = |(index, policy): (usize, &Policy)| {
        let failure = found
            .iter()
            .flatten()
            .find(|(subject, _)| *subject == index)
            .map(|(_, failure)| failure);
        Verdict {
            role: policy.role(),
            name: policy.name(),
            passed: failure.map_or(count, |failure| failure.seed() - first),
            failure: failure.map(|failure| keep(failure, policy, &args.out)),
        }
    };
    Ok(subjects.iter().enumerate().map(verdict).collect())
}

fn policies_named(role: Role, names: &[String]) -> Result<Vec<Policy>, Error> {
    let mut chosen: Vec<&str> = names.iter().map(|name| name.trim()).collect();
    if chosen.is_empty() || chosen.contains(&"all") {
        chosen.retain(|&name| name != "all");
        let infos = catalog().map_err(Error::failure)?.iter();
        chosen.extend(infos.filter(|info| info.role == role).map(|info| info.name));
    }
    let mut policies = Vec::new();
    for name in chosen {
        let policy =
            policy_named(role, name).map_err(|error| Error::input(format!("--{role}: {error}")))?;
        if !policies.contains(&policy) {
            policies.push(policy);
        }
    }
    Ok(policies)
}

/// Writes a failure's scenario. If that cannot be done it is printed, so that it is not lost.
fn keep(failure: &Failure, policy: &Policy, folder: &Path) -> Finding {
    let path = folder.join(format!("failure-{}-{}.toml", policy.name(), failure.seed()));
    let written = output::create_folder(folder)
        .and_then(|()| OutputFile::new(&path, &[])?.write(failure.scenario()))
        .inspect_err(|error| {
            console::warn(format_args!("{error}; the scenario is:\n{}", failure.scenario()))
        });
    let program = std::env::args_os().next().unwrap_or_else(|| "gridweave".into());
    let replay = shlex::try_join([&*program.to_string_lossy(), "check", &*path.to_string_lossy()]);
    Finding {
        seed: failure.seed(),
        flaw: failure.to_string(),
        replay: replay.ok().filter(|_| written.is_ok()),
        scenario: written.is_ok().then_some(path),
    }
}
