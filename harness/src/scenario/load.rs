//! From a scenario's text and the flags to a plan of its world.

use std::path::Path;
use std::sync::Arc;

use gridweave_core::World;

use super::file::{File, Invalid};
use super::generator::Source;
use super::origin::Origin;
use super::overrides::Overrides;
use super::plan::Plan;
use super::reading::Reading;
use super::replay::{self, Replay};
use super::sites::{Roster, SiteTable};
use super::workload::{Trace, Workloads};
use super::{faults, sizing};
use crate::Error;
use crate::input::{Document, KeyPath, OneOrMore};
use crate::logs::{Log, ReadOptions};

/// The sites of a scenario that has only generators: how many, and their cores.
const USUAL_SITES: (usize, u32) = (4, 64);

/// The scenario's workloads, or those of the flags, which also override `file`'s jobs and sites.
pub(super) fn workloads(
    origin: &Origin,
    file: &mut File,
    overrides: &Overrides,
) -> Result<Workloads, Error> {
    let mut workloads = Workloads::read(&origin.document, &file.workload, origin.folder())?;
    if !overrides.trace.is_empty() {
        let traces = overrides.trace.iter().map(|path| Trace::new(path)).collect();
        workloads = Workloads { traces, generators: Vec::new() };
        file.job.clear();
    }
    if workloads.traces.is_empty() && workloads.generators.is_empty() && file.job.is_empty() {
        let cause = "there are no jobs: add a [[workload]] with a `trace` or a `generator`";
        return Err(origin.document.error_at(&KeyPath::root(), cause));
    }
    let files = workloads.traces.iter().map(|trace| &trace.trace).chain(&origin.file);
    if files.filter(|&file| file == Path::new("-")).count() > 1 {
        return Err(Error::input("standard input (`-`) can be read only once"));
    }
    if workloads.traces.is_empty() && overrides.read != ReadOptions::default() {
        let cause = "the flags for reading logs have no effect, as the scenario has no log";
        return Err(origin.document.error_at(&KeyPath::root(), cause));
    }
    if !overrides.cores.is_empty() {
        impose_cores(&overrides.cores, file, &mut workloads)?;
    }
    Ok(workloads)
}

/// Resizes the only site, or else makes each log a site in place of those declared.
fn impose_cores(cores: &[u32], file: &mut File, workloads: &mut Workloads) -> Result<(), Error> {
    let traces = &mut workloads.traces;
    if let ([site], &[cores]) = (&mut file.site[..], cores)
        && site.count.is_none()
    {
        site.cores = Some(OneOrMore::one(cores));
        for trace in traces {
            trace.site.get_or_insert_with(|| site.name.clone());
        }
        return Ok(());
    }
    if let ([], [], &[cores]) = (&file.site[..], &traces[..], cores) {
        file.site.push(SiteTable::new("site", cores));
        return Ok(());
    }
    if !workloads.generators.is_empty() || !file.job.is_empty() {
        let cause = "--cores sizes logs or a single site, but this scenario makes jobs for several \
                     sites: edit their `cores`";
        return Err(Error::input(cause));
    }
    if ![1, traces.len()].contains(&cores.len()) {
        let (sizes, logs) = (cores.len(), traces.len());
        return Err(Error::input(format!(
            "--cores needs one size, or one a log ({logs}), not {sizes}"
        )));
    }
    let declared = std::mem::take(&mut file.site);
    for ((name, trace), &cores) in
        replay::names(traces).iter().zip(traces).zip(cores.iter().cycle())
    {
        let name = trace.site.get_or_insert_with(|| name.as_str().into());
        if file.site.iter().all(|site| site.name != *name) {
            let known = declared.iter().find(|site| site.name == *name && site.count.is_none());
            let mut site = known.cloned().unwrap_or_else(|| SiteTable::new(name, cores));
            site.cores = Some(OneOrMore::one(cores));
            file.site.push(site);
        }
    }
    Ok(())
}

/// Reads the logs and checks every part against the others.
pub(super) fn plan(
    document: &Document,
    file: &mut File,
    workloads: Workloads,
    overrides: &Overrides,
    reading: &mut Reading,
    notes: &mut Vec<String>,
) -> Result<Plan, Error> {
    if file.site.is_empty() && workloads.traces.is_empty() && !workloads.generators.is_empty() {
        let (count, cores) = USUAL_SITES;
        file.site.push(SiteTable::new("site", cores));
        file.site[0].count = Some(count);
        notes.push(format!("no [[site]] is given, so there are {count} sites of {cores} cores"));
    }
    let locate = |invalid: Invalid| invalid.locate(document);
    let roster = Roster::declare(&file.site, file.queue.unwrap_or_default()).map_err(locate)?;
    let logs = reading.logs(document, &workloads.traces, overrides)?;
    notes.extend(logs.iter().flat_map(Log::warnings).map(|warning| format!("warning: {warning}")));
    notes.extend(document.warning().map(|warning| format!("warning: {warning}")));
    for log in logs.iter().filter(|log| !overrides.cores.is_empty() && log.sites().len() > 1) {
        notes.push(format!(
            "`--cores` merges the {} sites of {} into one",
            log.sites().len(),
            log.name()
        ));
    }
    assemble(file, workloads, logs, roster, overrides, notes).map_err(locate)
}

fn assemble(
    file: &mut File,
    Workloads { traces, generators }: Workloads,
    logs: Arc<[Log]>,
    mut roster: Roster,
    overrides: &Overrides,
    notes: &mut Vec<String>,
) -> Result<Plan, Invalid> {
    let clock = overrides.clock.or(file.clock).unwrap_or_default();
    let queue = file.queue.unwrap_or_default();
    let replays = Replay::arrange(&traces, &logs, clock, queue, &mut roster, notes)?;
    let sizes = sizing::size_sites(&replays, &logs, &mut roster)?;
    notes.extend(sizing::describe(&sizes));
    if let ([log], 2..) = (&logs[..], sizes.len())
        && let Some(cores) = log.header_cores()
    {
        notes.push(format!(
            "to replay the log on the one machine of its header, pass `--cores {cores}`"
        ));
    }
    if let Some(queue) = overrides.queue {
        roster.sites_mut().iter_mut().for_each(|site| site.queue = queue);
    }
    let mut sources = Vec::new();
    let mut job_count = logs.iter().map(|log| log.jobs().len()).sum::<usize>() + file.job.len();
    for (index, generator) in generators {
        let source = Source::new(generator, index, &roster)?;
        job_count = job_count.saturating_add(source.room_for_jobs());
        if job_count > World::MAX_JOBS {
            let path = KeyPath::root().key("workload").index(index);
            return Err(Invalid::at(path, "takes the jobs above the limit of 100,000,000"));
        }
        sources.push(source);
    }
    let inline = std::mem::take(&mut file.job).into_iter().enumerate();
    let inline = inline.map(|(index, job)| Ok((job.home(index, &roster)?, job)));
    Ok(Plan {
        inline: inline.collect::<Result<_, _>>()?,
        network: file.network.take().unwrap_or_default().resolve(&roster)?,
        faults: faults::resolve(&file.fault, &roster)?,
        sites: roster.into_sites(),
        replays,
        logs,
        sources,
        resubmit_limit: file.resubmit_limit,
        warm_up: overrides.warm_up.or(file.warm_up).unwrap_or_default(),
    })
}
