//! No sharing at all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Job, Placement, Scheduler, SchedulerContext};

/// Every site runs its own jobs, and rejects those that do not fit. It sends no messages.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Local {}

register!(scheduler, "local", Local, baseline = true);

impl Scheduler for Local {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn on_job(&mut self, _: &mut SchedulerContext<Self>, _: Job) -> Placement {
        Placement::Here
    }

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }
}
