//! The values in one row of sacct's text.

use gridweave_core::Span;

use super::allocation::{Allocation, Event, State};
use super::columns::{Columns, Field};
use super::submission::Submission;
use super::submit_line::SubmitLine;
use crate::input::{Fault, Moment, Notation, parse_clock, quoted, trim};
use crate::logs::clock::{Stamp, UNIX_TIME, in_order, span};
use crate::logs::conditions::eligible;

/// One row, cut into its columns. A cell is `None` if it could be in two places.
pub(super) struct Row<'a> {
    pub(super) cells: &'a [Option<&'a str>],
    pub(super) columns: &'a Columns,
    pub(super) notation: &'a Notation,
    /// Whether licenses must be known.
    pub(super) has_locks: bool,
}

impl<'a> Row<'a> {
    /// Whether this is a step of a job, such as `12.batch`. `has_steps` is whether any was seen.
    pub(super) fn is_step(&self, has_steps: bool) -> Result<bool, Fault> {
        let id = self.id([Field::RawId, Field::Id])?;
        if id.contains('.') || !(id.is_empty() || id.ends_with('+')) {
            return Ok(id.contains('.'));
        }
        // Without the whole id, a step shows by lacking what only jobs have.
        let (of_jobs, limits) =
            ([Field::User, Field::Partition, Field::Uid], [Field::Limit, Field::LimitMinutes]);
        if self.columns.has_any(&of_jobs) {
            return Ok(self.first(&of_jobs)?.is_none());
        }
        let has_limits = self.columns.has_any(&limits);
        if has_limits && self.first(&limits)?.is_none() {
            return Ok(true);
        }
        // From Slurm 25.05 a step may have a limit too.
        if id.ends_with('+') && (has_steps || !has_limits) {
            return Err(Fault::Ambiguous(format!(
                "the id {} is cut short, so this may be a job or a step: export with `--parsable2`",
                quoted(id)
            )));
        }
        Ok(false)
    }

    /// Whether a spreadsheet has rounded the id to such as `2.03E+07`, which tells no jobs apart.
    pub(super) fn has_rounded_id(&self) -> bool {
        [Field::Id, Field::RawId].into_iter().any(|field| self.text(field).is_ok_and(is_rounded))
    }

    /// The first of `fields` that is whole, or nothing.
    fn id(&self, fields: [Field; 2]) -> Result<&'a str, Fault> {
        let is_lost =
            |id: &Result<&str, Fault>| id.as_ref().is_ok_and(|id| id.is_empty() || is_rounded(id));
        fields.into_iter().map(|field| self.text(field)).find(|id| !is_lost(id)).unwrap_or(Ok(""))
    }

    /// Whether a fixed width has cut a name that is used.
    pub(super) fn has_cut_name(&self) -> bool {
        let lists = [Field::RequestedTres, Field::AllocatedTres, Field::Licenses];
        let names = [Field::Cluster, Field::Partition, Field::User].into_iter();
        let mut used = names.chain(lists.into_iter().filter(|_| self.has_locks));
        used.any(|field| self.text(field).is_ok_and(|text| text.ends_with('+')))
    }

    pub(super) fn allocation(&self) -> Result<Allocation<'a>, Fault> {
        let stamp =
            |field, name| time(self.text(field)?, self.notation).map_err(|fault| fault.of(name));
        let stamps = [
            stamp(Field::Submit, "Submit")?,
            stamp(Field::Start, "Start")?,
            stamp(Field::End, "End")?,
        ];
        let has = |field| self.columns.position(field).is_some();
        let elapsed = self
            .elapsed(has(Field::Start) && has(Field::End))
            .map_err(|fault| fault.of("Elapsed"))?;
        let suspended = self.first(&[Field::Suspended]).and_then(|text| {
            text.map_or(Ok(Span::ZERO), |text| duration(text, 1.0, self.notation))
        });
        let suspended = match elapsed {
            Some(_) => suspended.unwrap_or_default(),
            None => suspended.map_err(|fault| fault.of("Suspended"))?,
        };
        let [submit, start, end] = in_order(stamps, elapsed.map(|elapsed| elapsed + suspended));
        let event = |field, time: Option<Span>| match has(field) {
            true => time.map_or(Event::Never, Event::At),
            false => Event::Untold,
        };
        Ok(Allocation {
            id: self.id([Field::Id, Field::RawId])?,
            cluster: self.text(Field::Cluster)?,
            partition: self.text(Field::Partition)?,
            user: self.first(&[Field::User, Field::Uid])?.unwrap_or_default(),
            state: State::named(self.text(Field::State)?),
            nodes: self.text(Field::Nodes).unwrap_or_default(),
            submit,
            start: event(Field::Start, start),
            end: event(Field::End, end),
            elapsed,
            suspended,
            limit: self.limit().map_err(|fault| fault.of("Timelimit"))?,
            cores: self.cores().map_err(|fault| fault.of("NCPUS"))?,
            asked: self.asked(submit)?,
            row: (&self.columns.names, self.cells),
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

    /// A value that could be in two places, or that a fixed width has cut, is left out.
    fn asked(&self, submit: Option<Span>) -> Result<Submission<'a>, Fault> {
        let text = |field| self.text(field).unwrap_or_default();
        let list = |field| if self.has_locks { self.text(field) } else { Ok(text(field)) };
        let number = |field| {
            Some(text(field))
                .filter(|text| !text.is_empty())
                .and_then(|text| count(text, self.notation).ok())
        };
        let [name, constraints, line] =
            self.columns.texts.map(|at| at.and_then(|at| self.cells[at]).unwrap_or_default());
        // Most jobs are eligible at once, which needs no date read.
        let released = Some(text(Field::Eligible))
            .filter(|&time| !time.is_empty() && time != text(Field::Submit));
        let released = released.and_then(|text| time(text, self.notation).ok().flatten());
        Ok(Submission {
            account: text(Field::Account),
            qos: text(Field::Qos),
            reservation: text(Field::Reservation),
            constraints: if constraints.ends_with('+') { "" } else { constraints },
            requested: list(Field::RequestedTres)?,
            allocated: list(Field::AllocatedTres)?,
            memory: text(Field::Memory),
            gres: text(Field::Gres),
            licenses: list(Field::Licenses)?,
            name,
            line: SubmitLine::of(line, text(Field::Id)),
            has_no_limit: [Field::Limit, Field::LimitMinutes]
                .map(text)
                .iter()
                .any(|&limit| is_no_limit(limit) && limit != "INVALID"),
            nodes: number(Field::NodeCount).or_else(|| number(Field::RequestedNodes)),
            cpus: number(Field::RequestedCpus),
            throttle: None,
            eligible: eligible(
                in_order([submit.map(Stamp::from), released, None], None)[1],
                submit,
            ),
        })
    }
}

fn is_rounded(id: &str) -> bool {
    id.bytes().any(|byte| byte == b'E' || byte == b'e')
        && id.replace(',', ".").parse::<f64>().is_ok()
}

/// Whether a value of `field` can start with `cell`.
pub(super) fn is_plausible(field: Field, cell: &str, notation: &Notation) -> bool {
    let text = trim(cell);
    let is_sound = |fault: Option<Fault>| !matches!(fault, Some(Fault::Bad(_)));
    match field {
        Field::FreeText => true,
        _ if cell.contains('\n') => false,
        Field::Id | Field::RawId => text.starts_with(|c: char| c.is_ascii_digit()),
        Field::Submit | Field::Start | Field::End | Field::Eligible => {
            !text.is_empty() && !is_relative(text) && is_sound(time(text, notation).err())
        }
        Field::Elapsed | Field::Suspended => text == "INVALID" || parse_clock(text).is_some(),
        Field::Limit => text.is_empty() || is_no_limit(text) || parse_clock(text).is_some(),
        Field::LimitMinutes => {
            text.is_empty() || is_no_limit(text) || count(text, notation).is_ok()
        }
        Field::ElapsedSeconds | Field::Cpus | Field::RequestedCpus => count(text, notation).is_ok(),
        Field::Uid | Field::NodeCount | Field::OtherCount => {
            text.is_empty() || count(text, notation).is_ok()
        }
        Field::AllocatedTres | Field::RequestedTres => text.is_empty() || text.contains('='),
        Field::State => text.starts_with(|c: char| c.is_ascii_uppercase()) && !text.contains('='),
        Field::Blank => text.is_empty(),
        _ => true,
    }
}

/// A date or a Unix time, as the time since 1970.
fn time(text: &str, notation: &Notation) -> Result<Option<Stamp>, Fault> {
    if ["", "0", "Unknown", "None", "N/A"].iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return Ok(None);
    }
    if is_relative(text) {
        return Err(Fault::Ambiguous(format!(
            "{} lacks its year or its time of day: export with `SLURM_TIME_FORMAT=standard`",
            quoted(text)
        )));
    }
    let moment = notation.moment(text, 1.0)?;
    match (moment, Stamp::of(moment)?) {
        (Moment::After(_), time) if time.earlier <= UNIX_TIME => Err(Fault::Bad(format!(
            "{} is neither a date nor a Unix time: export with `SLURM_TIME_FORMAT=standard`",
            quoted(text)
        ))),
        (_, time) => Ok(Some(time)),
    }
}

/// Whether `SLURM_TIME_FORMAT=relative` wrote this: `19 Jan 2003`, `18 Jun 13:14` or `Ystday 20:13`.
fn is_relative(text: &str) -> bool {
    let is_word = |word: &str| {
        matches!(word.len(), 3 | 6) && word.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let mut words = text.split(' ');
    text.len() <= 12
        && match [(); 4].map(|()| words.next()) {
            [Some(day), Some(month), Some(_), None] => day.parse::<u8>().is_ok() && is_word(month),
            [Some(day), Some(clock), None, None] => is_word(day) && parse_clock(clock).is_some(),
            _ => false,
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
