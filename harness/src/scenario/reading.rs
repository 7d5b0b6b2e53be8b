//! Reading a scenario's logs and clusters, once for it and all its variants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::overrides::Overrides;
use super::workload::Trace;
use crate::Error;
use crate::input::Document;
use crate::logs::{self, Log, ReadOptions};
use crate::slurm_conf::{self, Export};

/// The logs that were last read, and how, and the clusters that were.
#[derive(Debug, Clone, Default)]
pub(super) struct Reading {
    asked: Vec<(PathBuf, ReadOptions)>,
    logs: Arc<[Log]>,
    clusters: BTreeMap<PathBuf, Arc<Export>>,
}

impl Reading {
    /// The logs of these workloads. They are read only if they are not those that it has.
    pub(super) fn logs(
        &mut self,
        document: &Document,
        traces: &[Trace],
        overrides: &Overrides,
    ) -> Result<Arc<[Log]>, Error> {
        let ask =
            |trace: &Trace| (trace.trace.clone(), trace.options.overridden_by(&overrides.read));
        let asked: Vec<_> = traces.iter().map(ask).collect();
        let whole = |(path, options): &(PathBuf, ReadOptions)| {
            (std::path::absolute(path).ok(), options.clone())
        };
        if !asked.iter().map(whole).eq(self.asked.iter().map(whole)) {
            if overrides.in_memory.is_empty() {
                self.check_can_be_read_again(traces)?;
            }
            let read = |(trace, (path, options)): (&Trace, &(PathBuf, ReadOptions))| {
                let log = match overrides.in_memory.get(path) {
                    Some(bytes) => logs::read_from(
                        &path.to_string_lossy(),
                        std::io::Cursor::new(bytes.clone()),
                        options,
                    ),
                    None => logs::read(path, options),
                };
                log.map_err(|error| match error {
                    Error::Input(cause) if overrides.trace.is_empty() => {
                        document.error_at(&trace.path.key("trace"), cause)
                    }
                    error => error,
                })
            };
            let mut logs = traces.iter().zip(&asked).map(read).collect::<Result<Vec<_>, _>>()?;
            let homes: Vec<_> = traces.iter().map(|trace| trace.site.as_deref()).collect();
            logs::count_once(&mut logs, &homes);
            (self.asked, self.logs) = (asked, logs.into());
        }
        Ok(self.logs.clone())
    }

    /// What a cluster's folder says.
    pub(super) fn cluster(
        &mut self,
        folder: &Path,
        encoding: Option<&str>,
    ) -> Result<Arc<Export>, Error> {
        if !self.clusters.contains_key(folder) {
            self.clusters.insert(folder.to_owned(), slurm_conf::read(folder, encoding)?.into());
        }
        Ok(self.clusters[folder].clone())
    }

    pub(super) fn cluster_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.clusters.values().flat_map(|export| &export.files)
    }

    fn check_can_be_read_again(&self, traces: &[Trace]) -> Result<(), Error> {
        let is_spent = |path: &Path| {
            self.asked.iter().any(|(read, _)| read == path) && !path.is_file() && !path.is_dir()
        };
        match traces.iter().find(|trace| is_spent(&trace.trace)) {
            None => Ok(()),
            Some(Trace { trace, .. }) => Err(Error::input(format!(
                "{} must be read again with other options, but is a stream: save it as a file first",
                trace.display()
            ))),
        }
    }
}
