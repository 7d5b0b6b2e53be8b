//! Which date a scenario's time 0 has, site by site.

use gridweave_core::{SiteId, Time};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::cluster::Dates;
use super::overrides::Overrides;
use super::replay::Replay;
use super::workload::Trace;
use crate::input::time_zone;
use crate::logs::Log;

/// The clock of each log that has dates, with the sites that have its jobs.
#[derive(Debug)]
pub(super) struct SiteDates(Vec<(Vec<SiteId>, Dates)>);

impl SiteDates {
    pub(super) fn new(
        traces: &[Trace],
        replays: &[Replay],
        logs: &[Log],
        overrides: &Overrides,
    ) -> Self {
        let dated = |((trace, replay), log): ((&Trace, &Replay), &Log)| {
            let first = log.first_submit();
            let since_zero = (replay.time(first) - Time::ZERO).as_micros().try_into().ok()?;
            let zero =
                log.date(first)?.checked_sub(SignedDuration::from_micros(since_zero)).ok()?;
            let zone = trace.options.overridden_by(&overrides.read).timezone;
            let zone = zone.and_then(|name| time_zone(&name).ok()).unwrap_or(TimeZone::UTC);
            Some((replay.homes.clone(), Dates { zero, zone }))
        };
        Self(traces.iter().zip(replays).zip(logs).filter_map(dated).collect())
    }

    /// Those of the site's own log, or else of the first log that has any.
    pub(super) fn of(&self, site: Option<usize>) -> Option<&Dates> {
        let own =
            self.0.iter().find(|(homes, _)| homes.iter().any(|home| Some(home.index()) == site));
        own.or(self.0.first()).map(|(_, dates)| dates)
    }
}
