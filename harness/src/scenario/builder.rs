//! Putting a scenario together in code.

use std::path::Path;

use gridweave_core::Site;
use serde_json::json;

use super::file::File;
use super::generator::Generator;
use super::sites::SiteTable;
use super::{Scenario, write};
use crate::Error;
use crate::input::KeyPath;

/// Collects the parts of a [`Scenario`]. Nothing is read or checked until [`build`](Self::build).
///
/// For what it has no method for, give TOML to [`Scenario::parse`].
#[derive(Debug, Default)]
#[must_use]
pub struct ScenarioBuilder {
    file: File,
    generators: Vec<Generator>,
}

impl ScenarioBuilder {
    /// Adds a site.
    pub fn site(mut self, site: Site) -> Self {
        self.file.site.push(SiteTable::from(&site));
        self
    }

    /// Adds the jobs of a log.
    pub fn trace(mut self, path: impl AsRef<Path>) -> Self {
        self.file.workload.push(json!({ "trace": path.as_ref().to_string_lossy() }));
        self
    }

    /// Adds generated jobs.
    pub fn generator(mut self, generator: Generator) -> Self {
        self.generators.push(generator);
        self
    }

    /// Sets the seed; 1 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.file.seed = Some(seed);
        self
    }

    /// Reads the logs and checks everything.
    pub fn build(mut self) -> Result<Scenario, Error> {
        for generator in &self.generators {
            let path = KeyPath::root().key("workload").index(self.file.workload.len());
            self.file.workload.push(generator.to_table(&path)?);
        }
        Scenario::parse(&write::text(self.file)?)
    }
}
