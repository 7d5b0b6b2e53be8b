//! The native part of the Python package. `src/gridweave/_native.pyi` describes what it exports.

mod allocators;
mod commands;
mod context;
mod envs;
mod errors;
mod kept_ranks;
mod orders;
mod policy;
mod predictors;
mod reports;
mod roles;
mod script;
mod values;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::allocators::FreeNode;
    #[pymodule_export]
    use crate::commands::{Request, main};
    #[pymodule_export]
    use crate::context::ask;
    #[pymodule_export]
    use crate::envs::{Episode, Workload};
    #[pymodule_export]
    use crate::policy::{Native, is_linked_in, policy};
    #[pymodule_export]
    use crate::predictors::Overrun;
    #[pymodule_export]
    use crate::reports::{RunJobs, key_of_measure};
    #[pymodule_export]
    use crate::script::Chance;
    #[pymodule_export]
    use crate::values::{Attempt, Candidate, Job, Placement, Query, Reply, Site, Status};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A thread that Python does not know would be introduced to it anew for each call of a policy.
        let library = module.filename()?.extract()?;
        gridweave_harness::commands::run_inside(library, |work| {
            Python::attach(|py| py.detach(work))
        });
        Ok(())
    }
}
