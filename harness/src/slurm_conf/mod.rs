//! A cluster from Slurm's own files: `slurm.conf`, and what `scontrol` and `sacctmgr` print.

mod accounts;
mod calendar;
mod conf;
mod files;
mod folder;
mod gres;
mod limits;
mod listing;
mod nodes;
mod partitions;
mod passes;
mod priority;
mod record;
mod settings;
mod tres;
mod warnings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gridweave_core::{Choice, Cluster, Preemption, Site};

pub(crate) use calendar::{Closure, Purpose};
pub(crate) use priority::{FLAGS as PRIORITY_FLAGS, WEIGHTS as PRIORITY_WEIGHTS};

use crate::Error;
use files::Files;
use settings::Settings;

/// What a cluster's folder says.
#[derive(Debug)]
pub(crate) struct Export {
    /// All but its reservations and outages, which need a clock.
    pub(crate) cluster: Cluster,
    pub(crate) calendar: Vec<Closure>,
    pub(crate) priority: Option<Choice>,
    /// What its user should hear before trusting a result, one line each.
    pub(crate) warnings: Vec<String>,
    /// The files that were read, and those that would be if they or others were there or not.
    pub(crate) files: Vec<PathBuf>,
    /// The text of its `slurm.conf`, if it has one in UTF-8.
    pub(crate) slurm_conf: Option<String>,
    /// The settings that have a value, by their keys in lower case.
    settings: BTreeMap<String, String>,
}

impl Export {
    /// A setting of the whole cluster, as the files spell it.
    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(&key.to_ascii_lowercase()).map(String::as_str)
    }
}

/// Reads a cluster's folder. `encoding` is that of files without a byte-order mark.
pub(crate) fn read(folder: &Path, encoding: Option<&str>) -> Result<Export, Error> {
    let files = Files::read(folder, encoding)?;
    let settings = Settings::new(&files.settings)?;
    let mut cluster = Cluster::default();
    cluster.nodes = nodes::read(&files, &settings)?;
    if cluster.nodes.is_empty() {
        let cause = "the cluster has no nodes: slurm.conf needs `NodeName=` lines, or nodes.txt the \
                     output of `scontrol show nodes -o`";
        return Err(Error::input(format!("{}: {cause}", folder.display())));
    }
    cluster.qos = accounts::qos(&files.qos, &settings)?;
    cluster.associations = accounts::associations(&files.associations, &cluster.qos, &settings)?;
    cluster.partitions = partitions::read(&files, &cluster, &settings)?;
    cluster.licenses = settings.licenses(files.licenses.as_deref())?;
    cluster.passes = passes::read(&settings)?;
    cluster.preemption = settings.preemption;
    let record = settings.record;
    if cluster.preemption != Preemption::None {
        cluster.preempt_exempt_time = record.seconds("PreemptExemptTime")?.unwrap_or_default();
        cluster.preempt_youngest_first = record.lists("PreemptParameters", "youngest_first")
            || record.lists("SchedulerParameters", "preempt_youngest_first");
    }
    cluster.bills_greatest = record.lists("PriorityFlags", "MAX_TRES MAX_TRES_GRES");
    let calendar = calendar::read(&files, &cluster.nodes, &settings)?;
    let priority = priority::read(&cluster, &settings)?;
    let cluster = checked(folder, cluster)?;
    let last = BTreeMap::from_iter(record.0.iter().map(|own| (own.key.to_ascii_lowercase(), own)));
    let set = last.into_iter().filter(|(_, field)| field.is_set());
    Ok(Export {
        slurm_conf: std::fs::read_to_string(folder.join("slurm.conf")).ok(),
        settings: set.map(|(key, field)| (key, field.value.clone())).collect(),
        cluster,
        calendar,
        priority,
        warnings: settings.warnings.into_lines(),
        files: files.paths,
    })
}

/// Finds what no single line shows.
fn checked(folder: &Path, cluster: Cluster) -> Result<Cluster, Error> {
    let mut site = Site::new("cluster", cluster.cores());
    site.cluster = Some(cluster.into());
    site.validate().map_err(|error| {
        Error::input(format!("{}: `{}` {}", folder.display(), error.key, error.problem))
    })?;
    Ok(site.cluster.map(Arc::unwrap_or_clone).unwrap_or_default())
}
