//! Reading a scenario's logs and clusters, once for it and all its patched copies.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Error;
use crate::input::KeyPath;
use crate::logs::{self, Log, ReadOptions};
use crate::scenario::spec::{Invalid, Trace, log_names};
use crate::slurm_conf::{self, Export};

/// The content of the logs that are no files, by the paths that stand for them.
pub(crate) type InMemory = BTreeMap<PathBuf, Arc<[u8]>>;

/// The logs that were last read, and how, and the clusters that were.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inputs {
    in_memory: InMemory,
    /// That of the clusters' files.
    encoding: Option<String>,
    asked: Vec<(PathBuf, ReadOptions)>,
    logs: Arc<[Log]>,
    clusters: BTreeMap<PathBuf, Arc<Export>>,
}

impl Inputs {
    pub(crate) fn new(in_memory: InMemory, encoding: Option<String>) -> Self {
        Self { in_memory, encoding, ..Self::default() }
    }

    /// The logs of these workloads. They are read only if they are not those that it has.
    pub(super) fn logs(&mut self, traces: &[&Trace]) -> Result<Arc<[Log]>, Invalid> {
        let asked =
            Vec::from_iter(traces.iter().map(|own| (own.trace.clone(), own.options.clone())));
        if asked != self.asked {
            let mut logs =
                traces.iter().map(|trace| self.read(trace)).collect::<Result<Vec<_>, _>>()?;
            let homes: Vec<_> = traces.iter().map(|trace| trace.site.as_deref()).collect();
            logs::count_once(&mut logs, &homes);
            // Stretches of one file at one site have the same users.
            let names = log_names(traces.iter().copied());
            let first = |own: &&Trace| {
                traces
                    .iter()
                    .position(|other| (&other.trace, &other.site) == (&own.trace, &own.site))
            };
            logs::tell_users_apart(
                &mut logs,
                &Vec::from_iter(traces.iter().filter_map(first).map(|at| &*names[at])),
            );
            (self.asked, self.logs) = (asked, logs.into());
        }
        Ok(self.logs.clone())
    }

    fn read(&self, Trace { trace: file, options, path, .. }: &Trace) -> Result<Log, Invalid> {
        let was_read = self.asked.iter().any(|(read, _)| read == file);
        let log = match self.in_memory.get(file) {
            Some(bytes) => {
                logs::read_from(&file.to_string_lossy(), Cursor::new(bytes.clone()), options)
            }
            None if was_read && !file.is_file() && !file.is_dir() => {
                let cause = "must be read again with other options, but is a stream: save it as a file first";
                return Err(Error::input(format!("{} {cause}", file.display())).into());
            }
            None => logs::read(file, options),
        };
        log.map_err(|error| match error {
            Error::Input(cause) if *path != KeyPath::root() => {
                Invalid::at(path.key("trace"), cause)
            }
            error => error.into(),
        })
    }

    /// What a cluster's folder says.
    pub(crate) fn cluster(&mut self, folder: &Path) -> Result<Arc<Export>, Error> {
        if !self.clusters.contains_key(folder) {
            let export = slurm_conf::read(folder, self.encoding.as_deref())?;
            self.clusters.insert(folder.to_owned(), export.into());
        }
        Ok(self.clusters[folder].clone())
    }

    /// The same, of a folder that has been read.
    pub(crate) fn read_cluster(&self, folder: &Path) -> Option<&Export> {
        self.clusters.get(folder).map(Arc::as_ref)
    }

    /// The logs, the files of those that are folders, and all that the clusters' readers look for.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let clusters = self.clusters.values().flat_map(|export| &export.files);
        self.asked
            .iter()
            .map(|(file, _)| file)
            .chain(self.logs.iter().flat_map(Log::files))
            .chain(clusters)
    }
}
