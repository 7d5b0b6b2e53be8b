//! One run that is wanted, and what tells it from others.

use gridweave_core::{ByRole, Policies, Role};

use super::breakdown::Extras;
use super::run::{Attempt, Draws, Run, Simulation};
use crate::scenario::{RunResults, Scenario};

/// One run that is wanted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trial<'a> {
    /// A batch may mix scenarios, such as the [variants](Scenario::variant) of one.
    pub(crate) scenario: &'a Scenario,
    pub(crate) load_factor: f64,
    pub(crate) seed: u64,
    pub(crate) policies: &'a Policies,
    /// Whether all cores are put into one machine.
    pub(crate) pooled: bool,
    /// Whether to keep what charts need.
    pub(crate) detail: bool,
    pub(crate) extras: Extras,
}

/// What is simulated, with all parameters. A role that cannot matter is left out, so equal recipes
/// give equal results in one world.
pub(super) fn recipe(scenario: &Scenario, policies: &Policies, pooled: bool) -> String {
    let matters = [true, policies.get(Role::Scheduler).info().uses_discovery, scenario.has_locks()];
    let parts = Role::ALL.map(|role| matters[role as usize].then(|| policies.get(role)));
    let mut recipe = serde_json::json!([pooled, parts]).to_string();
    if let Some(order) = policies.priority() {
        let given = Vec::from_iter(order.given_parameters());
        recipe += &serde_json::json!([order.name(), given]).to_string();
    }
    recipe
}

impl Trial<'_> {
    pub(super) fn recipe(&self) -> String {
        recipe(self.scenario, self.policies, self.pooled)
    }

    /// All that decides the run, but for the program.
    pub(super) fn inputs(&self) -> String {
        let Self { scenario, load_factor, seed, detail, extras, .. } = self;
        let labels = if extras.jobs_file { scenario.digest_of_labels() } else { "" };
        let (world, recipe) = (scenario.whole_digest(), self.recipe());
        format!("{world} {load_factor} {seed} {detail} {extras:?} {labels} {recipe}")
    }

    /// Equal for trials whose worlds differ at most by the seed.
    pub(super) fn setting(&self) -> (*const Scenario, u64) {
        (self.scenario, self.load_factor.to_bits())
    }

    /// The simulation may have been of another seed, or of other policies in an idle role.
    pub(super) fn attempt(&self, simulation: &Simulation) -> Attempt {
        let simulated = simulation.as_ref().map_err(Clone::clone)?;
        let mut metrics = simulated.metrics.clone();
        metrics.seed = self.seed;
        metrics.policies = ByRole::from_fn(|role| self.policies.get(role).name().into());
        metrics.parameters = ByRole::from_fn(|role| self.policies.get(role).parameters().clone());
        Ok(Run {
            results: RunResults::new(self.scenario, self.load_factor, metrics),
            detail: simulated.detail.clone().filter(|_| self.detail),
            warnings: simulated.warnings.clone(),
            draws: match (self.scenario.depends_on_seed(), simulated.used_randomness) {
                (true, _) => Draws::Jobs,
                (false, true) => Draws::Choices,
                (false, false) => Draws::Nothing,
            },
            breakdown: simulated.breakdown.clone(),
            jobs_file: simulated.jobs_file.clone(),
        })
    }
}
