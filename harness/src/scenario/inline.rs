//! `[[job]]` tables.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use gridweave_core::{Bytes, Gate, JobSpec, Milestone, Request, Site, SiteId, Span, Time, World};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::{Invalid, is_default};
use super::name::Name;
use super::request::{MemoryKey, SeatsKey, seats};
use super::sites::Roster;
use crate::input::{KeyPath, OneOrMore, one_or_many, quoted};

/// One job.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobTable {
    /// What results call it; by default its number among the `[[job]]` tables, from 1.
    pub(super) id: Option<Name>,
    /// The site where it is submitted. It may be left out if there is only one.
    site: Option<Name>,
    /// When it is submitted; at time 0 by default.
    #[serde(default)]
    submit: Span,
    /// How long it really runs at speed 1.
    runtime: Span,
    /// The cores that it needs; 1 by default.
    cores: Option<NonZeroU32>,
    /// How long its user expects it to run; the runtime by default.
    estimate: Option<Span>,
    /// The time by which it should have ended, on the same clock as `submit`.
    deadline: Option<Span>,
    /// The resources that it must hold alone.
    #[serde(default)]
    locks: Vec<String>,
    /// The tags that a site must have to run it.
    #[serde(default)]
    tags: Vec<String>,
    /// The kind of service that it asks for.
    service: Option<String>,
    /// Who submitted it.
    user: Option<String>,
    /// The nodes over which its cores and GPUs are spread evenly; any number by default.
    nodes: Option<NonZeroU32>,
    /// Its memory: a size for the whole job, or a table with `per_core` or `per_node`.
    memory: Option<MemoryKey>,
    /// Its GPUs, on all its nodes together.
    #[serde(default)]
    gpus: u32,
    /// The type that those must have.
    gpu_type: Option<String>,
    /// Whether it shares its nodes with no other job.
    #[serde(default)]
    exclusive: bool,
    /// The tags that each of its nodes must have. Of those in an inner list, one is enough.
    #[serde(default)]
    features: Vec<OneOrMore<String>>,
    /// The partitions of its home that it may run in.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMore<String>")]
    partition: Vec<String>,
    /// The account that it is charged to.
    account: Option<String>,
    /// Its quality of service at home.
    qos: Option<String>,
    /// The reservation of its home that it runs in.
    reservation: Option<String>,
    /// The seats that it takes: names such as `matlab` and `abaqus:4`, or a table of seats by name.
    #[serde(default, deserialize_with = "seats")]
    #[schemars(with = "SeatsKey")]
    licenses: BTreeMap<String, u32>,
    /// Whether it may leave home; as its home's terms of sharing decide by default.
    movable: Option<bool>,
    /// The input that must reach another site before it queues there.
    #[serde(default)]
    data: Bytes,
    /// The ids of the jobs that must complete first. With `afterany:` before an id that job need only
    /// end, and with `after:` only start.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMore<Name>")]
    after: Vec<Name>,
    /// It is held until then, on the same clock as `submit`.
    not_before: Option<Span>,
    /// The array that it is a task of.
    array: Option<Name>,
    /// How many tasks of its array may be under way at once.
    throttle: Option<NonZeroU32>,
    /// These two follow from the keys above.
    #[serde(skip)]
    request: Option<Arc<Request>>,
    #[serde(skip)]
    gate: Option<Box<Gate>>,
}

/// Checks the tables, and gives each job with its home. A world has `jobs_before` jobs before them.
pub(super) fn resolve(
    tables: Vec<JobTable>,
    roster: &Roster,
    jobs_before: usize,
) -> Result<Vec<(SiteId, JobTable)>, Invalid> {
    let mut positions = FxHashMap::default();
    if tables.iter().any(|job| !job.after.is_empty()) {
        for (index, job) in tables.iter().enumerate() {
            let id = job.id.as_deref().map_or_else(|| (index + 1).to_string(), str::to_owned);
            positions.entry(id).and_modify(|shared| *shared = None).or_insert(Some(index));
        }
    }
    let (mut jobs, mut arrays) = (Vec::new(), FxHashMap::default());
    for (index, mut job) in tables.into_iter().enumerate() {
        let (home, path) = (job.home(index, roster)?, KeyPath::root().key("job").index(index));
        // The logs' arrays have low numbers.
        let array = job
            .array
            .as_deref()
            .map(|name| *arrays.entry(name.to_owned()).or_insert(!index as u64));
        job.gate = job.gate(&positions, array, &path)?.map(Box::new);
        job.request = job.request().map(Arc::new);
        jobs.push((home, job));
    }
    check(&jobs)?;
    let gates = jobs.iter_mut().filter_map(|(_, job)| job.gate.as_mut());
    gates.flat_map(|gate| &mut gate.after).for_each(|(other, _)| *other += jobs_before);
    Ok(jobs)
}

/// Places in the file what a world of these jobs alone refuses, such as a cycle of dependencies.
fn check(jobs: &[(SiteId, JobTable)]) -> Result<(), Invalid> {
    let mut world = World::builder();
    let home = world.site(Site::new("any", 1));
    jobs.iter().for_each(|(_, job)| _ = world.job(job.spec(home)));
    world.build().map(drop).map_err(|error| {
        match (0..jobs.len()).find(|index| error.subject == format!("job {}", index + 1)) {
            Some(index) => {
                Invalid::at(KeyPath::root().key("job").index(index).key(error.key), error.problem)
            }
            None => Invalid::at(KeyPath::root(), error),
        }
    })
}

impl JobTable {
    /// Its home. `index` is its place among the tables.
    fn home(&self, index: usize, roster: &Roster) -> Result<SiteId, Invalid> {
        let path = KeyPath::root().key("job").index(index);
        match (&self.site, roster.sites().len()) {
            (_, 0) => Err(Invalid::at(path, "has no site to run on: add a [[site]]")),
            (Some(name), _) => roster.one(name, &path.key("site")),
            (None, 1) => Ok(SiteId::new(0)),
            (None, _) => Err(Invalid::at(path, "missing key `site`: there are several")),
        }
    }

    fn request(&self) -> Option<Request> {
        let mut request = Request::default();
        request.nodes = self.nodes.map(NonZeroU32::get);
        request.memory = self.memory.map(Into::into);
        (request.gpus, request.gpu_type) = (self.gpus, self.gpu_type.clone());
        request.exclusive = self.exclusive;
        request.features = self.features.iter().map(|any| any.all().to_vec()).collect();
        request.partitions.clone_from(&self.partition);
        (request.account, request.qos) = (self.account.clone(), self.qos.clone());
        request.reservation.clone_from(&self.reservation);
        request.licenses.clone_from(&self.licenses);
        (request.movable, request.data) = (self.movable, self.data);
        (!is_default(&request)).then_some(request)
    }

    /// `positions` has no position for an id that several jobs have.
    fn gate(
        &self,
        positions: &FxHashMap<String, Option<usize>>,
        array: Option<u64>,
        path: &KeyPath,
    ) -> Result<Option<Gate>, Invalid> {
        let mut gate = Gate::default();
        for name in &self.after {
            let (milestone, id) = match name.split_once(':') {
                Some(("after", id)) => (Milestone::Start, id),
                Some(("afterany", id)) => (Milestone::End, id),
                Some(("afterok", id)) => (Milestone::Success, id),
                _ => (Milestone::Success, &**name),
            };
            let fail = |how_many| {
                Invalid::at(
                    path.key("after"),
                    format!("{how_many} [[job]] has the id {}", quoted(id)),
                )
            };
            let other = positions.get(id).ok_or_else(|| fail("no"))?;
            gate.after.push((other.ok_or_else(|| fail("more than one"))?, milestone));
        }
        gate.not_before = self.not_before.map(|time| Time::ZERO + time);
        if let Some(limit) = self.throttle {
            let array = array
                .ok_or_else(|| Invalid::at(path.key("throttle"), "needs `array` beside it"))?;
            gate.throttle = Some((array, limit.get()));
        }
        Ok((!is_default(&gate)).then_some(gate))
    }

    pub(super) fn spec(&self, home: SiteId) -> JobSpec<'_> {
        let cores = self.cores.map_or(1, NonZeroU32::get);
        let mut job = JobSpec::new(home, Time::ZERO + self.submit, self.runtime, cores);
        job.estimate = self.estimate.unwrap_or(self.runtime);
        job.deadline = self.deadline.map(|deadline| Time::ZERO + deadline);
        job.locks = self.locks.iter().map(String::as_str).collect();
        job.tags = self.tags.iter().map(String::as_str).collect();
        job.service = self.service.as_deref();
        job.user = self.user.as_deref();
        (job.request, job.gate) = (self.request.clone(), self.gate.clone());
        job
    }
}
