//! One run that is wanted, and what tells it from others.

use std::sync::Arc;

use gridweave_core::{ByRole, Policies, Policy, Role};

use super::breakdown::Extras;
use super::cache::policies_digest;
use super::pairing::JobWaits;
use super::run::{Attempt, Draws, Run};
use crate::scenario::{RunResults, Scenario};

/// One run that is wanted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trial<'a> {
    /// A batch may mix scenarios, such as the [patched](Scenario::patched) copies of one.
    pub(crate) scenario: &'a Scenario,
    pub(crate) load_factor: f64,
    pub(crate) seed: u64,
    pub(crate) policies: &'a Policies,
    /// Whether all cores are put into one machine.
    pub(crate) pooled: bool,
    /// Whether to keep what charts need.
    pub(crate) detail: bool,
    pub(crate) extras: Extras,
    /// A scenario with the same jobs. Those that fit their homes there are what this run is judged on.
    pub(crate) judged_in: Option<&'a Scenario>,
    /// What its waits are paired with, if its extras ask for that. With none it is itself.
    pub(crate) today: Option<Today<'a>>,
}

/// The waits of a run at the same seed and load.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Today<'a> {
    pub(crate) waits: &'a Arc<JobWaits>,
    /// The inputs of that run, but for the seed.
    pub(crate) inputs: Option<&'a str>,
}

/// What is simulated, with all parameters. A role that cannot matter is left out, so equal recipes
/// give equal results in one world.
pub(super) fn recipe(scenario: &Scenario, policies: &Policies, pooled: bool) -> String {
    let has_own = scenario.sites().iter().any(|site| site.own_policy(Role::Scheduler).is_some());
    let matters = |policy: &&Policy| match policy.role() {
        Role::Discovery => has_own || policies.get(Role::Scheduler).info().uses_discovery,
        Role::Mutex => scenario.has_locks(),
        _ => true,
    };
    // Sites keep those parameters of their own queue's policy that the run's was not given.
    let part = |policy: &Policy| match policy.role().info().usual {
        None => {
            serde_json::json!([policy.role(), policy, Vec::from_iter(policy.given_parameters())])
        }
        Some(_) => serde_json::json!([policy.role(), policy]),
    };
    let parts = Vec::from_iter(policies.all().iter().filter(matters).map(part));
    serde_json::json!([pooled, has_own && policies.imposes_scheduler(), parts]).to_string()
}

impl<'a> Trial<'a> {
    /// The scenario as it is, with no extras.
    pub(crate) fn new(scenario: &'a Scenario, policies: &'a Policies) -> Self {
        let (load_factor, seed) = (scenario.load_factor(), scenario.seed());
        Self {
            scenario,
            load_factor,
            seed,
            policies,
            pooled: false,
            detail: false,
            extras: Extras::default(),
            judged_in: None,
            today: None,
        }
    }

    pub(super) fn recipe(&self) -> String {
        recipe(self.scenario, self.policies, self.pooled)
    }

    /// All that decides the run, but for the program. None if that cannot be known.
    pub(super) fn inputs(&self) -> Option<String> {
        let Self { scenario, load_factor, seed, detail, extras, .. } = self;
        let labels = if extras.jobs_file { scenario.digest_of_labels() } else { "" };
        let (world, recipe) = (scenario.fingerprint(), self.recipe());
        let own = scenario.sites_own_policies().ok()?;
        let declared = policies_digest(own.iter().chain(self.policies.all()))?;
        let judge = self.judged_in.map_or("", Scenario::fingerprint);
        let today = self.today.map_or(Some(""), |today| today.inputs)?;
        Some(format!(
            "{world} {load_factor} {seed} {detail} {extras:?} {labels} {recipe} {declared} {judge} {today}"
        ))
    }

    pub(crate) fn inputs_but_seed(&self) -> Option<String> {
        Self { seed: 0, ..*self }.inputs()
    }

    /// Equal for trials whose worlds differ at most by the seed.
    pub(super) fn setting(&self) -> (*const Scenario, u64) {
        (self.scenario, self.load_factor.to_bits())
    }

    /// The simulation may have been of another seed, or of other policies in an idle role.
    pub(super) fn attempt(&self, simulated: &Attempt) -> Attempt {
        let run = simulated.clone()?;
        let mut metrics = run.results.metrics;
        metrics.seed = self.seed;
        metrics.policies = ByRole::from_fn(|role| self.policies.get(role).name().into());
        metrics.parameters = ByRole::from_fn(|role| self.policies.get(role).parameters().clone());
        Ok(Run {
            results: RunResults::new(
                self.scenario,
                self.load_factor,
                metrics,
                run.results.tied_jobs,
            ),
            detail: run.detail.filter(|_| self.detail),
            timeline: run.timeline.filter(|_| self.detail),
            ..run
        })
    }

    /// What may differ from seed to seed, even if no policy draws from the engine.
    pub(super) fn least_draws(&self) -> Draws {
        let own = self.scenario.sites_own_policies().unwrap_or_default();
        let mut all = own.iter().chain(self.policies.all());
        let has_own_chance = all.any(|policy| policy.info().schema["x-own-chance"] == true);
        match (self.scenario.is_generated(), self.scenario.depends_on_seed() || has_own_chance) {
            (true, _) => Draws::Jobs,
            _ if self.scenario.is_shaken() => Draws::Submissions,
            (false, true) => Draws::Choices,
            (false, false) => Draws::Nothing,
        }
    }
}
