//! The orders that are one formula each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{QueuePolicy, QueuedJob, Refresh, Time};

/// The oldest job goes first. This is the order of a site that names none.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct SubmitOrder {}

register!(priority, "submit-order", SubmitOrder);

impl QueuePolicy for SubmitOrder {
    fn rank(&mut self, _: QueuedJob, _: Time) -> f64 {
        0.0
    }

    fn refresh(&self) -> Refresh {
        Refresh::Never
    }
}

/// The job with the shortest estimate goes first. A long job can starve.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-may-starve" = true))]
struct ShortestFirst {}

register!(priority, "shortest-first", ShortestFirst);

impl QueuePolicy for ShortestFirst {
    fn rank(&mut self, job: QueuedJob, _: Time) -> f64 {
        job.estimate().as_secs_f64()
    }

    fn refresh(&self) -> Refresh {
        Refresh::Never
    }
}

/// The job with the least estimate times cores goes first. A large job can starve.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-may-starve" = true))]
struct SmallestArea {}

register!(priority, "smallest-area", SmallestArea);

impl QueuePolicy for SmallestArea {
    fn rank(&mut self, job: QueuedJob, _: Time) -> f64 {
        job.cores().core_seconds(job.estimate())
    }

    fn refresh(&self) -> Refresh {
        Refresh::Never
    }
}

/// The job with the greatest (wait / estimate)³ × cores goes first, which favors old, short and wide jobs.
///
/// It is WFP3 of Tang, Lan, Desai and Buettner, "Fault-Aware, Utility-Based Job Scheduling on Blue
/// Gene/P Systems". An estimate counts as at least a second.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Wfp {}

register!(priority, "wfp", Wfp);

impl QueuePolicy for Wfp {
    fn rank(&mut self, job: QueuedJob, now: Time) -> f64 {
        let ratio = (now - job.eligible()).as_secs_f64() / job.estimate().as_secs_f64().max(1.0);
        -ratio * ratio * ratio * f64::from(job.cores().0)
    }
}
