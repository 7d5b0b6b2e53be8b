//! Putting a scenario together in code.

use std::path::Path;

use gridweave_core::Site;

use super::loaded::Scenario;
use super::spec::{Generator, Invalid, LicenseTable, SiteTable, Spec, Workload};
use crate::Error;
use crate::input::KeyPath;

/// Collects the parts of a [`Scenario`]. Nothing is read or checked until [`build`](Self::build).
///
/// For what it has no method for, give TOML to [`Scenario::parse`].
#[derive(Debug, Default)]
#[must_use]
pub struct ScenarioBuilder {
    spec: Spec,
    generators: Vec<Generator>,
}

impl Scenario {
    /// Starts a scenario in code.
    pub fn builder() -> ScenarioBuilder {
        ScenarioBuilder::default()
    }
}

impl ScenarioBuilder {
    /// Adds a site.
    pub fn site(mut self, site: Site) -> Self {
        self.spec.site.push(SiteTable::of(&site, None));
        self.spec.license.extend(LicenseTable::all(&site));
        self
    }

    /// Adds the jobs of a log.
    pub fn trace(mut self, path: impl AsRef<Path>) -> Self {
        self.spec.workload.push(Workload::log(path.as_ref()));
        self
    }

    /// Adds generated jobs.
    pub fn generator(mut self, generator: Generator) -> Self {
        self.generators.push(generator);
        self
    }

    /// Sets the seed; 1 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.spec.seed = Some(seed);
        self
    }

    /// Reads the logs and checks everything.
    pub fn build(mut self) -> Result<Scenario, Error> {
        for generator in &self.generators {
            let path = KeyPath::root().key("workload").index(self.spec.workload.len());
            generator.validate(&path).map_err(Invalid::unlocated)?;
            self.spec.workload.push(Workload::Generated(generator.to_table()));
        }
        // A report shows the text that repeats it.
        Scenario::parse(&self.spec.to_toml(None)?)
    }
}
