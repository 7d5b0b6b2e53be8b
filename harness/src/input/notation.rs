//! How one file writes its numbers and dates.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::Duration;

use jiff::tz::TimeZone;
use unicode_normalization::UnicodeNormalization;

use super::date::{DateOrder, Moment, order_shown, parse_date};
use super::duration::{from_seconds, parse_clock, parse_duration};
use super::fault::Fault;
use super::wording::quoted;

/// What a file's dates leave unsaid.
#[derive(Debug, Clone, Default)]
pub(crate) struct Calendar {
    /// The zone of dates without an offset, if it is not UTC.
    pub(crate) zone: Option<TimeZone>,
    pub(crate) order: Option<DateOrder>,
}

/// Reads a file's values. Where one could mean two things, the file's first rows decide.
#[derive(Debug, Default)]
pub(crate) struct Notation {
    pub(crate) calendar: Calendar,
    sample: Vec<String>,
    delimiter: char,
    decimal_mark: OnceCell<Option<char>>,
    date_order: OnceCell<Option<DateOrder>>,
}

impl Notation {
    /// For a file whose first numbers and dates are `sample`. Dates are in UTC.
    pub(crate) fn new(sample: &[&str], delimiter: char) -> Self {
        let sample = sample.iter().map(|&cell| cell.into()).collect();
        Self { sample, delimiter, ..Self::default() }
    }

    /// A finite number, with a decimal point or comma and perhaps with its thousands marked.
    pub(crate) fn number(&self, text: &str) -> Result<f64, Fault> {
        if let Ok(whole) = text.parse::<i64>() {
            return Ok(whole as f64);
        }
        match [with_mark(text, '.'), with_mark(text, ',')] {
            [Some(point), Some(comma)] if point != comma => match self.decimal_mark(text) {
                Some(mark) => Ok(if mark == '.' { point } else { comma }),
                None => Err(Fault::Ambiguous(format!(
                    "{} may be {point} or {comma}: save the file without thousands separators, or \
                     with another number of decimals",
                    quoted(text)
                ))),
            },
            [Some(number), _] | [_, Some(number)] => Ok(number),
            [None, None] => Err(Fault::Bad(format!("{} is not a number", quoted(text)))),
        }
    }

    /// A whole number, 0 or more.
    pub(crate) fn count(&self, text: &str) -> Result<u64, Fault> {
        if let Ok(count) = text.parse() {
            return Ok(count);
        }
        let whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
        let readings = [with_mark(text, '.').filter(whole), with_mark(text, ',').filter(whole)];
        match readings {
            [Some(_), Some(_)] => Ok(self.number(text)? as u64),
            // `1,200` can only be 1200, unless the file's decimal mark is a comma.
            [Some(number), None] if self.decimal_mark(text) != Some(',') => Ok(number as u64),
            [None, Some(number)] if self.decimal_mark(text) != Some('.') => Ok(number as u64),
            [Some(number), None] | [None, Some(number)] if self.number(text) == Ok(number) => {
                Ok(number as u64)
            }
            _ => Err(Fault::Bad(format!("{} is not a whole number, 0 or more", quoted(text)))),
        }
    }

    /// A duration. A plain number counts units of `unit` seconds.
    pub(crate) fn duration(&self, text: &str, unit: f64) -> Result<Duration, Fault> {
        if let (Ok(seconds), 1.0) = (text.parse::<u32>(), unit) {
            return Ok(Duration::from_secs(seconds.into()));
        }
        match self.number(text) {
            Ok(number) => from_seconds(number * unit)
                .map_err(|cause| Fault::Bad(format!("{} {cause}", quoted(text)))),
            Err(Fault::Bad(_)) => parse_duration(text)
                .or_else(|cause| parse_duration(&text.replace(',', ".")).map_err(|_| cause))
                .map_err(|cause| match parse_clock(text) {
                    Some(_) => Fault::Ambiguous(cause),
                    None => Fault::Bad(cause),
                }),
            Err(ambiguous) => Err(ambiguous),
        }
    }

    /// A date, or a duration since the file's zero.
    pub(crate) fn moment(&self, text: &str, unit: f64) -> Result<Moment, Fault> {
        let shown = || *self.date_order.get_or_init(|| self.vote(order_shown));
        let date =
            || parse_date(text, self.calendar.zone.as_ref(), || self.calendar.order.or_else(shown));
        if text.as_bytes().get(4) == Some(&b'-') && text.len() >= 10 {
            return date();
        }
        match self.duration(text, unit) {
            Err(Fault::Bad(_)) if self.number(text).is_err() => date(),
            other => other.map(Moment::After),
        }
    }

    /// The mark that the first rows prove; else the one in `text`, if it is usual with this delimiter.
    fn decimal_mark(&self, text: &str) -> Option<char> {
        let proven = self.decimal_mark.get_or_init(|| {
            self.vote(|cell| match [with_mark(cell, '.'), with_mark(cell, ',')] {
                [Some(_), None] => Some('.'),
                [None, Some(_)] => Some(','),
                _ => None,
            })
        });
        proven.or(Some(if self.delimiter == ';' { ',' } else { '.' })
            .filter(|&usual| text.contains(usual)))
    }

    /// What all cells of the sample that show anything agree on.
    fn vote<T: PartialEq>(&self, shown: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut votes = self.sample.iter().filter_map(|cell| shown(cell));
        votes.next().filter(|first| votes.all(|vote| vote == *first))
    }
}

/// The value of `text` if `mark` is the decimal mark.
fn with_mark(text: &str, mark: char) -> Option<f64> {
    // Wide digits and narrow spaces become plain ones, but a footnote mark must not become a digit.
    let text = Some(text).filter(|text| !text.contains(['¹', '²', '³']))?;
    let plain: Cow<'_, str> = match text.is_ascii() {
        true => text.into(),
        false => text.nfkc().collect::<String>().replace('\u{2212}', "-").into(),
    };
    let (whole, fraction) = plain.split_once(mark).unwrap_or((&plain, ""));
    let separators = [if mark == '.' { ',' } else { '.' }, ' ', '\'', '\u{2019}', '_'];
    let mut groups = whole.split(separators);
    let first = groups.next()?.trim_start_matches(['-', '+']);
    let grouped = (1..=3).contains(&first.len()) && !first.starts_with('0');
    if !groups.all(|group| grouped && group.len() == 3) {
        return None;
    }
    let point = if plain.contains(mark) { "." } else { "" };
    let number: f64 = format!("{}{point}{fraction}", whole.replace(separators, "")).parse().ok()?;
    number.is_finite().then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_in_every_notation() {
        for text in [
            "1234.5",
            "1234,5",
            "1,234.5",
            "1.234,5",
            "1\u{a0}234,5",
            "1'234.5",
            "1.2345E3",
            "１２３４.５",
        ] {
            assert_eq!(Notation::new(&[], ',').number(text), Ok(1234.5), "{text}");
        }
        for text in ["", "nan", "inf", "1e999", "1,23,4", "12 34", "1.2.3", "about 4"] {
            assert!(matches!(Notation::new(&[], ',').number(text), Err(Fault::Bad(_))), "{text}");
        }
    }

    #[test]
    fn three_digits_after_a_mark_are_read_as_the_rest_of_the_file_shows() {
        let number =
            |sample: &str, delimiter, text| Notation::new(&[sample], delimiter).number(text);
        assert_eq!(number("", ',', "1.234"), Ok(1.234));
        assert_eq!(number("", ';', "1,234"), Ok(1.234));
        assert_eq!(number("0,5", ';', "1.234"), Ok(1234.0));
        assert_eq!(number("0.5", ';', "1.234"), Ok(1.234));
        assert_eq!(number("0.5", ',', "1,234"), Ok(1234.0));
        assert!(matches!(number("", ';', "1.234"), Err(Fault::Ambiguous(_))));
        assert!(matches!(number("", ',', "1,234"), Err(Fault::Ambiguous(_))));
    }

    #[test]
    fn a_count_is_whole() {
        let notation = Notation::new(&[], ',');
        for text in ["1200", "1200.0", "1,200", "1.2e3"] {
            assert_eq!(notation.count(text), Ok(1200), "{text}");
        }
        for text in ["1.5", "1.200", "-1"] {
            assert!(notation.count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn one_telling_date_settles_the_order_of_the_others() {
        let moment = |sample: &str| Notation::new(&[sample], ',').moment("01/02/1970", 1.0);
        let date = |day: i64| jiff::Timestamp::from_second(day * 86_400).unwrap();
        let day = |day| Ok(Moment::Date(date(day), date(day)));
        assert_eq!(moment("13/02/1970"), day(31));
        assert_eq!(moment("02/13/1970"), day(1));
        assert!(matches!(moment("02/02/1970"), Err(Fault::Ambiguous(_))));
    }
}
