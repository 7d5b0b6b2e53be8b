//! Jobs that are in several logs, as when exports of adjacent months both hold one.

use gridweave_core::{Cores, Span, Time};

use super::clock::SEAM;
use super::log::Log;
use super::record::Id;
use super::site::tally;

/// A job of one log.
#[derive(Clone, Copy)]
struct Sighting<'a> {
    /// The submit time since 1970, the id, the site and the width.
    job: (Span, Id<'a>, &'a str, Cores),
    wait: Option<Span>,
    runtime: Span,
    log: usize,
    position: usize,
}

/// Leaves each job in only one of `logs`. `homes` has the site that the user gave each log, if any.
///
/// Only logs with dates and ids can share a job. A log that is given again for another site is
/// meant to be there twice.
pub(crate) fn count_once(logs: &mut [Log], homes: &[Option<&str>]) {
    let mut is_kept: Vec<Vec<bool>> = vec![Vec::new(); logs.len()];
    let (mut lengthened, mut found_in) = (Vec::new(), vec![0; logs.len()]);
    let mut copies = copies(logs, homes);
    copies.sort_unstable_by_key(|copy| (copy.job, copy.wait, copy.log, copy.position));
    for copies in copies.chunk_by(|one, other| one.job == other.job) {
        let mut first = copies[0];
        for &next in &copies[1..] {
            let ends = [first, next].map(|copy| copy.wait.unwrap_or_default() + copy.runtime);
            // `sacct --truncate` gives each export its own piece of a job.
            let goes_on = logs[next.log].metadata.may_truncate && next.wait <= Some(ends[0] + SEAM);
            if next.log == first.log
                || !(goes_on || (next.wait, next.runtime) == (first.wait, first.runtime))
            {
                first = next;
                continue;
            }
            if ends[1] > ends[0] {
                first.runtime = (ends[1] - first.wait.unwrap_or_default()).min(Span::LIMIT);
                lengthened.push((first.log, first.position, first.runtime));
            }
            is_kept[next.log].resize(logs[next.log].jobs.records.len(), true);
            is_kept[next.log][next.position] = false;
            found_in[next.log] = first.log;
        }
    }
    for (log, position, runtime) in lengthened {
        logs[log].jobs.records[position].runtime = logs[log].jobs.spans.pack(runtime);
    }
    for (index, is_kept) in is_kept.iter().enumerate().filter(|(_, kept)| !kept.is_empty()) {
        let other = logs[found_in[index]].name.clone();
        let log = &mut logs[index];
        log.jobs.retain(is_kept);
        let count = is_kept.len() - log.jobs.records.len();
        log.remarks.push(format!(
            "jobs that are in another log too count once: it shares {count} with logs such as {other}"
        ));
        let sites = log.sites.drain(..).map(|site| (site.key, site.title));
        log.sites = tally(sites, &mut log.jobs);
    }
}

/// The jobs that were submitted within the time of another log.
fn copies<'a>(logs: &'a [Log], homes: &[Option<&str>]) -> Vec<Sighting<'a>> {
    let is_replica = |index: usize| {
        let log = &logs[index];
        let is_named = log
            .sites
            .iter()
            .all(|site| site.name().is_some_and(|name| name.parse::<i64>().is_err()));
        (0..index).any(|earlier| {
            let is_apart = homes[earlier] != homes[index] || (homes[index].is_none() && !is_named);
            is_apart && (logs[earlier].name == log.name || are_alike(&logs[earlier], log))
        })
    };
    let period = |index: usize| {
        let log = &logs[index];
        let epoch = log.epoch().filter(|_| !log.metadata.lacks_ids && !is_replica(index))?;
        Some((index, epoch, epoch + log.submits[0]..=epoch + log.submits[1]))
    };
    let periods: Vec<_> = (0..logs.len()).filter_map(period).collect();
    let mut copies = Vec::new();
    for (index, epoch, own) in &periods {
        let meets = |(other, _, period): &&(usize, Span, std::ops::RangeInclusive<Span>)| {
            other != index && period.start() <= own.end() && own.start() <= period.end()
        };
        let (log, others) = (&logs[*index], Vec::from_iter(periods.iter().filter(meets)));
        for (position, job) in log.jobs().enumerate().take_while(|_| !others.is_empty()) {
            let submit = *epoch + Span::from_micros(job.submit().as_micros());
            if others.iter().any(|(.., period)| period.contains(&submit)) {
                copies.push(Sighting {
                    job: (submit, job.key(), &log.sites[job.site()].key, job.cores()),
                    wait: job.recorded_wait(),
                    runtime: job.runtime(),
                    log: *index,
                    position,
                });
            }
        }
    }
    copies
}

fn are_alike(one: &Log, other: &Log) -> bool {
    fn figures(log: &Log) -> impl Iterator<Item = (Id<'_>, Time, Span)> {
        log.jobs().map(|job| (job.key(), job.submit(), job.runtime()))
    }
    figures(one).eq(figures(other))
}
