//! Scenarios: sites, their jobs, the network, faults and policies, from a file or from code.
//!
//! ```
//! use gridweave_core::Policies;
//! use gridweave_harness::scenario::Scenario;
//!
//! let scenario = Scenario::open("hot-spot")?;
//! let alone = scenario.run(&Policies::default())?;
//! let shared = scenario.run(&Policies::named("least-wait", "directory", "central")?)?;
//! assert!(shared.wait_s.mean < alone.wait_s.mean);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assignment;
mod bandwidth;
mod builder;
mod caveats;
mod cluster;
mod compare_table;
mod dating;
mod enlarging;
mod equipment;
mod faults;
mod file;
mod fingerprint;
mod generator;
mod given;
mod holds;
mod imposing;
mod inline;
mod keys;
mod load;
pub(crate) mod measure;
mod name;
mod network;
mod origin;
mod overrides;
mod plan;
mod policies;
mod policy_names;
mod policy_table;
mod published;
mod reading;
mod replay;
mod request;
mod results;
mod scenario_request;
mod schema;
mod seats;
mod sharing;
mod site_table;
mod sites;
mod sizing;
mod spelling;
mod standalone;
mod variant;
mod workload;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gridweave_core::{JobId, Metrics, Options, Policies, Site, Span, Time, World, simulate};

pub(crate) use assignment::Assignment;
pub use builder::ScenarioBuilder;
pub(crate) use enlarging::spread;
pub(crate) use file::check_load_factor;
pub use generator::Generator;
pub(crate) use keys::{key_path, top_keys};
pub use origin::BUILT_IN;
pub(crate) use origin::built_in_text;
pub(crate) use overrides::Overrides;
pub(crate) use plan::JobLabel;
pub(crate) use policy_names::PolicyNames;
pub(crate) use policy_table::{Chooser, with_parameter};
pub(crate) use published::as_published;
use replay::Clock;
pub(crate) use results::{RecordedWaits, RunResults};
pub(crate) use scenario_request::ScenarioRequest;
pub(crate) use schema::schema_of;
pub(crate) use sizing::{Basis, ChosenSize, choose_sizes};
pub(crate) use spelling::parse_span;
pub(crate) use standalone::seen_from;

use crate::Error;
use crate::input::KeyPath;
use crate::logs::{Log, LogJob};
use compare_table::CompareTable;
use file::File;
use origin::Origin;
use plan::Plan;
use policies::PolicySettings;
use reading::Reading;

/// A scenario whose logs have been read and whose parts have been checked. It gives a [`World`] for
/// each seed.
#[derive(Debug)]
pub struct Scenario {
    /// These three are what it was made from.
    origin: Origin,
    overrides: Overrides,
    reading: Reading,
    inputs: Vec<PathBuf>,
    seed: u64,
    load_factor: f64,
    plan: Plan,
    policy_settings: PolicySettings,
    compare: CompareTable,
    recorded_waits: Option<RecordedWaits>,
    notes: Vec<String>,
    /// Each of these takes a pass over all jobs, and a single run needs none.
    fingerprint: OnceLock<String>,
    digest_of_labels: OnceLock<String>,
    whole_digest: OnceLock<String>,
    has_locks: OnceLock<bool>,
}

impl Scenario {
    /// Reads a scenario file, or else takes the [built-in](BUILT_IN) scenario of that name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load(Origin::open(path.as_ref())?, &Overrides::default())
    }

    /// Reads a scenario's text. The paths in it are relative to the current folder.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::load(Origin::parse("scenario", text)?, &Overrides::default())
    }

    /// Starts a scenario in code.
    pub fn builder() -> ScenarioBuilder {
        ScenarioBuilder::default()
    }

    fn load(origin: Origin, overrides: &Overrides) -> Result<Self, Error> {
        Self::load_again(origin, overrides, Reading::default())
    }

    fn load_again(
        origin: Origin,
        overrides: &Overrides,
        mut reading: Reading,
    ) -> Result<Self, Error> {
        let mut file = File::read(&origin.document, origin.value())?;
        let policy_settings = PolicySettings::read(&origin.document, &file, overrides)?;
        let workloads = load::workloads(&origin, &mut file, overrides)?;
        let traces = workloads.traces.iter().map(|trace| &trace.trace);
        let mut inputs: Vec<_> = origin.file.iter().chain(traces).cloned().collect();
        let mut notes = Vec::from_iter(overrides.as_published.then(|| published::NOTE.to_owned()));
        let plan = load::plan(
            &origin.document,
            &mut file,
            workloads,
            overrides,
            &mut reading,
            &mut notes,
        )?;
        inputs.extend(reading.cluster_files().cloned());
        Ok(Self {
            origin,
            overrides: overrides.clone(),
            reading,
            inputs,
            seed: overrides.seed.or(file.seed).unwrap_or(1),
            load_factor: overrides.load_factor.or(file.load_factor).unwrap_or(1.0),
            recorded_waits: plan.recorded_waits(),
            plan,
            policy_settings,
            compare: file.compare,
            notes,
            fingerprint: OnceLock::new(),
            digest_of_labels: OnceLock::new(),
            whole_digest: OnceLock::new(),
            has_locks: OnceLock::new(),
        })
    }

    /// What messages call it: its path, or its name if it is built in.
    pub fn name(&self) -> &str {
        self.origin.document.name()
    }

    /// Its own seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// What its user should hear, one line each: the logs' warnings and the sizes that were chosen.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Builds its world. The seed decides the generated jobs.
    ///
    /// Pass it to [`simulate`] for more than [`run`](Self::run) gives, such as a record of each job.
    pub fn world(&self, seed: u64) -> Result<World, Error> {
        self.world_at(seed, self.load_factor)
    }

    /// Runs `policies` with the scenario's own seed.
    pub fn run(&self, policies: &Policies) -> Result<Metrics, Error> {
        let world = self.world(self.seed)?;
        let names = self.job_names(&world);
        let mut options = Options::seeded(self.seed);
        options.job_names = Some(&names);
        let outcome =
            simulate(&world, policies, &options).map_err(|error| self.run_error(error))?;
        Ok(outcome.metrics)
    }

    pub(crate) fn world_at(&self, seed: u64, load_factor: f64) -> Result<World, Error> {
        let refuse = |cause: &dyn Display| self.error_at(&KeyPath::root(), cause);
        if self.plan.built.is_some() && load_factor != 1.0 {
            return Err(refuse(&"a world that was built in code has one load"));
        }
        let world = self.plan.world(seed, load_factor).map_err(|error| refuse(&error))?;
        if world.jobs().next_back().is_some_and(|last| last.submit() < world.warm_up()) {
            return Err(refuse(
                &"every job is submitted within the warm-up, so none would be measured",
            ));
        }
        Ok(world)
    }

    pub(crate) fn load_factor(&self) -> f64 {
        self.load_factor
    }

    /// Empty if there are only flags.
    pub(crate) fn text(&self) -> &str {
        self.origin.document.text()
    }

    /// The files that it was read from. `-` is standard input.
    pub(crate) fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    pub(crate) fn sites(&self) -> &[Site] {
        &self.plan.sites
    }

    pub(crate) fn logs(&self) -> &[Log] {
        &self.plan.logs
    }

    pub(crate) fn site_count(&self) -> usize {
        self.plan.sites.len()
    }

    /// False if one world serves every seed.
    pub(crate) fn depends_on_seed(&self) -> bool {
        self.is_generated() || self.plan.draws_movable()
    }

    pub(crate) fn is_generated(&self) -> bool {
        !self.plan.sources.is_empty()
    }

    /// Whether any seed could give a job a lock.
    pub(crate) fn has_locks(&self) -> bool {
        *self.has_locks.get_or_init(|| self.plan.has_locks())
    }

    /// A digest of all that decides its worlds but the seed. Paths and comments are no part of it.
    pub(crate) fn fingerprint(&self) -> &str {
        self.fingerprint
            .get_or_init(|| self.plan.digest(self.load_factor, self.plan.heeds_requests()))
    }

    /// As the fingerprint, but always with all that jobs ask for, since any policy may read that.
    pub(crate) fn whole_digest(&self) -> &str {
        if self.plan.heeds_requests() {
            return self.fingerprint();
        }
        self.whole_digest.get_or_init(|| self.plan.digest(self.load_factor, true))
    }

    pub(crate) fn recorded_waits(&self) -> Option<&RecordedWaits> {
        self.recorded_waits.as_ref()
    }

    pub(crate) fn compare_table(&self) -> &CompareTable {
        &self.compare
    }

    /// What results call a job of one of its worlds.
    pub(crate) fn label(&self, world: &World, job: JobId) -> JobLabel<'_> {
        self.plan.label(world.position(job))
    }

    /// How long a job of one of its worlds waited on the real machine.
    pub(crate) fn recorded_wait(&self, world: &World, job: JobId) -> Option<Span> {
        let mut position = world.position(job);
        for log in self.logs() {
            match position.checked_sub(log.jobs().len()) {
                Some(beyond) => position = beyond,
                None => return log.job(position).recorded_wait(),
            }
        }
        None
    }

    /// The recorded wait of each of the logs' jobs, by [`World::position`].
    pub(crate) fn recorded_waits_by_position(&self) -> Arc<[Option<Span>]> {
        self.logs().iter().flat_map(Log::jobs).map(LogJob::recorded_wait).collect()
    }

    /// A time at one of its sites, as a date if the logs have any.
    pub(crate) fn spell_time(&self, site: usize, time: Time) -> String {
        cluster::Dates::show(self.plan.dates.of(Some(site)), time - Time::ZERO)
    }

    /// For [`Options::job_names`]. A name has its workload in front if there are several.
    pub(crate) fn job_names(&self, world: &World) -> impl Fn(JobId) -> String + Sync {
        let is_qualified = self.plan.has_several_workloads();
        move |job| match self.label(world, job) {
            label if is_qualified => label.to_string(),
            label => label.id,
        }
    }

    /// An error with the file, the line and the key.
    pub(crate) fn error_at(&self, path: &KeyPath, cause: impl Display) -> Error {
        self.origin.document.error_at(path, cause)
    }
}
