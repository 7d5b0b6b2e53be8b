//! Dates in a scenario, and their place on its clock.

use gridweave_core::Span;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::spelling::parse_span;
use crate::input::quoted;

/// What places a site's dates on the scenario's clock.
#[derive(Debug, Clone)]
pub(crate) struct Dates {
    /// The date of time 0.
    pub(crate) zero: Timestamp,
    /// That of dates without an offset.
    pub(crate) zone: TimeZone,
}

impl Dates {
    /// A time as a scenario has it: as a date if there are any.
    pub(crate) fn show(dates: Option<&Self>, at: Span) -> String {
        let date = dates.and_then(|Self { zero, zone }| {
            let date = zero.checked_add(signed(at)).ok()?;
            Some(match *zone == TimeZone::UTC {
                true => zone.to_datetime(date).to_string(),
                false => date.display_with_offset(zone.to_offset(date)).to_string(),
            })
        });
        date.unwrap_or_else(|| at.to_string())
    }

    /// How long after time 0 a date or a duration is.
    pub(crate) fn since_zero(text: &str, dates: Option<&Self>) -> Result<SignedDuration, String> {
        // Eight digits would pass for a date.
        let Some(date) = Pieces::parse(text.trim()).ok().filter(|_| text.contains('-')) else {
            let neither =
                |cause| format!("{cause}, nor is it a date such as `2024-01-31T08:00:00`");
            return parse_span(text).map(signed).map_err(neither);
        };
        let Some(Self { zero, zone }) = dates else {
            return Err(format!(
                "{} is a date, but no log has dates: give the time since 0",
                quoted(text)
            ));
        };
        let local = date.date().to_datetime(date.time().unwrap_or_default());
        let zone = date.to_numeric_offset().map_or_else(|| zone.clone(), TimeZone::fixed);
        zone.to_timestamp(local)
            .map(|date| date.duration_since(*zero))
            .map_err(|error| error.to_string())
    }
}

pub(crate) fn signed(span: Span) -> SignedDuration {
    SignedDuration::from_micros(span.as_micros().min(Span::LIMIT.as_micros()) as i64)
}

/// The nearest time that a run can meet.
pub(crate) fn clamped(time: SignedDuration) -> Span {
    Span::from_micros(time.clamp(SignedDuration::ZERO, signed(Span::LIMIT)).as_micros() as u64)
}
