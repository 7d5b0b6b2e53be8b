//! The native part of the Python package. `src/gridweave/_native.pyi` describes what it exports.

mod commands;
mod context;
mod episode;
mod observation;
mod orders;
mod roles;
mod script;
mod values;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::commands::{Cancel, call, embed, log_jobs, main};
    #[pymodule_export]
    use crate::context::ask;
    #[pymodule_export]
    use crate::episode::{Episode, Workload};
    #[pymodule_export]
    use crate::roles::{is_linked_in, register};
    #[pymodule_export]
    use crate::values::{Attempt, Candidate, Job, Placement, Query, Reply, Site, Status};
}
