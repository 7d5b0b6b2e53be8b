//! The flags `--cluster` and `--cores`, which change the only site or else make each log one.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::file::File;
use super::replay;
use super::site_table::SiteTable;
use super::workload::{Trace, Workloads};
use crate::Error;
use crate::input::OneOrMore;

pub(super) fn clusters(
    folders: &[PathBuf],
    file: &mut File,
    workloads: &mut Workloads,
) -> Result<(), Error> {
    let change = |site: &mut SiteTable, folder: &PathBuf| {
        // A site that names this folder already keeps the keys that override it.
        let place = |folder: &PathBuf| folder.canonicalize().ok();
        if site.cluster.as_ref().and_then(place).is_none_or(|own| Some(own) != place(folder)) {
            (site.cores, site.nodes) = (None, None);
        }
        site.cluster = Some(folder.clone());
    };
    if folders.is_empty() || impose_on_only_site(folders, file, workloads, change) {
        return Ok(());
    }
    if !workloads.generators.is_empty() || !file.job.is_empty() {
        let cause = "--cluster describes logs or a single site, but this scenario makes jobs for \
                     several sites: give those the key `cluster`";
        return Err(Error::input(cause));
    }
    let (count, logs) = (folders.len(), workloads.traces.len());
    if count != logs {
        return Err(Error::input(format!(
            "--cluster needs one folder for each log ({logs}), not {count}. For several logs of one \
             cluster, write a scenario with one [[site]]"
        )));
    }
    name_by_folder(&mut workloads.traces, folders);
    impose_on_each_log(folders, file, &mut workloads.traces, change);
    Ok(())
}

/// Exports tend to have one name, such as `sacct.txt`, and then their folders tell them apart.
fn name_by_folder(traces: &mut [Trace], folders: &[PathBuf]) {
    let names: FxHashSet<_> = traces.chunks(1).flat_map(replay::names).collect();
    if names.len() < traces.len() {
        for (trace, folder) in traces.iter_mut().zip(folders) {
            let name = folder.file_name().map(|name| (&*name.to_string_lossy()).into());
            trace.name = trace.name.take().or(name);
        }
    }
}

pub(super) fn cores(
    cores: &[u32],
    file: &mut File,
    workloads: &mut Workloads,
) -> Result<(), Error> {
    let change = |site: &mut SiteTable, &cores: &u32| {
        (site.cores, site.nodes) = (Some(OneOrMore::one(cores)), None);
    };
    if cores.is_empty() || impose_on_only_site(cores, file, workloads, change) {
        return Ok(());
    }
    if !workloads.generators.is_empty() || !file.job.is_empty() {
        let cause = "--cores sizes logs or a single site, but this scenario makes jobs for several \
                     sites: edit their `cores`";
        return Err(Error::input(cause));
    }
    let (sizes, logs) = (cores.len(), workloads.traces.len());
    if ![1, logs].contains(&sizes) {
        return Err(Error::input(format!(
            "--cores needs one size, or one a log ({logs}), not {sizes}"
        )));
    }
    impose_on_each_log(cores, file, &mut workloads.traces, change);
    Ok(())
}

/// Tells whether there is one value, and one site to give it to.
fn impose_on_only_site<T>(
    values: &[T],
    file: &mut File,
    workloads: &mut Workloads,
    change: impl Fn(&mut SiteTable, &T),
) -> bool {
    let [value] = values else { return false };
    if file.site.is_empty() && workloads.traces.is_empty() {
        file.site.push(SiteTable::new("site", 1));
    }
    let [site @ SiteTable { count: None, .. }] = &mut file.site[..] else { return false };
    change(site, value);
    for trace in &mut workloads.traces {
        trace.site.get_or_insert_with(|| site.name.clone());
    }
    true
}

/// Makes each log a site, in place of those declared.
fn impose_on_each_log<T>(
    values: &[T],
    file: &mut File,
    traces: &mut [Trace],
    change: impl Fn(&mut SiteTable, &T),
) {
    let declared = std::mem::take(&mut file.site);
    for ((name, trace), value) in
        replay::names(traces).iter().zip(traces).zip(values.iter().cycle())
    {
        let name = trace.site.get_or_insert_with(|| name.as_str().into());
        if file.site.iter().all(|site| site.name != *name) {
            let known = declared.iter().find(|site| site.name == *name && site.count.is_none());
            let mut site = known.cloned().unwrap_or_else(|| SiteTable::new(name, 1));
            change(&mut site, value);
            file.site.push(site);
        }
    }
}
