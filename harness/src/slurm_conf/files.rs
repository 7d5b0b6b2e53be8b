//! Which files a cluster's folder has, and which of them win.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::record::Record;
use super::{conf, listing};
use crate::Error;

/// The records of a folder. A list is empty if no file has it.
pub(super) struct Files {
    pub(super) settings: Record,
    pub(super) nodes: Vec<Record>,
    /// Whether the nodes are those of `slurm.conf`, and not what `scontrol` printed.
    pub(super) has_declared_nodes: bool,
    /// Likewise.
    pub(super) has_declared_partitions: bool,
    pub(super) node_sets: Vec<Record>,
    pub(super) gres: Vec<Record>,
    pub(super) partitions: Vec<Record>,
    pub(super) licenses: Option<Vec<Record>>,
    pub(super) reservations: Vec<Record>,
    pub(super) qos: Vec<Record>,
    pub(super) associations: Vec<Record>,
    pub(super) events: Vec<Record>,
    pub(super) paths: Vec<PathBuf>,
}

impl Files {
    pub(super) fn read(path: &Path, encoding: Option<&str>) -> Result<Self, Error> {
        if !path.is_dir() {
            let cause = "is no folder: name the one that holds slurm.conf or nodes.txt";
            return Err(Error::input(format!("{} {cause}", path.display())));
        }
        let mut folder = Folder::new(path, encoding);
        let mut shown = |what: &str, head| {
            folder.listing(&format!("{what}.txt"), |lines| listing::records(lines, what, head))
        };
        let nodes = shown("nodes", "NodeName")?;
        let partitions = shown("partitions", "PartitionName")?;
        let licenses = shown("licenses", "LicenseName")?;
        let reservations = shown("reservations", "ReservationName")?.unwrap_or_default();
        let config = folder.listing("config.txt", listing::config)?;
        let is_all_shown = nodes.is_some() && partitions.is_some() && config.is_some();
        let mut declared = conf::read(&mut folder, "slurm.conf", !is_all_shown)?;
        let gres = conf::read(&mut folder, "gres.conf", nodes.is_none())?;
        let mut table = |file, what, column| {
            let rows = folder.listing(file, |lines| listing::rows(lines, what, column));
            rows.map(Option::unwrap_or_default)
        };
        let is_setting = |record: &Record| !record.head().is("NodeName PartitionName NodeSet");
        let settings = declared.extract_if(.., |record| is_setting(record));
        let settings = settings.chain(config).flat_map(|record| record.0).collect();
        let mut of = |head| declared.extract_if(.., |record| record.head().is(head)).collect();
        Ok(Self {
            settings: Record(settings),
            has_declared_nodes: nodes.is_none(),
            has_declared_partitions: partitions.is_none(),
            nodes: nodes.unwrap_or_else(|| of("NodeName")),
            node_sets: of("NodeSet"),
            gres,
            partitions: partitions.unwrap_or_else(|| of("PartitionName")),
            licenses,
            reservations,
            qos: table("qos.txt", "qos", "Name")?,
            associations: table("assoc.txt", "assoc", "Account")?,
            events: table("events.txt", "event", "NodeName")?,
            paths: folder.inputs,
        })
    }
}
