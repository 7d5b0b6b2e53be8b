//! Putting a scenario together in code.

use std::path::Path;

use gridweave_core::Site;
use serde::Serialize;
use serde_json::{Value, json};

use super::Scenario;
use super::cluster::LicenseTable;
use super::generator::Generator;
use super::site_table::SiteTable;
use crate::Error;
use crate::input::KeyPath;

/// Collects the parts of a [`Scenario`]. Nothing is read or checked until [`build`](Self::build).
///
/// For what it has no method for, give TOML to [`Scenario::parse`].
#[derive(Debug, Default)]
#[must_use]
pub struct ScenarioBuilder {
    parts: Parts,
    generators: Vec<Generator>,
}

/// The parts become a scenario's text, so that they pass the same checks as a file.
#[derive(Debug, Default, Serialize)]
struct Parts {
    seed: Option<u64>,
    site: Vec<SiteTable>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    license: Vec<LicenseTable>,
    workload: Vec<Value>,
}

impl ScenarioBuilder {
    /// Adds a site.
    pub fn site(mut self, site: Site) -> Self {
        self.parts.site.push(SiteTable::of(&site, None));
        self.parts.license.extend(LicenseTable::all(&site));
        self
    }

    /// Adds the jobs of a log.
    pub fn trace(mut self, path: impl AsRef<Path>) -> Self {
        self.parts.workload.push(json!({ "trace": path.as_ref().to_string_lossy() }));
        self
    }

    /// Adds generated jobs.
    pub fn generator(mut self, generator: Generator) -> Self {
        self.generators.push(generator);
        self
    }

    /// Sets the seed; 1 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.parts.seed = Some(seed);
        self
    }

    /// Reads the logs and checks everything.
    pub fn build(mut self) -> Result<Scenario, Error> {
        for generator in &self.generators {
            let path = KeyPath::root().key("workload").index(self.parts.workload.len());
            self.parts.workload.push(generator.to_table(&path)?);
        }
        Scenario::parse(&toml::to_string(&self.parts).map_err(Error::failure)?)
    }
}
