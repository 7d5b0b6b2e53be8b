//! The power of two choices.

use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Job, Placement, Scheduler, SchedulerContext, Status};

/// Draws two candidates at random for a job that would wait at home, and takes the best of the three.
///
/// Only those two are probed, and only if Discovery does not know their load.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct TwoChoices {
    /// How many candidates to draw.
    #[schemars(range(min = 1))]
    choices: u32,
}

impl Default for TwoChoices {
    fn default() -> Self {
        Self { choices: 2 }
    }
}

register!(scheduler, "two-choices", TwoChoices, baseline = true);

impl Scheduler for TwoChoices {
    type Message = ();
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if cx.starts_now(job) { Placement::Here } else { Placement::Discover }
    }

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        let drawn: Vec<Candidate> =
            sites.sample(cx.rng(), self.choices as usize).copied().collect();
        if drawn.iter().any(|candidate| candidate.status.is_none()) {
            return cx.probe(job.id(), &drawn);
        }
        let now = cx.now();
        let loss = |status: Status| status.expected_wait(job, now) + status.remote_penalty(job);
        let waits = drawn.iter().filter_map(|c| Some((loss(c.status?), c.site)));
        match waits.min_by_key(|&(wait, _)| wait) {
            Some((wait, site)) if !job.fits(cx.site()) || wait < cx.expected_wait(job) => {
                Placement::Offer(site)
            }
            _ => Placement::Here,
        }
    }
}
