//! Choosing a scenario, and what is said beside its text.

use std::path::{Path, PathBuf};

use gridweave_core::{Catalog, Discipline, Span, catalog};

use super::Scenario;
use super::assignment::Assignment;
use super::origin::Origin;
use super::policy_table::Chooser;
use super::replay::Clock;
use crate::Error;
use crate::logs::ReadOptions;

/// What takes the place of a scenario's own values. Each field is the flag of its name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Overrides {
    pub(crate) trace: Vec<PathBuf>,
    pub(crate) in_memory: std::collections::BTreeMap<PathBuf, std::sync::Arc<[u8]>>,
    pub(crate) cores: Vec<u32>,
    pub(crate) cluster: Vec<PathBuf>,
    pub(crate) queue: Option<Discipline>,
    /// Several are for a comparison, and leave the sites as they are.
    pub(crate) priority: Vec<String>,
    /// They take the place of the scenario's. `none` stands for no filter.
    pub(crate) filter: Vec<String>,
    pub(crate) seed: Option<u64>,
    pub(crate) load_factor: Option<f64>,
    pub(crate) warm_up: Option<Span>,
    pub(crate) clock: Option<Clock>,
    pub(crate) set: Vec<Assignment>,
    pub(crate) as_published: bool,
    pub(crate) read: ReadOptions,
    /// The policies that names can stand for, if those are more than the linked ones.
    pub(crate) catalog: Option<Catalog>,
}

impl Overrides {
    pub(super) fn chooser(&self) -> Result<Chooser, Error> {
        let catalog = self.catalog.as_ref().map_or_else(|| catalog(), Ok)?;
        Chooser::new(catalog, &self.set, self.as_published)
    }

    /// The one queue order that every site is given.
    pub(super) fn order(&self) -> Option<&str> {
        match &self.priority[..] {
            [only] if only != "all" => Some(only),
            _ => None,
        }
    }
}

impl Scenario {
    /// What `--priority` names.
    pub(crate) fn asked_orders(&self) -> &[String] {
        &self.overrides.priority
    }

    /// Whether it gives every site one order.
    pub(crate) fn has_imposed_order(&self) -> bool {
        self.overrides.order().is_some()
    }

    /// Reads the scenario of that path or name. Without one it takes the logs alone, or else the
    /// default scenario.
    pub(crate) fn open_with(path: Option<&Path>, overrides: &Overrides) -> Result<Self, Error> {
        let origin = match (path, &overrides.trace[..]) {
            (Some(path), _) => Origin::open(path)?,
            (None, []) => Origin::default_scenario()?,
            (None, traces) => {
                let names: Vec<_> = traces.iter().map(|trace| trace.to_string_lossy()).collect();
                Origin::parse(&names.join(" + "), "")?
            }
        };
        Self::load(origin, overrides)
    }
}
