//! The steps from a scenario's tables to its plan, in their order.

use std::borrow::Cow;
use std::path::Path;

use gridweave_core::World;

use super::cluster::give_cluster;
use super::inputs::Inputs;
use super::plan::{Plan, Platform};
use super::roster::Roster;
use super::{faults, homes, licenses, log_names, reruns, sites, sizing};
use crate::Error;
use crate::input::{KeyPath, OneOrMore};
use crate::logs::Log;
use crate::scenario::policies::Chooser;
use crate::scenario::spec::{
    Generator, Invalid, Origin, SiteTable, Spec, Workload, roles, site_ranges,
};
use crate::scenario::workload::{Delays, InlineJob, Source, Workloads, dates_at, logged_at};

/// The sites of a scenario that has only generators: how many, and their cores.
const USUAL_SITES: (usize, u32) = (4, 64);

pub(crate) fn resolve(
    spec: &Spec,
    origin: &Origin,
    chooser: &Chooser,
    inputs: &mut Inputs,
) -> Result<Plan, Invalid> {
    // What can be refused without a log is refused before any is read.
    let policies = chooser.read_top(spec)?;
    let generators = generators(spec, origin)?;
    let (traces, mut notes) = (Vec::from_iter(spec.traces()), Vec::from_iter(chooser.note()));
    let files = traces.iter().map(|trace| &trace.trace).chain(&origin.file);
    if files.filter(|&file| file == Path::new("-")).count() > 1 {
        return Err(Error::input("standard input (`-`) can be read only once").into());
    }
    let mut tables = Cow::from(&spec.site);
    if tables.is_empty() && traces.is_empty() && !generators.is_empty() {
        let (count, cores) = USUAL_SITES;
        notes.push(format!("no [[site]] is given, so there are {count} sites of {cores} cores"));
        let (count, cores) = (Some(count), Some(OneOrMore::one(cores)));
        tables = vec![SiteTable { count, cores, ..SiteTable::named("site") }].into();
    }
    let mut roster = Roster::declare(&tables, spec.queue.unwrap_or_default())?;
    let mut read = |key, folder_of: fn(&SiteTable) -> Option<&Path>| {
        let export = |(table, path, _): (&SiteTable, KeyPath, _)| {
            let export = folder_of(table).map(|folder| inputs.cluster(folder));
            export.transpose().map_err(|error| Invalid::at(path.key(key), error))
        };
        site_ranges(&tables).map(export).collect::<Result<Vec<_>, _>>()
    };
    let exports = read("cluster", |table| table.cluster.as_deref())?;
    let recorded = read("recorded_cluster", |table| table.recorded_cluster.as_deref())?;

    let logs = inputs.logs(&traces)?;
    notes.extend(logs.iter().flat_map(Log::warnings).map(|warning| format!("warning: {warning}")));
    notes.extend(origin.document.warning().map(|warning| format!("warning: {warning}")));
    let mut replays = homes::of_logs(spec, &logs, &mut roster, &mut notes)?;
    let sizes = sizing::size_sites(&replays, &logs, &mut roster)?;
    notes.extend(sizing::describe(&sizes));
    if let ([log], 2..) = (&logs[..], sizes.len())
        && let Some(cores) = log.header_cores()
    {
        notes.push(format!(
            "to replay the log on the one machine of its header, pass `--cores {cores}`"
        ));
    }

    for (index, (table, path, ids)) in site_ranges(&tables).enumerate() {
        let (first, folders) = (ids.start, [&exports, &recorded].map(|all| all[index].as_deref()));
        let clock = (dates_at(&replays, first), || logged_at(&replays, &logs, first));
        give_cluster(&mut roster.sites[ids], (table, &path), folders, clock, &mut notes)?;
    }
    for role in roles::of_sites() {
        sites::give_policies(role, &mut roster.sites, (spec, &tables), &exports, chooser)?;
    }
    let licenses = licenses::add_licenses(&spec.license, &mut roster)?;
    notes.extend(licenses::warnings(spec, &licenses));
    // A term for guests may give a site a cluster, which must not change the site's own jobs.
    sites::give_logs(&mut replays, &logs, &roster.sites, &tables);
    sites::give_terms(&mut roster.sites, (spec, &tables), &replays)?;
    log_names::follow_archives(&replays, &logs, &mut roster.sites);
    notes.extend(log_names::unknown(&replays, &logs, &roster.sites));
    let logs = reruns::join(logs, &mut replays, &roster.sites);

    let logged = logs.iter().map(|log| log.jobs().len()).sum::<usize>();
    let workloads = Workloads {
        sources: sources(generators, logged + spec.job.len(), &roster)?,
        inline: InlineJob::all(&spec.job, |job, path| homes::of_job(job, path, &roster), logged)?,
        delays: Delays::all(&tables)?,
        replays,
        logs,
    };
    if spec.shake.is_some() && workloads.fixed_jobs() == 0 {
        notes.push("warning: `shake` has no effect, as every job is drawn from the seed".into());
    }
    let platform = Platform {
        network: spec.network.clone().unwrap_or_default().resolve(&roster)?,
        faults: faults::resolve(&spec.fault, &roster)?,
        sites: roster.sites,
        extra_cores: spec.extra_cores,
        licenses,
        resubmit_limit: spec.resubmit_limit,
        warm_up: spec.warm_up.unwrap_or_default(),
        shake: spec.shake.unwrap_or_default(),
        overestimate: spec.overestimate.filter(|&most| most > 1.0),
    };
    Ok(Plan { platform, workloads, built: None, policies, sizes, notes })
}

/// The checked generators, each with its place among the workloads.
fn generators(spec: &Spec, origin: &Origin) -> Result<Vec<(usize, Generator)>, Invalid> {
    if spec.workload.is_empty() && spec.job.is_empty() {
        let cause = "there are no jobs: add a [[workload]] with a `trace` or a `generator`";
        return Err(Invalid::at(KeyPath::root(), cause));
    }
    let mut generators = Vec::new();
    for (index, workload) in spec.workload.iter().enumerate() {
        let Workload::Generated(table) = workload else { continue };
        let path = KeyPath::root().key("workload").index(index);
        let generator = Generator::of(table, &origin.document, &path)?;
        generator.validate(&path)?;
        generators.push((index, generator));
    }
    Ok(generators)
}

/// Gives the generators their sites. The scenario has so many `jobs` without them.
fn sources(
    generators: Vec<(usize, Generator)>,
    mut jobs: usize,
    roster: &Roster,
) -> Result<Vec<Source>, Invalid> {
    let source = |(index, generator)| {
        let path = KeyPath::root().key("workload").index(index);
        let homes = homes::of_generator(&generator, &path, roster)?;
        let source = Source::new(generator, index, homes, &roster.sites)?;
        jobs = jobs.saturating_add(source.room_for_jobs());
        if jobs > World::MAX_JOBS {
            return Err(Invalid::at(path, "takes the jobs above the limit of 100,000,000"));
        }
        Ok(source)
    };
    generators.into_iter().map(source).collect()
}
