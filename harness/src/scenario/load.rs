//! From a scenario's text and the flags to a plan of its world.

use std::path::Path;
use std::sync::Arc;

use gridweave_core::World;

use super::dating::SiteDates;
use super::file::{File, Invalid};
use super::generator::Source;
use super::origin::Origin;
use super::overrides::Overrides;
use super::plan::Plan;
use super::policy_table::Chooser;
use super::reading::Reading;
use super::replay::Replay;
use super::site_table::SiteTable;
use super::sites::Roster;
use super::workload::{Trace, Workloads};
use super::{
    cluster, equipment, faults, holds, imposing, inline, policies, seats, sharing, sizing,
};
use crate::Error;
use crate::input::{Document, KeyPath};
use crate::logs::{Log, ReadOptions};
use crate::slurm_conf::Export;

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
    for folder in file.site.iter_mut().filter_map(|site| site.cluster.as_mut()) {
        *folder = origin.folder().join(&*folder);
    }
    imposing::clusters(&overrides.cluster, file, &mut workloads)?;
    imposing::cores(&overrides.cores, file, &mut workloads)?;
    Ok(workloads)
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
    let exports = equipment::read_folders(document, file, overrides, reading)?;
    let logs = reading.logs(document, &workloads.traces, overrides)?;
    notes.extend(logs.iter().flat_map(Log::warnings).map(|warning| format!("warning: {warning}")));
    notes.extend(document.warning().map(|warning| format!("warning: {warning}")));
    let flags = [("--cores", overrides.cores.len()), ("--cluster", overrides.cluster.len())];
    if let Some((flag, _)) = flags.into_iter().find(|&(_, values)| values > 0) {
        for log in logs.iter().filter(|log| log.sites().len() > 1) {
            let (sites, log) = (log.sites().len(), log.name());
            notes.push(format!("`{flag}` merges the {sites} sites of {log} into one"));
        }
    }
    let chooser = overrides.chooser()?;
    let mut plan =
        assemble(file, workloads, (logs, &exports), roster, (overrides, &chooser), notes)
            .map_err(locate)?;
    policies::give_to_sites(document, file, overrides, &mut plan.sites)?;
    Ok(plan)
}

fn assemble(
    file: &mut File,
    Workloads { traces, generators }: Workloads,
    (logs, exports): (Arc<[Log]>, &[Option<Arc<Export>>]),
    mut roster: Roster,
    (overrides, chooser): (&Overrides, &Chooser),
    notes: &mut Vec<String>,
) -> Result<Plan, Invalid> {
    let clock = overrides.clock.or(file.clock).unwrap_or_default();
    let queue = file.queue.unwrap_or_default();
    roster.is_open = file.more_sites;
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
    let dates = SiteDates::new(&traces, &replays, &logs, overrides);
    equipment::equip(file, chooser, exports, &dates, &mut roster, notes)?;
    let licenses = cluster::add_licenses(&file.license, &mut roster)?;
    sharing::agree(file, &dates, roster.sites_mut())?;
    notes.extend(seats::guesses(&licenses, &traces, overrides));
    if let Some(queue) = overrides.queue {
        roster.sites_mut().iter_mut().for_each(|site| site.queue = queue);
    }
    let mut sources = Vec::new();
    let logged_jobs = logs.iter().map(|log| log.jobs().len()).sum::<usize>();
    let mut job_count = logged_jobs + file.job.len();
    for (index, generator) in generators {
        let source = Source::new(generator, index, &roster)?;
        job_count = job_count.saturating_add(source.room_for_jobs());
        if job_count > World::MAX_JOBS {
            let path = KeyPath::root().key("workload").index(index);
            return Err(Invalid::at(path, "takes the jobs above the limit of 100,000,000"));
        }
        sources.push(source);
    }
    Ok(Plan {
        inline: inline::resolve(std::mem::take(&mut file.job), &roster, logged_jobs)?,
        network: file.network.take().unwrap_or_default().resolve(&roster)?,
        faults: faults::resolve(&file.fault, &roster)?,
        sites: roster.into_sites(),
        licenses,
        dates,
        replays,
        logs,
        sources,
        resubmit_limit: file.resubmit_limit,
        extra_cores: file.extra_cores,
        holds: holds::of(&file.site)?,
        built: None,
        warm_up: overrides.warm_up.or(file.warm_up).unwrap_or_default(),
    })
}
