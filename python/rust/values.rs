//! What a policy is shown. Each is a copy, so it may be kept. Times are in seconds, and sites are numbers.

use std::collections::BTreeMap;

use gridweave_core as core;
use gridweave_core::{JobId, QueuedJob, SiteId, Span, Time};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::context::with_job;

pub(crate) fn span(seconds: f64) -> PyResult<Span> {
    Span::try_from_secs_f64(seconds).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn word(value: impl std::fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{value:?}").chars() {
        word.extend((letter.is_uppercase() && !word.is_empty()).then_some('-'));
        word.push(letter.to_ascii_lowercase());
    }
    word
}

/// A class that cannot change, so that a copy of it is itself.
macro_rules! methods {
    ($class:ident { $($methods:tt)* }) => {
        #[pymethods]
        impl $class {
            fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
                this
            }

            fn __repr__(&self) -> String {
                format!("{self:?}")
            }

            $($methods)*
        }
    };
}

/// What a policy may know of a job: everything but its true runtime.
#[pyclass(frozen, module = "gridweave")]
#[derive(Debug)]
pub(crate) struct Job {
    #[pyo3(get)]
    id: usize,
    #[pyo3(get)]
    home: usize,
    #[pyo3(get)]
    submit: f64,
    #[pyo3(get)]
    cores: u32,
    #[pyo3(get)]
    estimate: f64,
    #[pyo3(get)]
    deadline: Option<f64>,
    #[pyo3(get)]
    user: Option<usize>,
    #[pyo3(get)]
    service: Option<usize>,
    #[pyo3(get)]
    movable: bool,
    #[pyo3(get)]
    nodes: Option<u32>,
    #[pyo3(get)]
    gpus: u32,
    #[pyo3(get)]
    account: Option<String>,
    #[pyo3(get)]
    qos: Option<String>,
    #[pyo3(get)]
    tags: Vec<String>,
    /// In bytes, on all its nodes together.
    #[pyo3(get)]
    memory: Option<u64>,
    #[pyo3(get)]
    partition: Option<String>,
    #[pyo3(get)]
    attained: f64,
    /// The columns of its log that `keep` names.
    #[pyo3(get)]
    extra: BTreeMap<String, String>,
    locks: Vec<usize>,
    /// What the order that a class wraps has said of it, for `super()` to return.
    #[pyo3(get, name = "_wrapped_rank")]
    wrapped_rank: f64,
    #[pyo3(get, name = "_wrapped_estimate")]
    wrapped_estimate: Option<f64>,
}

impl Job {
    pub(crate) fn key(&self) -> JobId {
        JobId::new(self.id)
    }

    pub(crate) fn queued(job: QueuedJob<'_>, now: Time) -> Self {
        let mut own = Self::from(*job);
        (own.cores, own.estimate) = (job.cores().0, job.estimate().as_secs_f64());
        own.attained = job.attained(now).as_secs_f64();
        own.partition = job.partition().map(|partition| partition.name.clone()).or(own.partition);
        own
    }

    pub(crate) fn ranked(job: QueuedJob<'_>, now: Time, wrapped_rank: f64) -> Self {
        Self { wrapped_rank, ..Self::queued(job, now) }
    }

    pub(crate) fn estimated(job: core::Job<'_>, by_wrapped: Span) -> Self {
        Self { wrapped_estimate: Some(by_wrapped.as_secs_f64()), ..Self::from(job) }
    }
}

impl From<core::Job<'_>> for Job {
    fn from(job: core::Job<'_>) -> Self {
        let request = job.request();
        Self {
            id: job.id().index(),
            home: job.home().index(),
            submit: job.submit().as_secs_f64(),
            cores: job.cores().0,
            estimate: job.estimate().as_secs_f64(),
            deadline: job.deadline().map(|time| time.as_secs_f64()),
            user: job.user().map(|user| user.index()),
            service: job.service().map(|service| service.index()),
            movable: job.is_movable(),
            nodes: request.nodes,
            gpus: request.gpus,
            account: request.account.clone(),
            qos: request.qos.clone(),
            tags: job.tags().to_vec(),
            memory: request.total_memory(job.cores()).map(|bytes| bytes.0),
            partition: request.partitions.first().cloned(),
            attained: 0.0,
            extra: request.extra.clone(),
            wrapped_rank: 0.0,
            wrapped_estimate: None,
            locks: job.locks().iter().map(|lock| lock.index()).collect(),
        }
    }
}

methods!(Job {
    #[getter]
    fn name(&self) -> Option<&String> {
        self.extra.get("name")
    }

    #[getter]
    fn locks<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.locks)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.id == other.id
    }

    fn __hash__(&self) -> usize {
        self.id
    }
});

/// What every site knows of another without asking.
#[pyclass(frozen, get_all, module = "gridweave")]
#[derive(Debug, Clone)]
pub(crate) struct Site {
    name: String,
    cores: u32,
    organization: String,
    lendable_cores: u32,
    member: bool,
}

impl Site {
    pub(crate) fn of(roster: core::Roster<'_>, site: SiteId) -> Self {
        Self {
            name: roster.name(site).into(),
            cores: roster.cores(site).0,
            organization: roster.organization(site).into(),
            lendable_cores: roster.lendable_cores(site).0,
            member: roster.is_member(site),
        }
    }
}

methods!(Site {});

/// A summary of a site's load at one moment.
#[pyclass(frozen, from_py_object, module = "gridweave")]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Status(pub(crate) core::Status);

methods!(Status {
    #[getter]
    fn as_of(&self) -> f64 {
        self.0.as_of.as_secs_f64()
    }

    #[getter]
    fn cores(&self) -> u32 {
        self.0.cores.0
    }

    #[getter]
    fn free(&self) -> u32 {
        self.0.free.0
    }

    #[getter]
    fn queued_jobs(&self) -> u32 {
        self.0.queued_jobs
    }

    #[getter]
    fn queued_cores(&self) -> u32 {
        self.0.queued_cores.0
    }

    #[getter]
    fn queued_work(&self) -> f64 {
        self.0.queued_work
    }

    #[getter]
    fn running_work(&self) -> f64 {
        self.0.running_work
    }

    #[getter]
    fn speed(&self) -> f64 {
        self.0.speed
    }

    #[getter]
    fn price(&self) -> f64 {
        self.0.price
    }

    fn starts_now(&self, job: &Job) -> PyResult<bool> {
        with_job(job, |job, now| self.0.starts_now(job, now))
    }

    fn expected_wait(&self, job: &Job) -> PyResult<f64> {
        with_job(job, |job, now| self.0.expected_wait(job, now).as_secs_f64())
    }

    fn expected_turnaround(&self, job: &Job) -> PyResult<f64> {
        with_job(job, |job, now| self.0.expected_turnaround(job, now).as_secs_f64())
    }

    fn adding(&self, job: &Job) -> PyResult<Self> {
        with_job(job, |job, now| {
            let mut status = self.0;
            status.add(job, now);
            Self(status)
        })
    }
});

/// A site that discovery proposes.
#[pyclass(frozen, get_all, from_py_object, module = "gridweave")]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) site: usize,
    pub(crate) status: Option<Status>,
    pub(crate) weight: f64,
}

impl From<&core::Candidate> for Candidate {
    fn from(candidate: &core::Candidate) -> Self {
        Self {
            site: candidate.site.index(),
            status: candidate.status.map(Status),
            weight: candidate.weight,
        }
    }
}

methods!(Candidate {
    #[new]
    #[pyo3(signature = (site, status = None, weight = 1.0))]
    fn new(site: usize, status: Option<Status>, weight: f64) -> Self {
        Self { site, status, weight }
    }
});

/// A scheduler's question to discovery.
#[pyclass(frozen, from_py_object, module = "gridweave")]
#[derive(Debug, Clone, Copy)]
pub(crate) struct Query(pub(crate) core::Query);

methods!(Query {
    #[getter]
    fn round(&self) -> u32 {
        self.0.round()
    }
});

/// A site's answer to the offer of a job.
#[pyclass(frozen, get_all, module = "gridweave")]
#[derive(Debug)]
pub(crate) struct Reply {
    site: usize,
    verdict: String,
    status: Option<Status>,
}

impl From<&core::Reply> for Reply {
    fn from(reply: &core::Reply) -> Self {
        Self {
            site: reply.site.index(),
            verdict: word(reply.verdict),
            status: reply.status.map(Status),
        }
    }
}

methods!(Reply {});

/// How one try at running a job ended.
#[pyclass(frozen, get_all, module = "gridweave")]
#[derive(Debug)]
pub(crate) struct Attempt {
    site: usize,
    ending: String,
    start: f64,
    end: f64,
    core_seconds: f64,
    is_last: bool,
}

impl From<&core::Attempt> for Attempt {
    fn from(attempt: &core::Attempt) -> Self {
        Self {
            site: attempt.site.index(),
            ending: word(attempt.ending),
            start: attempt.start.as_secs_f64(),
            end: attempt.end.as_secs_f64(),
            core_seconds: attempt.core_seconds,
            is_last: attempt.is_last,
        }
    }
}

methods!(Attempt {});

/// What to do with a job that is in this site's hands.
#[pyclass(frozen, eq, from_py_object, module = "gridweave")]
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Placement(pub(crate) core::Placement);

methods!(Placement {
    #[classattr]
    const HERE: Self = Self(core::Placement::Here);
    #[classattr]
    const DISCOVER: Self = Self(core::Placement::Discover);
    #[classattr]
    const HOLD: Self = Self(core::Placement::Hold);
    #[classattr]
    const REJECT: Self = Self(core::Placement::Reject);

    #[staticmethod]
    fn offer(site: u32) -> Self {
        Self(core::Placement::Offer(SiteId::new(site as usize)))
    }

    #[staticmethod]
    fn later(seconds: f64) -> PyResult<Self> {
        Ok(Self(core::Placement::Later(span(seconds)?)))
    }
});
