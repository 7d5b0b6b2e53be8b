//! From a Python class of any role to a policy of the engine.

use std::sync::Arc;

use gridweave_core::{self as core, ParameterError, Plugin, Policy, Role, Setup, roles};
use gridweave_harness::Error;
use pyo3::prelude::*;
use serde_json::{Map, Value};

use crate::errors::raise;
use crate::orders::Order;
use crate::script::{Class, Script};

type Parameters = Map<String, Value>;

/// A class, and the policy that it wraps. The parameters of both are those of the whole.
struct Parts {
    class: Arc<Class>,
    defaults: Parameters,
    wrapped: Option<Policy>,
}

impl Parts {
    /// An instance for each site, and the wrapped policy with the parameters that are its own.
    fn build<const USES_DISCOVERY: bool>(
        &self,
        parameters: &Parameters,
        setup: &Setup<'_>,
    ) -> Result<(Vec<Script<USES_DISCOVERY>>, Option<Policy>), ParameterError> {
        let (own, others): (Parameters, Parameters) =
            parameters.clone().into_iter().partition(|(key, _)| self.defaults.contains_key(key));
        let wrapped = self.wrapped.as_ref().map(|policy| policy.with_all(&others));
        let wrapped = wrapped.transpose().map_err(|error| match error {
            core::PolicyError::Parameter { error, .. } => error,
            other => ParameterError::new("wraps", other),
        })?;
        Ok((setup.each_site(|_| Script::new(&self.class, &own)), wrapped))
    }

    fn scripts<const USES_DISCOVERY: bool>(
        self,
    ) -> impl Fn(&Parameters, &mut Setup<'_>) -> Result<Vec<Script<USES_DISCOVERY>>, ParameterError>
    {
        move |parameters, setup| {
            let (scripts, wrapped) = self.build(parameters, setup)?;
            wrapped.into_iter().for_each(|scheduler| setup.wrap(scheduler));
            Ok(scripts)
        }
    }

    /// As [`build`](Self::build), for the roles whose methods get no context.
    fn of_queues(
        &self,
        parameters: &Parameters,
        setup: &Setup<'_>,
    ) -> Result<(Vec<Script>, Option<Policy>), ParameterError> {
        let (scripts, wrapped) = self.build(parameters, setup)?;
        let pairs = scripts.into_iter().zip(setup.each_site(|site| setup.randomness(site)));
        Ok((pairs.map(|(script, stream)| script.with_randomness(stream)).collect(), wrapped))
    }

    fn orders(
        &self,
        parameters: &Parameters,
        setup: &mut Setup<'_>,
    ) -> Result<Vec<Order>, ParameterError> {
        let (scripts, wrapped) = self.of_queues(parameters, setup)?;
        let wrapped = wrapped.map(|order| order.queue_policies(setup)).transpose()?;
        let mut wrapped = wrapped.into_iter().flatten();
        Ok(scripts.into_iter().map(|script| Order::new(script, wrapped.next())).collect())
    }
}

/// A class as the engine runs it. A command that is given one can name it.
#[pyclass(frozen, module = "gridweave._native", name = "Policy")]
pub(crate) struct Native(pub(crate) Policy);

#[pyfunction]
pub(crate) fn policy(class: Class) -> PyResult<Native> {
    build(Arc::new(class)).map(Native).map_err(raise)
}

fn build(class: Arc<Class>) -> Result<Policy, Error> {
    let table = |json| {
        serde_json::from_str::<Parameters>(json).map_err(|error| Error::Input(error.to_string()))
    };
    let unknown =
        || Error::Input(format!("no policy of the role {} can be written in Python", class.role));
    let role = Role::named(&class.role).ok_or_else(unknown)?;
    let wrapped = class.wraps.as_deref().map(|name| Policy::new(role, name)).transpose()?;
    let defaults = table(&class.parameters)?;
    let mut plugin = Plugin::new(&class.name, &class.description);
    for known in wrapped.iter().flat_map(|policy| &policy.info().parameters) {
        plugin = plugin.parameter(&known.name, known.default.clone(), &known.meaning);
    }
    for (name, default) in &defaults {
        plugin = plugin.parameter(name, default.clone(), "An argument of the class.");
    }
    for (key, value) in table(&class.marks)? {
        plugin = plugin.mark(&key, value);
    }
    let parts = Parts { class: class.clone(), defaults, wrapped };
    Ok(match role {
        Role::Scheduler if class.uses_discovery => {
            plugin.build(roles::scheduler, parts.scripts::<true>())
        }
        Role::Scheduler => plugin.build(roles::scheduler, parts.scripts::<false>()),
        Role::Discovery => plugin.build(roles::discovery, parts.scripts::<true>()),
        Role::Mutex => plugin.build(roles::mutex, parts.scripts::<true>()),
        Role::Filter => plugin.build(roles::filter, parts.scripts::<true>()),
        Role::Priority => {
            plugin.build(roles::priority, move |given, setup| parts.orders(given, setup))
        }
        Role::Predictor => {
            plugin.build(roles::predictor, move |given, setup| Ok(parts.of_queues(given, setup)?.0))
        }
        Role::Allocator => {
            plugin.build(roles::allocator, move |given, setup| Ok(parts.of_queues(given, setup)?.0))
        }
        _ => return Err(unknown()),
    }?)
}

/// Whether a policy that is written in Rust has that name.
#[pyfunction]
pub(crate) fn is_linked_in(name: &str) -> PyResult<bool> {
    let linked = core::catalog().map_err(|error| raise(error.into()))?;
    Ok(linked.iter().any(|info| info.name == name))
}
