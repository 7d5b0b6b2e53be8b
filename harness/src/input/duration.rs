//! Durations in their usual spellings.

use std::time::Duration;

use super::text::trim;
use super::wording::quoted;

const DAY: u64 = 86_400;

/// Reads `90` (seconds), `20ms`, `1.5h`, `2h 30m`, `2 hours`, `01:30:00`, `1-12:00:00`,
/// `1 day, 2:00:00` or `PT1H30M`.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = trim(text);
    if let Ok(seconds) = text.parse::<f64>() {
        return from_seconds(seconds).map_err(|cause| format!("{} {cause}", quoted(text)));
    }
    if text.matches(':').count() == 1 && !text.contains('-') && parse_clock(text).is_some() {
        return Err(format!(
            "{} may be hours and minutes or minutes and seconds: write `{text}:00` or `00:{text}`",
            quoted(text)
        ));
    }
    let lower = text.to_lowercase();
    parse_clock(text).or_else(|| with_units(&lower)).or_else(|| span(&lower)).ok_or_else(|| {
        format!("{} is not a duration such as `90s`, `2h 30m` or `01:30:00`", quoted(text))
    })
}

/// Seconds as a duration, or why they are none.
pub(super) fn from_seconds(seconds: f64) -> Result<Duration, &'static str> {
    Duration::try_from_secs_f64(seconds).map_err(|_| match seconds {
        ..0.0 => "is negative",
        0.0.. => "is too large",
        _ => "is not a number",
    })
}

/// Reads Slurm's `[days-][hours:]minutes:seconds` and `days-hours[:minutes]`.
pub(crate) fn parse_clock(text: &str) -> Option<Duration> {
    let whole = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
    let (days, clock) = match text.split_once('-') {
        Some((days, clock)) => (Some(whole(days)?), clock),
        None => (None, text),
    };
    let mut parts = clock.split(':');
    let (hours, minutes, seconds) = match (days, [(); 4].map(|()| parts.next())) {
        (_, [Some(hours), Some(minutes), Some(seconds), None]) => (hours, minutes, seconds),
        (Some(_), [Some(hours), minutes, None, None]) => (hours, minutes.unwrap_or("0"), "0"),
        (None, [Some(minutes), Some(seconds), None, None]) => ("0", minutes, seconds),
        _ => return None,
    };
    let (hours, minutes) = (whole(hours)?, whole(minutes)?);
    let seconds = match whole(seconds) {
        Some(seconds) => Duration::from_secs(seconds),
        None => from_seconds(seconds.replace(',', ".").parse().ok()?).ok()?,
    };
    let in_range = seconds.as_secs() < 60 && (minutes < 60 || hours == 0);
    (in_range && (days.is_none() || hours < 24)).then(|| {
        Duration::from_secs(days.unwrap_or(0) * DAY + hours * 3600 + minutes * 60) + seconds
    })
}

fn with_units(text: &str) -> Option<Duration> {
    // Numbers of this length could overflow inside the library, and nobody means them.
    let sane = text.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() <= 15);
    sane.then(|| humantime::parse_duration(&text.replace(", ", " ")).ok())?
}

/// ISO 8601, or days and a clock as Python and pandas write them.
fn span(text: &str) -> Option<Duration> {
    let span: jiff::Span =
        (text.starts_with('p') || text.contains('d')).then(|| text.parse().ok())??;
    span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_agree() {
        for text in
            ["5400", "5.4e3", "90m", "90 MIN", "1.5h", "1h 30m", "1 hour, 30 minutes", "1:30:00"]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(5400)), "{text}");
        }
        for text in ["1-02:00:00", "1-2", "1-02:00", "26:00:00", "1 day, 2:00:00", "P1DT2H", "1d2h"]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(26 * 3600)), "{text}");
        }
        assert_eq!(parse_duration("20ms"), Ok(Duration::from_millis(20)));
        assert_eq!(parse_duration("0.02"), Ok(Duration::from_millis(20)));
    }

    #[test]
    fn doubtful_and_absurd_durations_are_refused() {
        assert!(parse_duration("01:30").unwrap_err().contains("`01:30:00` or `00:01:30`"));
        for text in
            ["", "-5", "-5m", "nan", "inf", "1e300", "1:61:00", "2024-01-31", "soon", "1,5h"]
        {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
