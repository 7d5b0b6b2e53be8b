//! A Gridweave scheduler.

use gridweave_core::{Candidate, Job, Placement, Scheduler, SchedulerContext, Span, register};

/// Sends a job that would wait at home to a site that can start it at once.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {
    /// A job stays at home if it is expected to wait there no longer than this.
    patience: Span,
}

register!(scheduler, "my-policy", MyPolicy);

impl Scheduler for MyPolicy {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        if cx.expected_wait(job) <= self.patience {
            return Placement::Here;
        }
        let idle = sites.iter().find(|c| c.status.is_some_and(|s| s.starts_now(job, cx.now())));
        idle.map_or(Placement::Here, |candidate| Placement::Offer(candidate.site))
    }
}
