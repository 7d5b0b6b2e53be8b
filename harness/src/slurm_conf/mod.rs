//! A cluster from Slurm's own files: `slurm.conf`, and what `scontrol` and `sacctmgr` print.

mod accounts;
mod calendar;
mod conf;
mod files;
mod folder;
mod gres;
pub(crate) mod hostlist;
mod listing;
mod nodes;
mod partitions;
mod record;
mod settings;
mod warnings;

use std::path::{Path, PathBuf};

use gridweave_core::{Choice, Cluster, Site};

pub(crate) use calendar::{Closure, Purpose};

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
    /// The files that were read.
    pub(crate) files: Vec<PathBuf>,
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
    cluster.passes = settings.passes()?;
    cluster.preemption = settings.preemption;
    let calendar = calendar::read(&files, &cluster.nodes, &settings)?;
    let priority = settings.priority(&cluster)?;
    check(folder, &cluster)?;
    Ok(Export {
        cluster,
        calendar,
        priority,
        warnings: settings.warnings.into_lines(),
        files: files.paths,
    })
}

/// Finds what no single line shows.
fn check(folder: &Path, cluster: &Cluster) -> Result<(), Error> {
    let mut site = Site::new("cluster", cluster.cores());
    site.cluster = Some(cluster.clone().into());
    site.validate().map_err(|error| {
        Error::input(format!("{}: `{}` {}", folder.display(), error.key, error.problem))
    })
}
