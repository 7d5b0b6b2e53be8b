//! What a run is asked for, and what it gives.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use crate::jobs::StoryLine;
use crate::metrics::{Detail, EarlierAttempt, JobRecord, Metrics, Suspension};
use crate::model::{Allocation, JobId, Role, Time, WaitCauses, World};
use crate::network::TraceEvent;

/// How to run. Start from [`Options::seeded`] or the default, and set the fields that differ.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The source of all chance in the run; 1 by default.
    pub seed: u64,
    /// Whether to fill [`Outcome::records`].
    pub record_jobs: bool,
    /// Whether to fill [`Outcome::causes`], and with it [`Outcome::records`].
    pub causes: bool,
    /// Whether to fill [`Outcome::detail`].
    pub detail: bool,
    /// The job whose story goes in [`Outcome::story`]. Every job's story also goes to `tracing`, at
    /// level INFO and target `gridweave::job`, if a subscriber wants it when the run begins.
    pub explain: Option<JobId>,
    /// The messages and the changes of links from the first time until the second go in
    /// [`Outcome::trace`].
    pub trace: Option<(Time, Time)>,
    /// Stops the run with [`RunError::Cancelled`](crate::RunError::Cancelled) soon after it is set.
    pub cancel: Option<&'a AtomicBool>,
    /// The user's names for jobs, for stories and errors. By default, their positions from 1.
    pub job_names: Option<&'a (dyn Fn(JobId) -> String + Sync)>,
    /// How many events may pass while no job is submitted, starts or ends before the engine looks
    /// for a stall or a storm; 50 million by default.
    pub patience: u64,
    /// Whether to stop a policy that uses what its site cannot have heard.
    pub(crate) audits: bool,
    /// A role whose instances are each built with false prices for the other sites.
    pub(crate) falsifies_prices: Option<Role>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self::seeded(1)
    }
}

impl Options<'_> {
    /// The defaults, with that seed.
    pub fn seeded(seed: u64) -> Self {
        Self {
            seed,
            record_jobs: false,
            causes: false,
            detail: false,
            explain: None,
            trace: None,
            cancel: None,
            job_names: None,
            patience: 50_000_000,
            audits: false,
            falsifies_prices: None,
        }
    }

    /// What stories and errors call a job.
    pub(super) fn name_of(&self, world: &World, job: JobId) -> String {
        self.job_names.map_or_else(|| (world.position(job) + 1).to_string(), |name| name(job))
    }
}

/// A run that ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Its results.
    pub metrics: Metrics,
    /// Each job in order of id, if [`Options::record_jobs`] is set.
    pub records: Vec<JobRecord>,
    /// What the jobs that last ran on a cluster held there, if [`Options::record_jobs`] is set.
    pub allocations: BTreeMap<JobId, Allocation>,
    /// The attempts that were not their jobs' last, in order of end, if [`Options::record_jobs`] is set.
    pub earlier_attempts: Vec<EarlierAttempt>,
    /// The times for which running jobs were suspended, in order of end, if [`Options::record_jobs`] is set.
    pub suspensions: Vec<Suspension>,
    /// Why each job waited, in order of id, if [`Options::causes`] is set. They add up to its [wait](JobRecord::wait).
    pub causes: Vec<WaitCauses>,
    /// Data for charts, if [`Options::detail`] is set.
    pub detail: Option<Detail>,
    /// What happened to the job of [`Options::explain`], in order.
    pub story: Vec<StoryLine>,
    /// What happened within the window of [`Options::trace`], in order.
    pub trace: Vec<TraceEvent>,
    /// What the policies' factories had to say.
    pub warnings: Vec<String>,
    /// False if every seed gives this outcome on this world.
    pub used_randomness: bool,
    /// How often the queues of clusters looked at a waiting job or a reservation. It measures their work alike
    /// on any machine, and may change with any version.
    pub queue_looks: u64,
    /// The roles whose factories saw every site, and so may have read its price.
    pub(crate) price_readers: Vec<Role>,
}
