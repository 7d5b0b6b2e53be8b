//! The harness's commands, without the GIL.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use gridweave_core::Catalog;
use gridweave_harness::commands::{self, Command, Context, Keyword, Note, Report};
use gridweave_harness::scenario::Scenario;
use gridweave_harness::{__private as cli, Error};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::raise;
use crate::policy::Native;
use crate::reports::{RunJobs, log_jobs, to_python};

/// One call of a command: its keywords, and the tables and policies that they name.
#[pyclass(frozen, module = "gridweave._native")]
pub(crate) struct Request {
    keywords: Vec<(String, Keyword)>,
    context: Context,
    cancel: Arc<AtomicBool>,
    notes: Arc<Mutex<Vec<Note>>>,
}

#[pymethods]
impl Request {
    /// A keyword without values is a switch, and a table is CSV.
    #[new]
    fn new(
        keywords: Vec<(String, Option<Vec<String>>)>,
        tables: BTreeMap<PathBuf, Vec<u8>>,
        policies: Vec<Py<Native>>,
        launcher: Vec<String>,
        verbosity: u8,
    ) -> PyResult<Self> {
        cli::start_logging(verbosity);
        let (cancel, notes) = (Arc::<AtomicBool>::default(), Arc::<Mutex<Vec<Note>>>::default());
        let heard = notes.clone();
        let listener = move |note| heard.lock().expect("nothing panics under the lock").push(note);
        let mut context =
            Context::new(catalog(&policies).map_err(raise)?, Vec::new(), Arc::new(listener));
        context.tables = tables.into_iter().map(|(name, csv)| (name, csv.into())).collect();
        (context.launcher, context.cancel) = (Some(launcher), Some(cancel.clone()));
        let keyword = |(name, values): (_, Option<_>)| {
            (name, values.map_or(Keyword::Switch, Keyword::Values))
        };
        Ok(Self { keywords: keywords.into_iter().map(keyword).collect(), context, cancel, notes })
    }

    fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// Each note so far, with its text alone if it is a warning.
    fn notes(&self) -> Vec<(String, Option<String>)> {
        let notes = self.notes.lock().expect("nothing panics under the lock");
        let told = notes.iter().filter_map(|note| match note {
            Note::Remark(_) => Some((note.to_string(), None)),
            Note::Warning(text) => Some((note.to_string(), Some(text.clone()))),
            Note::Hint(_) | Note::Caveats(_) => None,
        });
        told.collect()
    }

    fn run<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, RunJobs)> {
        let report = self.execute::<commands::run::Request>(py, |run| run.keep_jobs = true)?;
        Ok((to_python(py, report.document())?, RunJobs(report)))
    }

    fn compare<'py>(&self, py: Python<'py>) -> PyResult<Partial<'py>> {
        partial(py, self.attempt::<commands::compare::Request>(py, |_| {})?)
    }

    fn study<'py>(&self, py: Python<'py>) -> PyResult<Partial<'py>> {
        partial(py, self.attempt::<commands::study::Request>(py, |_| {})?)
    }

    fn check(&self, py: Python<'_>) -> PyResult<()> {
        self.execute::<commands::check::Request>(py, |_| {}).map(drop)
    }

    fn inspect<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyDict>)> {
        let report = self.execute::<commands::inspect::Request>(py, |_| {})?;
        let summary = to_python(py, report.document())?;
        Ok((summary, log_jobs(py, &report.into_log().map_err(raise)?)?))
    }
}

impl Request {
    fn execute<R: Command<Report: Send> + Send>(
        &self,
        py: Python<'_>,
        complete: fn(&mut R),
    ) -> PyResult<R::Report> {
        let (report, failure) = self.attempt(py, complete)?;
        failure.map_or(Ok(report), Err)
    }

    /// Gives a report even if the command failed in part. `complete` sets the fields that no keyword can.
    fn attempt<R: Command<Report: Send> + Send>(
        &self,
        py: Python<'_>,
        complete: fn(&mut R),
    ) -> PyResult<(R::Report, Option<PyErr>)> {
        let (mut request, arguments) = commands::from_keywords(&self.keywords).map_err(raise)?;
        complete(&mut request);
        let mut cx = self.context.clone();
        cx.command_line = [vec!["gridweave".into(), R::NAME.into()], arguments].concat();
        let outcome = py.detach(|| request.execute(&cx)).map_err(raise)?;
        self.notes.lock().expect("nothing panics under the lock").extend(outcome.notes);
        Ok((outcome.report, outcome.failure.map(raise)))
    }

    pub(crate) fn scenario(&self) -> Result<Scenario, Error> {
        commands::scenario_from_keywords(&self.keywords, &self.context)
    }
}

/// A report's document, and what failed on the way to it.
type Partial<'py> = (Bound<'py, PyAny>, Option<PyErr>);

fn partial(
    py: Python<'_>,
    (report, failure): (impl Report, Option<PyErr>),
) -> PyResult<Partial<'_>> {
    Ok((to_python(py, report.document())?, failure))
}

/// The policies that are written in Rust, and these.
fn catalog(policies: &[Py<Native>]) -> Result<Catalog, Error> {
    let linked = gridweave_core::catalog()?.clone();
    Ok(policies.iter().try_fold(linked, |catalog, policy| catalog.with(&policy.get().0))?)
}

/// The `gridweave` command, which prints.
#[pyfunction]
pub(crate) fn main(
    py: Python<'_>,
    command_line: Vec<String>,
    policies: Vec<Py<Native>>,
    launcher: Vec<String>,
) -> PyResult<u8> {
    let catalog = catalog(&policies).map_err(raise)?;
    Ok(py.detach(|| cli::main_inside(catalog, command_line, launcher)))
}
