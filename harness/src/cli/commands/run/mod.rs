//! `gridweave run`.

mod story;
mod summary;

use std::path::PathBuf;

use gridweave_core::{Options, Policies, Role, RunError, Time, World, simulate};

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output::{OutputFile, Table};
use crate::runs::jobs_file;
use crate::runs::message_trace::MessageTrace;
use crate::scenario::{RunResults, parse_span};
use story::Story;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Decides where jobs run; `list` shows the policies [default: local]
    #[arg(long, value_name = "NAME", value_parser = one_policy)]
    scheduler: Option<String>,
    /// Finds the sites that could take a job; A+B asks B when A finds nobody [default: the scheduler's own, or directory]
    #[arg(long, value_name = "NAME", value_parser = one_policy)]
    discovery: Option<String>,
    /// Grants locks [default: central]
    #[arg(long, value_name = "NAME", value_parser = one_policy)]
    mutex: Option<String>,
    /// Write a CSV row for each job, in the columns of Batsim, which evalys loads
    #[arg(long, value_name = "FILE")]
    jobs_out: Option<PathBuf>,
    /// Tell what happened to one job, named by its id or as WORKLOAD:ID
    #[arg(long, value_name = "JOB")]
    explain: Option<String>,
    /// Show the messages and the changes of links in this window, as in 1h..2h, ..90m or all
    #[arg(long, value_name = "FROM..UNTIL", value_parser = window)]
    messages: Option<(Time, Time)>,
    /// Write them to this file instead: for Perfetto if it ends in .json, and else as text
    #[arg(long, value_name = "FILE", requires = "messages")]
    messages_out: Option<PathBuf>,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    if args.jobs_out.as_ref().is_some_and(|path| path.as_os_str() == "-") {
        return Err(Error::input("--jobs-out needs a file, since results go to standard output"));
    }
    let scenario = args.scenario.load()?;
    let policies = scenario.policies(
        args.scheduler.as_deref(),
        args.discovery.as_deref(),
        args.mutex.as_deref(),
    )?;
    scenario.check_settings_are_used([&policies])?;
    let jobs_out = args.jobs_out.as_ref().map(|path| OutputFile::new(path, scenario.inputs()));
    let jobs_out = jobs_out.transpose()?;
    let messages_out = args
        .messages_out
        .as_ref()
        .map(|path| OutputFile::new(path, scenario.inputs()))
        .transpose()?;
    let world = scenario.world(scenario.seed())?;
    warn_of_idle_policies(&args, &policies, &world);

    let names = scenario.job_names(&world);
    let mut options = Options::seeded(scenario.seed());
    options.job_names = Some(&names);
    options.record_jobs = jobs_out.is_some();
    options.explain = args.explain.map(|name| story::find(&scenario, &world, &name)).transpose()?;
    let cancel = console::cancel_flag();
    (options.trace, options.cancel) = (args.messages, cancel.as_deref());
    let outcome = simulate(&world, &policies, &options);
    let events = match &outcome {
        Ok(outcome) => &outcome.trace[..],
        Err(RunError::Breach(breach)) => &breach.trace,
        Err(_) => &[],
    };
    let trace = MessageTrace { world: &world, events, job_names: &names };
    let traced = messages_out.as_ref().map_or(Ok(()), |file| write_messages(&trace, file));
    let messages = args.messages.filter(|_| messages_out.is_none()).map(|_| trace.table());
    if let Some(table) = messages.as_ref().filter(|_| outcome.is_err()) {
        console::note(table);
    }
    let outcome = outcome.map_err(|error| scenario.run_error(error))?;
    outcome.warnings.iter().for_each(console::warn);

    // The results are printed even if this fails.
    let written = jobs_out.map_or(Ok(()), |file| {
        file.write_with(|writer| {
            jobs_file::write(&scenario, &world, (outcome.records, outcome.allocations), writer)
        })
    });
    let results = RunResults::new(&scenario, scenario.load_factor(), outcome.metrics);
    let story = options.explain.map(|job| Story::new(&world, job, names(job), &outcome.story));
    match (format, story) {
        (Format::Table | Format::Csv, None) if let Some(table) = &messages => {
            console::print_table(table, format)
        }
        (Format::Table, None) => {
            console::print(summary::page(&scenario, &policies, &world, &results))
        }
        (Format::Table, Some(story)) => console::print(story),
        (Format::Csv, None) => console::print_table(&summary::rows(&results), format),
        (Format::Csv, Some(story)) => console::print_table(&story.steps, format),
        (Format::Json, story) => {
            console::print_json(&Explained { results, story, trace: messages })
        }
    }?;
    written.and(traced)
}

fn write_messages(trace: &MessageTrace<'_>, file: &OutputFile) -> Result<(), Error> {
    match file.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
        true => file.write(trace.perfetto().to_string()),
        false => file.write(format!("{}\n", trace.table())),
    }
}

fn window(text: &str) -> Result<(Time, Time), String> {
    let (from, until) = if text == "all" { Some(("", "")) } else { text.split_once("..") }
        .ok_or("must look like 1h..2h")?;
    let time = |text: &str, open| {
        if text.is_empty() { Ok(open) } else { parse_span(text).map(|span| Time::ZERO + span) }
    };
    let window = (time(from, Time::ZERO)?, time(until, Time::NEVER)?);
    if window.0 < window.1 { Ok(window) } else { Err("must end after it begins".into()) }
}

#[derive(serde::Serialize)]
struct Explained {
    #[serde(flatten)]
    results: RunResults,
    #[serde(skip_serializing_if = "Option::is_none")]
    story: Option<Story>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Table>,
}

fn one_policy(name: &str) -> Result<String, &'static str> {
    match name == "all" || name.contains(',') {
        true => Err("`run` takes one policy of each role; `compare` takes several"),
        false => Ok(name.to_owned()),
    }
}

fn warn_of_idle_policies(args: &Args, policies: &Policies, world: &World) {
    if args.discovery.is_some() && !policies.uses(Role::Discovery, world) {
        let scheduler = policies.get(Role::Scheduler).name();
        console::warn(format!(
            "--discovery has no effect, as the scheduler `{scheduler}` uses none"
        ));
    }
    if args.mutex.is_some() && !policies.uses(Role::Mutex, world) {
        console::warn("--mutex has no effect, as no job needs a lock");
    }
}
