//! The worlds of a comparison: the scenario under each swept key and load factor.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::design::{Variant, spell};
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
    pub(super) load_factor: f64,
    /// What tells its scenario from the comparison's own.
    pub(super) swept: Map<String, Value>,
}

impl Setting {
    pub(super) fn scenario<'a>(&'a self, own: &'a Scenario) -> &'a Scenario {
        self.scenario.as_deref().unwrap_or(own)
    }

    pub(super) fn variant(&self) -> Option<Variant> {
        let scenario = self.scenario.as_ref()?;
        let (sites, fingerprint) = (scenario.site_count(), scenario.fingerprint().into());
        Some(Variant { swept: self.swept.clone(), sites, fingerprint })
    }
}

/// How many settings [`swept`] gives.
pub(super) fn count(request: &Request) -> usize {
    let sweeps = request.sweeps.iter().filter(|sweep| sweep.value.parameter().is_none());
    sweeps.map(|sweep| sweep.value.values.len()).fold(1, usize::saturating_mul)
}

/// Every combination of the swept keys' values, each at every load factor.
pub(super) fn swept(scenario: &Scenario, request: &Request) -> Result<Vec<Setting>, Error> {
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
    for swept in choices {
        let variant = last.map(|sweep| {
            let refuse = |error| sweep.error(scenario, format!("with {}: {error}", spell(&swept)));
            scenario.with_keys(&swept).map(Arc::new).map_err(refuse)
        });
        let setting = Setting { scenario: variant.transpose()?, load_factor: 1.0, swept };
        settings
            .extend(loads.iter().map(|&load_factor| Setting { load_factor, ..setting.clone() }));
    }
    Ok(settings)
}
