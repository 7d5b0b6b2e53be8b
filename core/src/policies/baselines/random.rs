//! Placement by chance.

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Job, Placement, Scheduler, SchedulerContext};

/// Sends each job to a site that fits it, home included, uniformly at random.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Random {}

register!(scheduler, "random", Random, baseline = true);

impl Scheduler for Random {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        let choices = sites.len() as u32 + u32::from(job.fits(cx.site()));
        let choice = cx.rng().random_range(0..choices.max(1));
        sites.get(choice as usize).map_or(Placement::Here, |chosen| Placement::Offer(chosen.site))
    }
}
