//! The accounting logs of PBS Pro, OpenPBS and Torque.
//!
//! A job's life is a series of records. `S` starts a run, `R` ends one that will be repeated, and
//! `E` ends the last.

mod phases;
mod record;
mod resources;

use std::path::Path;

use gridweave_core::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::{DECADE, is_unset, ran, waited};
use super::collector::{Collector, Entry};
use super::conditions::{Conditions, eligible};
use super::log::Kind;
use super::options::ReadOptions;
use super::skipped::Reason;
use crate::error::Error;
use crate::input::{Fault, Text, quoted};
use crate::output::printable;
use phases::{History, Phase};
use record::{Attributes, Record};

pub(super) fn is_log(sample: &str, _: &ReadOptions) -> bool {
    let is_sound = |record: Record<'_>| record.written().is_some() && record.message.contains('=');
    let mut lines = sample.lines().take(200);
    // A table may start with a date and a letter too, but it has more cells.
    lines.any(|line| {
        Record::of(line).is_some_and(is_sound)
            && line.matches(';').count() < line.matches('=').count() + 3
    })
}

pub(super) fn read(text: Text, jobs: &mut Collector) -> Result<Kind, Error> {
    let mut server = Server::default();
    server.read(text, jobs)?;
    server.finish(jobs)
}

/// Reads the daily files of a folder, whose names are their dates, as one log.
pub(super) fn read_folder(folder: &Path, jobs: &mut Collector) -> Result<Kind, Error> {
    let name = folder.display().to_string();
    let error = |cause: &str| Error::input(format!("{}: {cause}", printable(&name)));
    let paths =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> =
        paths.map_err(|cause| error(&format!("cannot read the folder: {cause}")))?;
    paths.retain(|path| {
        path.is_file()
            && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    let (mut server, mut others) = (Server::default(), Vec::new());
    for path in paths {
        let text = Text::open_as(&path, jobs.options.encoding.as_deref())?;
        // A quiet day may have only records without attributes, such as that of a resumption.
        let is_quiet =
            text.sample().lines().all(|line| line.trim().is_empty() || Record::of(line).is_some());
        if is_log(text.sample(), &jobs.options) || (server.lines_read > 0 && is_quiet) {
            jobs.lines.begin_file(server.lines_read, text.name());
            jobs.metadata.files.push(path);
            server.read(text, jobs)?;
        } else if !is_quiet {
            others.push(path.file_name().unwrap_or_default().display().to_string());
        }
    }
    if server.lines_read == 0 {
        return Err(error("this is a folder, and holds no PBS accounting: name a file in it"));
    }
    if let [first, rest @ ..] = &others[..] {
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        jobs.remark(format!("left out, as no PBS accounting: {}{more}", quoted(first)));
    }
    server.finish(jobs)
}

/// What the records so far show.
#[derive(Default)]
struct Server {
    lines_read: u64,
    /// The `S` record of each job that is running, and its line.
    running: FxHashMap<String, (u64, String)>,
    /// What has happened to the running jobs that were suspended or gave nodes back.
    histories: FxHashMap<String, History>,
    /// When each job that has been put back in the queue was.
    requeued: FxHashMap<String, Span>,
    /// The id and the start of each run, since a record may be written twice.
    seen: FxHashSet<(String, Option<Span>)>,
}

impl Server {
    fn read(&mut self, mut text: Text, jobs: &mut Collector) -> Result<(), Error> {
        let mut has_begun = false;
        while let Some(line) = text.next_line()? {
            self.lines_read += 1;
            let Some(record) = Record::of(line.text) else {
                // What is above the first record is a title or a prompt.
                if has_begun
                    && line.text.contains(char::is_alphanumeric)
                    && !line.text.starts_with('#')
                {
                    jobs.reject(
                        self.lines_read,
                        Fault::Bad("this is no accounting record".into()),
                    )?;
                }
                continue;
            };
            has_begun = true;
            match record.kind {
                "S" if !record.id.contains("[]") => {
                    self.histories.remove(record.id);
                    self.running.insert(record.id.into(), (self.lines_read, line.text.into()));
                }
                "z" | "r" | "u" | "c" | "e" => {
                    self.histories.entry(record.id.into()).or_default().note(record)
                }
                "A" => drop(self.running.remove(record.id)),
                // PBS Pro ends an array with a record of its own, after those of its tasks.
                "E" | "R" if record.id.contains("[]") => jobs.skip(
                    self.lines_read,
                    Reason::Totals,
                    Some("the record of a whole array".into()),
                )?,
                "E" | "R" => self.end_run(record, jobs)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn end_run(&mut self, record: Record<'_>, jobs: &mut Collector) -> Result<(), Error> {
        let started = self.running.remove(record.id);
        // Torque's `R` may be bare. The run is then the one of `S`, and lasts until now.
        let start = started.as_ref().and_then(|(_, line)| Record::of(line));
        let start = start.filter(|_| record.kind == "R" && !record.message.contains("start="));
        let length = start.and_then(|start| {
            let length = record.written()?.duration_since(start.written()?);
            Some(Span::from_secs(length.as_secs().try_into().ok()?))
        });
        let job = Attributes::of(start.unwrap_or(record).message);
        let history = self.histories.remove(record.id);
        let entry = match self.entry(record, &job, length) {
            Ok(Ok(entry)) => entry,
            Ok(Err(reason)) => return jobs.skip(self.lines_read, reason, None),
            Err(fault) => return jobs.reject(self.lines_read, fault),
        };
        let requirements = resources::requirements(&job, &mut jobs.requirements);
        let entry = Entry { requirements, ..entry };
        match history.zip(entry.runtime) {
            Some((history, length)) => {
                let used = job.duration("resources_used.walltime").unwrap_or_default();
                let mut phases = history.phases(record, length, used).into_iter().enumerate();
                phases
                    .try_for_each(|(index, phase)| self.add_phase(&entry, &phase, index == 0, jobs))
            }
            None => jobs.add(self.lines_read, entry),
        }
    }

    /// Each phase is a job. A later one comes as it begins, and so has not waited.
    fn add_phase(
        &self,
        run: &Entry<'_>,
        phase: &Phase<'_>,
        is_first: bool,
        jobs: &mut Collector,
    ) -> Result<(), Error> {
        let mut entry = Entry { runtime: Some(phase.runtime), ..run.clone() };
        if let Some(held) = phase.message.map(Attributes::of)
            && let Ok(cores @ 1..) = resources::cores(&held)
        {
            entry.cores = Some(cores);
            entry.requirements = resources::requirements(&held, &mut jobs.requirements);
        }
        if !is_first {
            entry.submit =
                run.submit.map(|submit| submit + run.wait.unwrap_or_default() + phase.offset);
            entry.estimate = run.estimate.map(|limit| limit - phase.offset);
            (entry.wait, entry.conditions) = (Some(Span::ZERO), None);
        }
        jobs.add(self.lines_read, entry)
    }

    /// The run that `record` ends, or why there was none.
    fn entry<'a>(
        &mut self,
        record: Record<'a>,
        job: &Attributes<'a>,
        length: Option<Span>,
    ) -> Result<Result<Entry<'a>, Reason>, Fault> {
        let (start, used) = (job.instant("start")?, job.duration("resources_used.walltime")?);
        if start.is_none() && used.is_none_or(Span::is_zero) {
            return Ok(Err(Reason::NeverStarted));
        }
        let created = job.instant("ctime")?.or(job.instant("qtime")?);
        let start = start.filter(|&start| !created.is_some_and(|created| is_unset(start, created)));
        let runtime = ran(start, job.instant("end")?).unwrap_or_default().or(length).or(used);
        if start.is_none() && runtime.is_none_or(|runtime| runtime > DECADE) {
            return Ok(Err(Reason::StrayTime));
        }
        let (cores, estimate) = (resources::cores(job)?, job.duration("Resource_List.walltime")?);
        if !self.seen.insert((record.id.into(), start)) {
            return Ok(Err(Reason::Duplicate));
        }
        let requeued = self.requeued.remove(record.id).filter(|&at| Some(at) <= start);
        if let ("R", Some((start, runtime))) = (record.kind, start.zip(runtime)) {
            self.requeued.insert(record.id.into(), start + runtime);
        }
        let submit = requeued.or(created);
        let eligible = eligible(job.instant("etime").unwrap_or_default(), submit);
        let (id, server) = record.id.split_once('.').unwrap_or((record.id, ""));
        let host = server.split('.').next().filter(|host| host.parse::<u8>().is_err());
        Ok(Ok(Entry {
            id,
            submit,
            runtime,
            cores: Some(cores),
            estimate,
            wait: waited(submit, start),
            site: host.unwrap_or(server),
            partition: job.text("queue").unwrap_or_default(),
            user: job.text("user").unwrap_or_default(),
            conditions: Conditions {
                eligible,
                is_held: eligible.is_some(),
                ..Conditions::default()
            }
            .if_any(),
            ..Entry::default()
        }))
    }

    fn finish(self, jobs: &mut Collector) -> Result<Kind, Error> {
        jobs.dated = true;
        self.running.values().try_for_each(|&(line, _)| jobs.skip(line, Reason::Running, None))?;
        Ok(Kind("PBS"))
    }
}
