//! `gridweave run`.

mod report;
mod story;

use std::path::PathBuf;

use gridweave_core::{Options, Policies, Role, RunError, Time, World, simulate};

pub use self::report::RunReport;
use self::story::Story;
use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::output::OutputFile;
use crate::render::outputs::Outputs;
use crate::runs::causes::Causes;
use crate::runs::jobs_file;
use crate::runs::message_trace::MessageTrace;
use crate::runs::schedule::Schedule;
use crate::scenario::{RunResults, ScenarioRequest, parse_span};

/// Run one combination of policies
#[derive(Debug, clap::Args)]
pub struct Request {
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
    /// Give --jobs-out a row for every attempt of a job, and not only for its last
    #[arg(long)]
    every_attempt: bool,
    /// Split the waits by their causes, for all jobs and by site, partition, account, user and width
    #[arg(long)]
    causes: bool,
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
    scenario: ScenarioRequest,
    /// Whether the report is to hold a record of each job.
    #[arg(skip)]
    pub keep_jobs: bool,
}

impl Command for Request {
    const NAME: &str = "run";
    type Report = RunReport;

    fn execute(self, cx: &Context) -> Result<Outcome<RunReport>, Error> {
        if self.jobs_out.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(Error::input(
                "--jobs-out needs a file, since results go to standard output",
            ));
        }
        if self.every_attempt && self.jobs_out.is_none() && !self.keep_jobs {
            return Err(Error::input("--every-attempt needs --jobs-out FILE"));
        }
        let scenario = cx.load(&self.scenario)?;
        let policies = scenario.policies(
            self.scheduler.as_deref(),
            self.discovery.as_deref(),
            self.mutex.as_deref(),
        )?;
        scenario.check_settings_are_used([&policies])?;
        let mut outputs = Outputs::new(scenario.inputs());
        let jobs_out = self.jobs_out.as_ref().map(|path| outputs.file(path)).transpose()?;
        let messages_out = self.messages_out.as_ref().map(|path| outputs.file(path)).transpose()?;
        let world = scenario.world(scenario.seed())?;
        self.warn_of_idle_policies(&policies, &world, cx);

        let names = scenario.job_names(&world);
        let mut options = Options::seeded(scenario.seed());
        options.job_names = Some(&names);
        options.record_jobs = jobs_out.is_some() || self.keep_jobs;
        options.explain =
            self.explain.map(|name| story::find(&scenario, &world, &name, cx)).transpose()?;
        options.causes = self.causes || options.explain.is_some();
        (options.trace, options.cancel) = (self.messages, cx.cancel.as_deref());
        let outcome = simulate(&world, &policies, &options);
        let events = match &outcome {
            Ok(outcome) => &outcome.trace[..],
            Err(RunError::Breach(breach)) => &breach.trace,
            Err(_) => &[],
        };
        let trace = MessageTrace { world: &world, events, job_names: &names };
        let traced = messages_out.as_ref().map_or(Ok(()), |file| write_messages(&trace, file));
        let messages = self.messages.filter(|_| messages_out.is_none()).map(|_| trace.table());
        if let Some(table) = messages.as_ref().filter(|_| outcome.is_err()) {
            cx.remark(table);
        }
        let mut outcome = outcome.map_err(|error| scenario.run_error(error))?;
        cx.warn(&outcome.warnings);

        let causes = self.causes.then(|| Causes::of_run(&world, &outcome.records, &outcome.causes));
        let story = options.explain.map(|job| Story::new(&world, job, names(job), &outcome));
        let (schedule, every_attempt) = (Schedule::take(&mut outcome), self.every_attempt);
        let written = jobs_out.map_or(Ok(()), |file| {
            file.write_with(|writer| {
                jobs_file::write(&scenario, &world, &schedule, every_attempt, writer)
            })
        });
        let results = RunResults::new(
            &scenario,
            scenario.load_factor(),
            outcome.metrics,
            scenario.tied_jobs(&world),
        );
        drop(names);
        let report = RunReport {
            results,
            causes,
            story,
            messages,
            scenario,
            policies,
            world,
            schedule,
            every_attempt,
        };
        Ok(Outcome::new(report).failing(written.and(traced).err()))
    }
}

impl Request {
    fn warn_of_idle_policies(&self, policies: &Policies, world: &World, cx: &Context) {
        if self.discovery.is_some() && !policies.uses(Role::Discovery, world) {
            let scheduler = policies.get(Role::Scheduler).name();
            cx.warn([format!(
                "--discovery has no effect, as the scheduler `{scheduler}` uses none"
            )]);
        }
        if self.mutex.is_some() && !policies.uses(Role::Mutex, world) {
            cx.warn(["--mutex has no effect, as no job needs a lock"]);
        }
    }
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

fn one_policy(name: &str) -> Result<String, &'static str> {
    match name == "all" || name.contains(',') {
        true => Err("`run` takes one policy of each role; `compare` takes several"),
        false => Ok(name.to_owned()),
    }
}
