//! The harness's errors as exceptions.

use gridweave_harness::Error;
use pyo3::prelude::*;

pyo3::import_exception!(gridweave._errors, InputError);
pyo3::import_exception!(gridweave._errors, RunError);

pub(crate) fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(cause) => InputError::new_err(cause),
        other => RunError::new_err(other.to_string()),
    }
}
