//! The command line and the log readers, without the GIL.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gridweave_core::SiteId;
use gridweave_harness::logs::{self, LogJob};
use gridweave_harness::{__private as harness, Error};

use pyo3::prelude::*;
use pyo3::types::PyDict;

pyo3::import_exception!(gridweave._errors, InputError);
pyo3::import_exception!(gridweave._errors, RunError);

pub(crate) fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(cause) => InputError::new_err(cause),
        other => RunError::new_err(other.to_string()),
    }
}

#[pyclass(frozen, module = "gridweave._native")]
#[derive(Default)]
pub(crate) struct Cancel(Arc<AtomicBool>);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[pyfunction]
pub(crate) fn embed(library: PathBuf, launcher: Vec<String>) {
    // A thread that Python does not know would be introduced to it anew for each call of a policy.
    harness::embed(library, launcher, |work| Python::attach(|py| py.detach(work)));
}

#[pyfunction]
pub(crate) fn main(py: Python<'_>, arguments: Vec<String>) -> u8 {
    py.detach(|| harness::main(arguments, Arc::default()))
}

#[pyfunction]
pub(crate) fn call(
    py: Python<'_>,
    arguments: Vec<String>,
    cancel: &Cancel,
) -> (String, Vec<String>, Option<PyErr>) {
    let (finished, printed) = py.detach(|| harness::call(arguments, cancel.0.clone()));
    (printed.output, printed.notes, finished.err().map(raise))
}

#[pyfunction]
pub(crate) fn log_jobs<'py>(
    py: Python<'py>,
    path: PathBuf,
    flags: Vec<String>,
) -> PyResult<Bound<'py, PyDict>> {
    let options = harness::read_options(&flags).map_err(raise)?;
    let log = py.detach(|| logs::read(&path, &options)).map_err(raise)?;
    let request = |job: LogJob<'_>| job.spec(SiteId::new(0)).request;
    let table = PyDict::new(py);
    macro_rules! column {
        ($name:literal, $value:expr) => {
            table.set_item($name, Vec::from_iter(log.jobs().map($value)))?
        };
    }
    column!("job_id", |job| job.id().to_string());
    column!("submit", |job| job.submit().as_secs_f64());
    column!("runtime", |job| job.runtime().as_secs_f64());
    column!("cores", |job| job.cores().0);
    column!("estimate", |job| job.estimate().as_secs_f64());
    column!("site", |job| log.sites()[job.site()].name());
    column!("user", |job| job.user());
    column!("wait", |job| job.recorded_wait().map(|wait| wait.as_secs_f64()));
    column!("nodes", |job| request(job).and_then(|request| request.nodes));
    column!("gpus", |job| request(job).map_or(0, |request| request.gpus));
    column!("account", |job| request(job).and_then(|request| request.account.clone()));
    column!("qos", |job| request(job).and_then(|request| request.qos.clone()));
    Ok(table)
}
