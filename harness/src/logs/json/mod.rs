//! Logs in JSON. `sacct --json` and Batsim both list their `jobs`, which are read one at a time.

mod batsim;
mod slurm;
mod source;
mod values;

use std::fmt;
use std::io::ErrorKind;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::collector::Collector;
use super::log::Kind;
use super::options::ReadOptions;
use super::sacct::{Allocations, SACCT};
use crate::error::Error;
use crate::input::{Fault, Text, quoted, unreadable};
use source::{Object, Position, Source};

const BATSIM: Kind = Kind("Batsim");

/// Whether the file is JSON, perhaps below a prompt or a title.
pub(super) fn is_log(sample: &str, _: &ReadOptions) -> bool {
    lines_above(sample).is_some()
}

fn lines_above(sample: &str) -> Option<usize> {
    let lines = sample.lines().map(|line| line.as_bytes().trim_ascii()).enumerate();
    let mut lines = lines.filter(|(_, line)| !line.is_empty()).take(4);
    let is_start = |line: &[u8]| matches!(line, [b'{', rest @ ..] if matches!(rest.trim_ascii(), [] | [b'"' | b'}', ..]));
    lines.find(|(_, line)| is_start(line)).map(|(index, _)| index)
}

pub(super) fn read(mut text: Text, jobs: &mut Collector) -> Result<Kind, Error> {
    let above = lines_above(text.sample()).unwrap_or(0);
    text.skip_lines(above)?;
    let position = &Position::at_line(above as u64 + 1);
    let mut source = Source { bytes: text.into_bytes(), position };
    let (slurm, batsim) = Default::default();
    let mut log =
        Contents { jobs, position, kind: None, has_jobs: false, slurm, batsim, failure: None };
    // The outputs of several commands may have been joined.
    while source.seek_object().map_err(|cause| unreadable(&log.jobs.name, &cause))? {
        if log.kind == Some(BATSIM) {
            let cause = "a second workload starts here: give each as a file of its own";
            return Err(log.jobs.error_at(position.line.get(), cause));
        }
        let mut parser = serde_json::Deserializer::from_reader(&mut source);
        serde::Deserializer::deserialize_map(&mut parser, &mut log)
            .map_err(|error| log.explain(error))?;
    }
    match log.kind.filter(|_| log.has_jobs) {
        Some(BATSIM) => log.batsim.finish(log.jobs).map(|()| BATSIM),
        Some(_) => Ok(log.slurm.finish(log.jobs)),
        None => Err(Error::input(format!(
            "{}: this JSON has no `jobs` like those of `sacct --json` or of a Batsim workload",
            log.jobs.name
        ))),
    }
}

/// What has been read so far.
struct Contents<'a> {
    jobs: &'a mut Collector,
    position: &'a Position,
    kind: Option<Kind>,
    has_jobs: bool,
    slurm: Allocations,
    batsim: batsim::Workload,
    failure: Option<Error>,
}

impl Contents<'_> {
    /// Why the parser stopped.
    fn explain(&mut self, error: serde_json::Error) -> Error {
        let message = error.to_string();
        let cause = match message.rsplit_once(" at line ") {
            _ if error.io_error_kind() == Some(ErrorKind::FileTooLarge) => {
                let cause = "a job or another value is longer than the limit of 4 MiB";
                return self.jobs.error_at(self.position.line.get(), cause);
            }
            _ if error.is_io() => return unreadable(&self.jobs.name, &error.into()),
            _ if error.is_eof() => "the file is cut off: copy or export it again",
            parts => parts.map_or(&*message, |(cause, _)| cause),
        };
        let cause = format!("not valid JSON: {}", quoted(cause));
        self.failure.take().unwrap_or_else(|| self.jobs.error_at(self.position.line.get(), &cause))
    }

    fn add(&mut self, line: u64, job: Value) -> Result<(), Error> {
        if job.get("subtime").or(job.get("profile")).is_some() {
            self.kind = Some(BATSIM);
            self.batsim.add(line, &job, self.jobs)
        } else if job["time"].is_object() {
            self.kind = Some(SACCT);
            slurm::add(line, &job, &mut self.slurm, self.jobs)
        } else {
            let cause = "the job has neither Batsim's `subtime` nor sacct's `time`";
            self.jobs.reject(line, Fault::Bad(cause.into()))
        }
    }
}

impl<'de> Visitor<'de> for &mut Contents<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of jobs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            self.position.begin_value();
            match key.as_str() {
                "jobs" => entries.next_value_seed(&mut *self)?,
                "nb_res" => self.batsim.set_size(&entries.next_value()?, self.jobs),
                "profiles" => {
                    self.kind = Some(BATSIM);
                    self.batsim.set_profiles(entries.next_value_seed(Profiles(self.position))?);
                }
                "errors" => {
                    self.kind.get_or_insert(SACCT);
                    if let Some(error) = entries.next_value::<Value>()?.get(0) {
                        let error = error.get("description").unwrap_or(error).to_string();
                        self.jobs.remark(format!("sacct reported an error: {}", quoted(&error)));
                    }
                }
                _ => self.position.skip(&mut entries)?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.has_jobs = true;
        // Steps are most of what sacct writes, and are not kept.
        while let Some((line, job)) =
            items.next_element_seed(Object(self.position, |key| key != "steps"))?
        {
            if let Err(failure) = self.add(line, job) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Contents<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

/// Reads Batsim's profiles, without the matrices that some have.
struct Profiles<'a>(&'a Position);

impl<'de> DeserializeSeed<'de> for Profiles<'_> {
    type Value = Map<String, Value>;

    fn deserialize<D: de::Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Profiles<'_> {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("profiles by their names")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut profiles = Map::new();
        while let Some(name) = entries.next_key()? {
            profiles
                .insert(name, entries.next_value_seed(Object(self.0, batsim::is_profile_key))?.1);
        }
        Ok(profiles)
    }
}
