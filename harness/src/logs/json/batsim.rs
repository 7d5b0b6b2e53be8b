//! The JSON workloads of the Batsim simulator.
//!
//! A job's runtime is that of its profile. Only delays, and sequences of them, have one: how long
//! the others take depends on a SimGrid platform.

use gridweave_core::{Cores, Site, Span};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::values::{count, number, seconds, text};
use crate::error::Error;
use crate::input::{Fault, quoted};
use crate::logs::collector::{Collector, Entry};
use crate::logs::skipped::Reason;

/// How deep sequences may nest.
const MAX_DEPTH: usize = 32;

/// Whether a key of a profile bears on its runtime.
pub(super) fn is_profile_key(key: &str) -> bool {
    matches!(key, "type" | "delay" | "ret" | "seq" | "repeat" | "nb")
}

/// The jobs wait here for the profiles, which usually follow them.
#[derive(Default)]
pub(super) struct Workload {
    jobs: Vec<Job>,
    profiles: Map<String, Value>,
}

struct Job {
    line: u64,
    id: String,
    profile: String,
    submit: Option<Span>,
    walltime: Option<Span>,
    cores: Option<u64>,
}

impl Workload {
    pub(super) fn set_size(&self, size: &Value, jobs: &mut Collector) {
        let size = count(size, "nb_res").ok().flatten().and_then(|size| u32::try_from(size).ok());
        jobs.metadata.cores =
            size.map(Cores).filter(|size| (Cores(1)..=Site::MAX_CORES).contains(size));
    }

    pub(super) fn set_profiles(&mut self, profiles: Map<String, Value>) {
        self.profiles = profiles;
    }

    pub(super) fn add(
        &mut self,
        line: u64,
        job: &Value,
        jobs: &mut Collector,
    ) -> Result<(), Error> {
        let read = || {
            Ok(Job {
                line,
                id: text(&job["id"]),
                profile: text(&job["profile"]),
                submit: seconds(&job["subtime"], "subtime", 1.0)?,
                walltime: seconds(&job["walltime"], "walltime", 1.0)?,
                cores: count(&job["res"], "res")?,
            })
        };
        read().map(|job| self.jobs.push(job)).or_else(|fault| jobs.reject(line, fault))
    }

    pub(super) fn finish(self, jobs: &mut Collector) -> Result<(), Error> {
        let mut runtimes = Runtimes { profiles: &self.profiles, known: FxHashMap::default() };
        for job in &self.jobs {
            let runtime = match runtimes.of(&job.profile, 0) {
                Ok(run) => run.length,
                Err(cause) => {
                    jobs.skip(job.line, Reason::NoRuntime, Some(cause))?;
                    continue;
                }
            };
            if job.walltime.is_some_and(|walltime| !walltime.is_zero() && runtime > walltime) {
                jobs.remark(
                    "some jobs outlive their walltime: Batsim kills them, but here they run on",
                );
            }
            let entry = Entry {
                id: &job.id,
                submit: job.submit,
                runtime: Some(runtime),
                cores: job.cores,
                estimate: job.walltime,
                ..Entry::default()
            };
            jobs.add(job.line, entry)?;
        }
        Ok(())
    }
}

/// What running a profile comes to.
#[derive(Clone, Copy)]
struct Run {
    length: Span,
    /// Whether it returns other than 0, which ends every sequence that it is in.
    fails: bool,
}

struct Runtimes<'a> {
    profiles: &'a Map<String, Value>,
    known: FxHashMap<String, Result<Run, String>>,
}

impl Runtimes<'_> {
    /// How long a profile takes, or why that cannot be said.
    fn of(&mut self, name: &str, depth: usize) -> Result<Run, String> {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        let runtime = self.work_out(name, depth);
        self.known.insert(name.to_owned(), runtime.clone());
        runtime
    }

    fn work_out(&mut self, name: &str, depth: usize) -> Result<Run, String> {
        let wrong = |cause: &str| format!("the profile {} {cause}", quoted(name));
        let faulty = |fault: Fault| wrong(&format!("has a bad {fault}"));
        let profile =
            self.profiles.get(name).ok_or_else(|| wrong("is not among the `profiles`"))?;
        let kind = text(&profile["type"]);
        let fails = profile["ret"].as_f64().is_some_and(|code| code != 0.0);
        if kind.to_lowercase().starts_with("delay") {
            let delay = seconds(&profile["delay"], "delay", 1.0).map_err(faulty)?;
            return delay
                .map(|length| Run { length, fails })
                .ok_or_else(|| wrong("has no `delay`"));
        }
        let Some(parts) = profile["seq"].as_array() else {
            return Err(wrong(&format!(
                "is of type {}, whose runtime depends on a platform",
                quoted(&kind)
            )));
        };
        if depth == MAX_DEPTH {
            return Err(wrong(&format!("holds itself, or nests beyond the limit of {MAX_DEPTH}")));
        }
        // Batsim 2 and older call it `nb`.
        let key = if profile["repeat"].is_null() { "nb" } else { "repeat" };
        let repeat = number(&profile[key], key).map_err(faulty)?.unwrap_or(1.0);
        let mut once = Span::ZERO;
        for part in parts.iter().filter(|_| repeat > 0.0) {
            let part = self.of(&text(part), depth + 1)?;
            once = (once + part.length).min(Span::LIMIT + Span::from_secs(1));
            if part.fails && once <= Span::LIMIT {
                return Ok(Run { length: once, fails: true });
            }
        }
        Span::try_from_secs_f64(once.as_secs_f64() * repeat)
            .map(|length| Run { length, fails })
            .map_err(|_| wrong("takes over 1,000 years"))
    }
}
