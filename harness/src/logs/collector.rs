//! What all readers share: the rules that turn rows into jobs.

use std::collections::BTreeMap;

use gridweave_core::{Cores, Site, Span, World};

use super::clock::DECADE;
use super::conditions::Conditions;
use super::jobs::Jobs;
use super::kept_columns::KeptColumns;
use super::lines::Lines;
use super::log::Metadata;
use super::names::{Filter, Names};
use super::options::{ReadOptions, SiteBy};
use super::outliers::is_overlong;
use super::record::{Packed, Record};
use super::requirements::{RequirementsId, RequirementsTable};
use super::skipped::{Reason, Skipped};
use crate::error::Error;
use crate::input::{Calendar, Fault, Moment, Notation, time_zone};

/// What a reader found in one row. Names are empty where the row has none.
#[derive(Debug, Clone, Default)]
pub(super) struct Entry<'a> {
    pub(super) id: &'a str,
    /// Since 1970, or since the file's own zero.
    pub(super) submit: Option<Span>,
    pub(super) runtime: Option<Span>,
    pub(super) cores: Option<u64>,
    pub(super) estimate: Option<Span>,
    pub(super) wait: Option<Span>,
    pub(super) site: &'a str,
    pub(super) partition: &'a str,
    pub(super) user: &'a str,
    pub(super) requirements: RequirementsId,
    pub(super) conditions: Option<Box<Conditions>>,
}

/// Takes a reader's rows and makes the [`Log`](super::Log).
#[derive(Default)]
pub(super) struct Collector {
    pub(super) name: String,
    pub(super) options: ReadOptions,
    pub(super) calendar: Calendar,
    pub(super) window: [Option<Moment>; 2],
    pub(super) metadata: Metadata,
    /// Whether submit times are known to count from 1970.
    pub(super) dated: bool,
    pub(super) lines: Lines,
    pub(super) jobs: Jobs,
    pub(super) requirements: RequirementsTable,
    pub(super) kept_columns: KeptColumns,
    pub(super) sites: Names,
    pub(super) titles: BTreeMap<String, String>,
    pub(super) users: Names,
    pub(super) partition_filter: Filter,
    pub(super) user_filter: Filter,
    pub(super) earliest: Span,
    pub(super) latest: Span,
    /// The positions of the jobs that ran far too long.
    pub(super) overlong: Vec<usize>,
    pub(super) skipped: BTreeMap<Reason, Skipped>,
    pub(super) remarks: Vec<String>,
    /// For each kind of doubtful value, the first line and the number of rows.
    pub(super) doubts: BTreeMap<&'static str, (u64, u64, String)>,
    /// Why each job turned out to be none, if it did. It is empty until one does.
    pub(super) withdrawn: Vec<Option<Reason>>,
}

impl Collector {
    pub(super) fn new(name: &str, options: &ReadOptions) -> Result<Self, Error> {
        let bad = |key: &str, cause: String| Error::input(format!("{name}: `{key}`: {cause}"));
        let zone = options.timezone.as_deref().map(time_zone).transpose();
        let zone = zone.map_err(|cause| bad("timezone", cause))?;
        let calendar = Calendar { zone, order: options.date_order };
        let mut notation = Notation::new(&[], ',');
        notation.calendar = calendar.clone();
        let bound = |key, text: &Option<String>| {
            let moment = text.as_ref().map(|text| notation.moment(text.trim(), 1.0)).transpose();
            moment.map_err(|fault| match fault {
                Fault::Bad(cause) => bad(key, format!("{cause}, or a duration such as `30d`")),
                Fault::Ambiguous(cause) => bad(key, cause),
            })
        };
        Ok(Self {
            name: name.to_owned(),
            options: options.clone(),
            calendar,
            window: [bound("from", &options.from)?, bound("until", &options.until)?],
            partition_filter: Filter::new(&options.partition),
            user_filter: Filter::new(&options.user),
            kept_columns: KeptColumns::new(&options.keep),
            earliest: Span::LIMIT,
            ..Self::default()
        })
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

    /// Warns of a row that is kept all the same.
    #[cold]
    pub(super) fn doubt(&mut self, line: u64, doubt: &'static str) {
        self.doubts.entry(doubt).or_insert_with(|| (line, 0, doubt.into())).1 += 1;
    }

    /// Warns of the first value of a column that is left out, while its job is kept.
    pub(super) fn leave_out(&mut self, line: u64, column: &'static str, fault: &Fault) {
        let warning = || (line, 1, format!("{fault}: such values are left out"));
        self.doubts.entry(column).or_insert_with(warning);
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

    /// Like [`add`](Self::add), and returns the job's position if the row became one.
    pub(super) fn add_placed(
        &mut self,
        line: u64,
        entry: Entry<'_>,
    ) -> Result<Option<usize>, Error> {
        let position = self.jobs.records.len();
        self.add(line, entry)?;
        Ok((position < self.jobs.records.len()).then_some(position))
    }

    /// Whether the last job is called `id`.
    pub(super) fn last_id_is(&self, id: &str) -> bool {
        self.jobs
            .records
            .last()
            .is_some_and(|record| self.jobs.ids.get(record.id).to_string() == id)
    }

    /// Corrects the job at `position` by what other rows show of it.
    pub(super) fn amend(&mut self, position: usize, wait: Option<Span>, runtime: Span) {
        let record = &mut self.jobs.records[position];
        if let Some(wait) = wait {
            record.wait = self.jobs.spans.pack(wait);
        }
        record.runtime = self.jobs.spans.pack(runtime);
    }

    /// Skips the row of the job at `position` after all.
    pub(super) fn withdraw(&mut self, position: usize, reason: Reason) {
        self.withdrawn.resize(self.jobs.records.len(), None);
        self.withdrawn[position].get_or_insert(reason);
    }

    /// Makes a row a job, or skips it.
    #[inline(always)]
    pub(super) fn add(&mut self, line: u64, entry: Entry<'_>) -> Result<(), Error> {
        let Some(submit) = entry.submit else { return self.skip(line, Reason::NoSubmitTime, None) };
        let Some(runtime) = entry.runtime else { return self.skip(line, Reason::NoRuntime, None) };
        let cores = entry
            .cores
            .filter(|&cores| cores > 0)
            .or_else(|| self.cores_for_gpus(entry.requirements));
        let Some(cores) = cores else { return self.skip(line, Reason::NoWidth, None) };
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
        if self.sites.len() > World::MAX_SITES || self.jobs.records.len() >= World::MAX_JOBS {
            let limits = format!("{} sites or {} jobs", World::MAX_SITES, World::MAX_JOBS);
            return Err(self.error_at(line, &format!("the log is beyond the limit of {limits}")));
        }
        if let Some(conditions) = entry.conditions {
            self.jobs.conditions.push(self.jobs.records.len(), conditions);
        }
        self.latest = self.latest.max(submit);
        if is_overlong(runtime, entry.estimate) {
            self.overlong.push(self.jobs.records.len());
        }
        self.lines.add_job(self.jobs.records.len(), line);
        self.metadata.lacks_ids |= entry.id.is_empty();
        let wait = match entry.wait {
            Some(wait) if wait <= DECADE => self.jobs.spans.pack(wait),
            Some(_) => {
                self.doubt(line, "a recorded wait of over ten years is left out");
                Packed::NONE
            }
            None => Packed::NONE,
        };
        self.jobs.records.push(Record {
            submit: self.jobs.spans.pack(submit),
            runtime: self.jobs.spans.pack(runtime),
            estimate: self.jobs.spans.pack(entry.estimate.unwrap_or(Span::ZERO)),
            wait,
            cores: Cores(cores as u32),
            id: match entry.id {
                "" => self.jobs.ids.add(&line.to_string()),
                id => self.jobs.ids.add(id),
            },
            site,
            user: self.users.index_of(entry.user),
            requirements: entry.requirements,
        });
        Ok(())
    }

    /// A job that has GPUs and shows no cores holds one on each of its nodes.
    #[cold]
    fn cores_for_gpus(&self, requirements: RequirementsId) -> Option<u64> {
        let request = requirements.among(&self.requirements.all)?.request.as_ref()?;
        (request.gpus > 0).then(|| request.nodes.unwrap_or(1).into())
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
        let row = Skipped { reason, count: 0, first_line: line, file: None, detail };
        if self.options.strict && reason.is_defect() {
            let cause = format!("{} (without `--strict`, such rows are skipped)", row.cause());
            return Err(self.error_at(line, &cause));
        }
        let rows = self.skipped.entry(reason).or_insert_with(|| row.clone());
        if line < rows.first_line {
            *rows = Skipped { count: rows.count, ..row };
        }
        rows.count += 1;
        Ok(())
    }

    pub(super) fn error_at(&self, line: u64, cause: &str) -> Error {
        Error::input(self.placed(line, cause))
    }

    pub(super) fn placed(&self, line: u64, message: &str) -> String {
        let (file, line) = self.lines.locate(line);
        format!("{}:{line}: {message}", file.unwrap_or(&self.name))
    }
}
