//! Finding the sites at which jobs are submitted, and lining the logs up in time.

use gridweave_core::{SiteId, Span, Time};

use super::roster::Roster;
use crate::input::{KeyPath, quoted};
use crate::logs::{Log, LogSite};
use crate::scenario::spec::{Clock, Generator, Invalid, JobTable, Spec, Trace, log_names};
use crate::scenario::workload::Replay;

pub(super) fn of_job(job: &JobTable, path: &KeyPath, roster: &Roster) -> Result<SiteId, Invalid> {
    match (&job.site, roster.sites.len()) {
        (_, 0) => Err(Invalid::at(path.clone(), "has no site to run on: add a [[site]]")),
        (Some(name), _) => roster.one(name, &path.key("site")),
        (None, 1) => Ok(SiteId::new(0)),
        (None, _) => Err(Invalid::at(path.clone(), "missing key `site`: there are several")),
    }
}

pub(super) fn of_generator(
    generator: &Generator,
    path: &KeyPath,
    roster: &Roster,
) -> Result<Vec<SiteId>, Invalid> {
    match &generator.site[..] {
        [] => Ok((0..roster.sites.len()).map(SiteId::new).collect()),
        names => roster.all(names.iter().map(String::as_str), &path.key("site")),
    }
}

/// Lines the logs up and finds their sites. A roster that is empty gains those that they name.
pub(super) fn of_logs(
    spec: &Spec,
    logs: &[Log],
    roster: &mut Roster,
    notes: &mut Vec<String>,
) -> Result<Vec<Replay>, Invalid> {
    let is_declared = !roster.sites.is_empty();
    let zero = logs.iter().filter_map(Log::epoch).min().unwrap_or_default();
    let (mut replays, mut jobs_before) = (Vec::new(), 0);
    for ((trace, log), name) in spec.traces().zip(logs).zip(log_names(spec.traces())) {
        let homes = match &trace.site {
            Some(site) if is_declared => {
                vec![roster.one(site, &trace.path.key("site"))?; log.sites().len()]
            }
            Some(site) => vec![roster.find_or_add(site); log.sites().len()],
            None if is_declared && !spec.more_sites => {
                declared_homes(trace, &name, log, roster, notes)?
            }
            None => {
                let names = log.sites().iter().map(|site| site_name(&name, site, logs.len()));
                names.map(|site| roster.find_or_add(&site)).collect()
            }
        };
        let first = match spec.clock.unwrap_or_default() {
            Clock::Common => log.first_submit() + log.epoch().map_or(Span::ZERO, |at| at - zero),
            Clock::Own => Time::ZERO,
        };
        let (first, arrivals) = ((log.first_submit(), first), Vec::new());
        let replay = Replay { name, homes, arrivals, first, jobs_before, dates: None };
        replays.push(Replay { dates: replay.find_dates(trace, log), ..replay });
        jobs_before += log.jobs().len();
    }
    notes.extend(lonely_log(&replays, logs));
    Ok(replays)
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
                    .sites
                    .iter()
                    .position(|declared| site.is_called(&declared.name))
                    .map(SiteId::new)
            })
        }
    };
    if let [only] = &roster.sites[..]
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
