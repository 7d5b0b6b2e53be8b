//! Reports and tables of jobs as Python's own values.

use std::collections::BTreeSet;

use gridweave_core::SiteId;
use gridweave_harness::commands::run::RunReport;
use gridweave_harness::compare::Measure;
use gridweave_harness::logs::{Log, LogJob};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use serde::Serialize;
use serde_json::{Value, json};

const GIB: f64 = (1_u64 << 30) as f64;

/// What `json.loads` would make of the document.
pub(crate) fn to_python<'py>(
    py: Python<'py>,
    document: impl Serialize,
) -> PyResult<Bound<'py, PyAny>> {
    convert(py, &json!(document))
}

fn convert<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::Array(items) => {
            let items = items.iter().map(|item| convert(py, item));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(keys) => {
            let dict = PyDict::new(py);
            keys.iter().try_for_each(|(key, value)| dict.set_item(key, convert(py, value)?))?;
            Ok(dict.into_any())
        }
    }
}

/// The key under which a ranking has the measure that its `rank_by` names.
#[pyfunction]
pub(crate) fn key_of_measure(name: &str) -> Option<&'static str> {
    serde_json::from_value(name.into()).ok().map(Measure::key)
}

/// The jobs of a run. They become Python's objects only if they are asked for.
#[pyclass(frozen, module = "gridweave._native")]
pub(crate) struct RunJobs(pub(crate) RunReport);

#[pymethods]
impl RunJobs {
    /// Those of `--jobs-out`, with `None` for an empty cell.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyList>)>> {
        let mut columns = Vec::new();
        for job in self.0.jobs() {
            for (index, (name, cell)) in json!(job).as_object().into_iter().flatten().enumerate() {
                if index == columns.len() {
                    columns.push((name.clone(), PyList::empty(py)));
                }
                let cell = if cell == "" { &Value::Null } else { cell };
                columns[index].1.append(convert(py, cell)?)?;
            }
        }
        Ok(columns)
    }
}

pub(crate) fn log_jobs<'py>(py: Python<'py>, log: &Log) -> PyResult<Bound<'py, PyDict>> {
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
    column!("memory_gib", |job| Some(request(job)?.total_memory(job.cores())?.0 as f64 / GIB));
    column!("partition", |job| request(job)?.partitions.first().cloned());
    column!("account", |job| request(job).and_then(|request| request.account.clone()));
    column!("qos", |job| request(job).and_then(|request| request.qos.clone()));
    let kept =
        log.jobs().filter_map(request).flat_map(|own| Vec::from_iter(own.extra.keys().cloned()));
    for name in BTreeSet::from_iter(kept) {
        let cell = |job| request(job)?.extra.get(&name).cloned();
        table.call_method1("setdefault", (&name, Vec::from_iter(log.jobs().map(cell))))?;
    }
    Ok(table)
}
