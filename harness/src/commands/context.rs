//! What a command has from its caller, besides the request.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gridweave_core::Catalog;

use crate::Error;
use crate::runs::cache;
use crate::runs::pool::{self, Pool, Progress};
use crate::scenario::{Scenario, ScenarioRequest};

/// Something that the user should hear, and that is no part of a report.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Note {
    Remark(String),
    /// Something that may change the result.
    Warning(String),
    /// A flag to try next, which only a person who reads the text is told.
    Hint(&'static str),
    /// What the report rests on, which likewise only such a person is told.
    Caveats(String),
}

impl Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remark(text) | Self::Caveats(text) => formatter.write_str(text),
            Self::Warning(text) => write!(formatter, "warning: {text}"),
            Self::Hint(text) => formatter.write_str(text),
        }
    }
}

/// The surroundings of one command. Commands with contexts of their own may run side by side.
#[derive(Clone)]
pub struct Context {
    /// The policies that its request may name.
    pub catalog: Catalog,
    /// Logs that are no files, under the paths by which the request names them.
    pub tables: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The request as a command line, from the program's name on. Slurm's jobs and a report's page repeat it.
    pub command_line: Vec<String>,
    /// The words that start the program anew, if this code is only a library of it.
    pub launcher: Option<Vec<String>>,
    /// The command stops soon after this is set.
    pub cancel: Option<Arc<AtomicBool>>,
    listener: Arc<dyn Fn(Note) + Send + Sync>,
    pub(crate) watcher: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Context {
    /// `listener` hears each note as the work goes on.
    pub fn new(
        catalog: Catalog,
        command_line: Vec<String>,
        listener: Arc<dyn Fn(Note) + Send + Sync>,
    ) -> Self {
        let watcher = Arc::new(|_: Progress<'_>| {});
        Self {
            catalog,
            tables: BTreeMap::new(),
            command_line,
            launcher: None,
            cancel: None,
            listener,
            watcher,
        }
    }

    pub(super) fn remark(&self, text: impl Display) {
        (self.listener)(Note::Remark(text.to_string()));
    }

    pub(super) fn warn(&self, warnings: impl IntoIterator<Item = impl Display>) {
        warnings.into_iter().for_each(|text| (self.listener)(Note::Warning(text.to_string())));
    }

    /// Reads the scenario and its logs, and tells their warnings and the sizes that were chosen.
    pub(super) fn load(&self, request: &ScenarioRequest) -> Result<Scenario, Error> {
        request.load(&self.catalog, &self.tables).inspect(|scenario| self.tell_of(scenario))
    }

    /// A scenario has its notes as lines, which mark a warning as a [`Note`] does.
    pub(super) fn tell_of(&self, scenario: &Scenario) {
        for line in scenario.notes() {
            match line.strip_prefix("warning: ") {
                Some(warning) => self.warn([warning]),
                None => self.remark(line),
            }
        }
    }

    /// An input that no later command could read again. Standard input counts under any name, even
    /// if it comes from a file.
    pub(super) fn stream_among<'a>(&self, inputs: &'a [PathBuf]) -> Option<&'a PathBuf> {
        inputs.iter().find(|&input| {
            ["-", "/dev/stdin", "/dev/fd"].iter().any(|name| input.starts_with(name))
                || self.tables.contains_key(input)
                || input.exists() && !input.is_file() && !input.is_dir()
        })
    }

    pub(super) fn pool(&self, threads: Option<NonZeroUsize>) -> Pool {
        let (listener, watcher) = (self.listener.clone(), self.watcher.clone());
        let watch = move |progress: Progress<'_>| match progress {
            Progress::Resumed { saved, total } => {
                listener(Note::Remark(format!("resuming: {saved} of {total} runs are saved")));
            }
            _ => watcher(progress),
        };
        Pool::new(threads).cancelled_by(self.cancel.clone()).watched(watch)
    }
}

/// Says that another program has loaded this code from the file `library`, by which saved runs are
/// then told apart, and how that program enters a thread that it did not start.
pub fn run_inside(library: PathBuf, enter: fn(&mut (dyn FnMut() + Send))) {
    pool::HOST.get_or_init(|| enter);
    cache::set_library(library);
}
