//! Dates in their usual spellings.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::{Fault, quoted};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// How to read a date such as `01/02/2024`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
}

/// A point in time as a file gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// So long after the file's own zero.
    After(Duration),
    Date(Timestamp),
}

/// The zone with an IANA name such as `Europe/Prague`, or a fixed offset such as `+01:00`.
pub(crate) fn time_zone(name: &str) -> Result<TimeZone, String> {
    offset(&name.to_lowercase())
        .map(TimeZone::fixed)
        .or_else(|| TimeZone::get(name).ok())
        .ok_or_else(|| {
            format!("{} is not a time zone such as `Europe/Prague` or `+01:00`", quoted(name))
        })
}

/// Reads a date with an optional time and offset. Without an offset it is in `zone`.
///
/// `order` is asked only if the text does not show whether the day or the month is first.
pub(crate) fn parse_date(
    text: &str,
    zone: &TimeZone,
    order: impl FnOnce() -> Option<DateOrder>,
) -> Result<Timestamp, Fault> {
    let bad =
        || Fault::Bad(format!("{} is not a date such as `2024-01-31T08:00:00`", quoted(text)));
    let (local, offset) = match Pieces::parse(text) {
        Ok(pieces) => {
            let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            (local, pieces.to_numeric_offset())
        }
        Err(_) => {
            let parts = Parts::of(text).ok_or_else(bad)?;
            let order = match parts.order() {
                Some(shown) => shown,
                None => order().ok_or_else(|| {
                    Fault::Ambiguous(format!(
                        "{} may have the day or the month first: say which with `--date-order dmy` \
                         or `mdy` (`date_order` in a scenario)",
                        quoted(text)
                    ))
                })?,
            };
            (parts.local(order).ok_or_else(bad)?, parts.offset)
        }
    };
    offset
        .map_or_else(|| zone.to_timestamp(local), |offset| offset.to_timestamp(local))
        .map_err(|_| bad())
}

/// The order that `text` proves, if it is a date such as `31/01/2024`.
pub(super) fn order_shown(text: &str) -> Option<DateOrder> {
    let parts =
        Parts::of(text).filter(|parts| !parts.known_order && parts.pair[0] != parts.pair[1])?;
    parts.order().filter(|&order| parts.local(order).is_some())
}

/// A date that is not in ISO 8601, taken apart.
struct Parts {
    year: i16,
    /// The day and the month: in that order if `known_order`, else as written.
    pair: [i8; 2],
    known_order: bool,
    time: Time,
    offset: Option<Offset>,
}

impl Parts {
    fn of(text: &str) -> Option<Self> {
        let mut text = text.to_lowercase();
        let bytes = text.as_bytes();
        let between_digits =
            |at: usize| bytes[at - 1].is_ascii_digit() && bytes[at + 1].is_ascii_digit();
        if let Some(at) =
            (1..bytes.len().saturating_sub(1)).find(|&at| bytes[at] == b't' && between_digits(at))
        {
            text.replace_range(at..=at, " ");
        }
        let text = text.replace("am", " am").replace("pm", " pm");
        let (mut numbers, mut month, mut time, mut zone) = (Vec::new(), None, None::<Time>, None);
        for word in text.split(|c: char| c.is_whitespace() || c == ',').filter(|w| !w.is_empty()) {
            if let Some(clock) = time.filter(|_| word == "am" || word == "pm") {
                let hour = Some(clock.hour()).filter(|hour| (1..=12).contains(hour))?;
                time = Some(
                    clock
                        .with()
                        .hour(hour % 12 + if word == "pm" { 12 } else { 0 })
                        .build()
                        .ok()?,
                );
            } else if let Some(offset) = offset(word) {
                zone = Some(offset);
            } else if word.contains(':') && time.is_none() {
                let padding = if word.find(':') == Some(1) { "0" } else { "" };
                let (clock, rest) = word.split_at(word.find(['+', '-', 'z']).unwrap_or(word.len()));
                time = Some(format!("{padding}{clock}").parse().ok()?);
                zone = if rest.is_empty() { zone } else { Some(offset(rest)?) };
            } else {
                for piece in word.split(['/', '-', '.']).filter(|piece| !piece.is_empty()) {
                    let named = |name: &&str| piece.len() >= 3 && name.starts_with(piece);
                    if let Some(index) = MONTHS.iter().position(named) {
                        month = Some(index as i8 + 1);
                    } else if !WEEKDAYS.iter().any(named) {
                        numbers.push((piece.parse::<i16>().ok()?, piece.len()));
                    }
                }
            }
        }
        let small = |number: i16| i8::try_from(number).ok();
        let ((year, digits), pair, known_order) = match (month, &numbers[..]) {
            (Some(month), &[year @ (_, 4), (day, _)] | &[(day, _), year]) => {
                (year, [small(day)?, month], true)
            }
            (None, &[year @ (_, 4), (month, _), (day, _)]) => {
                (year, [small(day)?, small(month)?], true)
            }
            // With dashes and a short year, the year may as well be first.
            (None, &[_, _, (_, 2)]) if !text.contains(['/', '.']) => return None,
            // Only those who put the day first write dots.
            (None, &[(first, _), (second, _), year]) => {
                let dots = text.split_whitespace().next()?.contains('.');
                (year, [small(first)?, small(second)?], dots)
            }
            _ => return None,
        };
        let year = match digits {
            4 => year,
            2 => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        Some(Self { year, pair, known_order, time: time.unwrap_or_default(), offset: zone })
    }

    fn order(&self) -> Option<DateOrder> {
        match self.pair {
            [first, second] if self.known_order || first > 12 || first == second => {
                Some(DateOrder::Dmy)
            }
            [_, 13..=i8::MAX] => Some(DateOrder::Mdy),
            _ => None,
        }
    }

    fn local(&self, order: DateOrder) -> Option<DateTime> {
        let [day, month] = match order {
            DateOrder::Dmy => self.pair,
            DateOrder::Mdy => [self.pair[1], self.pair[0]],
        };
        Some(Date::new(self.year, month, day).ok()?.to_datetime(self.time))
    }
}

/// Reads `utc`, `+01`, `+0100` or `-05:30`.
fn offset(word: &str) -> Option<Offset> {
    if matches!(word, "z" | "utc" | "gmt") {
        return Some(Offset::UTC);
    }
    let signed = word.starts_with(['+', '-']).then(|| format!("2000-01-01T00:00{word}"))?;
    Pieces::parse(&signed).ok()?.to_numeric_offset()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(text: &str, order: Option<DateOrder>) -> Result<i64, Fault> {
        parse_date(text, &TimeZone::UTC, || order).map(|date| date.as_second())
    }

    #[test]
    fn usual_spellings_agree() {
        for text in [
            "2024-01-31T20:05:00",
            "2024-01-31 20:05",
            "2024-01-31T21:05:00+01:00",
            "2024-01-31 20:05:00 UTC",
            "2024/01/31 20:05:00",
            "31/01/2024 20:05",
            "31/01/2024T20:05:00Z",
            "1/31/24 8:05 PM",
            "31.01.2024 20:05:00",
            "31 Jan 2024 20:05",
            "31-Jan-24 20:05",
            "January 31, 2024 8:05pm",
            "Wed Jan 31 20:05:00 2024",
            "Wed, 31 Jan 2024 15:05:00 -0500",
        ] {
            // From `date -ud '2024-01-31 20:05' +%s`.
            assert_eq!(seconds(text, None), Ok(1_706_731_500), "{text}");
        }
    }

    #[test]
    fn a_date_that_reads_both_ways_needs_its_order() {
        assert!(matches!(seconds("01/02/1970", None), Err(Fault::Ambiguous(_))));
        assert_eq!(seconds("01/02/1970", Some(DateOrder::Mdy)), Ok(86_400));
        assert_eq!(seconds("01/02/1970", Some(DateOrder::Dmy)), Ok(31 * 86_400));
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in ["", "t", "2024-02-30", "12:00:00", "24-01-31", "1/2", "31 Jan 2024 20:05 CET"]
        {
            assert!(matches!(seconds(text, None), Err(Fault::Bad(_))), "{text}");
        }
    }
}
