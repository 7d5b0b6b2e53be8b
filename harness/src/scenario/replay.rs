//! Giving the jobs of logs their homes and a clock.

use std::path::Path;

use gridweave_core::{Discipline, JobSpec, Site, SiteId, Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file::Invalid;
use super::seats::{self, Seats};
use super::sites::Roster;
use super::workload::Trace;
use crate::input::quoted;
use crate::logs::{Log, LogJob, LogSite};

/// How several logs are lined up in time.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Clock {
    /// As they happened, by their dates
    #[default]
    Common,
    /// Each from its own first job
    Own,
}

/// Where and when the jobs of one log are submitted.
#[derive(Debug)]
pub(super) struct Replay {
    /// Unique among the scenario's logs.
    pub(super) name: String,
    /// The home of each site that the log names.
    pub(super) homes: Vec<SiteId>,
    /// The log's first submit time, on its own clock and on the scenario's.
    first: (Time, Time),
    /// How many jobs the logs before it have.
    jobs_before: usize,
}

impl Replay {
    /// Lines the logs up and finds their sites. A roster that is empty gains those that they name.
    pub(super) fn arrange(
        traces: &[Trace],
        logs: &[Log],
        clock: Clock,
        queue: Discipline,
        roster: &mut Roster,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, Invalid> {
        let is_declared = !roster.sites().is_empty();
        let zero = logs.iter().filter_map(Log::epoch).min().unwrap_or_default();
        let (mut replays, mut jobs_before) = (Vec::new(), 0);
        for ((trace, log), name) in traces.iter().zip(logs).zip(names(traces)) {
            let homes = match &trace.site {
                Some(site) if is_declared => {
                    vec![roster.one(site, &trace.path.key("site"))?; log.sites().len()]
                }
                Some(site) => vec![roster.find_or_add(site, queue); log.sites().len()],
                None if is_declared && !roster.is_open => {
                    declared_homes(trace, &name, log, roster, notes)?
                }
                None => {
                    let names = log.sites().iter().map(|site| site_name(&name, site, logs.len()));
                    names.map(|site| roster.find_or_add(&site, queue)).collect()
                }
            };
            let first = match clock {
                Clock::Common => {
                    log.first_submit() + log.epoch().map_or(Span::ZERO, |at| at - zero)
                }
                Clock::Own => Time::ZERO,
            };
            replays.push(Self { name, homes, first: (log.first_submit(), first), jobs_before });
            jobs_before += log.jobs().len();
        }
        notes.extend(lonely_log(&replays, logs));
        Ok(replays)
    }

    /// A time of the log on the scenario's clock.
    #[inline]
    pub(super) fn time(&self, recorded: Time) -> Time {
        let (own, common) = self.first;
        Time::ZERO + ((recorded + (common - Time::ZERO)) - own)
    }

    /// A job of the log, as the scenario has it.
    ///
    /// What a batch system's jobs waited for counts only at a home with a cluster. So do their licenses,
    /// but for those that all sites share.
    #[inline(always)]
    pub(super) fn job<'a>(
        &self,
        log: &Log,
        recorded: LogJob<'a>,
        sites: &[Site],
        seats: &Seats,
    ) -> JobSpec<'a> {
        let home = self.homes[recorded.site()];
        let is_whole = log.is_job_file() || sites[home.index()].cluster.is_some();
        let mut job = recorded.spec_with(home, is_whole);
        if !seats.is_empty() {
            seats::claim(seats, &mut job, recorded);
        }
        if let Some(gate) = &mut job.gate {
            gate.after.iter_mut().for_each(|(other, _)| *other += self.jobs_before);
            gate.not_before = gate.not_before.map(|time| self.time(time));
            // Each log numbers its arrays from zero.
            gate.throttle = gate
                .throttle
                .map(|(array, limit)| (array | (self.jobs_before as u64) << 32, limit));
        }
        job.submit = self.time(job.submit);
        job.deadline = job.deadline.map(|deadline| self.time(deadline));
        job
    }
}

/// A different name for each log.
pub(super) fn names(traces: &[Trace]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for trace in traces {
        let wanted = trace.name.as_deref().map_or_else(|| stem(&trace.trace), str::to_owned);
        let mut name = wanted.clone();
        for copy in 2.. {
            if !names.contains(&name) {
                break;
            }
            name = format!("{wanted}-{copy}");
        }
        names.push(name);
    }
    names
}

fn stem(file: &Path) -> String {
    match file.file_prefix() {
        Some(stem) if file != Path::new("-") => stem.to_string_lossy().into_owned(),
        _ => "log".into(),
    }
}

/// Two logs that name one cluster mean the same one, but their first partitions are two sites.
fn site_name(log: &str, site: &LogSite, log_count: usize) -> String {
    match site.name() {
        None => log.to_owned(),
        Some(number) if log_count > 1 && number.parse::<i64>().is_ok() => format!("{log}/{number}"),
        Some(name) => name.to_owned(),
    }
}

fn declared_homes(
    trace: &Trace,
    name: &str,
    log: &Log,
    roster: &Roster,
    notes: &mut Vec<String>,
) -> Result<Vec<SiteId>, Invalid> {
    let find = |site: &LogSite| match site.name() {
        None => roster.find(name),
        Some(own) => {
            roster.find(&format!("{name}/{own}")).or_else(|| roster.find(own)).or_else(|| {
                roster
                    .sites()
                    .iter()
                    .position(|declared| site.is_called(&declared.name))
                    .map(SiteId::new)
            })
        }
    };
    if let [only] = roster.sites()
        && log.sites().iter().all(|site| site.name().is_none() || find(site).is_none())
    {
        if log.sites().len() > 1 {
            let (log, site) = (log.name(), quoted(&only.name));
            notes.push(format!(
                "{log} names several sites, but all its jobs go to the only one, {site}"
            ));
        }
        return Ok(vec![SiteId::new(0); log.sites().len()]);
    }
    let home = |site: &LogSite| {
        find(site).ok_or_else(|| {
            let cause = match site.name() {
                None => format!(
                    "{} has jobs of no site. Give the workload a `site`, or add a [[site]] called {}",
                    log.name(),
                    quoted(name)
                ),
                Some(own) => format!(
                    "{} has jobs of site {}, which is not declared. Add a [[site]] for it, or give the \
                     workload a `site`; {}",
                    log.name(),
                    quoted(own),
                    roster.suggestions(own)
                ),
            };
            Invalid::at(trace.path.clone(), cause)
        })
    };
    log.sites().iter().map(home).collect()
}

/// A warning if some log has the federation to itself for all of its time.
fn lonely_log(replays: &[Replay], logs: &[Log]) -> Option<String> {
    let period = |(replay, log): (&Replay, &Log)| {
        (replay.time(log.first_submit()), replay.time(log.last_submit()))
    };
    let periods: Vec<_> = replays.iter().zip(logs).map(period).collect();
    let is_lonely = |&index: &usize| {
        let (first, last) = periods[index];
        let meets = |other: usize| {
            (periods[other].0 <= last && first <= periods[other].1)
                || replays[other].homes.iter().any(|home| replays[index].homes.contains(home))
        };
        logs.len() > 1 && !(0..logs.len()).any(|other| other != index && meets(other))
    };
    (0..logs.len()).find(is_lonely).map(|index| {
        format!(
            "warning: {} overlaps no other log in time, so its sites have little to share. \
             `--clock own` starts all the logs together",
            logs[index].name()
        )
    })
}
