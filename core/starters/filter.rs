//! A Gridweave filter.

use std::collections::BTreeSet;

use gridweave_core::{Attempt, Ending, Filter, Job, SiteId, Time, register};

/// Never again offers a job to a site that has failed one.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {
    #[serde(skip)]
    failed: BTreeSet<SiteId>,
}

register!(filter, "my-policy", MyPolicy);

impl Filter for MyPolicy {
    fn offers_to(&self, _: Job, host: SiteId, _: Time) -> bool {
        !self.failed.contains(&host)
    }

    fn on_outcome(&mut self, _: Job, attempt: &Attempt, _: Time) {
        if attempt.ending == Ending::Failed {
            self.failed.insert(attempt.site);
        }
    }
}
