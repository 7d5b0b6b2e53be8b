//! Which offer wins: the choice by trusted suitability (section 2.5).

use gridweave_core::{Job, SiteId, Span, Status, Time};

use crate::{Suitability, Trust};

/// What a job gains at least by moving from one queue to another.
const LEAST_GAIN: Span = Span::from_mins(1);

/// A site that would take a job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    pub(super) site: SiteId,
    pub(super) trust: Trust,
    pub(super) status: Status,
}

/// How a job is expected to fare at a site.
#[derive(Debug, Clone, Copy)]
pub(super) struct Forecast {
    pub(super) wait: Span,
    runtime: Span,
}

impl Forecast {
    /// For a job that has no site yet: any other is better.
    pub(super) const NOWHERE: Self = Self { wait: Span::LIMIT, runtime: Span::LIMIT };

    pub(super) fn new(status: &Status, job: Job<'_>, now: Time) -> Self {
        Self { wait: status.expected_wait(job, now), runtime: status.runtime(job) }
    }

    pub(super) fn turnaround(self) -> Span {
        self.wait + self.runtime
    }

    /// Forecasts of queues are rough, so a move to another queue must halve the wait.
    pub(super) fn beats(self, other: Self) -> bool {
        self.turnaround() < other.turnaround()
            && (self.wait.is_zero() || self.wait * 2 + LEAST_GAIN < other.wait)
    }
}

/// The position and forecast of the best of the offers that are `acceptable`.
///
/// Sites that can start the job now come first. Suitability is the shortest turnaround on offer
/// over the site's own. Of equals, the one with the greater share of its cores free wins.
pub(super) fn best(
    offers: &[Offer],
    job: Job<'_>,
    now: Time,
    acceptable: impl Fn(Forecast) -> bool,
) -> Option<(usize, Forecast)> {
    let forecasts = offers.iter().map(|offer| Forecast::new(&offer.status, job, now));
    let running = forecasts.enumerate().filter(|&(_, forecast)| acceptable(forecast));
    // A second is added so that a job of no length divides by no zero.
    let seconds = |forecast: Forecast| forecast.turnaround().as_secs_f64() + 1.0;
    let shortest = running.clone().map(|(_, forecast)| seconds(forecast)).reduce(f64::min)?;
    // The last of equals is the maximum, and Discovery puts its favorite first.
    running.rev().max_by_key(|&(index, forecast)| {
        let Offer { trust, status, .. } = offers[index];
        let suitability = Suitability::saturating(shortest / seconds(forecast));
        let idle = Suitability::saturating(f64::from(status.free.0) / f64::from(status.cores.0));
        (forecast.wait.is_zero(), trust * suitability, suitability, idle)
    })
}
