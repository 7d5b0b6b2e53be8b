//! The values in one row of sacct's text.

use gridweave_core::Span;

use super::allocation::{Allocation, Event, license_names};
use super::columns::{Columns, Field};
use crate::input::{Fault, Moment, Notation, parse_clock, quoted, trim};
use crate::logs::collector::{UNIX_TIME, instant, span};

/// One row, cut into its columns. A cell is `None` if it could be in two places.
pub(super) struct Row<'a> {
    pub(super) cells: &'a [Option<&'a str>],
    pub(super) columns: &'a Columns,
    pub(super) notation: &'a Notation,
    /// Whether licenses must be known.
    pub(super) has_locks: bool,
}

impl<'a> Row<'a> {
    /// Whether this is a step of a job, such as `12.batch`.
    pub(super) fn is_step(&self) -> Result<bool, Fault> {
        let id = self.first(&[Field::RawId, Field::Id])?.unwrap_or_default();
        if id.contains('.') || !(id.is_empty() || id.ends_with('+')) {
            return Ok(id.contains('.'));
        }
        // Without the whole id, a step shows by lacking what only jobs have.
        let of_jobs = [Field::User, Field::Partition, Field::Limit, Field::LimitMinutes];
        if !self.columns.has_any(&of_jobs) && id.ends_with('+') {
            return Err(Fault::Ambiguous(format!(
                "the id {} is cut short, so this may be a job or a step: export with `--parsable2`",
                quoted(id)
            )));
        }
        Ok(self.columns.has_any(&of_jobs) && self.first(&of_jobs)?.is_none())
    }

    /// Whether a fixed width has cut a name that is used.
    pub(super) fn has_cut_name(&self) -> bool {
        let lists = [Field::RequestedTres, Field::AllocatedTres, Field::Licenses];
        let names = [Field::Cluster, Field::Partition, Field::User].into_iter();
        let mut used = names.chain(lists.into_iter().filter(|_| self.has_locks));
        used.any(|field| self.text(field).is_ok_and(|text| text.ends_with('+')))
    }

    pub(super) fn allocation(&self) -> Result<Allocation<'a>, Fault> {
        let (start, end) = (self.event(Field::Start, "Start")?, self.event(Field::End, "End")?);
        Ok(Allocation {
            id: self.first(&[Field::Id, Field::RawId])?.unwrap_or_default(),
            cluster: self.text(Field::Cluster)?,
            partition: self.text(Field::Partition)?,
            user: self.first(&[Field::User, Field::Uid])?.unwrap_or_default(),
            state: self.text(Field::State)?,
            nodes: self.text(Field::Nodes).unwrap_or_default(),
            submit: time(self.text(Field::Submit)?, self.notation)
                .map_err(|fault| fault.of("Submit"))?,
            start,
            end,
            elapsed: self
                .elapsed(start != Event::Untold && end != Event::Untold)
                .map_err(|fault| fault.of("Elapsed"))?,
            limit: self.limit().map_err(|fault| fault.of("Timelimit"))?,
            cores: self.cores().map_err(|fault| fault.of("NCPUS"))?,
            licenses: self
                .licenses()
                .or_else(|fault| if self.has_locks { Err(fault) } else { Ok(Vec::new()) })?,
        })
    }

    /// Empty if the file has no such column.
    fn text(&self, field: Field) -> Result<&'a str, Fault> {
        self.columns.position(field).map_or(Some(""), |at| self.cells[at]).ok_or_else(|| {
            let cause = "free text holds the delimiter, and the row can be read in two ways: export \
                         fewer columns, or with another `--delimiter`";
            Fault::Bad(cause.into())
        })
    }

    /// The first of these that has a value.
    fn first(&self, fields: &[Field]) -> Result<Option<&'a str>, Fault> {
        fields.iter().map(|&field| self.text(field)).find(|text| *text != Ok("")).transpose()
    }

    fn event(&self, field: Field, name: &str) -> Result<Event, Fault> {
        if self.columns.position(field).is_none() {
            return Ok(Event::Untold);
        }
        let time = time(self.text(field)?, self.notation).map_err(|fault| fault.of(name))?;
        Ok(time.map_or(Event::Never, Event::At))
    }

    fn elapsed(&self, has_both_ends: bool) -> Result<Option<Span>, Fault> {
        match self.first(&[Field::ElapsedSeconds, Field::Elapsed])? {
            Some(text) if has_both_ends && (text.ends_with('+') || text == "INVALID") => Ok(None),
            text => text.map(|text| duration(text, 1.0, self.notation)).transpose(),
        }
    }

    fn limit(&self) -> Result<Option<Span>, Fault> {
        let text = self.first(&[Field::LimitMinutes, Field::Limit])?;
        // A fixed width cuts off the seconds of a long limit, which Slurm keeps in whole minutes.
        let text =
            text.filter(|text| !is_no_limit(text)).map(|text| text.trim_end_matches(['+', ':']));
        text.map(|text| duration(text, 60.0, self.notation)).transpose()
    }

    fn cores(&self) -> Result<Option<u64>, Fault> {
        let text = match self.text(Field::Cpus)? {
            "" => {
                let mut resources = self.text(Field::AllocatedTres)?.split(',');
                let allocated = resources.find_map(|item| item.strip_prefix("cpu="));
                allocated.map_or_else(|| self.text(Field::RequestedCpus), Ok)?
            }
            text => text,
        };
        (!text.is_empty()).then(|| count(text, self.notation)).transpose()
    }

    fn licenses(&self) -> Result<Vec<&'a str>, Fault> {
        let lists = [self.text(Field::RequestedTres)?, self.text(Field::AllocatedTres)?];
        let items = lists.into_iter().flat_map(|list| list.split(','));
        let counted =
            items.filter_map(|item| Some(item.strip_prefix("license/")?.split_once('=')?.0));
        Ok(counted.chain(license_names(self.text(Field::Licenses)?)).collect())
    }
}

/// Whether a value of `field` can start with `cell`.
pub(super) fn is_plausible(field: Field, cell: &str, notation: &Notation) -> bool {
    let text = trim(cell);
    let is_sound = |fault: Option<Fault>| !matches!(fault, Some(Fault::Bad(_)));
    match field {
        Field::FreeText => true,
        _ if cell.contains('\n') => false,
        Field::Id | Field::RawId => text.starts_with(|c: char| c.is_ascii_digit()),
        Field::Submit | Field::Start | Field::End | Field::OtherTime => {
            !text.is_empty() && is_sound(time(text, notation).err())
        }
        Field::Elapsed => text == "INVALID" || parse_clock(text).is_some(),
        Field::Limit => text.is_empty() || is_no_limit(text) || parse_clock(text).is_some(),
        Field::LimitMinutes => {
            text.is_empty() || is_no_limit(text) || count(text, notation).is_ok()
        }
        Field::ElapsedSeconds | Field::Cpus | Field::RequestedCpus => count(text, notation).is_ok(),
        Field::Uid | Field::OtherCount => text.is_empty() || count(text, notation).is_ok(),
        Field::AllocatedTres | Field::RequestedTres => text.is_empty() || text.contains('='),
        Field::State => text.starts_with(|c: char| c.is_ascii_uppercase()) && !text.contains('='),
        Field::Blank => text.is_empty(),
        _ => true,
    }
}

/// A date or a Unix time, as the time since 1970.
fn time(text: &str, notation: &Notation) -> Result<Option<Span>, Fault> {
    if ["", "0", "Unknown", "None", "N/A"].iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return Ok(None);
    }
    let moment = notation.moment(text, 1.0)?;
    match (moment, instant(moment)?) {
        (Moment::After(_), time) if time <= UNIX_TIME => Err(Fault::Bad(format!(
            "{} is neither a date nor a Unix time: export with `SLURM_TIME_FORMAT=standard`",
            quoted(text)
        ))),
        (_, time) => Ok(Some(time)),
    }
}

/// Slurm's `[days-][hours:]minutes:seconds`, or a number of units of `unit` seconds.
fn duration(text: &str, unit: f64, notation: &Notation) -> Result<Span, Fault> {
    parse_clock(text).map_or_else(|| notation.duration(text, unit), Ok).and_then(span)
}

fn is_no_limit(text: &str) -> bool {
    let words = ["UNLIMITED", "INFINITE", "INVALID", "Partition"];
    words
        .iter()
        .any(|word| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

/// A count, which sacct may shorten to `2K` for 2,048.
fn count(text: &str, notation: &Notation) -> Result<u64, Fault> {
    match text.strip_suffix('K').map(|thousands| notation.number(thousands)) {
        Some(Ok(number)) if number >= 0.0 => Ok((number * 1024.0).round() as u64),
        _ => notation.count(text),
    }
}
