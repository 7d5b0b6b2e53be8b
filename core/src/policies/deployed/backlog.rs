//! The work that waits at a site, as Slurm counts it when it is asked when a job would start.

use rustc_hash::FxHashMap;

use super::peers::Cx;
use crate::{Cores, Discipline, Job, JobId, Partition, Site, Span};

/// Amounts of work are in core-microseconds.
#[derive(Clone, Default)]
pub(super) struct Backlog {
    /// Each job's place in `partitions`, its work, and whether it is a guest.
    jobs: FxHashMap<JobId, (usize, u128, bool)>,
    /// The name of each partition that a job has come to, its cores, and the work that waits there.
    partitions: Vec<(Option<String>, Cores, u128)>,
    of_guests: u128,
    /// Those that have come since the last pass, and may have started unannounced.
    recent: Vec<JobId>,
}

impl Backlog {
    fn partition_of(&mut self, job: Job, site: &Site) -> usize {
        let partition = job.partition_at(site);
        let name = partition.map(|partition| &partition.name);
        self.partitions.iter().position(|own| own.0.as_ref() == name).unwrap_or_else(|| {
            self.partitions.push((name.cloned(), cores_of(partition, site), 0));
            self.partitions.len() - 1
        })
    }

    pub(super) fn add<M, T>(&mut self, cx: &Cx<M, T>, job: Job) {
        let (site, is_guest) = (cx.site(), job.home() != cx.here());
        // Slurm counts a job as at least its nodes, or one, of the average size.
        let node = site.cores.0.checked_div(site.nodes().len() as u32).unwrap_or(1);
        let nodes = job.request().nodes.unwrap_or((site.queue == Discipline::Slurm).into());
        let cores = job.cores().0.max(nodes.saturating_mul(node));
        let work =
            u128::from(cores) * u128::from(site.time_to_run(job.estimate(), cx.now()).as_micros());
        self.remove(job.id());
        let partition = self.partition_of(job, site);
        self.jobs.insert(job.id(), (partition, work, is_guest));
        self.partitions[partition].2 += work;
        self.of_guests += work * u128::from(is_guest);
        self.recent.push(job.id());
    }

    pub(super) fn remove(&mut self, job: JobId) {
        if let Some((partition, work, is_guest)) = self.jobs.remove(&job) {
            self.partitions[partition].2 -= work;
            self.of_guests -= work * u128::from(is_guest);
        }
    }

    /// The site has made a pass.
    pub(super) fn follow<M, T>(&mut self, cx: &mut Cx<M, T>) {
        self.recent.clear();
        // A guest goes home unannounced if its site or this one leaves the federation.
        if !self.jobs.is_empty() && cx.queue().next().is_none() {
            let gone = self.jobs.keys().copied().filter(|&job| !cx.holds(job));
            gone.collect::<Vec<_>>().into_iter().for_each(|job| self.remove(job));
        }
    }

    /// How long a job's partition would take over the work that waits in it, in whole minutes. A guest also
    /// waits until the cores under the cap have done the other guests' work.
    pub(super) fn delay<M, T>(&mut self, cx: &Cx<M, T>, job: Job) -> Span {
        let started: Vec<_> = self.recent.extract_if(.., |job| !cx.holds(*job)).collect();
        started.into_iter().for_each(|job| self.remove(job));
        let partition = self.partition_of(job, cx.site());
        let (_, cores, work) = self.partitions[partition];
        let (cap, mut micros) = (cx.site().lendable_cores(), work / u128::from(cores.0));
        if job.home() != cx.here() && cap < cx.site().cores {
            micros = micros.max(self.of_guests / u128::from(cap.0.max(1)));
        }
        let minutes = micros / u128::from(Span::from_mins(1).as_micros());
        Span::from_mins(u64::try_from(minutes).unwrap_or(u64::MAX))
    }
}

fn cores_of(partition: Option<&Partition>, site: &Site) -> Cores {
    let names: rustc_hash::FxHashSet<_> = partition.iter().flat_map(|own| &own.nodes).collect();
    let nodes = site.nodes().iter().filter(|node| names.contains(&node.name));
    nodes.map(|node| node.cores).reduce(|a, b| a + b).unwrap_or(site.cores)
}
