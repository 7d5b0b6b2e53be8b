//! The `trusted` Filter: the trust book of section 2.1, for any scheduler.

use std::time::Duration;

use gridweave_core::{
    Attempt, Ending, Filter, Job, JobId, ParameterError, Reply, Report, ServiceId, Setup, Site,
    SiteId, Span, Time, Verdict,
};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stamp;
use crate::{Decay, HalfLife, Outcome, Settings, TrustBook};

/// Offers no job to a site that has lost this one's trust for the job's service.
///
/// A site gains trust when it completes a job. It loses trust when it fails one, or lets one wait after
/// it claimed to have room. Until it is a critical friend, it is given only a few jobs at a time. A job
/// that does not fit at home may go anywhere. The scores are those of Bessis et al., and the rest is ours.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// A site is offered jobs while its trust is at least this. A stranger has 0.5.
    #[schemars(range(min = 0, max = 1))]
    threshold: f64,
    /// How many jobs a site may have at once while its trust is no more than a stranger's.
    #[schemars(range(min = 1))]
    probation: u32,
    /// How long a job may wait at a site that claimed to have room for it.
    patience: Span,
    /// The time in which the evidence halves, so that a site gets another chance; at least a second.
    half_life: Span,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            threshold: 0.45,
            probation: 4,
            patience: Span::from_mins(10),
            half_life: Span::from_hours(24),
        }
    }
}

gridweave_core::register!(filter, "trusted", Parameters, build = build);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Trusted>, ParameterError> {
    let half_life = HalfLife::new(Duration::from_micros(parameters.half_life.as_micros())).ok();
    let half_life = half_life.filter(|_| parameters.half_life >= Span::from_secs(1));
    let half_life =
        half_life.ok_or_else(|| ParameterError::new("half_life", "must be at least 1s"))?;
    Ok(setup
        .sites()
        .iter()
        .zip(setup.roster().sites())
        .map(|(site, here)| Trusted {
            parameters: parameters.clone(),
            here,
            site: site.clone(),
            book: TrustBook::new(Settings::default().decay(Decay::Evidence(half_life))),
            away: FxHashMap::default(),
            counts: FxHashMap::default(),
            letdowns: 0,
        })
        .collect())
}

struct Trusted {
    parameters: Parameters,
    here: SiteId,
    site: Site,
    book: TrustBook<SiteId, Option<ServiceId>>,
    /// This site's jobs that others have taken, each with the time by which it was promised to start.
    away: FxHashMap<JobId, (SiteId, Time)>,
    /// How many of them each site has.
    counts: FxHashMap<SiteId, u32>,
    letdowns: u64,
}

impl Trusted {
    fn forget(&mut self, job: JobId) -> Option<(SiteId, Time)> {
        let (host, due) = self.away.remove(&job)?;
        self.counts.entry(host).and_modify(|count| *count -= 1);
        Some((host, due))
    }
}

impl Filter for Trusted {
    fn offers_to(&self, job: Job<'_>, host: SiteId, now: Time) -> bool {
        let (service, now) = (job.service(), stamp(now));
        let has_room =
            || self.counts.get(&host).is_none_or(|&count| count < self.parameters.probation);
        host == job.home()
            || self.book.trust(&host, &service, now).get() >= self.parameters.threshold
                && (has_room() || self.book.is_friend_for(&host, &service, now))
            || !job.fits(&self.site)
    }

    fn on_reply(&mut self, job: Job<'_>, reply: &Reply, now: Time) {
        if reply.verdict != Verdict::Accepted || job.home() != self.here {
            return;
        }
        let promise = reply.status.filter(|status| status.starts_now(job, now));
        let due = promise.map(|status| now + status.transfer_time(job) + self.parameters.patience);
        self.forget(job.id());
        self.away.insert(job.id(), (reply.site, due.unwrap_or(Time::NEVER)));
        *self.counts.entry(reply.site).or_default() += 1;
    }

    fn on_outcome(&mut self, job: Job<'_>, attempt: &Attempt, now: Time) {
        let is_late = self
            .forget(job.id())
            .is_some_and(|(host, due)| host == attempt.site && attempt.start > due);
        let outcome = match attempt.ending {
            _ if attempt.site == self.here => return,
            Ending::Completed if !is_late => Outcome::Success,
            Ending::Completed | Ending::Failed => Outcome::Failure,
            _ => return,
        };
        self.letdowns += u64::from(outcome == Outcome::Failure);
        self.book.record(attempt.site, job.service(), outcome, stamp(now));
    }

    fn report(&self, report: &mut Report) {
        report.sum("letdowns", self.letdowns as f64);
    }
}
