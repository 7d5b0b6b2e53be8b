//! What can be settled only when all rows have been read.

use std::collections::BTreeMap;
use std::mem::take;

use gridweave_core::Span;

use super::clock::{DECADE, Stamp, UNIX_TIME, date};
use super::collector::Collector;
use super::jobs::Jobs;
use super::log::{Kind, Log};
use super::names::{look_alikes, undecoded};
use super::outliers::{are_few, main_period};
use super::record::Packed;
use super::site::{LogSite, tally};
use super::skipped::Reason;
use crate::error::Error;
use crate::input::{Moment, quoted};

impl Collector {
    pub(super) fn finish(mut self, kind: Kind) -> Result<Log, Error> {
        if let Some(cause) = self.kept_columns.fault().filter(|_| !self.jobs.records.is_empty()) {
            return Err(Error::input(format!("{}: {cause}", self.name)));
        }
        self.resolve_dependencies()?;
        self.withdraw_strays();
        let zero = self.choose_zero();
        self.apply_window(zero)?;
        let has_outliers = self.doubt_runtimes();
        self.drop_withdrawn()?;
        let sites = self.tally_sites();
        if self.skipped.contains_key(&Reason::OtherPartition) {
            self.metadata.cores = None;
        }
        let (mut submits, mut without_estimate) = ([Span::LIMIT, Span::ZERO], 0);
        for record in &self.jobs.records {
            let submit = self.jobs.spans.get(record.submit) - zero;
            submits = [submits[0].min(submit), submits[1].max(submit)];
            without_estimate += usize::from(record.estimate == Packed::ZERO);
        }
        let doubts = self.doubts.values().map(|&(line, count, ref doubt)| match count {
            1 => self.placed(line, doubt),
            _ => self.placed(line, &format!("{doubt} ({count} rows, the first here)")),
        });
        let (doubts, users) = (doubts.collect(), self.users.into_vec());
        for rows in self.skipped.values_mut() {
            let (file, line) = self.lines.locate(rows.first_line);
            (rows.file, rows.first_line) = (file.map(String::from), line);
        }
        let mut remarks = self.remarks;
        let names = self
            .requirements
            .all
            .iter()
            .flat_map(|requirements| requirements.names())
            .chain(&users);
        let names = names.map(String::as_str).chain(sites.iter().filter_map(LogSite::name));
        let names = names.chain(self.partition_filter.seen()).chain(self.user_filter.seen());
        remarks.extend(undecoded(names.chain(self.jobs.ids.undecoded())));
        remarks.extend(self.partition_filter.misses("partition"));
        remarks.extend(self.user_filter.misses("user"));
        remarks.extend(look_alikes("sites", sites.iter().filter_map(LogSite::name)));
        let locks = self.requirements.all.iter().flat_map(|requirements| &requirements.locks);
        remarks.extend(look_alikes("locks", locks.map(String::as_str)));
        if self.metadata.licenses.is_none() && !self.options.locks.is_empty() {
            remarks.push(format!("`locks` names Slurm licenses, and a {kind} log has none"));
        }
        if without_estimate > 0 {
            let mut requests = self.requirements.all.iter().flat_map(|own| &own.request);
            let exception = match requests.any(|request| request.no_time_limit) {
                true => ". Only `slurm` plans a job with no time limit for its partition's",
                false => "",
            };
            remarks.push(format!(
                "no estimate for {without_estimate} of {} jobs: the runtime stands in, so the \
                 queue knows when they end{exception}",
                self.jobs.records.len()
            ));
        }
        Ok(Log {
            name: self.name,
            kind,
            jobs: Jobs {
                zero,
                users,
                requirements: self.requirements.all,
                has_outliers,
                ..self.jobs
            },
            sites,
            metadata: self.metadata,
            submits: [submits[0].min(submits[1]), submits[1]],
            skipped: self.skipped.into_values().collect(),
            remarks,
            doubts,
        })
    }

    /// Looks up the dependencies that the reader has not.
    fn resolve_dependencies(&mut self) -> Result<(), Error> {
        let is_whole = self.options.partition.is_empty() && self.options.user.is_empty();
        let resolved =
            self.jobs.conditions.resolve_exactly(&self.jobs.records, &self.jobs.ids, is_whole);
        resolved.map_err(|(position, cause)| self.error_at(self.lines.of_job(position), &cause))
    }

    /// Leaves out the few jobs that are decades from the rest, which would stretch the log.
    fn withdraw_strays(&mut self) {
        let submits = || self.jobs.records.iter().map(|record| self.jobs.spans.get(record.submit));
        if self.latest - self.earliest <= DECADE {
            return;
        }
        let Some(main) = main_period(submits().collect()) else { return };
        let strays = submits().enumerate().filter(|(_, submit)| !main.contains(submit));
        let strays: Vec<_> = strays.map(|(position, _)| position).collect();
        if !are_few(strays.len(), self.jobs.records.len()) {
            for position in strays {
                let doubt = "the submit time is decades from the rest: keep one period with \
                             `--from` or `--until`";
                self.doubt(self.lines.of_job(position), doubt);
            }
            return;
        }
        strays.into_iter().for_each(|position| self.withdraw(position, Reason::StrayTime));
        if *main.start() - self.earliest > DECADE {
            self.earliest = *main.start();
        }
    }

    /// Warns of jobs that ran far too long, and tells whether they are a few outliers.
    fn doubt_runtimes(&mut self) -> bool {
        let mut overlong = take(&mut self.overlong);
        overlong.retain(|&position| !matches!(self.withdrawn.get(position), Some(Some(_))));
        for &position in &overlong {
            let doubt = match self.jobs.spans.get(self.jobs.records[position].runtime) > DECADE {
                true => "a job ran for over ten years: check its start, or remove the row",
                false => "a job ran a hundred times its limit or more: check both, and their units",
            };
            self.doubt(self.lines.of_job(position), doubt);
        }
        !overlong.is_empty() && are_few(overlong.len(), self.jobs.records.len())
    }

    fn drop_withdrawn(&mut self) -> Result<(), Error> {
        let withdrawn = take(&mut self.withdrawn);
        if withdrawn.is_empty() {
            return Ok(());
        }
        let is_kept: Vec<_> = withdrawn.iter().map(Option::is_none).collect();
        self.jobs.retain(&is_kept);
        let mut gone = withdrawn.into_iter().enumerate().filter_map(|(at, why)| Some((at, why?)));
        gone.try_for_each(|(position, reason)| self.skip(self.lines.of_job(position), reason, None))
    }

    /// A log with dates counts from its first submit time, and any other from its own zero.
    fn choose_zero(&mut self) -> Span {
        if self.earliest == Span::LIMIT || !(self.dated || self.earliest > UNIX_TIME) {
            return Span::ZERO;
        }
        self.metadata.epoch = Some(self.earliest);
        self.earliest
    }

    fn apply_window(&mut self, zero: Span) -> Result<(), Error> {
        if self.window == [None; 2] || self.jobs.records.is_empty() {
            return Ok(());
        }
        let on_the_clock = |moment: Moment| {
            let time = Stamp::of(moment).map_err(|fault| fault.to_string())?.earlier;
            match (moment, self.metadata.epoch) {
                (Moment::After(_), Some(epoch)) if time > UNIX_TIME => Ok(time - epoch),
                (Moment::After(_), _) => Ok(time),
                (Moment::Date(..), Some(epoch)) => Ok(time - epoch),
                (Moment::Date(date, _), None) => Err(format!(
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
        let mut last = Span::ZERO;
        for position in 0..self.jobs.records.len() {
            let submit = self.jobs.spans.get(self.jobs.records[position].submit) - zero;
            last = last.max(submit);
            if !window.contains(&submit) {
                self.withdraw(position, Reason::OutsideWindow);
            }
        }
        if self.withdrawn.iter().flatten().count() == self.jobs.records.len() {
            let start =
                self.metadata.epoch.and_then(date).map_or("its start".into(), |at| at.to_string());
            self.remark(format!("the last job is submitted {last} after {start}"));
        }
        Ok(())
    }

    fn tally_sites(&mut self) -> Vec<LogSite> {
        let mut titles: BTreeMap<_, _> =
            self.titles.iter().map(|(title, key)| (key, title)).collect();
        let keys = take(&mut self.sites).into_vec().into_iter();
        tally(keys.map(|key| (key.clone(), titles.remove(&key).cloned())), &mut self.jobs)
    }
}
