//! Which scenario to load, and the flags that patch it.

use std::path::PathBuf;

use gridweave_core::{Catalog, Role, Site, Span};

use super::loaded::{Scenario, Sources};
use super::own_policies::sole;
use super::policies::{Assignment, Chooser, PolicyNames, Purpose, flag};
use super::resolve::{InMemory, Inputs};
use super::site_flags;
use super::spec::roles::is_compared;
use super::spec::{
    Clock, Origin, PolicyKey, Spec, Workload, check_load_factor, parse_span, queues_named,
};
use crate::Error;
use crate::input::KeyPath;
use crate::logs::ReadOptions;

// A doc comment here would become the help text of the commands.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ScenarioRequest {
    /// A scenario file, or a built-in scenario: default, balanced, hot-spot, follow-the-sun,
    /// lock-heavy, priced, dishonest, crashes, arbiter-down or all-five
    pub(crate) scenario: Option<PathBuf>,
    /// Replay this log in place of the scenario's jobs; repeat for several, `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Vec<PathBuf>,
    /// Make each log one site of N cores; give one size, or one for each log
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Site::MAX_CORES.0)))]
    pub(crate) cores: Vec<u32>,
    /// Make each log one site, from the Slurm files in this folder; give one for each log
    #[arg(long, value_name = "DIR")]
    pub(crate) cluster: Vec<PathBuf>,
    /// How every site serves its queue; `compare` takes several [default: easy, or slurm with --cluster]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    #[arg(value_parser = ["fcfs", "easy", "conservative", "slurm", "all"])]
    pub(crate) queue: Vec<String>,
    #[command(flatten)]
    pub(crate) policies: PolicyNames<ForEveryRun>,
    /// Decides generated jobs and every random choice [default: 1]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// Make jobs arrive this many times as fast [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = load_factor, allow_negative_numbers = true)]
    pub(crate) load_factor: Option<f64>,
    /// Leave out of the metrics the jobs submitted within this long of the first
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub(crate) warm_up: Option<Span>,
    /// Submit each job of a log up to this much earlier or later, by the seed; `compare` then gives intervals
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub(crate) shake: Option<Span>,
    /// How several logs are lined up in time [default: common]
    #[arg(long, value_enum)]
    pub(crate) clock: Option<Clock>,
    /// Set a parameter of a policy, named or by its role, such as random-k.k=5; may be repeated
    #[arg(long, value_name = "POLICY.KEY=VALUE")]
    pub(crate) set: Vec<Assignment>,
    /// Give each paper's policy the paper's own rules, where --set and the scenario do not say
    #[arg(long)]
    pub(crate) as_published: bool,
    #[command(flatten)]
    pub(crate) read: ReadOptions,
}

/// The flags of the roles that send no messages. Each command has its own for the others.
#[derive(Debug, Clone, Default)]
pub(crate) struct ForEveryRun;

impl Purpose for ForEveryRun {
    fn help(role: Role) -> Option<String> {
        let more = match is_compared(role) {
            true => "`compare` takes several, or `all`",
            false => "`none` for none",
        };
        let help = format!("{}, whatever the scenario says; {more}", role.info().purpose);
        (!Role::MESSAGING.contains(&role)).then_some(help)
    }
}

impl ScenarioRequest {
    /// Reads the scenario and its logs. Its [notes](Scenario::notes) are for the caller to show.
    pub(crate) fn load(&self, catalog: &Catalog, in_memory: &InMemory) -> Result<Scenario, Error> {
        let is_list =
            |role: &&Role| is_compared(**role) && sole(self.policies.of(**role)).is_none();
        let role = self.policies.by_role.keys().find(is_list).map(|&role| flag(role).to_string());
        let has_queues = !self.queue.is_empty() && sole(&self.queue).is_none();
        if let Some(flag) = has_queues.then(|| "queue".into()).or(role) {
            return Err(Error::input(format!(
                "--{flag} takes one name here; `compare` takes several"
            )));
        }
        self.load_to_compare(catalog, in_memory)
    }

    /// As [`load`](Self::load), but a flag such as `--priority` may name several policies.
    pub(crate) fn load_to_compare(
        &self,
        catalog: &Catalog,
        in_memory: &InMemory,
    ) -> Result<Scenario, Error> {
        let (origin, chooser) =
            (self.origin()?, Chooser::new(catalog, &self.set, self.as_published)?);
        let mut spec = origin.spec()?;
        self.patch_jobs(&mut spec)
            .map_err(|cause| origin.document.error_at(&KeyPath::root(), cause))?;
        site_flags::clusters(&self.cluster, &mut spec)?;
        site_flags::cores(&self.cores, &mut spec)?;
        self.patch_policies(&mut spec, &chooser)?;
        let mut inputs = Inputs::new(in_memory.clone(), self.read.encoding.clone());
        // A mistake in a folder that a flag names is on no line of the scenario.
        self.cluster.iter().try_for_each(|folder| inputs.cluster(folder).map(drop))?;
        let mut asked = self.policies.by_role.clone();
        asked.retain(|&role, _| is_compared(role));
        let sources = Sources { origin, inputs, chooser, asked, asked_queues: self.queue.clone() };
        let mut scenario = Scenario::load(spec, sources)?;
        scenario.plan.notes.extend(self.merged_sites(&scenario));
        Ok(scenario)
    }

    /// The scenario of that path or name. Without one it is the logs alone, or else the default scenario.
    fn origin(&self) -> Result<Origin, Error> {
        match (&self.scenario, &self.trace[..]) {
            (Some(path), _) => Origin::open(path),
            (None, []) => Origin::default_scenario(),
            (None, traces) => {
                let names: Vec<_> = traces.iter().map(|trace| trace.to_string_lossy()).collect();
                Origin::parse(&names.join(" + "), "")
            }
        }
    }

    fn patch_jobs(&self, spec: &mut Spec) -> Result<(), &'static str> {
        spec.seed = self.seed.or(spec.seed);
        spec.load_factor = self.load_factor.or(spec.load_factor);
        spec.warm_up = self.warm_up.or(spec.warm_up);
        spec.shake = self.shake.or(spec.shake);
        spec.clock = self.clock.or(spec.clock);
        if !self.trace.is_empty() {
            spec.workload = self.trace.iter().map(|file| Workload::log(file)).collect();
            spec.job.clear();
            if spec.site.is_empty() && self.cluster.is_empty() {
                site_flags::name_by_folder(spec, &[]);
            }
        }
        spec.traces_mut().for_each(|trace| trace.options = trace.options.overridden_by(&self.read));
        if spec.traces().next().is_none() && self.read != ReadOptions::default() {
            return Err("the flags for reading logs have no effect, as the scenario has no log");
        }
        Ok(())
    }

    /// A site takes the scenario's queue and order unless it has its own, or a cluster's folder.
    fn patch_policies(&self, spec: &mut Spec, chooser: &Chooser) -> Result<(), Error> {
        if sole(&self.queue).is_some() {
            spec.set_queue(queues_named(&self.queue).map_err(Error::input)?[0]);
        }
        for (&role, names) in &self.policies.by_role {
            if !is_compared(role) {
                let names = names.iter().map(|name| name.trim()).filter(|&name| name != "none");
                let known = |name| chooser.named(role, name).map(drop);
                names
                    .clone()
                    .try_for_each(known)
                    .map_err(|e| Error::input(format!("--{}: {e}", flag(role))))?;
                let stack = names.map(|name| PolicyKey::keeping(spec.policies.get(&role), name));
                spec.policies.insert(role, PolicyKey::List(stack.collect()));
            } else if let Some(name) = sole(names) {
                chooser.named(role, name)?;
                let sites = spec.site.iter_mut().filter(|site| {
                    site.policies.contains_key(&role)
                        || role == Role::Priority && site.cluster.is_some()
                });
                for keys in sites.map(|site| &mut site.policies).chain([&mut spec.policies]) {
                    keys.insert(role, PolicyKey::keeping(keys.get(&role), name));
                }
            }
        }
        Ok(())
    }

    /// A note for each log whose sites a flag has made one.
    fn merged_sites(&self, scenario: &Scenario) -> Vec<String> {
        let flag = match (&self.cores[..], &self.cluster[..]) {
            ([], []) => return Vec::new(),
            ([], _) => "--cluster",
            _ => "--cores",
        };
        let merged = scenario.logs().iter().filter(|log| log.sites().len() > 1);
        merged
            .map(|log| {
                format!(
                    "`{flag}` merges the {} sites of {} into one",
                    log.sites().len(),
                    log.name()
                )
            })
            .collect()
    }
}

fn load_factor(text: &str) -> Result<f64, String> {
    check_load_factor(text.parse().map_err(|_| "must be a number such as 1.2")?)
}
