//! The calls that a policy makes during a hook.
//!
//! A Python object may outlive the hook that it was given in, so it cannot hold the engine's context. The
//! thread holds that for as long as the hook runs, and `_contexts.py` reaches it through [`ask`].

use gridweave_core::{
    self as core, Context, DiscoveryContext, MutexContext, SchedulerContext, SiteId, Time,
};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rand::RngExt;

use crate::script::Script;
use crate::values::{Candidate, Job, Placement, Query, Site, Status, span};

pub(crate) type Object = Py<PyAny>;
type Arguments<'a, 'py> = &'a Bound<'py, PyTuple>;

pub(crate) trait Live {
    fn call(&mut self, name: &str, arguments: Arguments<'_, '_>) -> PyResult<Object>;
    fn job_now(&self, job: &Job) -> (core::Job<'_>, Time);
}

scoped_tls_hkt::scoped_thread_local!(static mut LIVE: for<'a> &'a mut (dyn Live + 'a));

/// Lets Python reach `context` during `hook`.
pub(crate) fn lend<T>(context: &mut dyn Live, hook: impl FnOnce() -> T) -> T {
    LIVE.set(context, hook)
}

fn with_live<T>(work: impl FnOnce(&mut dyn Live) -> T) -> PyResult<T> {
    if !LIVE.is_set() {
        return Err(PyRuntimeError::new_err(
            "this works only during a method that is given a context",
        ));
    }
    Ok(LIVE.with(|live| work(live)))
}

pub(crate) fn with_job<T>(job: &Job, work: impl FnOnce(core::Job<'_>, Time) -> T) -> PyResult<T> {
    with_live(|live| {
        let (job, now) = live.job_now(job);
        work(job, now)
    })
}

#[pyfunction]
#[pyo3(signature = (name, *arguments))]
pub(crate) fn ask(name: &str, arguments: Arguments<'_, '_>) -> PyResult<Object> {
    with_live(|live| live.call(name, arguments))?
}

/// The arguments of one call, which name only sites that exist.
struct Given<'a, 'py> {
    arguments: Arguments<'a, 'py>,
    site_count: usize,
}

impl<'py> Given<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, place: usize) -> PyResult<T> {
        self.arguments.get_item(place)?.extract().map_err(Into::into)
    }

    fn job(&self, place: usize) -> PyResult<core::JobId> {
        Ok(self.arguments.get_item(place)?.cast::<Job>()?.get().key())
    }

    fn known(&self, site: usize) -> PyResult<SiteId> {
        if site >= self.site_count {
            return Err(PyIndexError::new_err(format!(
                "there is no site {site} among {}",
                self.site_count
            )));
        }
        Ok(SiteId::new(site))
    }

    fn site(&self, place: usize) -> PyResult<SiteId> {
        self.known(self.get(place)?)
    }

    fn candidates(&self, place: usize) -> PyResult<Vec<core::Candidate>> {
        let convert = |given: Candidate| {
            let mut candidate =
                core::Candidate::new(self.known(given.site)?).with_weight(given.weight);
            candidate.status = given.status.map(|status| status.0);
            Ok(candidate)
        };
        self.get::<Vec<Candidate>>(place)?.into_iter().map(convert).collect()
    }
}

fn numbers(sites: &[SiteId]) -> Vec<usize> {
    sites.iter().map(|site| site.index()).collect()
}

/// Answers the calls that are listed, and any other with `otherwise`.
macro_rules! calls {
    ($cx:ident, $given:ident, $name:ident, $arguments:ident, $otherwise:expr; $($call:literal => $answer:expr,)*) => {{
        let $given = Given { arguments: $arguments, site_count: $cx.roster().count() };
        match $name {
            $($call => $answer.into_py_any($arguments.py()),)*
            _ => $otherwise,
        }
    }};
}

fn common<R>(
    cx: &mut Context<'_, R, Object, Object>,
    name: &str,
    arguments: Arguments<'_, '_>,
) -> PyResult<Object> {
    calls! { cx, given, name, arguments, Err(PyRuntimeError::new_err(format!("`{name}` is not for a policy of this role")));
        "now" => cx.now().as_secs_f64(),
        "here" => cx.here().index(),
        "site_count" => cx.roster().count(),
        "price" => cx.site().price,
        "site" => Site::of(cx.roster(), given.site(0)?),
        "fits" => cx.roster().fits(cx.job(given.job(0)?), given.site(1)?),
        "overhead" => cx.roster().overhead(cx.job(given.job(0)?), given.site(1)?).as_secs_f64(),
        "latency" => cx.roster().latency(given.site(0)?, given.site(1)?).as_secs_f64(),
        "random" => cx.rng().random::<f64>(),
        "send" => cx.send_entries(given.site(0)?, given.get(1)?, given.get(2)?),
        "describe" => cx.describe(given.get::<String>(0)?),
        "set_timer" => cx.set_timer(span(given.get(0)?)?, given.get(1)?),
        "set_background_timer" => cx.set_background_timer(span(given.get(0)?)?, given.get(1)?),
        "is_reachable" => cx.is_reachable(given.site(0)?),
        "status" => Status(cx.status()),
        "advertised_status" => Status(cx.advertised_status()),
        "note" => cx.note(given.job(0)?, given.get::<String>(1)?),
    }
}

macro_rules! live {
    ($context:ident, $cx:ident, $given:ident; $($calls:tt)*) => {
        impl Live for $context<'_, Script> {
            fn call(&mut self, name: &str, arguments: Arguments<'_, '_>) -> PyResult<Object> {
                let $cx = self;
                calls! { $cx, $given, name, arguments, common($cx, name, arguments); $($calls)* }
            }

            fn job_now(&self, job: &Job) -> (core::Job<'_>, Time) {
                (self.job(job.key()), self.now())
            }
        }
    };
}

live! { SchedulerContext, cx, given;
    "starts_now" => cx.starts_now(cx.job(given.job(0)?)),
    "expected_wait" => cx.expected_wait(cx.job(given.job(0)?)).as_secs_f64(),
    "queue" => Vec::from_iter(cx.queue().take(given.get::<Option<usize>>(0)?.unwrap_or(usize::MAX)).map(Job::from)),
    "holds" => cx.holds(given.job(0)?),
    "place" => cx.place(given.job(0)?, given.get::<Placement>(1)?.0),
    "delegate" => Placement(cx.delegate()),
    "delegate_admission" => cx.delegate_admission(),
    "probe" => Placement(cx.probe(given.job(0)?, &given.candidates(1)?)),
    "attach" => cx.attach(given.job(0)?, given.get(1)?),
    "charge" => cx.charge(given.job(0)?, given.get(1)?),
    "can_widen" => cx.can_widen(given.job(0)?),
    "refused_by" => numbers(cx.refused_by(given.job(0)?)),
    "find_peers" => cx.find_peers(),
    "lends_to" => cx.lends_to(given.site(0)?),
    "borrows_from" => cx.borrows_from(cx.job(given.job(0)?), given.site(1)?),
    "replicate" => {
        let sites = given.get::<Vec<usize>>(1)?.into_iter().map(|site| given.known(site));
        Placement(cx.replicate(given.job(0)?, sites.collect::<PyResult<Vec<_>>>()?))
    },
    "start_by_evicting" => {
        let guests = given.get::<Vec<Py<Job>>>(1)?;
        cx.start_by_evicting(given.job(0)?, &Vec::from_iter(guests.iter().map(|job| job.get().key())))
    },
}

live! { DiscoveryContext, cx, given;
    "answer" => cx.answer(given.get::<Query>(0)?.0, given.candidates(1)?),
    "answer_partly" => cx.answer_partly(given.get::<Query>(0)?.0, given.candidates(1)?),
    "is_open" => cx.is_open(given.get::<Query>(0)?.0),
    "job_of" => given.get::<Query>(0)?.0.job().map(|job| Job::from(cx.job(job))),
    "publish" => cx.publish(),
    "query_directory" => cx.query_directory(given.get(0)?),
}

live! { MutexContext, cx, given;
    "is_waiting" => cx.is_waiting(given.job(0)?),
    "grant" => cx.grant(given.job(0)?),
}
