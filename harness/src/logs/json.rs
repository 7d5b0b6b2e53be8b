//! Logs in JSON. `sacct --json` and Batsim both list their `jobs`, which are read one at a time.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};

use gridweave_core::Span;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::collector::Collector;
use super::log::Kind;
use super::{batsim, sacct};
use crate::error::Error;
use crate::input::{Fault, Text, quoted};

/// Whether the file is JSON, perhaps below a prompt or a title.
pub(super) fn opens(sample: &str) -> bool {
    lines_above(sample).is_some()
}

fn lines_above(sample: &str) -> Option<usize> {
    let lines = sample.lines().map(|line| line.as_bytes().trim_ascii()).enumerate();
    let mut lines = lines.filter(|(_, line)| !line.is_empty()).take(4);
    let is_start = |line: &[u8]| matches!(line, [b'{', rest @ ..] if matches!(rest.trim_ascii(), [] | [b'"' | b'}', ..]));
    lines.find(|(_, line)| is_start(line)).map(|(index, _)| index)
}

pub(super) fn read(mut text: Text, jobs: &mut Collector<'_>) -> Result<Kind, Error> {
    let above = lines_above(text.sample()).unwrap_or(0);
    text.skip_lines(above)?;
    let line = Cell::new(above as u64 + 1);
    let mut source = Source { text, piece: Vec::new(), at: 0, line: &line, failure: None };
    let mut log = Contents {
        jobs,
        line: &line,
        kind: None,
        has_jobs: false,
        slurm: sacct::Allocations::default(),
        batsim: batsim::Workload::default(),
        failure: None,
    };
    // The outputs of several commands may have been joined.
    loop {
        let parsed = serde::Deserializer::deserialize_map(
            &mut serde_json::Deserializer::from_reader(&mut source),
            &mut log,
        );
        if let Some(failure) = source.failure.take().or(log.failure.take()) {
            return Err(failure);
        }
        if let Err(error) = parsed {
            let message = error.to_string();
            let cause = match message.rsplit_once(" at line ") {
                _ if error.is_eof() => "the file is cut off: copy or export it again",
                Some((cause, _)) => cause,
                None => &message,
            };
            return Err(source
                .text
                .error_at(line.get(), format!("not valid JSON: {}", quoted(cause))));
        }
        if !source.seek_object()? {
            break;
        }
        if log.kind == Some(Kind::Batsim) {
            return Err(source.text.error_at(
                line.get(),
                "a second workload starts here: give each as a file of its own",
            ));
        }
    }
    match log.kind.filter(|_| log.has_jobs) {
        Some(Kind::Batsim) => log.batsim.finish(log.jobs).map(|()| Kind::Batsim),
        Some(kind) => {
            log.slurm.finish(log.jobs);
            Ok(kind)
        }
        None => Err(source
            .text
            .error("this JSON has no `jobs` like those of `sacct --json` or of a Batsim workload")),
    }
}

/// The file, with the number of the line that is being read.
struct Source<'a> {
    text: Text,
    piece: Vec<u8>,
    at: usize,
    line: &'a Cell<u64>,
    failure: Option<Error>,
}

impl Source<'_> {
    /// Tells whether there is anything left to read.
    fn fill(&mut self) -> Result<bool, Error> {
        if self.at == self.piece.len() {
            self.text.next_chunk()?.as_bytes().clone_into(&mut self.piece);
            self.at = 0;
        }
        Ok(!self.piece.is_empty())
    }

    #[inline]
    fn take_byte(&mut self) -> u8 {
        let byte = self.piece[self.at];
        self.at += 1;
        self.line.set(self.line.get() + u64::from(byte == b'\n'));
        byte
    }

    /// Goes to the next `{`, and tells whether there is one.
    fn seek_object(&mut self) -> Result<bool, Error> {
        while self.fill()? {
            if self.piece[self.at] == b'{' {
                return Ok(true);
            }
            self.take_byte();
        }
        Ok(false)
    }
}

impl Read for Source<'_> {
    #[inline]
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        match (self.fill(), into) {
            // The parser asks for one byte at a time.
            (Ok(true), [byte, ..]) => {
                *byte = self.take_byte();
                Ok(1)
            }
            (filled, _) => {
                self.failure = filled.err();
                Ok(0)
            }
        }
    }
}

/// What has been read so far.
struct Contents<'a, 'o> {
    jobs: &'a mut Collector<'o>,
    line: &'a Cell<u64>,
    kind: Option<Kind>,
    has_jobs: bool,
    slurm: sacct::Allocations,
    batsim: batsim::Workload,
    failure: Option<Error>,
}

impl Contents<'_, '_> {
    fn add(&mut self, line: u64, job: Value) -> Result<(), Error> {
        if job.get("subtime").or(job.get("profile")).is_some() {
            self.kind = Some(Kind::Batsim);
            self.batsim.add(line, &job, self.jobs)
        } else if job["time"].is_object() {
            self.kind = Some(Kind::Sacct);
            sacct::add_json(line, &job, &mut self.slurm, self.jobs)
        } else {
            let cause = "the job has neither Batsim's `subtime` nor sacct's `time`";
            self.jobs.reject(line, Fault::Bad(cause.into()))
        }
    }
}

impl<'de> Visitor<'de> for &mut Contents<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of jobs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "jobs" => entries.next_value_seed(&mut *self)?,
                "nb_res" => self.batsim.set_size(&entries.next_value()?, self.jobs),
                "profiles" => {
                    self.kind = Some(Kind::Batsim);
                    self.batsim.set_profiles(entries.next_value()?);
                }
                "errors" => {
                    self.kind.get_or_insert(Kind::Sacct);
                    if let Some(error) = entries.next_value::<Value>()?.get(0) {
                        let error = error.get("description").unwrap_or(error).to_string();
                        self.jobs.remark(format!("sacct reported an error: {}", quoted(&error)));
                    }
                }
                _ => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.has_jobs = true;
        while let Some((line, job)) = items.next_element_seed(Job(self.line))? {
            if let Err(failure) = self.add(line, job) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Contents<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

/// Reads one job, with the line on which it starts.
struct Job<'a>(&'a Cell<u64>);

impl<'de> DeserializeSeed<'de> for Job<'_> {
    type Value = (u64, Value);

    fn deserialize<D: de::Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Self::Value, D::Error> {
        /// Steps are most of what sacct writes, and are not kept.
        #[derive(Deserialize)]
        #[serde(expecting = "a job")]
        struct WithoutSteps {
            #[serde(default, rename = "steps")]
            _steps: IgnoredAny,
            #[serde(flatten)]
            rest: Map<String, Value>,
        }
        let line = self.0.get();
        WithoutSteps::deserialize(deserializer).map(|job| (line, job.rest.into()))
    }
}

/// A string, or a number. Anything else is empty.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

/// A number, perhaps in quotes, that is called `key`. Null and negative numbers are missing values.
pub(super) fn number(value: &Value, key: &str) -> Result<Option<f64>, Fault> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    match number.filter(|number| number.is_finite()) {
        Some(number) => Ok(Some(number).filter(|&number| number >= 0.0)),
        None if value.is_null() => Ok(None),
        None => Err(Fault::Bad(format!("{key}: {} is not a number", quoted(&value.to_string())))),
    }
}

/// A number of cores.
pub(super) fn count(value: &Value, key: &str) -> Result<Option<u64>, Fault> {
    match number(value, key)? {
        Some(count) if count.fract() != 0.0 => {
            Err(Fault::Bad(format!("{key}: {count} is not a whole number")))
        }
        count => Ok(count.map(|count| count as u64)),
    }
}

/// A number of units of `unit` seconds.
pub(super) fn seconds(value: &Value, key: &str, unit: f64) -> Result<Option<Span>, Fault> {
    let span = number(value, key)?.map(|number| Span::try_from_secs_f64(number * unit));
    span.transpose().map_err(|cause| Fault::Bad(format!("{key}: {cause}")))
}
