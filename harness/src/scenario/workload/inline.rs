//! The jobs of `[[job]]` tables.

use std::num::NonZeroU32;
use std::sync::Arc;

use gridweave_core::{Gate, JobSpec, Milestone, Request, Site, SiteId, Time, World};
use rustc_hash::FxHashMap;

use crate::input::{KeyPath, hostlist, quoted};
use crate::scenario::spec::{Invalid, JobTable, gpus_by_type, is_default};

/// A table, with what follows from its keys.
#[derive(Debug)]
pub(crate) struct InlineJob {
    pub(super) table: JobTable,
    home: SiteId,
    request: Option<Arc<Request>>,
    gate: Option<Box<Gate>>,
}

impl InlineJob {
    /// Checks the tables. A world has `jobs_before` jobs before them.
    pub(crate) fn all(
        tables: &[JobTable],
        home: impl Fn(&JobTable, &KeyPath) -> Result<SiteId, Invalid>,
        jobs_before: usize,
    ) -> Result<Vec<Self>, Invalid> {
        let mut positions = FxHashMap::default();
        if tables.iter().any(|job| !job.after.is_empty()) {
            for (index, job) in tables.iter().enumerate() {
                let id = job.id.as_deref().map_or_else(|| (index + 1).to_string(), str::to_owned);
                positions.entry(id).and_modify(|shared| *shared = None).or_insert(Some(index));
            }
        }
        let (mut jobs, mut numbers) = (Vec::new(), FxHashMap::default());
        for (index, table) in tables.iter().enumerate() {
            let path = KeyPath::root().key("job").index(index);
            // The logs' arrays and heterogeneous jobs have low numbers.
            let [array, whole] = [&table.array, &table.heterogeneous].map(|name| {
                name.as_deref().map(|name| *numbers.entry(name).or_insert(!index as u64))
            });
            jobs.push(Self {
                home: home(table, &path)?,
                gate: table.gate(&positions, array, &path)?.map(Box::new),
                request: table.request((array, whole), &path)?.map(Arc::new),
                table: table.clone(),
            });
        }
        check(&jobs)?;
        let gates = jobs.iter_mut().filter_map(|job| job.gate.as_mut());
        gates.flat_map(|gate| &mut gate.after).for_each(|(other, _)| *other += jobs_before);
        Ok(jobs)
    }

    pub(super) fn spec(&self) -> JobSpec<'_> {
        let Self { table, home, request, gate } = self;
        let cores = table.cores.map_or(1, NonZeroU32::get);
        let mut job = JobSpec::new(*home, Time::ZERO + table.submit, table.runtime, cores);
        job.estimate = table.estimate.unwrap_or(table.runtime);
        job.deadline = table.deadline.map(|deadline| Time::ZERO + deadline);
        job.locks = table.locks.iter().map(String::as_str).collect();
        job.tags = table.tags.iter().map(String::as_str).collect();
        job.service = table.service.as_deref();
        job.user = table.user.as_deref();
        (job.request, job.gate) = (request.clone(), gate.clone());
        job
    }
}

/// Places in the file what a world of these jobs alone refuses, such as a cycle of dependencies.
fn check(jobs: &[InlineJob]) -> Result<(), Invalid> {
    let mut world = World::builder();
    let home = world.site(Site::new("any", 1));
    for mut job in jobs.iter().map(InlineJob::spec) {
        job.home = home;
        world.job(job);
    }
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
    /// `numbers` are those of its array and of its heterogeneous job.
    fn request(
        &self,
        numbers: (Option<u64>, Option<u64>),
        path: &KeyPath,
    ) -> Result<Option<Request>, Invalid> {
        let nodes = |list: &Option<String>, key| {
            let names = list.as_deref().map(hostlist::expand).transpose();
            names.map(Option::unwrap_or_default).map_err(|cause| Invalid::at(path.key(key), cause))
        };
        let mut request = Request::default();
        request.nodes = self.nodes.map(NonZeroU32::get);
        request.memory = self.memory.map(Into::into);
        (request.gpus, request.gpu_types) =
            gpus_by_type(self.gpus, (&self.gpu_type, &self.gpu_types), path)?;
        (request.exclusive, request.exclusive_user) = (self.exclusive, self.exclusive_user);
        (request.uneven, request.oversubscribe) = (self.uneven, self.oversubscribe);
        request.named_nodes = nodes(&self.named_nodes, "named_nodes")?;
        request.excluded_nodes = nodes(&self.excluded_nodes, "excluded_nodes")?;
        (request.nice, request.no_requeue) = (self.nice, self.no_requeue);
        (request.no_time_limit, request.min_time) = (self.no_time_limit, self.min_time);
        (request.array, request.heterogeneous) = numbers;
        request.features = self.features.iter().map(|any| any.all().to_vec()).collect();
        request.partitions.clone_from(&self.partition);
        (request.account, request.qos) = (self.account.clone(), self.qos.clone());
        request.reservation.clone_from(&self.reservation);
        request.licenses.clone_from(&self.licenses);
        (request.movable, request.data) = (self.movable, self.data);
        Ok((!is_default(&request)).then_some(request))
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
}
