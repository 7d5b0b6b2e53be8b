//! One site's instance of a Python class, and calling its methods.

use std::collections::{BTreeMap, HashSet};
use std::panic::resume_unwind;
use std::sync::Arc;

use gridweave_core::{Randomness, Report, Span};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rand::RngExt;
use serde_json::{Map, Value};

use crate::context::Object;

/// What `_registry.py` says of a class.
#[derive(FromPyObject)]
pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) role: String,
    pub(crate) description: String,
    /// Both are objects in JSON.
    pub(crate) parameters: String,
    pub(crate) marks: String,
    /// The methods that it defines itself.
    methods: HashSet<String>,
    pub(crate) uses_discovery: bool,
    pub(crate) wraps: Option<String>,
    /// In seconds: 0 for every pass, and none for never.
    pub(crate) refresh: Option<f64>,
    /// With none, as the order that it wraps does.
    pub(crate) preempts: Option<bool>,
    /// What its hooks get as their first argument.
    pub(crate) context: Object,
    /// From parameters in JSON to an instance.
    make: Object,
    /// From an exception to its traceback.
    blame: Object,
}

impl Class {
    /// Stops the run on an exception. The engine adds the policy, the time and the seed, as to a panic.
    pub(crate) fn or_stop<T>(&self, py: Python<'_>, result: PyResult<T>) -> T {
        result.unwrap_or_else(|error| {
            let fallback = error.to_string();
            let text = self
                .blame
                .call1(py, (error.into_value(py),))
                .and_then(|text| text.extract::<String>(py));
            resume_unwind(Box::new(text.unwrap_or(fallback)))
        })
    }
}

/// The engine must know from a scheduler's type whether it uses discovery.
pub(crate) struct Script<const USES_DISCOVERY: bool = true> {
    pub(crate) class: Arc<Class>,
    pub(crate) instance: Object,
}

impl<const USES_DISCOVERY: bool> Script<USES_DISCOVERY> {
    pub(crate) fn new(class: &Arc<Class>, parameters: &Map<String, Value>) -> Self {
        let parameters = Value::from(parameters.clone()).to_string();
        let instance = Python::attach(|py| class.or_stop(py, class.make.call1(py, (parameters,))));
        Self { class: class.clone(), instance }
    }

    pub(crate) fn defines(&self, method: &str) -> bool {
        self.class.methods.contains(method)
    }

    /// Calls a method, if the class defines it, with arguments that are made only then.
    pub(crate) fn call<A, T>(&self, method: &str, arguments: impl FnOnce() -> A) -> Option<T>
    where
        A: for<'py> PyCallArgs<'py>,
        T: Returned,
    {
        self.defines(method).then(|| {
            Python::attach(|py| {
                let returned = self.instance.bind(py).call_method1(method, arguments());
                self.class.or_stop(py, returned.and_then(|value| T::read(&value, method)))
            })
        })
    }

    /// Gives the instance its source of chance, for the roles whose methods get no context.
    pub(crate) fn with_randomness(self, randomness: Randomness) -> Self {
        Python::attach(|py| {
            // It goes round a `__setattr__` that refuses, as a frozen dataclass's does.
            let attributes = self.instance.bind(py).getattr("__dict__");
            self.class.or_stop(
                py,
                attributes.and_then(|own| own.set_item("_chance", Chance(randomness))),
            );
        });
        self
    }

    /// Stops the run unless `method` has returned `count` ranks that are numbers.
    pub(crate) fn check_ranks(&self, ranks: &[f64], count: usize, method: &str) {
        let cause = match ranks.len() {
            own if own != count => format!("`{method}` returned {own} ranks in place of {count}"),
            _ if ranks.iter().any(|rank| rank.is_nan()) => format!("`{method}` gave the rank NaN"),
            _ => return,
        };
        Python::attach(|py| self.class.or_stop(py, Err(PyValueError::new_err(cause))))
    }

    pub(crate) fn add_to(&self, report: &mut Report) {
        let metrics: Option<BTreeMap<String, f64>> = self.call("report", || ());
        metrics.iter().flatten().for_each(|(name, &value)| report.sum(name, value));
    }
}

/// A random stream that the run's seed decides.
#[pyclass(module = "gridweave._native")]
pub(crate) struct Chance(Randomness);

#[pymethods]
impl Chance {
    fn random(&mut self) -> f64 {
        self.0.rng().random()
    }
}

/// What a method may return.
pub(crate) trait Returned: Sized {
    const WHAT: &str;

    fn convert(value: &Bound<'_, PyAny>) -> Option<Self>;

    fn read(value: &Bound<'_, PyAny>, method: &str) -> PyResult<Self> {
        Self::convert(value).ok_or_else(|| {
            pyo3::exceptions::PyTypeError::new_err(format!(
                "`{method}` must return {}, not {value:?}",
                Self::WHAT
            ))
        })
    }
}

macro_rules! returned {
    ($($type:ty, $what:literal;)*) => {$(
        impl Returned for $type {
            const WHAT: &str = $what;

            fn convert(value: &Bound<'_, PyAny>) -> Option<Self> {
                value.extract().ok()
            }
        }
    )*};
}

returned! {
    bool, "True or False";
    f64, "a number";
    Vec<f64>, "a sequence of numbers";
    BTreeMap<String, f64>, "a dict of names and numbers";
    crate::values::Placement, "a Placement";
}

impl Returned for Span {
    const WHAT: &str = "a number of seconds, 0 or more";

    fn convert(value: &Bound<'_, PyAny>) -> Option<Self> {
        Span::try_from_secs_f64(value.extract().ok()?).ok()
    }
}

impl Returned for () {
    const WHAT: &str = "anything";

    fn convert(_: &Bound<'_, PyAny>) -> Option<Self> {
        Some(())
    }
}
