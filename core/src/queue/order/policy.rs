//! The policy that orders a site's queue.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use super::aging::Aging;
use crate::model::{
    Cluster, Cores, Job, Partition, Plays, Qos, Report, Resources, Span, Time, roles,
};
use crate::queue::forecast::Status;

/// Says in which order a site's waiting jobs stand. Backfilling protects the first in that order.
///
/// Each site has its own instance, which sends no messages. Only [`rank`](Self::rank) must be written. One
/// that needs chance gets it from [`Setup::randomness`](crate::Setup::randomness) when it is built.
///
/// ```
/// use gridweave_core::{QueuePolicy, QueuedJob, Time};
///
/// /// The widest job goes first.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct WidestFirst {}
///
/// impl QueuePolicy for WidestFirst {
///     fn rank(&mut self, job: QueuedJob, _now: Time) -> f64 {
///         -f64::from(job.cores().0)
///     }
/// }
///
/// gridweave_core::register!(priority, "widest-first", WidestFirst);
/// ```
#[allow(unused_variables)]
pub trait QueuePolicy: 'static {
    /// The lowest rank goes first, and ties go by submission. A rank that is NaN stops the run.
    fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64;

    /// Ranks all waiting jobs anew, for a policy that looks at them together or at the site's load.
    /// The time is `status.as_of`. It is not called while no job could start in any order.
    fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &Status, ranks: &mut [f64]) {
        for (&job, rank) in jobs.iter().zip(ranks) {
            *rank = self.rank(job, status.as_of);
        }
    }

    /// How the rank of a job at `now` follows from its [age](QueuedJob::age), for a policy that gives every job
    /// such a rank. Jobs of one [member](QueuedJob::member) that age alike once must always do so.
    ///
    /// It only saves time: a deep queue then asks this about one of such jobs, and leaves them all out of
    /// [`rank_all`](Self::rank_all).
    fn aging(&mut self, job: QueuedJob<'_>, now: Time) -> Option<Aging> {
        None
    }

    /// How often jobs are ranked again after they have come. The default is right for any policy, and
    /// the others are faster.
    fn refresh(&self) -> Refresh {
        Refresh::EveryPass
    }

    /// Whether a waiting job may preempt the running ones to which [`rank`](Self::rank) gives a greater rank,
    /// the greatest first. Those go back to their homes, and keep what a [checkpoint](crate::Checkpoint) saved.
    fn preempts(&self) -> bool {
        false
    }

    /// How long the site expects a job that has just come to run at speed 1. If the job outlives that,
    /// the site goes back to its user's estimate. At a site with a [`Predictor`](crate::Predictor) it is not asked.
    fn estimate(&mut self, job: Job<'_>) -> Span {
        job.estimate()
    }

    /// A job has started here.
    fn on_started(&mut self, job: QueuedJob<'_>, now: Time) {}

    /// A running job has been suspended for another. It is told to go on before it ends.
    fn on_suspended(&mut self, job: QueuedJob<'_>, now: Time) {}

    /// A suspended job goes on.
    fn on_resumed(&mut self, job: QueuedJob<'_>, now: Time) {}

    /// A job that began at `start` has stopped running here.
    fn on_ended(&mut self, job: QueuedJob<'_>, start: Time, now: Time) {}

    /// Adds its own metrics at the end of the run.
    fn report(&self, report: &mut Report) {}
}

impl<P: QueuePolicy> Plays<roles::priority> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        let boxed = |own| Box::new(own) as Box<dyn QueuePolicy>;
        Box::new(Vec::from_iter(instances.into_iter().map(boxed)))
    }
}

impl<P: QueuePolicy> Plays<roles::backfill_order> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        <P as Plays<roles::priority>>::erase(instances)
    }
}

/// When a [`QueuePolicy`] is asked again for the ranks of jobs that wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refresh {
    /// A job keeps the rank that it got when it came.
    Never,
    /// At each multiple of this span, which is taken to be at least a second.
    Every(Span),
    /// Before each pass over the queue.
    EveryPass,
}

/// A job as it stands in one site's queue. It has the methods of a [`Job`] too.
#[derive(Debug, Clone, Copy)]
pub struct QueuedJob<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) estimate: Span,
    pub(crate) eligible: Time,
    pub(crate) accrues_from: Time,
    pub(crate) billing: f64,
    /// How long it had run here when it last started or went on, and when that was if it still runs.
    pub(crate) attained: (Span, Time),
    pub(crate) place: &'a Place,
    pub(crate) cluster: &'a Cluster,
}

/// What like jobs have in common at a site.
#[derive(Debug, Clone)]
pub(crate) struct Place {
    pub(crate) cores: Cores,
    pub(crate) resources: Resources,
    /// All that its partition has.
    pub(crate) capacity: Arc<Resources>,
    pub(crate) partition: Option<usize>,
    pub(crate) qos: Option<usize>,
    pub(crate) association: Option<usize>,
    pub(crate) member: usize,
    /// A dense number for the user alone.
    pub(crate) user: usize,
}

impl<'a> QueuedJob<'a> {
    /// How long the site expects it to run at speed 1: what its [`Predictor`](crate::Predictor) or
    /// [`QueuePolicy::estimate`] said.
    #[inline]
    pub fn estimate(self) -> Span {
        self.estimate
    }

    /// When it was submitted or, if later, when it ceased to wait for other jobs or for a time. Under the
    /// discipline `slurm`, a job that is requeued waits for a time.
    #[inline]
    pub fn eligible(self) -> Time {
        self.eligible
    }

    /// How long it has been eligible, less the time in which a [limit](crate::Limits::accruing) kept it from
    /// gaining age.
    #[inline]
    pub fn age(self, now: Time) -> Span {
        now - self.accrues_from
    }

    /// How long it has run here, in this attempt and in those that the queue order [preempted](QueuePolicy::preempts).
    #[inline]
    pub fn attained(self, now: Time) -> Span {
        self.attained.0 + (now - self.attained.1)
    }

    /// What it is charged in each second: by what it holds once it has started, and before that by what it
    /// asks for. Unless its partition has [weights](Partition::billing), that is its cores.
    #[inline]
    pub fn billing(self) -> f64 {
        self.billing
    }

    /// The least that it can come to hold here.
    #[inline]
    pub fn resources(self) -> &'a Resources {
        &self.place.resources
    }

    /// All that its partition has, or its site if that has no partitions.
    #[inline]
    pub fn capacity(self) -> &'a Resources {
        &self.place.capacity
    }

    /// The cores that it asks for here.
    #[inline]
    pub fn cores(self) -> Cores {
        self.place.cores
    }

    /// The fewest nodes that it can take here; 1 at a site without nodes.
    #[inline]
    pub fn nodes(self) -> u32 {
        self.place.resources.nodes as u32
    }

    /// The partition that it stands in. A job that chose several is ranked once for each.
    #[inline]
    pub fn partition(self) -> Option<&'a Partition> {
        self.place.partition.map(|index| &self.cluster.partitions[index])
    }

    /// Its quality of service here.
    #[inline]
    pub fn qos(self) -> Option<&'a Qos> {
        self.place.qos.map(|index| &self.cluster.qos[index])
    }

    /// The index among the cluster's associations of its user's, or else of its account's.
    #[inline]
    pub fn association(self) -> Option<usize> {
        self.place.association
    }

    /// A number for its user in its account. Numbers are dense at each site, so it can index a `Vec`.
    #[inline]
    pub fn member(self) -> usize {
        self.place.member
    }
}

impl<'a> Deref for QueuedJob<'a> {
    type Target = Job<'a>;

    #[inline]
    fn deref(&self) -> &Job<'a> {
        &self.job
    }
}
