//! SWF and GWF, the formats of the Parallel and the Grid Workloads Archives.
//!
//! GWF extends SWF: their first 16 fields mean the same, and -1 stands for a missing value.

use std::collections::BTreeMap;

use gridweave_core::{Cores, Memory, Request, Site, Span};
use rustc_hash::FxHashMap;

use super::clock::span;
use super::collector::{Collector, Entry};
use super::fields::{Fields, digits};
use super::log::Kind;
use super::options::ReadOptions;
use super::requirements::{Requirements, RequirementsId, memory, name};
use super::skipped::Reason;
use crate::error::Error;
use crate::input::{Fault, Notation, Text};

const SWF_FIELDS: usize = 18;
const GWF_FIELDS: usize = 29;

// Counted from 0; the formats' own documents count from 1.
const ID: usize = 0;
const SUBMIT: usize = 1;
const WAIT: usize = 2;
const RUNTIME: usize = 3;
const ALLOCATED: usize = 4;
const REQUESTED: usize = 7;
const ESTIMATE: usize = 8;
const MEMORY: usize = 9;
const STATUS: usize = 10;
const USER: usize = 11;
const GROUP: usize = 12;
const QUEUE: usize = 14;
const PARTITION: usize = 15;
const ORIGIN: usize = 16;

/// How many fields the rows of a file have. Some logs add their own after the standard ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shape(usize);

impl Shape {
    /// The commonest shape among the first rows, if they are an archive's.
    fn of(sample: &str) -> Option<Self> {
        let (mut fields, mut votes) = (Fields::new(), BTreeMap::new());
        for line in sample.lines().filter(|line| !is_remark(line)).take(200) {
            fields.split_at_tabs(line.trim_ascii_end());
            if fields.len() < GWF_FIELDS {
                fields.split_at_blanks(line);
            }
            let is_number =
                |index| fields.get(line, index).replace(',', ".").parse::<f64>().is_ok();
            if fields.len() >= SWF_FIELDS && (SUBMIT..=ALLOCATED).all(is_number) {
                let length = (SWF_FIELDS..fields.len()).find(|&at| is_remark(fields.get(line, at)));
                let length = if fields.len() >= GWF_FIELDS { None } else { length };
                *votes.entry(Self(length.unwrap_or(fields.len()))).or_insert(0) += 1;
            }
        }
        votes.into_iter().rev().max_by_key(|&(_, count)| count).map(|(shape, _)| shape)
    }

    fn is_gwf(self) -> bool {
        self.0 >= GWF_FIELDS
    }

    /// Splits `line`, and tells whether it has this shape. A remark may follow the last field.
    #[inline]
    fn split(self, line: &str, fields: &mut Fields) -> bool {
        let fits = |fields: &Fields| {
            fields.len() == self.0 || (fields.len() > self.0 && is_remark(fields.get(line, self.0)))
        };
        if self.is_gwf() {
            fields.split_at_tabs(line);
            if fits(fields) {
                return true;
            }
        }
        fields.split_at_blanks(line);
        fits(fields)
    }
}

fn is_remark(text: &str) -> bool {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).as_bytes();
    matches!(text.trim_ascii_start(), [] | [b';' | b'#' | b'`' | 0 | 0x1a, ..])
}

pub(super) fn is_log(sample: &str, options: &ReadOptions) -> bool {
    options.columns.is_empty() && Shape::of(sample).is_some()
}

pub(super) fn read(mut text: Text, jobs: &mut Collector) -> Result<Kind, Error> {
    let shape = Shape::of(text.sample()).unwrap_or(Shape(SWF_FIELDS));
    let notation = Notation::new(&[], ' ');
    let (mut fields, mut header, mut begun) = (Fields::new(), Header::default(), false);
    let (mut parts, mut last_request) = (Parts::default(), None);
    while let Some(line) = text.next_line()? {
        let fits = shape.split(line.text, &mut fields);
        let first = if fields.len() > 0 { fields.get(line.text, 0) } else { "" };
        let is_numbered = first.as_bytes().first().is_some_and(u8::is_ascii_digit);
        if !is_numbered && is_remark(line.text) {
            header.note(line.text, line.number, begun, jobs)?;
            continue;
        }
        let row = Row { line: line.text, fields: &fields, notation: &notation };
        let entry = match fits {
            true => row.entry(shape),
            false => {
                Err(Fault::Bad(format!("{} fields where rows have {}", fields.len(), shape.0)))
            }
        };
        match entry {
            Ok(mut entry) => {
                entry.submit = entry.submit.map(|submit| submit + header.shift);
                entry.requirements = row.requirements(&mut last_request, jobs);
                match row.text(STATUS) {
                    status @ ("2" | "3" | "4") if !shape.is_gwf() => {
                        parts.add(line.number, entry, status == "2", header.has_summaries, jobs)?;
                    }
                    _ => jobs.add(line.number, entry)?,
                }
            }
            // A title, a prompt or the names of the columns.
            Err(_) if !begun && !is_numbered => continue,
            Err(fault) => jobs.reject(line.number, fault)?,
        }
        begun = true;
    }
    jobs.metadata.is_anonymous = true;
    Ok(Kind(if shape.is_gwf() { "GWF" } else { "SWF" }))
}

/// The jobs that were preempted, and have a row for each part: of status 2, and 3 or 4 for the last.
#[derive(Default)]
struct Parts {
    /// The position and the runtime so far of each job that has more parts to come.
    open: FxHashMap<String, (usize, Span)>,
}

impl Parts {
    #[cold]
    fn add(
        &mut self,
        line: u64,
        part: Entry<'_>,
        goes_on: bool,
        has_summaries: bool,
        jobs: &mut Collector,
    ) -> Result<(), Error> {
        let (id, runtime) = (part.id, part.runtime.unwrap_or_default());
        let job = match self.open.remove(id) {
            Some((position, so_far)) => {
                let whole = (so_far + runtime).min(Span::LIMIT);
                jobs.amend(position, None, whole);
                jobs.skip(line, Reason::Part, None).map(|()| Some((position, whole)))?
            }
            None if has_summaries || jobs.last_id_is(id) => {
                return jobs.skip(line, Reason::Part, None);
            }
            None => jobs.add_placed(line, part)?.map(|position| (position, runtime)),
        };
        self.open.extend(job.filter(|_| goes_on && !id.is_empty()).map(|job| (id.to_owned(), job)));
        Ok(())
    }
}

/// Reads the comments that mean something.
#[derive(Default)]
struct Header {
    /// How much later than the first header's the zero of the current rows is, in joined logs.
    shift: Span,
    /// Whether a preempted job has a row for the whole besides those of its parts.
    has_summaries: bool,
}

impl Header {
    fn note(
        &mut self,
        comment: &str,
        line: u64,
        begun: bool,
        jobs: &mut Collector,
    ) -> Result<(), Error> {
        let Some((key, value)) = comment.split_once(':') else { return Ok(()) };
        let mut words = value.split_whitespace();
        let Some(first) = words.next() else { return Ok(()) };
        let number = digits(first);
        let cores = number.filter(|count| (1..=Site::MAX_CORES.0.into()).contains(count));
        let cores = cores.map(|count| Cores(count as u32));
        match key.trim_matches([';', '#', ' ', '\t']).to_ascii_lowercase().as_str() {
            "preemption" => self.has_summaries = first.eq_ignore_ascii_case("double"),
            "maxprocs" => jobs.metadata.cores = cores.or(jobs.metadata.cores),
            "maxnodes" => jobs.metadata.cores = jobs.metadata.cores.or(cores),
            "unixstarttime" => match (number.map(Span::from_secs), jobs.metadata.epoch) {
                (Some(start), Some(epoch)) if begun && start >= epoch => self.shift = start - epoch,
                (Some(_), Some(_)) if begun => {
                    let cause = "an earlier log starts here: give each log as a file of its own";
                    return jobs.reject(line, Fault::Ambiguous(cause.into()));
                }
                (start, _) => jobs.metadata.epoch = start.filter(|start| !start.is_zero()),
            },
            "partition" if number.is_some() => {
                // A description of several words is no name.
                if let (Some(title), None) = (words.next(), words.next())
                    && digits(title).is_none()
                {
                    jobs.name_partition(first, title);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

struct Row<'a, 'r> {
    line: &'a str,
    fields: &'r Fields,
    notation: &'r Notation,
}

impl<'a> Row<'a, '_> {
    #[inline]
    fn entry(&self, shape: Shape) -> Result<Entry<'a>, Fault> {
        let partition = self.text(PARTITION);
        Ok(Entry {
            id: self.text(ID),
            submit: self.seconds(SUBMIT)?,
            runtime: self.seconds(RUNTIME)?,
            cores: match self.count(REQUESTED)? {
                None | Some(0) => self.count(ALLOCATED)?,
                requested => requested,
            },
            estimate: self.seconds(ESTIMATE)?,
            wait: self.seconds(WAIT)?,
            site: if shape.is_gwf() { self.text(ORIGIN) } else { partition },
            partition,
            user: self.text(USER),
            ..Entry::default()
        })
    }

    /// What the job asked for. `last` has the fields of the row before, which most rows repeat.
    #[inline]
    fn requirements(
        &self,
        last: &mut Option<(String, RequirementsId)>,
        jobs: &mut Collector,
    ) -> RequirementsId {
        let fields = self.fields.stretch(self.line, MEMORY, QUEUE);
        match last {
            Some((known, id)) if known == fields => *id,
            _ => {
                let id = self.intern_requirements(jobs);
                let (known, last_id) = last.get_or_insert_default();
                fields.clone_into(known);
                *last_id = id;
                id
            }
        }
    }

    #[inline(never)]
    fn intern_requirements(&self, jobs: &mut Collector) -> RequirementsId {
        let cells @ [kibibytes, group, queue] =
            [MEMORY, GROUP, QUEUE].map(|index| self.text(index));
        jobs.requirements.intern(cells, || {
            let mut request = Request::default();
            request.memory = memory(kibibytes, "K").map(Memory::PerCore);
            request.account = name(group);
            request.partitions.extend(name(queue));
            Requirements::of(request)
        })
    }

    /// Empty if the value is missing.
    #[inline(always)]
    fn text(&self, index: usize) -> &'a str {
        match self.fields.get(self.line, index) {
            "-1" | "-1.0" | "-1.00" => "",
            field => field,
        }
    }

    #[inline(always)]
    fn seconds(&self, index: usize) -> Result<Option<Span>, Fault> {
        self.value(index, Span::from_secs, |text| self.notation.duration(text, 1.0).and_then(span))
    }

    #[inline(always)]
    fn count(&self, index: usize) -> Result<Option<u64>, Fault> {
        self.value(index, |count| count, |text| self.notation.count(text))
    }

    #[inline(always)]
    fn value<T>(
        &self,
        index: usize,
        from_digits: impl Fn(u64) -> T,
        from_text: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        match self.fields.short_number(self.line, index).or_else(|| digits(self.text(index))) {
            Some(number) => Ok(Some(from_digits(number))),
            None if self.text(index).is_empty() => Ok(None),
            None => self.unusual(index, from_text),
        }
    }

    /// Reads what is not plain digits. Any negative number is a missing value.
    #[cold]
    fn unusual<T>(
        &self,
        index: usize,
        read: impl Fn(&str) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let text = self.text(index);
        let value = self
            .notation
            .number(text)
            .and_then(|number| (number >= 0.0).then(|| read(text)).transpose());
        value.map_err(|fault| fault.of(&format!("field {}", index + 1)))
    }
}
