//! Dates in their usual spellings.

use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::fault::Fault;
use super::wording::quoted;

/// Dates besides ISO 8601 that read in one way. Only those who put the day first write dots.
const DATES: &str = "%Y/%m/%d|%Y-%m-%d|%Y.%m.%d|%Y-%b-%d|%Y %b %d|%d. %m. %Y|%d. %m. %y|\
    %d %B %Y|%d %b %Y|%d %b %y|%d. %B %Y|%d. %b %Y|%d-%B-%Y|%d-%b-%Y|%d-%b-%y|%d/%b/%Y|%d/%b/%y|\
    %B %d %Y|%b %d %Y|%b %d %y|%b. %d %Y|%b-%d-%Y|%b %d %T %Y|%b %d %T %z %Y";
/// With dashes and a short year, the year may as well be first.
const DAY_FIRST: &str = "%d/%m/%Y|%d/%m/%y|%d-%m-%Y";
const MONTH_FIRST: &str = "%m/%d/%Y|%m/%d/%y|%m-%d-%Y";
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// How to read a date such as `01/02/2024`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
    clap::ValueEnum,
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
    /// The earlier and the later reading, which differ only in the hour that autumn repeats.
    Date(Timestamp, Timestamp),
}

/// The zone with an IANA name such as `Europe/Prague`, or a fixed offset such as `+01:00`.
pub(crate) fn time_zone(name: &str) -> Result<TimeZone, String> {
    offset(name).map(TimeZone::fixed).or_else(|| TimeZone::get(name).ok()).ok_or_else(|| {
        format!("{} is not a time zone such as `Europe/Prague` or `+01:00`", quoted(name))
    })
}

/// Reads a date with an optional time and offset. Without an offset it is in `zone`, or else UTC.
///
/// `order` is asked only if the text does not show whether the day or the month is first.
pub(super) fn parse_date(
    text: &str,
    zone: Option<&TimeZone>,
    order: impl FnOnce() -> Option<DateOrder>,
) -> Result<Moment, Fault> {
    let written = match Pieces::parse(text) {
        Ok(iso) => {
            Some((iso.date().to_datetime(iso.time().unwrap_or_default()), iso.to_numeric_offset()))
        }
        Err(_) => match (read(text, DAY_FIRST), read(text, MONTH_FIRST)) {
            (Some(dmy), Some(mdy)) if dmy != mdy => match order() {
                Some(order) => Some(if order == DateOrder::Dmy { dmy } else { mdy }),
                None => {
                    return Err(Fault::Ambiguous(format!(
                        "{} may have the day or the month first: say which with `--date-order dmy` \
                         or `mdy` (`date_order` in a scenario)",
                        quoted(text)
                    )));
                }
            },
            (dmy, mdy) => dmy.or(mdy).or_else(|| read(text, DATES)),
        },
    };
    let moment = written.and_then(|(local, offset)| {
        let readings = offset
            .map(TimeZone::fixed)
            .or(zone.cloned())
            .unwrap_or(TimeZone::UTC)
            .to_ambiguous_timestamp(local);
        let usual = readings.compatible().ok()?;
        Some(Moment::Date(
            usual,
            if readings.is_ambiguous() { readings.later().ok()? } else { usual },
        ))
    });
    moment.ok_or_else(|| {
        Fault::Bad(format!("{} is not a date such as `2024-01-31T08:00:00`", quoted(text)))
    })
}

/// The order that `text` proves, if it is a date such as `31/01/2024`.
pub(super) fn order_shown(text: &str) -> Option<DateOrder> {
    let shown = |formats, order| read(text, formats).map(|_| order);
    shown(DAY_FIRST, DateOrder::Dmy).xor(shown(MONTH_FIRST, DateOrder::Mdy))
}

/// Reads a weekday if there is one, a date in one of `formats`, and then any time and offset.
fn read(text: &str, formats: &str) -> Option<(DateTime, Option<Offset>)> {
    let text = text.replace([',', '\u{a0}', '\u{202f}'], " ").replace(" UTC ", " +0000 ");
    let weekdays = if text.starts_with(char::is_alphabetic) { &["%A ", "%a "][..] } else { &[] };
    let text = weekdays.iter().find_map(|day| prefix(day, &text)).map_or(&*text, |(_, rest)| rest);
    // A failed attempt is costly, so only formats with the right first separator are tried.
    let separator = text.bytes().find(|byte| !byte.is_ascii_alphanumeric())?;
    formats.split('|').filter(|format| format.as_bytes()[2] == separator).find_map(|format| {
        let (date, rest) = prefix(format, text)?;
        date.year()
            .filter(|&year| year > 999 && !rest.starts_with(|c: char| c.is_ascii_digit()))?;
        let clock = rest.trim_start_matches([' ', 'T', 't', '-']);
        let (time, after) = TIMES.iter().find_map(|time| prefix(time, clock)).unzip();
        let rest = after.unwrap_or(rest).trim();
        let zone = if rest.is_empty() { date.offset() } else { Some(offset(rest)?) };
        let time = time.as_ref().unwrap_or(&date).to_time().unwrap_or_default();
        Some((date.to_date().ok()?.to_datetime(time), zone))
    })
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((parsed, text.get(length..)?))
}

/// Reads `UTC`, `+01`, `+0100` or `-05:30`.
fn offset(word: &str) -> Option<Offset> {
    if ["z", "utc", "gmt"].iter().any(|name| name.eq_ignore_ascii_case(word)) {
        return Some(Offset::UTC);
    }
    let signed = word.starts_with(['+', '-']).then(|| format!("2000-01-01T00:00{word}"))?;
    Pieces::parse(&signed).ok()?.to_numeric_offset()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(text: &str, order: Option<DateOrder>) -> Result<i64, Fault> {
        parse_date(text, None, || order).map(|moment| match moment {
            Moment::Date(date, _) => date.as_second(),
            Moment::After(_) => unreachable!(),
        })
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
