//! The jobs of one log, at their homes and on the scenario's clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridweave_core::{JobSpec, Request, Site, SiteId, Time};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use crate::input::time_zone;
use crate::logs::{Log, LogJob, is_called};
use crate::scenario::spec::{Dates, Logged, LoggedRun, Trace};

/// A partition with this before the name of a log's site takes that site's jobs. So the partitions of an
/// SWF log, which are read as sites, can be those of one cluster.
pub(crate) const LOG_PARTITION: &str = "partition-";

/// What its home's keys do to the jobs of a site that a log names.
#[derive(Debug)]
pub(crate) struct Arrival {
    /// Apart from what its terms of sharing add.
    pub(crate) has_cluster: bool,
    pub(crate) has_dependencies: bool,
    pub(crate) partition: Option<String>,
}

/// Where and when the jobs of one log are submitted.
#[derive(Debug)]
pub(crate) struct Replay {
    /// Unique among the scenario's logs.
    pub(crate) name: String,
    /// The home of each site that the log names.
    pub(crate) homes: Vec<SiteId>,
    /// One for each of those.
    pub(crate) arrivals: Vec<Arrival>,
    /// The log's first submit time, on its own clock and on the scenario's.
    pub(crate) first: (Time, Time),
    /// How many jobs the logs before it have.
    pub(crate) jobs_before: usize,
    pub(crate) dates: Option<Dates>,
}

impl Replay {
    /// A time of the log on the scenario's clock.
    #[inline]
    pub(crate) fn time(&self, recorded: Time) -> Time {
        let (own, common) = self.first;
        Time::ZERO + ((recorded + (common - Time::ZERO)) - own)
    }

    /// What places dates on the scenario's clock, if the log has any.
    pub(crate) fn find_dates(&self, trace: &Trace, log: &Log) -> Option<Dates> {
        let since_zero = (self.first.1 - Time::ZERO).as_micros().try_into().ok()?;
        let zero =
            log.date(self.first.0)?.checked_sub(SignedDuration::from_micros(since_zero)).ok()?;
        let zone = trace.options.timezone.as_ref().and_then(|name| time_zone(name).ok());
        Some(Dates { zero, zone: zone.unwrap_or(TimeZone::UTC) })
    }

    /// A job of the log, as the scenario has it.
    ///
    /// What a batch system's jobs waited for counts only at a home with a cluster. So do their licenses,
    /// but for those that all sites share.
    #[inline(always)]
    pub(crate) fn job<'a>(
        &self,
        log: &Log,
        recorded: LogJob<'a>,
        sites: &[Site],
        licenses: &BTreeMap<String, u32>,
    ) -> JobSpec<'a> {
        let home = self.homes[recorded.site()];
        let arrival = &self.arrivals[recorded.site()];
        let is_whole = log.is_job_file() || arrival.has_cluster;
        let mut job = recorded.spec_with(home, is_whole);
        job.has_run =
            sites[home.index()].cluster.as_ref().is_some_and(|own| own.recorded.is_some());
        if arrival.has_dependencies && !is_whole {
            job.gate = recorded.spec(home).gate;
        }
        if let Some(name) = &arrival.partition {
            Arc::make_mut(job.request.get_or_insert_default()).partitions = vec![name.clone()];
        }
        if !licenses.is_empty() {
            claim(licenses, &mut job, recorded);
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

/// What the logs show of the jobs of a site.
pub(crate) fn logged_at(replays: &[Replay], logs: &[Log], site: usize) -> Logged {
    let (mut logged, home) = (Logged::default(), SiteId::new(site));
    let plain = Arc::<Request>::default();
    for (replay, log) in replays.iter().zip(logs).filter(|(replay, _)| replay.homes.contains(&home))
    {
        for job in log.jobs().filter(|job| replay.homes[job.site()] == home) {
            let spec = job.spec(home);
            let end =
                replay.time(spec.submit) + job.recorded_wait().unwrap_or_default() + spec.runtime;
            logged.until = logged.until.max(end - Time::ZERO);
            let request = spec.request.unwrap_or_else(|| plain.clone());
            logged.has_endless_jobs |= request.no_time_limit;
            let start =
                job.recorded_wait().map(|wait| replay.time(spec.submit) + wait - Time::ZERO);
            logged.runs.push(LoggedRun {
                start,
                estimate: spec.estimate,
                cores: spec.cores.0,
                request,
            });
        }
    }
    logged
}

/// The dates of a site's own log, or else those of the first log that has any.
pub(crate) fn dates_at(replays: &[Replay], site: usize) -> Option<&Dates> {
    let mut dated = replays.iter().filter(|replay| replay.dates.is_some());
    let own = dated.clone().find(|replay| replay.homes.contains(&SiteId::new(site)));
    own.or(dated.next())?.dates.as_ref()
}

/// Has a job ask for the shared licenses that it held in its log, by the scenario's names for them.
fn claim(shared: &BTreeMap<String, u32>, job: &mut JobSpec<'_>, recorded: LogJob<'_>) {
    let Some(asked) = recorded.spec(job.home).request else { return };
    for (license, &count) in &asked.licenses {
        if let Some(name) = shared.keys().find(|name| is_called(license, name)) {
            let licenses = &mut Arc::make_mut(job.request.get_or_insert_default()).licenses;
            licenses.remove(license);
            licenses.insert(name.clone(), count);
        }
    }
}
