//! `gridweave check`: the conformance kit as a command.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use gridweave_core::conformance::{self, Failure};
use gridweave_core::{Policy, Role};
use serde::Serialize;

use super::context::Context;
use super::execution::at_least_one;
use super::request::{Command, Outcome};
use crate::Error;
use crate::output::{self, OutputFile, Table, row};
use crate::render::report::Report;
use crate::runs::message_trace::MessageTrace;
use crate::scenario::{Assignment, Chooser, PolicyNames, Purpose, ScenarioRequest};

/// Seeds in one piece of work.
const BATCH: u64 = 25;

const MOST_SEEDS: u64 = 10_000_000;
const MESSAGES_SHOWN: usize = 40;

/// Test policies in seeded worlds with crashes and partitions
#[derive(Debug, clap::Args)]
pub struct Request {
    /// Check the world and the policies of this scenario, such as a failure's, and derive none. With
    /// no scenario and no policy named, every policy is checked
    #[arg(conflicts_with_all = Role::ALL.map(Role::name), conflicts_with_all = ["seeds", "out"])]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    policies: PolicyNames<ToCheck>,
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
    /// The last messages and changes of links in the shrunk scenario.
    messages: Option<Table>,
}

/// How each policy fared.
pub struct Verdicts(Vec<Verdict>);

#[derive(Debug)]
struct ToCheck;

impl Purpose for ToCheck {
    fn help(role: Role) -> Option<String> {
        Some(format!("The {} to check, or `all`", role.info().plural))
    }
}

impl Command for Request {
    const NAME: &str = "check";
    type Report = Verdicts;

    fn execute(self, cx: &Context) -> Result<Outcome<Verdicts>, Error> {
        let verdicts = match &self.scenario {
            Some(path) => replay(path, &self, cx)?,
            None => explore(&self, cx)?,
        };
        let mut findings = Vec::from_iter(verdicts.iter().flat_map(|v| &v.failure).map(describe));
        findings.dedup();
        let failure = (!findings.is_empty()).then(|| Error::failure(findings.join("\n")));
        Ok(Outcome::new(Verdicts(verdicts)).failing(failure))
    }
}

impl Report for Verdicts {
    fn text(&self) -> String {
        self.table().iter().map(Table::to_string).collect()
    }

    fn document(&self) -> impl Serialize {
        serde_json::json!({ "format": 1, "policies": self.0 })
    }

    fn table(&self) -> Option<Table> {
        let mut table = Table::new(["role", "policy", "passed", "result"]);
        for Verdict { role, name, passed, failure } in &self.0 {
            let result = if failure.is_some() { "FAILED" } else { "ok" };
            table.push(row![role.name(), *name, *passed, result]);
        }
        Some(table)
    }
}

fn describe(Finding { flaw, replay, messages, .. }: &Finding) -> String {
    let replay = replay.as_ref().map(|command| format!("\n  replay it with: {command}"));
    let messages = messages
        .as_ref()
        .map(|table| format!("\nits last messages:\n{table}").replace('\n', "\n  "));
    format!("{flaw}{}{}", replay.unwrap_or_default(), messages.unwrap_or_default())
}

fn replay(path: &Path, args: &Request, cx: &Context) -> Result<Vec<Verdict>, Error> {
    let (scenario, set, seed) = (Some(path.into()), args.set.clone(), args.seed);
    let scenario = cx.load(&ScenarioRequest { scenario, set, seed, ..Default::default() })?;
    let (seed, policies) = (scenario.seed(), scenario.own_policies()?);
    scenario.check_settings_are_used([&policies])?;
    let world = scenario.world(seed)?;
    if let Err(error @ gridweave_core::RunError::Policy(_)) = policies.check(&world) {
        return Err(scenario.run_error(error));
    }
    let flaw = conformance::replay(&world, &policies, seed).err();
    let verdict = |policy: &Policy| {
        let finding = |flaw: &conformance::Flaw| Finding {
            seed,
            flaw: flaw.to_string(),
            scenario: Some(path.to_owned()),
            replay: None,
            messages: None,
        };
        Verdict {
            role: policy.role(),
            name: policy.name(),
            passed: flaw.is_none().into(),
            failure: flaw.as_ref().map(finding),
        }
    };
    Ok(policies.all().iter().filter(|own| policies.uses(own.role(), &world)).map(verdict).collect())
}

/// Checks each named policy, with the other named ones as its partners. In a role for which none is
/// named, every policy is a partner.
fn explore(args: &Request, cx: &Context) -> Result<Vec<Verdict>, Error> {
    let chooser = Chooser::new(&cx.catalog, &args.set, false)?;
    let (mut subjects, mut partners) = (Vec::new(), Vec::new());
    for role in Role::ALL {
        let names = args.policies.of(role);
        let policies = policies_named(&chooser, role, names)?;
        if !names.is_empty() || args.policies.by_role.is_empty() {
            subjects.extend(policies.iter().cloned());
        }
        partners.extend(policies.into_iter().filter(|_| Role::MESSAGING.contains(&role)));
    }
    let taking_part = [&partners[..], &subjects].concat();
    args.set.iter().try_for_each(|set| set.check_is_used(&taking_part))?;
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
    let cancel = cx.cancel.clone().unwrap_or_default();
    let found = cx.pool(args.threads).map("checking", &batches, |&(index, start)| {
        let seeds = (start..start + BATCH).take_while(|&seed| {
            seed < ends[index].load(Ordering::Relaxed) && !cancel.load(Ordering::Relaxed)
        });
        let mut failures =
            seeds.filter_map(|seed| conformance::check(&subjects[index], &partners, seed).err());
        let failure = failures.next()?;
        ends[index].fetch_min(failure.seed(), Ordering::Relaxed);
        Some((index, failure))
    });
    if cancel.load(Ordering::Relaxed) {
        return Err(gridweave_core::RunError::Cancelled.into());
    }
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
            failure: failure.map(|failure| keep(failure, policy.name(), &args.out, cx)),
        }
    };
    Ok(subjects.iter().enumerate().map(verdict).collect())
}

/// With no names, or with `all` among them, it gives every policy of the role.
fn policies_named(chooser: &Chooser, role: Role, names: &[String]) -> Result<Vec<Policy>, Error> {
    let mut names = Vec::from_iter(names.iter().map(|name| name.trim()));
    if names.is_empty() || names.contains(&"all") {
        names.retain(|&name| name != "all");
        names.extend(chooser.catalog.of(role).map(|info| info.name));
    }
    let mut policies = Vec::new();
    for name in names {
        let policy =
            chooser.named(role, name).map_err(|e| Error::input(format!("--{role}: {e}")))?;
        let policy = chooser.assigned(policy)?;
        if !policies.contains(&policy) {
            policies.push(policy);
        }
    }
    Ok(policies)
}

/// Writes a failure's scenario. If that cannot be done it is told as a warning, so that it is not lost.
fn keep(failure: &Failure, name: &str, folder: &Path, cx: &Context) -> Finding {
    let path = folder.join(format!("failure-{name}-{}.toml", failure.seed()));
    let written = output::create_folder(folder)
        .and_then(|()| OutputFile::new(&path, &[])?.write(failure.scenario()))
        .inspect_err(|error| {
            cx.warn([format!("{error}; the scenario is:\n{}", failure.scenario())])
        });
    let program = cx.command_line.first().map_or("gridweave", String::as_str);
    let replay = shlex::try_join([program, "check", &*path.to_string_lossy()]);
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
