//! The instants and durations of a log.

use std::time::Duration;

use gridweave_core::Span;

use crate::input::{Fault, Moment};

/// A log whose first submit time is later than this, in 1985, counts seconds since 1970.
pub(super) const UNIX_TIME: Span = Span::from_secs(500_000_000);
/// No job runs or waits this long, and no log pauses for as long.
pub(super) const DECADE: Span = Span::from_hours(10 * 8766);
/// One export's window may end at 23:59:59, and the next begin at midnight.
pub(super) const SEAM: Span = Span::from_secs(1);

/// A duration that the simulator can hold.
pub(super) fn span(duration: Duration) -> Result<Span, Fault> {
    let micros = u64::try_from((duration.as_nanos() + 500) / 1000).map(Span::from_micros);
    micros.ok().filter(|&span| span <= Span::LIMIT).ok_or_else(|| {
        Fault::Bad(format!("{} s is beyond the limit of 1,000 years", duration.as_secs()))
    })
}

/// The time since 1970, or since the file's zero. The hour that autumn repeats has two readings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) earlier: Span,
    later: Span,
}

impl Stamp {
    pub(super) fn of(moment: Moment) -> Result<Self, Fault> {
        let since_1970 = |date: jiff::Timestamp| {
            Duration::try_from(date.as_duration())
                .map_err(|_| Fault::Bad(format!("{date} is before 1970")))
                .and_then(span)
        };
        match moment {
            Moment::After(duration) => span(duration).map(Self::from),
            Moment::Date(earlier, later) if earlier == later => since_1970(earlier).map(Self::from),
            Moment::Date(earlier, later) => {
                Ok(Self { earlier: since_1970(earlier)?, later: since_1970(later)? })
            }
        }
    }
}

impl From<Span> for Stamp {
    fn from(time: Span) -> Self {
        Self { earlier: time, later: time }
    }
}

/// Chooses the readings of a job's submit time, start and end that are in order and fit `elapsed`.
/// Where that leaves a choice, the job ran and waited the less.
pub(super) fn in_order(stamps: [Option<Stamp>; 3], elapsed: Option<Span>) -> [Option<Span>; 3] {
    let is_clear = |stamp: Option<Stamp>| stamp.is_none_or(|stamp| stamp.earlier == stamp.later);
    let ([submit, start, end], earlier) = (stamps, |stamp: Stamp| stamp.earlier);
    if is_clear(submit) && is_clear(start) && is_clear(end) {
        return [submit.map(earlier), start.map(earlier), end.map(earlier)];
    }
    let reading = |later: u8| {
        [0, 1, 2].map(|at| {
            stamps[at].map(|stamp| if later >> at & 1 == 1 { stamp.later } else { stamp.earlier })
        })
    };
    let misfit = |times: &[Option<Span>; 3]| {
        let length = times[2].zip(times[1]).map(|(end, start)| (end - start).as_micros());
        let error = length.map(|length| length.abs_diff(elapsed.unwrap_or_default().as_micros()));
        let wait = times[1].zip(times[0]).map(|(start, submit)| start - submit);
        (!times.iter().flatten().is_sorted(), error, wait)
    };
    (0..8).map(reading).min_by_key(misfit).unwrap_or_default()
}

/// Whether `start` is the zero of 1970 that some systems write for a start that they do not know.
pub(super) fn is_unset(start: Span, submit: Span) -> bool {
    start < Span::from_hours(8766) && submit > UNIX_TIME
}

/// How long a job waited, if both times are known and in order.
pub(super) fn waited(submit: Option<Span>, start: Option<Span>) -> Option<Span> {
    submit
        .zip(start)
        .filter(|(submit, start)| start >= submit)
        .map(|(submit, start)| start - submit)
}

/// How long a job ran, if both times are known.
pub(super) fn ran(start: Option<Span>, end: Option<Span>) -> Result<Option<Span>, Fault> {
    match start.zip(end) {
        Some((start, end)) if end < start => Err(Fault::Bad(
            "it ends before it starts: if the clocks changed, give `--timezone`".into(),
        )),
        times => Ok(times.map(|(start, end)| end - start)),
    }
}

/// The date of a time since 1970.
pub(super) fn date(time: Span) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_microsecond(time.as_micros().try_into().ok()?).ok()
}
