//! A scenario that is ready to run.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gridweave_core::{JobId, JobSpec, Network, Role, Site, Span, World, catalog};

use super::closings;
use super::policies::Chooser;
use super::resolve::{Basis, Inputs, Plan, resolve};
use super::spec::{Origin, SiteTable, Spec, site_ranges};
use super::unmatched;
use super::waivers::{self, Excused};
use super::workload::{JobLabel, RecordedWaits, count_ties, dates_at};
use crate::Error;
use crate::input::KeyPath;
use crate::logs::Log;
use crate::slurm_conf::Export;

/// A scenario whose logs have been read and whose parts have been checked. It gives a [`World`] for
/// each seed.
#[derive(Debug)]
pub struct Scenario {
    pub(super) spec: Spec,
    pub(super) sources: Sources,
    pub(super) plan: Plan,
    files: Vec<PathBuf>,
    recorded_waits: Option<RecordedWaits>,
    /// Each of these takes a pass over all jobs, and a single run needs none.
    fingerprint: OnceLock<String>,
    digest_of_labels: OnceLock<String>,
    has_locks: OnceLock<bool>,
    /// The plan's, and those on the jobs that need waivers and on the names in the terms.
    notes: OnceLock<Vec<String>>,
}

/// What a scenario is made from besides its [`Spec`], and shares with its patched copies.
#[derive(Debug, Clone)]
pub(super) struct Sources {
    pub(super) origin: Origin,
    pub(super) inputs: Inputs,
    pub(super) chooser: Chooser,
    /// What flags such as `--priority` name: one policy for every run, or several to compare.
    pub(super) asked: BTreeMap<Role, Vec<String>>,
    /// Likewise, what `--queue` names.
    pub(super) asked_queues: Vec<String>,
}

impl Sources {
    /// With no flags.
    fn new(origin: Origin) -> Result<Self, Error> {
        let chooser = Chooser::new(catalog()?, &[], false)?;
        let (inputs, asked, asked_queues) = Default::default();
        Ok(Self { origin, inputs, chooser, asked, asked_queues })
    }
}

impl Scenario {
    /// Reads a scenario file, or else takes the [built-in](super::BUILT_IN) scenario of that name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let origin = Origin::open(path.as_ref())?;
        Self::load(origin.spec()?, Sources::new(origin)?)
    }

    /// Reads a scenario's text. The paths in it are relative to the current folder.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let origin = Origin::parse("scenario", text)?;
        Self::load(origin.spec()?, Sources::new(origin)?)
    }

    /// A scenario whose every seed has this world, to compare policies on. Its keys and its load cannot
    /// be swept.
    ///
    /// ```
    /// use gridweave_core::{JobSpec, Role, Site, Span, Time, World};
    /// use gridweave_harness::compare::{Comparison, Measure};
    /// use gridweave_harness::scenario::Scenario;
    ///
    /// let mut world = World::builder();
    /// let [busy, _] = ["busy", "idle"].map(|name| world.site(Site::new(name, 1)));
    /// for _ in 0..2 {
    ///     world.job(JobSpec::new(busy, Time::ZERO, Span::from_secs(100), 1));
    /// }
    /// let scenario = Scenario::from_world("pair", world.build()?)?;
    /// let results = Comparison::new(&scenario).policies(Role::Scheduler, ["least-wait"]).run()?;
    /// let standings = &results.standings()[0];
    /// assert_eq!(standings.alone().unwrap().mean(Measure::Wait), 50.0);
    /// assert!(standings.ranking()[0].mean(Measure::Wait) < 1.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_world(name: &str, world: World) -> Result<Self, Error> {
        Ok(Self::new(
            Spec::default(),
            Sources::new(Origin::parse(name, "")?)?,
            Plan::of_world(world),
        ))
    }

    pub(super) fn load(spec: Spec, mut sources: Sources) -> Result<Self, Error> {
        let Sources { origin, inputs, chooser, .. } = &mut sources;
        let plan =
            resolve(&spec, origin, chooser, inputs).map_err(|bad| bad.locate(&origin.document))?;
        Ok(Self::new(spec, sources, plan))
    }

    fn new(spec: Spec, sources: Sources, plan: Plan) -> Self {
        Self {
            files: sources.origin.file.iter().chain(sources.inputs.files()).cloned().collect(),
            recorded_waits: plan
                .workloads
                .recorded_waits(plan.platform.sites.len(), plan.platform.warm_up),
            fingerprint: OnceLock::new(),
            digest_of_labels: OnceLock::new(),
            has_locks: OnceLock::new(),
            notes: OnceLock::new(),
            spec,
            sources,
            plan,
        }
    }

    /// Its keys, with those that flags have changed.
    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    /// What messages call it: its path, or its name if it is built in.
    pub fn name(&self) -> &str {
        self.sources.origin.document.name()
    }

    /// Its own seed.
    pub fn seed(&self) -> u64 {
        self.spec.seed.unwrap_or(1)
    }

    /// What its user should hear, one line each: the logs' warnings and the sizes that were chosen.
    pub fn notes(&self) -> &[String] {
        self.notes.get_or_init(|| {
            let id = |position| self.plan.workloads.label(position).id;
            let excused = self.excused().into_iter().zip(self.sites());
            let waivers = excused.filter_map(|(excused, site)| excused.note(&site.name, id));
            let has_names = self.sites().iter().any(|site| unmatched::names_any(&site.sharing));
            let has_calendar = self.sites().iter().flat_map(|site| &site.cluster).any(|own| {
                own.recorded.is_some() && own.reservations.len() + own.outages.len() > 0
            });
            let world = (has_names || has_calendar)
                .then(|| self.plan.world(self.seed(), 1.0).ok())
                .flatten();
            let unmatched = world.as_ref().map(unmatched::warnings).unwrap_or_default();
            let closings = world.iter().flat_map(|world| closings::warnings(world, id));
            self.plan
                .notes
                .iter()
                .cloned()
                .chain(waivers)
                .chain(closings)
                .chain(unmatched)
                .collect()
        })
    }

    /// For each site, the logged jobs that fit it only because they ran there. Empty if no site has a folder.
    pub(super) fn excused(&self) -> Vec<Excused> {
        let has_folder =
            self.sites().iter().flat_map(|site| &site.cluster).any(|own| own.recorded.is_some());
        let world = has_folder.then(|| self.plan.world(self.seed(), 1.0).ok()).flatten();
        world.as_ref().map(waivers::excused).unwrap_or_default()
    }

    /// Builds its world. The seed decides the generated jobs.
    ///
    /// Pass it to [`simulate`](gridweave_core::simulate) for more than [`run`](Self::run) gives, such as a record of each job.
    pub fn world(&self, seed: u64) -> Result<World, Error> {
        self.world_at(seed, self.load_factor())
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
        self.spec.load_factor.unwrap_or(1.0)
    }

    /// Empty if there are only flags.
    pub(crate) fn text(&self) -> &str {
        self.sources.origin.document.text()
    }

    /// The files that it was read from. `-` is standard input.
    pub(crate) fn inputs(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn sites(&self) -> &[Site] {
        &self.plan.platform.sites
    }

    /// What the folder of a site's cluster says, if it has one.
    pub(crate) fn export(&self, site: usize) -> Option<&Export> {
        let (table, ..) = site_ranges(&self.spec.site).find(|(.., ids)| ids.contains(&site))?;
        self.sources
            .inputs
            .read_cluster(table.cluster.as_ref().or(table.recorded_cluster.as_ref())?)
    }

    pub(crate) fn network(&self) -> &Network {
        &self.plan.platform.network
    }

    pub(crate) fn logs(&self) -> &[Log] {
        &self.plan.workloads.logs
    }

    /// What the size of each site that was given none was chosen from.
    pub(crate) fn chosen_sizes(&self) -> impl Iterator<Item = (&str, Basis)> {
        self.plan.sizes.iter().map(|size| (&*size.name, size.basis))
    }

    pub(crate) fn site_count(&self) -> usize {
        self.plan.platform.sites.len()
    }

    /// False if one world serves every seed.
    pub fn depends_on_seed(&self) -> bool {
        self.is_generated() || self.is_shaken() || self.plan.draws_movable()
    }

    /// Whether the seed moves the submissions of its logs and `[[job]]` tables.
    pub(crate) fn is_shaken(&self) -> bool {
        !self.plan.platform.shake.is_zero() && self.plan.workloads.fixed_jobs() > 0
    }

    /// How many logged jobs of one of its worlds stand behind another only by the order of their rows.
    pub(crate) fn tied_jobs(&self, world: &World) -> u64 {
        let logged = self.logs().iter().map(|log| log.jobs().len()).sum();
        if self.is_shaken() || logged == 0 { 0 } else { count_ties(world, logged) }
    }

    /// What `--queue` names.
    pub(crate) fn asked_queues(&self) -> &[String] {
        &self.sources.asked_queues
    }

    pub(crate) fn is_generated(&self) -> bool {
        !self.plan.workloads.sources.is_empty()
    }

    /// Whether any seed could give a job a lock.
    pub(crate) fn has_locks(&self) -> bool {
        *self.has_locks.get_or_init(|| self.plan.has_locks())
    }

    /// A digest of all that decides its worlds but the seed.
    pub(crate) fn fingerprint(&self) -> &str {
        self.fingerprint.get_or_init(|| self.plan.fingerprint(self.load_factor()))
    }

    /// A digest of its jobs' ids and recorded waits.
    pub(crate) fn digest_of_labels(&self) -> &str {
        self.digest_of_labels.get_or_init(|| self.plan.digest_of_labels())
    }

    pub(crate) fn recorded_waits(&self) -> Option<&RecordedWaits> {
        self.recorded_waits.as_ref()
    }

    /// What results call a job of one of its worlds.
    pub(crate) fn label(&self, world: &World, job: JobId) -> JobLabel<'_> {
        self.plan.workloads.label(world.position(job))
    }

    /// How long a job of one of its worlds waited on the real machine.
    pub(crate) fn recorded_wait(&self, world: &World, job: JobId) -> Option<Span> {
        self.plan.workloads.recorded_wait(world.position(job))
    }

    /// For each of the logs' jobs by [`World::position`], its recorded wait and the site that its log names.
    pub(crate) fn logged_jobs(&self) -> Vec<(Option<Span>, Option<&str>)> {
        let jobs = self.logs().iter().flat_map(|log| log.jobs().map(move |job| (log, job)));
        jobs.map(|(log, job)| (job.recorded_wait(), log.sites()[job.site()].name())).collect()
    }

    /// Delays a job as if it stood at that position in the logs.
    pub(crate) fn delay(&self, job: &mut JobSpec<'_>, position: usize) {
        self.plan.workloads.delay(job, position);
    }

    /// The table that gives `site` in the place of the one at that index.
    pub(crate) fn table_of(&self, index: usize, site: &Site) -> SiteTable {
        SiteTable::of(site, dates_at(&self.plan.workloads.replays, index))
    }

    /// Whether nothing but its jobs told the size of the site of that name.
    pub(crate) fn is_sized_by_jobs(&self, site: &str) -> bool {
        self.plan.sizes.iter().any(|size| size.name == site && size.basis != Basis::Header)
    }

    /// For [`Options::job_names`](gridweave_core::Options::job_names). A name has its workload in front if there are several.
    pub(crate) fn job_names(&self, world: &World) -> impl Fn(JobId) -> String + Sync {
        let is_qualified = self.plan.workloads.are_several();
        move |job| match self.label(world, job) {
            label if is_qualified => label.to_string(),
            label => label.id,
        }
    }

    /// An error with the file, the line and the key.
    pub(crate) fn error_at(&self, path: &KeyPath, cause: impl Display) -> Error {
        self.sources.origin.document.error_at(path, cause)
    }
}
