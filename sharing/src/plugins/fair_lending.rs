//! The `fair-lending` Filter: the lender's accounts, for any scheduler.

use gridweave_core::{Attempt, Ending, Filter, Job, ParameterError, Setup, SiteId, Span, Time};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Lender, Strategy};

/// Admits no more jobs from a site that has taken much more here than it has given this one.
///
/// A running guest counts at its estimate. A free rider therefore gets its credit once and nothing
/// after it. The aim is that of Garbacki and Naik, and the limit is ours.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// A peer may owe all this site's cores for this long.
    credit: Span,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { credit: Span::from_hours(2) }
    }
}

gridweave_core::register!(filter, "fair-lending", Parameters, build = build);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<FairLending>, ParameterError> {
    let roster = setup.roster();
    let site = |here| {
        let accounts = Lender::new(Strategy::Equal)
            .with_credit_limit(roster.cores(here).core_seconds(parameters.credit));
        let accounts = accounts.map_err(|error| ParameterError::new("credit", error))?;
        Ok(FairLending { here, accounts, running: FxHashMap::default() })
    };
    roster.sites().map(site).collect()
}

struct FairLending {
    here: SiteId,
    accounts: Lender<SiteId>,
    /// The core-seconds that each site's running jobs are expected to take.
    running: FxHashMap<SiteId, f64>,
}

impl Filter for FairLending {
    fn admits(&self, home: SiteId, _: Time) -> bool {
        self.accounts.allowance(home) > self.running.get(&home).copied().unwrap_or(0.0)
    }

    fn on_started(&mut self, job: Job<'_>, _: Time) {
        if job.home() != self.here {
            *self.running.entry(job.home()).or_default() += job.work();
        }
    }

    fn on_hosted(&mut self, job: Job<'_>, attempt: &Attempt, _: Time) {
        if job.home() != self.here {
            self.running.entry(job.home()).and_modify(|work| *work = (*work - job.work()).max(0.0));
            if attempt.ending == Ending::Completed {
                self.accounts.gave(job.home(), attempt.core_seconds);
            }
        }
    }

    fn on_outcome(&mut self, _: Job<'_>, attempt: &Attempt, _: Time) {
        if attempt.site != self.here && attempt.ending == Ending::Completed {
            self.accounts.received(attempt.site, attempt.core_seconds);
        }
    }
}
