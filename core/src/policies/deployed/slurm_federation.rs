//! Slurm's federation.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::peers;
use crate::{
    Attempt, Candidate, Ending, Job, JobId, Passes, Placement, Reply, Scheduler, SchedulerContext,
    SiteId,
};

/// The most clusters that Slurm lets a federation have.
const MOST_CLUSTERS: usize = 63;

/// As in Slurm's federation, a copy of a job queues at every site that could run it, and the first
/// that can start it does.
///
/// The job's home grants one start and revokes the other copies. A job that depends on others is
/// copied once it is free to run, but arrays, heterogeneous jobs and jobs in reservations stay home. Slurm allows 63 clusters in a
/// federation, so a larger world is cut into federations of 63 sites in their order. A job that waits
/// costs two messages for each site of its federation. A guest that is evicted is held for its home's
/// `requeue_delay`, two minutes by default, before it queues again.
///
/// It leaves out cluster features, and the agreement by which Slurm's other clusters start a job
/// while its home is down: here the copies wait for their home. A job that starts at home at once is
/// not copied, so its messages are not counted. A job that does not fit at home, which Slurm would refuse, is
/// taken to be submitted where it fits.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct SlurmFederation {
    /// The jobs that have come since the queue's last pass.
    #[serde(skip)]
    fresh: Vec<JobId>,
    /// The jobs that another site has evicted, and that have not yet been held for it.
    #[serde(skip)]
    evicted: FxHashSet<JobId>,
}

register!(
    scheduler,
    "slurm-federation",
    SlurmFederation,
    deployment = "Give all clusters one slurmdbd, the same users and a common authentication key, \
                  and run `sacctmgr add federation NAME clusters=A,B,C`. Users submit as before."
);

fn siblings(cx: &SchedulerContext<SlurmFederation>) -> impl Iterator<Item = SiteId> + use<> {
    let first = cx.here().index() / MOST_CLUSTERS * MOST_CLUSTERS;
    (first..cx.roster().count().min(first + MOST_CLUSTERS)).map(SiteId::new)
}

impl SlurmFederation {
    fn submit(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if !peers::may_leave(job) || peers::array_of(cx, job).is_some() {
            peers::here_or_first_that_fits(cx, job)
        } else if job.fits(cx.site()) {
            self.fresh.push(job.id());
            Placement::Here
        } else if siblings(cx).any(|site| cx.is_reachable(site) && cx.roster().fits(job, site)) {
            cx.replicate(job.id(), siblings(cx))
        } else {
            peers::here_or_first_that_fits(cx, job)
        }
    }
}

impl Scheduler for SlurmFederation {
    const USES_DISCOVERY: bool = false;
    type Message = ();
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if self.evicted.remove(&job.id()) {
            let passes = cx.site().cluster.as_ref().map_or_else(Passes::default, |own| own.passes);
            return Placement::Later(passes.requeue_delay);
        }
        self.submit(cx, job)
    }

    fn on_outcome(&mut self, cx: &mut SchedulerContext<Self>, job: Job, attempt: &Attempt) {
        let has_run_away = attempt.site != cx.here() && attempt.start < attempt.end;
        if attempt.ending == Ending::Evicted && has_run_away && !attempt.is_last {
            self.evicted.insert(job.id());
        }
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.submit(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        peers::here_or_first_that_fits(cx, job)
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        for job in self.fresh.drain(..) {
            cx.replicate(job, siblings(cx));
        }
    }
}
