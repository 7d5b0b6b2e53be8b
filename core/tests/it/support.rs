//! Short ways to write small worlds.

use gridweave_core::*;

pub(crate) const A: SiteId = SiteId::new(0);
pub(crate) const B: SiteId = SiteId::new(1);
pub(crate) const C: SiteId = SiteId::new(2);

/// Sites named a, b, c... with these cores, one second apart.
pub(crate) fn sites(cores: &[u32]) -> WorldBuilder {
    let mut world = World::builder();
    for (name, &cores) in ('a'..).zip(cores) {
        world.site(Site::new(name, cores));
    }
    world.network(Network::with_latency(Span::from_secs(1)));
    world
}

pub(crate) fn job(home: SiteId, submit: u64, runtime: u64, cores: u32) -> JobSpec<'static> {
    JobSpec::new(home, Time::from_secs(submit), Span::from_secs(runtime), cores)
}

pub(crate) fn locking(mut job: JobSpec<'static>, locks: &[&'static str]) -> JobSpec<'static> {
    job.locks = locks.to_vec();
    job
}

pub(crate) fn crash(site: SiteId, at: u64, duration: u64) -> Fault {
    Fault::crash(site, Time::from_secs(at), Span::from_secs(duration))
}

/// The default policies, but for those named.
pub(crate) fn policies(names: &[&str]) -> Policies {
    names.iter().fold(Policies::default(), |policies, name| policies.with(policy(name)))
}

pub(crate) fn policy(name: &str) -> Policy {
    let info = catalog().unwrap().iter().find(|info| info.name == name).unwrap();
    Policy::new(info.role, name).unwrap()
}

pub(crate) fn recording(seed: u64) -> Options<'static> {
    let mut options = Options::seeded(seed);
    options.record_jobs = true;
    options.detail = true;
    options
}

pub(crate) fn run(world: &WorldBuilder, names: &[&str]) -> Outcome {
    simulate(&world.clone().build().unwrap(), &policies(names), &recording(1)).unwrap()
}

/// A world of one site.
pub(crate) fn on(site: Site, jobs: impl IntoIterator<Item = JobSpec<'static>>) -> World {
    let mut world = World::builder();
    world.site(site);
    jobs.into_iter().for_each(|job| _ = world.job(job));
    world.build().unwrap()
}

pub(crate) fn priority(name: &str) -> Policy {
    Policy::new(Role::Priority, name).unwrap()
}

pub(crate) fn run_ordered(world: &World, order: Option<Policy>) -> Outcome {
    let mut policies = Policies::default();
    policies.set_all(order);
    simulate(world, &policies, &recording(1)).unwrap()
}

/// The second in which each job last started.
pub(crate) fn start_s(outcome: &Outcome) -> Vec<f64> {
    outcome.records.iter().map(|record| record.start.as_secs_f64()).collect()
}

/// Where and in which second each job last started.
pub(crate) fn starts(outcome: &Outcome) -> Vec<(SiteId, f64)> {
    outcome.records.iter().map(|record| (record.site, record.start.as_secs_f64())).collect()
}

/// Declares a policy with no parameters, and registers it.
macro_rules! plugin {
    ($role:ident, $name:literal, $type:ident { $($field:ident: $kind:ty),* }) => {
        #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        struct $type { $(#[serde(skip)] $field: $kind),* }
        gridweave_core::register!($role, $name, $type);
    };
}
pub(crate) use plugin;
