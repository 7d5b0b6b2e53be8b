//! Choosing the cores of a site from its jobs.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use gridweave_core::{Cores, Site, SiteId, Span, Time};

use super::homes;
use super::roster::Roster;
use crate::Error;
use crate::logs::Log;
use crate::output::count;
use crate::scenario::spec::{Invalid, Spec, Workload};
use crate::scenario::workload::Replay;

/// The load that a site is sized for when nothing better is known.
const TARGET_LOAD: f64 = 0.7;

/// The size that a site was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ChosenSize {
    pub(crate) name: String,
    pub(crate) cores: Cores,
    pub(crate) basis: Basis,
    widest: Cores,
}

/// What a size was chosen from, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Header,
    Peak,
    Load,
    /// Less than its peak or its load would give, since the partitions of a log share one machine.
    Share,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Header => "the log's header",
            Self::Peak => "recorded peak use",
            Self::Load => "widest job and 70% load",
            Self::Share => "shares of the header's machine",
        })
    }
}

/// What the logs say of one site.
#[derive(Debug, Clone, Default)]
struct Usage {
    /// The logs that have jobs here.
    logs: Vec<usize>,
    jobs: usize,
    widest: Cores,
    core_seconds: f64,
    /// The recorded starts and ends, with the cores that each takes.
    changes: Vec<(Time, i64)>,
}

/// The sites that a scenario of just these logs would have.
pub(crate) fn choose_sizes(logs: &[Log]) -> Result<Vec<ChosenSize>, Error> {
    let file = |log: &Log| if log.name() == "standard input" { "-" } else { log.name() }.to_owned();
    let workload = logs.iter().map(|log| Workload::log(Path::new(&file(log)))).collect();
    let mut roster = Roster::default();
    homes::of_logs(&Spec { workload, ..Spec::default() }, logs, &mut roster, &mut Vec::new())
        .and_then(|replays| size_sites(&replays, logs, &mut roster))
        .map_err(Invalid::unlocated)
}

/// Gives a size to every site that has none.
pub(super) fn size_sites(
    replays: &[Replay],
    logs: &[Log],
    roster: &mut Roster,
) -> Result<Vec<ChosenSize>, Invalid> {
    let sizeless = std::mem::take(&mut roster.sizeless);
    if sizeless.is_empty() {
        return Ok(Vec::new());
    }
    let mut usages = vec![Usage::default(); roster.sites.len()];
    for (index, (replay, log)) in replays.iter().zip(logs).enumerate() {
        let needs_peak = logs.len() > 1 || log.sites().len() > 1 || log.header_cores().is_none();
        for job in log.jobs() {
            let usage = &mut usages[replay.homes[job.site()].index()];
            if usage.logs.last() != Some(&index) {
                usage.logs.push(index);
            }
            usage.widest = usage.widest.max(job.cores());
            if job.is_outlier() {
                continue;
            }
            usage.jobs += 1;
            usage.core_seconds += job.cores().core_seconds(job.runtime());
            if let Some(wait) = job.recorded_wait().filter(|_| needs_peak) {
                let (start, cores) = (replay.time(job.submit()) + wait, i64::from(job.cores().0));
                usage.changes.extend([(start, cores), (start + job.runtime(), -cores)]);
            }
        }
    }
    let size = |(id, path): (SiteId, _)| {
        let usage = std::mem::take(&mut usages[id.index()]);
        if usage.logs.is_empty() {
            return Err(Invalid::at(
                path,
                "missing key `cores`: no log has jobs to size this site by",
            ));
        }
        let (name, widest) = (roster.sites[id.index()].name.clone(), usage.widest);
        let (cores, basis) = usage.size(id, replays, logs);
        Ok((id, ChosenSize { name, cores: cores.min(Site::MAX_CORES), basis, widest }))
    };
    let mut sizes = sizeless.into_iter().map(size).collect::<Result<Vec<_>, _>>()?;
    for (replay, log) in replays.iter().zip(logs) {
        let homes: BTreeSet<_> = replay.homes.iter().collect();
        // The header of an archive's log tells nothing of a site that another machine's jobs use too.
        let is_shared = |(other, its): (&Replay, &Log)| {
            its.header_cores() != log.header_cores()
                && other.homes.iter().any(|home| homes.contains(home))
        };
        if let Some(machine) = log.header_cores().filter(|_| homes.len() > 1)
            && !replays.iter().zip(logs).any(is_shared)
        {
            let parts = sizes.iter_mut().filter(|(id, _)| homes.contains(id));
            share(machine, parts.map(|(_, size)| size).collect());
        }
    }
    sizes.iter().for_each(|(id, size)| roster.sites[id.index()].cores = size.cores);
    Ok(sizes.into_iter().map(|(_, size)| size).collect())
}

/// Shrinks the partitions of one machine until they fit in it. Each keeps room for its widest job if
/// all can, and the rest goes in proportion to what each would have had beyond that.
fn share(machine: Cores, parts: Vec<&mut ChosenSize>) {
    let total = |cores: fn(&ChosenSize) -> Cores| {
        parts.iter().map(|part| u64::from(cores(part).0)).sum::<u64>()
    };
    let (machine, wanted, widest) =
        (u64::from(machine.0), total(|part| part.cores), total(|part| part.widest));
    if wanted <= machine {
        return;
    }
    let fits = widest <= machine;
    let least = if fits { widest } else { parts.len() as u64 };
    let (mut spare, mut beyond) = (machine.saturating_sub(least), wanted - least);
    for part in parts {
        let floor = if fits { part.widest.0 } else { 1 };
        let more = u64::from(part.cores.0 - floor);
        let given = (spare * more).checked_div(beyond).unwrap_or(0);
        (spare, beyond) = (spare - given, beyond - more);
        (part.cores, part.basis) = (Cores(floor + given as u32), Basis::Share);
    }
}

impl Usage {
    fn size(mut self, site: SiteId, replays: &[Replay], logs: &[Log]) -> (Cores, Basis) {
        let sources = || self.logs.iter().map(|&index| (&replays[index], &logs[index]));
        let header = sources().map(|(replay, log)| {
            log.header_cores().filter(|_| replay.homes.iter().all(|&home| home == site))
        });
        if let Some(cores) =
            header.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max())
        {
            return (cores, Basis::Header);
        }
        // Two changes a job: a peak says little unless most jobs recorded their wait.
        if self.changes.len() > self.jobs {
            // At one instant ends come first, as they are negative.
            self.changes.sort_unstable();
            let in_use = self.changes.iter().scan(0, |in_use, &(_, change)| {
                *in_use += change;
                Some(*in_use)
            });
            let peak = u32::try_from(in_use.max().unwrap_or(0)).unwrap_or(u32::MAX);
            return (self.widest.max(Cores(peak)), Basis::Peak);
        }
        let first = sources().map(|(replay, log)| replay.time(log.first_submit())).min();
        let last = sources().map(|(replay, log)| replay.time(log.last_submit())).max();
        let needed = match last.zip(first).map(|(last, first)| last - first) {
            None | Some(Span::ZERO) => 0.0,
            Some(span) => (self.core_seconds / (TARGET_LOAD * span.as_secs_f64())).ceil(),
        };
        (self.widest.max(Cores(needed as u32)), Basis::Load)
    }
}

/// A line for each basis, with the sizes that were chosen by it.
pub(super) fn describe(sizes: &[ChosenSize]) -> impl Iterator<Item = String> {
    let narrow = sizes.iter().find(|size| size.basis == Basis::Share && size.cores < size.widest);
    let warning = narrow.map(|ChosenSize { name, cores, widest, .. }| {
        format!(
            "warning: the log's partitions share nodes, so as sites they cannot hold all their jobs: \
             {name} has {cores} cores and a job of {widest}"
        )
    });
    let lines =
        [Basis::Header, Basis::Peak, Basis::Load, Basis::Share].into_iter().filter_map(|basis| {
            let sizes: Vec<_> = sizes.iter().filter(|size| size.basis == basis).collect();
            let each: Vec<_> =
                sizes.iter().map(|size| format!("{} = {}", size.name, size.cores)).collect();
            let total = count(sizes.iter().map(|size| u64::from(size.cores.0)).sum());
            match sizes[..] {
                [] => None,
                [only] => Some(format!("sized site {} by {basis}: {total} cores", only.name)),
                _ => Some(format!(
                    "sized {} sites by {basis}, {total} cores in all: {}",
                    sizes.len(),
                    each.join(", ")
                )),
            }
        });
    lines.chain(warning)
}
