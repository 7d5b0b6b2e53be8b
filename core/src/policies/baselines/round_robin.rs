//! Placement in turn.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Job, Placement, Scheduler, SchedulerContext};

/// Sends each job to the next site in turn that fits it, starting at home.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct RoundRobin {
    /// How far round from this site the next turn is.
    #[serde(skip)]
    offset: usize,
}

register!(scheduler, "round-robin", RoundRobin, baseline = true);

impl Scheduler for RoundRobin {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        let (here, count) = (cx.here(), cx.roster().count());
        let turn = (here.index() + self.offset) % count;
        let fitting = sites.iter().map(|c| c.site).chain(job.fits(cx.site()).then_some(here));
        let Some(next) = fitting.min_by_key(|site| site.index().wrapping_sub(turn)) else {
            return Placement::Here;
        };
        self.offset = (next.index() + count + 1 - here.index()) % count;
        Placement::Offer(next)
    }
}
