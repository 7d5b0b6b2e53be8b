//! The flags `--cluster` and `--cores`, which change the only site or else make each log one.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::spec::{SiteTable, Spec, Trace, log_names};
use crate::Error;
use crate::input::OneOrMore;

pub(super) fn clusters(folders: &[PathBuf], spec: &mut Spec) -> Result<(), Error> {
    let change = |site: &mut SiteTable, folder: &PathBuf| {
        // A site that names this folder already keeps the keys that override it.
        let place = |folder: &PathBuf| folder.canonicalize().ok();
        if site.cluster.as_ref().and_then(place).is_none_or(|own| Some(own) != place(folder)) {
            (site.cores, site.nodes) = (None, None);
        }
        site.cluster = Some(folder.clone());
    };
    if folders.is_empty() || change_only_site(folders, spec, change) {
        return Ok(());
    }
    if makes_jobs(spec) {
        let cause = "--cluster describes logs or a single site, but this scenario makes jobs for \
                     several sites: give those the key `cluster`";
        return Err(Error::input(cause));
    }
    let (count, logs) = (folders.len(), spec.workload.len());
    if count != logs {
        return Err(Error::input(format!(
            "--cluster needs one folder for each log ({logs}), not {count}. For several logs of one \
             cluster, write a scenario with one [[site]]"
        )));
    }
    name_by_folder(spec, folders);
    change_each_log(folders, spec, change);
    Ok(())
}

/// Names the logs of `--trace` by their clusters' `folders`, or else by their own, where the names of
/// their files would be alike or say only what made them, as `sacct.txt` does.
pub(super) fn name_by_folder(spec: &mut Spec, folders: &[PathBuf]) {
    let names: FxHashSet<_> = spec.traces().map(Trace::own_name).collect();
    let are_alike = names.len() < folders.len();
    for (index, trace) in spec.traces_mut().enumerate() {
        let own = trace.own_name().to_lowercase();
        let is_plain =
            ["sacct", "accounting"].contains(&own.trim_end_matches(|c: char| !c.is_alphabetic()));
        let folder = folders.get(index).cloned().unwrap_or_else(|| trace.trace.join(".."));
        if trace.name.is_none() && (are_alike || is_plain) {
            trace.name = last_name(&folder).map(|name| name.as_str().into());
        }
    }
}

/// The name of a folder that may be given as `.`, or as the `..` of a file.
fn last_name(folder: &Path) -> Option<String> {
    let mut names = Vec::new();
    let whole = std::path::absolute(folder).ok()?;
    for part in whole.components() {
        match part {
            Component::Normal(name) => names.push(name),
            _ => drop(names.pop()),
        }
    }
    Some(names.last()?.to_string_lossy().into())
}

pub(super) fn cores(cores: &[u32], spec: &mut Spec) -> Result<(), Error> {
    let change = |site: &mut SiteTable, &cores: &u32| {
        (site.cores, site.nodes) = (Some(OneOrMore::one(cores)), None);
    };
    if cores.is_empty() || change_only_site(cores, spec, change) {
        return Ok(());
    }
    if makes_jobs(spec) {
        let cause = "--cores sizes logs or a single site, but this scenario makes jobs for several \
                     sites: edit their `cores`";
        return Err(Error::input(cause));
    }
    let (sizes, logs) = (cores.len(), spec.workload.len());
    if ![1, logs].contains(&sizes) {
        return Err(Error::input(format!(
            "--cores needs one size, or one a log ({logs}), not {sizes}"
        )));
    }
    change_each_log(cores, spec, change);
    Ok(())
}

/// Tells whether there is one value, and one site to give it to.
fn change_only_site<T>(values: &[T], spec: &mut Spec, change: impl Fn(&mut SiteTable, &T)) -> bool {
    let [value] = values else { return false };
    if spec.site.is_empty() && spec.traces().next().is_none() {
        spec.site.push(SiteTable::named("site"));
    }
    let [site @ SiteTable { count: None, .. }] = &mut spec.site[..] else { return false };
    change(site, value);
    let name = site.name.clone();
    spec.traces_mut().for_each(|trace| _ = trace.site.get_or_insert(name.clone()));
    true
}

fn makes_jobs(spec: &Spec) -> bool {
    spec.traces().count() < spec.workload.len() || !spec.job.is_empty()
}

/// Makes each log a site, in place of those declared.
fn change_each_log<T>(values: &[T], spec: &mut Spec, change: impl Fn(&mut SiteTable, &T)) {
    let (names, declared) = (log_names(spec.traces()), std::mem::take(&mut spec.site));
    let mut sites = Vec::<SiteTable>::new();
    for ((name, trace), value) in names.iter().zip(spec.traces_mut()).zip(values.iter().cycle()) {
        let name = trace.site.get_or_insert_with(|| name.as_str().into());
        if sites.iter().all(|site| site.name != *name) {
            let known = declared.iter().find(|site| site.name == *name && site.count.is_none());
            let mut site = known.cloned().unwrap_or_else(|| SiteTable::named(name));
            change(&mut site, value);
            sites.push(site);
        }
    }
    spec.site = sites;
}
