//! What all readers share: the rules that turn rows into jobs.

use std::collections::BTreeMap;
use std::mem::take;
use std::time::Duration;

use gridweave_core::{Cores, Site, Span, World};
use jiff::tz::TimeZone;

use super::log::Facts;
use super::names::{Filter, Names, look_alikes};
use super::record::{Extras, Ids, Packed, Record, Spans};
use super::skipped::Reason;
use super::{Kind, Log, LogSite, ReadOptions, SiteBy, Skipped};
use crate::Error;
use crate::input::{Fault, Moment, Notation, quoted, time_zone};

/// A log whose first submit time is later than this, in 1985, counts seconds since 1970.
pub(super) const UNIX_TIME: Span = Span::from_secs(500_000_000);

/// What a reader found in one row. Names are empty where the row has none.
#[derive(Debug, Default)]
pub(super) struct Entry<'a> {
    pub(super) id: &'a [u8],
    /// Since 1970, or since the file's own zero.
    pub(super) submit: Option<Span>,
    pub(super) runtime: Option<Span>,
    pub(super) cores: Option<u64>,
    pub(super) estimate: Option<Span>,
    pub(super) wait: Option<Span>,
    pub(super) site: &'a [u8],
    pub(super) partition: &'a [u8],
    pub(super) user: &'a [u8],
    pub(super) extras: Option<Box<Extras>>,
}

/// A duration that the simulator can hold.
pub(super) fn span(duration: Duration) -> Result<Span, Fault> {
    let micros = u64::try_from((duration.as_nanos() + 500) / 1000).map(Span::from_micros);
    micros.ok().filter(|&span| span <= Span::LIMIT).ok_or_else(|| {
        Fault::Bad(format!("{} s is beyond the limit of 1,000 years", duration.as_secs()))
    })
}

/// The time since 1970, or since the file's zero.
pub(super) fn instant(moment: Moment) -> Result<Span, Fault> {
    match moment {
        Moment::After(duration) => span(duration),
        Moment::Date(date) => Duration::try_from(date.as_duration())
            .map_err(|_| Fault::Bad(format!("{date} is before 1970")))
            .and_then(span),
    }
}

/// Takes a reader's rows and makes the [`Log`].
pub(super) struct Collector<'o> {
    pub(super) options: &'o ReadOptions,
    pub(super) facts: Facts,
    /// Whether submit times are known to count from 1970.
    pub(super) dated: bool,
    name: String,
    zone: TimeZone,
    window: [Option<Moment>; 2],
    records: Vec<Record>,
    /// The line of each record, kept only if a window may yet leave it out.
    lines: Vec<u64>,
    ids: Ids,
    spans: Spans,
    extras: Vec<Extras>,
    sites: Names,
    titles: BTreeMap<String, String>,
    users: Names,
    partition_filter: Filter,
    user_filter: Filter,
    earliest: Span,
    skipped: BTreeMap<Reason, Skipped>,
    remarks: Vec<String>,
}

impl<'o> Collector<'o> {
    pub(super) fn new(name: &str, options: &'o ReadOptions) -> Result<Self, Error> {
        let bad = |key: &str, cause: String| Error::input(format!("{name}: `{key}`: {cause}"));
        let zone = options.timezone.as_deref().map_or(Ok(TimeZone::UTC), time_zone);
        let zone = zone.map_err(|cause| bad("timezone", cause))?;
        let mut notation = Notation::new(b"", ',');
        notation.set_calendar(zone.clone(), options.date_order);
        let bound = |key, text: &Option<String>| {
            let moment = text.as_ref().map(|text| notation.moment(text.trim(), 1.0)).transpose();
            moment.map_err(|fault| match fault {
                Fault::Bad(cause) => bad(key, format!("{cause}, or a duration such as `30d`")),
                Fault::Ambiguous(cause) => bad(key, cause),
            })
        };
        Ok(Self {
            window: [bound("from", &options.from)?, bound("until", &options.until)?],
            options,
            facts: Facts::default(),
            dated: false,
            name: name.to_owned(),
            zone,
            records: Vec::new(),
            lines: Vec::new(),
            ids: Ids::default(),
            spans: Spans::default(),
            extras: Vec::new(),
            sites: Names::default(),
            titles: BTreeMap::new(),
            users: Names::default(),
            partition_filter: Filter::new(&options.partition),
            user_filter: Filter::new(&options.user),
            earliest: Span::LIMIT,
            skipped: BTreeMap::new(),
            remarks: Vec::new(),
        })
    }

    /// Makes `notation` read dates as the options say.
    pub(super) fn set_calendar(&self, notation: &mut Notation) {
        notation.set_calendar(self.zone.clone(), self.options.date_order);
    }

    /// Gives a name to the partition that rows call `key`. Of two with one name, one keeps its key.
    pub(super) fn name_partition(&mut self, key: &str, title: &str) {
        if self.titles.len() < World::MAX_SITES && !self.titles.contains_key(title) {
            self.partition_filter.translate(title, key);
            self.titles.insert(title.to_owned(), key.to_owned());
        }
    }

    /// Adds a warning, unless it has been given.
    pub(super) fn remark(&mut self, remark: impl AsRef<str>) {
        if !self.remarks.iter().any(|earlier| earlier == remark.as_ref()) {
            self.remarks.push(remark.as_ref().to_owned());
        }
    }

    /// Skips the row of totals that a spreadsheet may have, and tells whether `id` is its label.
    pub(super) fn skip_totals(&mut self, line: u64, id: &str) -> Result<bool, Error> {
        let labels = ["total", "totals", "grand total"];
        let is_label =
            labels.iter().any(|label| label.eq_ignore_ascii_case(id.trim_end_matches(':')));
        if is_label {
            self.skip(line, Reason::Totals, None)?;
        }
        Ok(is_label)
    }

    /// Makes a row a job, or skips it.
    #[inline(always)]
    pub(super) fn add(&mut self, line: u64, entry: Entry<'_>) -> Result<(), Error> {
        let Some(submit) = entry.submit else { return self.skip(line, Reason::NoSubmitTime, None) };
        let Some(runtime) = entry.runtime else { return self.skip(line, Reason::NoRuntime, None) };
        let Some(cores @ 1..) = entry.cores else { return self.skip(line, Reason::NoWidth, None) };
        if cores > u64::from(Site::MAX_CORES.0) {
            let cause = format!("{cores} cores are beyond the limit of {}", Site::MAX_CORES);
            return self.reject(line, Fault::Bad(cause));
        }
        self.earliest = self.earliest.min(submit);
        if !self.partition_filter.admits(entry.partition) {
            return self.skip(line, Reason::OtherPartition, None);
        }
        if !self.user_filter.admits(entry.user) {
            return self.skip(line, Reason::OtherUser, None);
        }
        let by_partition = self.options.site_by == Some(SiteBy::Partition);
        let site = self.sites.index_of(if by_partition { entry.partition } else { entry.site });
        if self.sites.len() > World::MAX_SITES || self.records.len() >= World::MAX_JOBS {
            let limits = format!("{} sites or {} jobs", World::MAX_SITES, World::MAX_JOBS);
            return Err(self.error_at(line, &format!("the log is beyond the limit of {limits}")));
        }
        let mut extras = u32::MAX;
        if let Some(given) = entry.extras {
            extras = self.extras.len() as u32;
            self.extras.push(*given);
        }
        if self.has_window() {
            self.lines.push(line);
        }
        self.records.push(Record {
            submit: self.spans.pack(submit),
            runtime: self.spans.pack(runtime),
            estimate: self.spans.pack(entry.estimate.unwrap_or(Span::ZERO)),
            wait: match entry.wait {
                Some(wait) => self.spans.pack(wait),
                None => Packed::NONE,
            },
            cores: Cores(cores as u32),
            id: match entry.id {
                [] => self.ids.add(line.to_string().as_bytes()),
                id => self.ids.add(id),
            },
            site,
            user: self.users.index_of(entry.user),
            extras,
        });
        Ok(())
    }

    /// Skips a row that means nothing, and stops at one that could mean two things.
    #[cold]
    pub(super) fn reject(&mut self, line: u64, fault: Fault) -> Result<(), Error> {
        match fault {
            Fault::Bad(cause) => self.skip(line, Reason::Malformed, Some(cause)),
            Fault::Ambiguous(cause) => Err(self.error_at(line, &cause)),
        }
    }

    /// Counts a row that is not a job.
    pub(super) fn skip(
        &mut self,
        line: u64,
        reason: Reason,
        detail: Option<String>,
    ) -> Result<(), Error> {
        let row = Skipped { reason, count: 0, first_line: line, detail };
        if self.options.strict && reason.is_defect() {
            let cause = format!("{} (without `--strict`, such rows are skipped)", row.cause());
            return Err(self.error_at(line, &cause));
        }
        self.skipped.entry(reason).or_insert(row).count += 1;
        Ok(())
    }

    fn error_at(&self, line: u64, cause: &str) -> Error {
        Error::input(format!("{}:{line}: {cause}", self.name))
    }

    pub(super) fn finish(mut self, kind: Kind) -> Result<Log, Error> {
        let zero = self.choose_zero();
        self.apply_window(zero)?;
        let sites = self.tally_sites();
        if self.skipped.contains_key(&Reason::OtherPartition) {
            self.facts.cores = None;
        }
        let (mut submits, mut without_estimate) = ([Span::LIMIT, Span::ZERO], 0);
        for record in &self.records {
            let submit = self.spans.get(record.submit) - zero;
            submits = [submits[0].min(submit), submits[1].max(submit)];
            without_estimate += usize::from(record.estimate == Packed::ZERO);
        }
        let mut remarks = self.remarks;
        remarks.extend(self.partition_filter.misses("partition"));
        remarks.extend(self.user_filter.misses("user"));
        remarks.extend(look_alikes("sites", sites.iter().filter_map(LogSite::name)));
        let locks = self.extras.iter().flat_map(|extras| &extras.locks);
        remarks.extend(look_alikes("locks", locks.map(String::as_str)));
        if kind != Kind::Sacct && !self.options.locks.is_empty() {
            remarks.push(format!("`locks` names Slurm licenses, and a {kind} log has none"));
        }
        if without_estimate > 0 {
            remarks.push(format!(
                "no estimate for {without_estimate} of {} jobs: the runtime stands in, so the \
                 queue knows when they end",
                self.records.len()
            ));
        }
        Ok(Log {
            name: self.name,
            kind,
            records: self.records,
            ids: self.ids,
            spans: self.spans,
            zero,
            users: self.users.into_vec(),
            extras: self.extras,
            sites,
            facts: self.facts,
            submits: [submits[0].min(submits[1]), submits[1]],
            skipped: self.skipped.into_values().collect(),
            remarks,
        })
    }

    /// A log with dates counts from its first submit time, and any other from its own zero.
    fn choose_zero(&mut self) -> Span {
        if self.earliest == Span::LIMIT || !(self.dated || self.earliest > UNIX_TIME) {
            return Span::ZERO;
        }
        self.facts.epoch = Some(self.earliest);
        self.earliest
    }

    #[inline]
    fn has_window(&self) -> bool {
        self.window.iter().any(Option::is_some)
    }

    fn apply_window(&mut self, zero: Span) -> Result<(), Error> {
        if !self.has_window() || self.records.is_empty() {
            return Ok(());
        }
        let on_the_clock = |moment: Moment| {
            let time = instant(moment).map_err(|fault| fault.to_string())?;
            match (moment, self.facts.epoch) {
                (Moment::After(_), Some(epoch)) if time > UNIX_TIME => Ok(time - epoch),
                (Moment::After(_), _) => Ok(time),
                (Moment::Date(_), Some(epoch)) => Ok(time - epoch),
                (Moment::Date(date), None) => Err(format!(
                    "the log has no dates to compare with {}: give a duration such as `30d`",
                    quoted(&date.to_string())
                )),
            }
        };
        let bound = |key, moment: Option<Moment>| {
            let bound = moment.map(on_the_clock).transpose();
            bound.map_err(|cause| Error::input(format!("{}: `{key}`: {cause}", self.name)))
        };
        let (from, until) = (bound("from", self.window[0])?, bound("until", self.window[1])?);
        let window = from.unwrap_or(Span::ZERO)..until.unwrap_or(Span::from_micros(u64::MAX));
        let (records, lines) = (take(&mut self.records), take(&mut self.lines));
        let mut last = Span::ZERO;
        for (record, line) in records.into_iter().zip(lines) {
            let submit = self.spans.get(record.submit) - zero;
            last = last.max(submit);
            if window.contains(&submit) {
                self.records.push(record);
            } else {
                self.skip(line, Reason::OutsideWindow, None)?;
            }
        }
        if self.records.is_empty() {
            let start = self
                .facts
                .epoch
                .map(|epoch| jiff::Timestamp::from_microsecond(epoch.as_micros() as i64));
            let start =
                start.and_then(Result::ok).map_or("its start".into(), |date| date.to_string());
            self.remark(format!("the last job is submitted {last} after {start}"));
        }
        Ok(())
    }

    /// The sites that still have jobs, in an order that does not depend on that of the rows.
    fn tally_sites(&mut self) -> Vec<LogSite> {
        let mut titles: BTreeMap<_, _> =
            self.titles.iter().map(|(title, key)| (key, title)).collect();
        let keys = take(&mut self.sites).into_vec().into_iter();
        let site = |key| LogSite { title: titles.remove(&key).cloned(), key, ..LogSite::default() };
        let mut sites: Vec<_> = keys.map(site).enumerate().collect();
        for record in &self.records {
            let site = &mut sites[record.site as usize].1;
            site.jobs += 1;
            site.widest = site.widest.max(record.cores);
            let runtime = self.spans.get(record.runtime);
            site.core_micros += u128::from(record.cores.0) * u128::from(runtime.as_micros());
        }
        let mut positions = vec![0; sites.len()];
        sites.retain(|(_, site)| site.jobs > 0);
        sites.sort_by_cached_key(|(_, site)| {
            (site.key.parse().unwrap_or(u64::MAX), site.key.clone())
        });
        for (position, (old, _)) in sites.iter().enumerate() {
            positions[*old] = position as u32;
        }
        if positions.iter().enumerate().any(|(old, &new)| old != new as usize) {
            self.records
                .iter_mut()
                .for_each(|record| record.site = positions[record.site as usize]);
        }
        sites.into_iter().map(|(_, site)| site).collect()
    }
}
