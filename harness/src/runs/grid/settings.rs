//! The worlds of a comparison: the scenario for each log, swept key and load factor.

use std::collections::BTreeSet;
use std::sync::Arc;

use gridweave_core::Discipline;
use serde_json::{Map, Value};

use super::design::{Design, Variant, spell};
use super::request::Request;
use super::sweep::Subject;
use crate::Error;
use crate::input::quoted;
use crate::scenario::Scenario;

/// What one ranking is made under.
#[derive(Clone)]
pub(super) struct Setting {
    /// `None` stands for the comparison's own scenario.
    pub(super) scenario: Option<Arc<Scenario>>,
    /// That scenario with each listed queue that its sites do not have already.
    with_queues: Vec<(Discipline, Arc<Scenario>)>,
    pub(super) load_factor: f64,
    /// What tells its scenario from the comparison's own.
    pub(super) swept: Map<String, Value>,
}

impl Setting {
    pub(super) fn scenario<'a>(
        &'a self,
        own: &'a Scenario,
        queue: Option<Discipline>,
    ) -> &'a Scenario {
        let changed = self.with_queues.iter().find(|&&(listed, _)| Some(listed) == queue);
        changed.map(|(_, scenario)| &**scenario).or(self.scenario.as_deref()).unwrap_or(own)
    }

    pub(super) fn variant(&self) -> Option<Variant> {
        let scenario = self.scenario.as_ref()?;
        let (sites, fingerprint) = (scenario.site_count(), scenario.fingerprint().into());
        Some(Variant { swept: self.swept.clone(), sites, fingerprint })
    }
}

/// A log, by its name, as a scenario of its own.
pub(super) type NamedLog = (String, Arc<Scenario>);

/// How many settings [`swept`] gives for each log.
pub(super) fn count(request: &Request) -> usize {
    let sweeps = request.sweeps.iter().filter(|sweep| sweep.value.parameter().is_none());
    sweeps.map(|sweep| sweep.value.values.len()).fold(1, usize::saturating_mul)
}

/// Every combination of the swept keys' values, for each of the `logs` if there are any, and
/// at every load factor.
pub(super) fn swept(
    scenario: &Scenario,
    logs: &[NamedLog],
    queues: &[Discipline],
    request: &Request,
) -> Result<Vec<Setting>, Error> {
    let (mut choices, mut loads, mut last) = (vec![Map::new()], None, None);
    let mut seen = BTreeSet::new();
    for sweep in &request.sweeps {
        let values = &sweep.value.values;
        let name = match &sweep.value.subject {
            Subject::Parameter(_) => continue,
            Subject::Load => {
                loads = Some(values.iter().filter_map(Value::as_f64).collect());
                "load"
            }
            Subject::Key(path) => {
                let successors = |choice: &Map<_, _>| {
                    let with = |value: &Value| [(path.clone(), value.clone())];
                    let all = values.iter().map(|v| choice.clone().into_iter().chain(with(v)));
                    all.map(Map::from_iter).collect::<Vec<_>>()
                };
                choices = choices.iter().flat_map(successors).collect();
                last = Some(sweep);
                path
            }
        };
        if !seen.insert(name) {
            return Err(sweep.error(scenario, format!("{} is swept twice", quoted(name))));
        }
    }
    let loads: Vec<f64> = loads.unwrap_or_else(|| vec![scenario.load_factor()]);
    let mut settings = Vec::new();
    for log in logs.iter().map(Some).chain(logs.is_empty().then_some(None)) {
        for keys in &choices {
            let mut variant = log.map(|(_, own)| own.clone());
            if let Some(sweep) = last {
                let refuse =
                    |error| sweep.error(scenario, format!("with {}: {error}", spell(keys)));
                let base = variant.as_deref().unwrap_or(scenario);
                variant = Some(Arc::new(base.with_keys(keys).map_err(refuse)?));
            }
            let name = log.map(|(name, _)| (Design::TRACE.into(), name.as_str().into()));
            let setting = Setting {
                with_queues: with_queues(variant.as_deref().unwrap_or(scenario), queues)?,
                scenario: variant,
                load_factor: 1.0,
                swept: name.into_iter().chain(keys.clone()).collect(),
            };
            settings.extend(
                loads.iter().map(|&load_factor| Setting { load_factor, ..setting.clone() }),
            );
        }
    }
    Ok(settings)
}

fn with_queues(
    scenario: &Scenario,
    queues: &[Discipline],
) -> Result<Vec<(Discipline, Arc<Scenario>)>, Error> {
    let is_new = |&&queue: &&Discipline| scenario.sites().iter().any(|site| site.queue != queue);
    let patched =
        |&queue: &Discipline| Ok((queue, scenario.patched(|spec| spec.set_queue(queue))?.into()));
    queues.iter().filter(is_new).map(patched).collect()
}
