//! Spelling text and numbers for people.

use std::borrow::Cow;

/// Whether a terminal would obey the character instead of showing it. The overrides of writing
/// direction count, because they reorder the columns that follow.
fn is_command(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> Cow<'_, str> {
    let is_escaped = |character| is_command(character) && !keep(character);
    if !text.contains(is_escaped) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_escaped(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// The text on one line, with its control codes spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |_| false)
}

/// The text with its control codes spelled out, but for line breaks and tabs.
pub(crate) fn printable_lines(text: &str) -> String {
    escape(text, |character| matches!(character, '\n' | '\t')).into_owned()
}

/// Escapes the control codes that JSON allows as they are. They can only be inside strings.
pub(crate) fn printable_json(json: String) -> String {
    let is_escaped = |character| character >= '\u{7f}' && is_command(character);
    let spell = |character: char| match is_escaped(character) {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.into(),
    };
    if json.contains(is_escaped) { json.chars().map(spell).collect() } else { json }
}

/// The text as a CSV field that no spreadsheet takes for a formula. The CSV writer adds the quotes.
pub(crate) fn csv_text(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let is_number = || text.strip_prefix('-').is_some_and(|rest| rest.parse::<u64>().is_ok());
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number() {
        format!("'{text}").into()
    } else {
        text
    }
}

/// The text as LaTeX that prints it, and does nothing else.
pub(super) fn latex_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '`' => escaped += r"\textasciigrave{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '±' => escaped += r"$\pm$",
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // The `\\` that ends the row before would take these for its own arguments.
            '[' | '*' => escaped.extend(['{', character, '}']),
            // Two hyphens would make a dash.
            '-' if escaped.ends_with('-') => escaped += "{}-",
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A number with so many decimals, and its thousands set apart: `13,904.77`.
pub(super) fn fixed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let is_zero = digits.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    let sign = if value < 0.0 && !is_zero { "-" } else { "" };
    format!("{sign}{}{fraction}", grouped(whole))
}

/// A count with its thousands set apart: `103,656`.
pub(crate) fn count(value: u64) -> String {
    grouped(&value.to_string())
}

/// `1 site`, `1,200 sites`.
pub(crate) fn plural(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// `0.314` as `31%`. A share that is not quite all is never called 100%.
pub(crate) fn percent(share: f64) -> String {
    match share {
        0.995..1.0 => format!("{:.1}%", (1000.0 * share).floor() / 10.0),
        _ => format!("{}%", count((100.0 * share.max(0.0)).round() as u64)),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn in_a_row(items: &[impl AsRef<str>]) -> String {
    let items = Vec::from_iter(items.iter().map(AsRef::as_ref));
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn grouped(digits: &str) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A span in the unit that reads best: `40 ms`, `12.5 s`, `3.9 h`.
pub(crate) fn duration(seconds: f64) -> String {
    let (unit, name, decimals) = match seconds.abs() {
        0.0 => (1.0, "s", 0),
        ..0.9995 => (0.001, "ms", 0),
        ..120.0 => (1.0, "s", 1),
        ..7200.0 => (60.0, "min", 1),
        ..172_800.0 => (3600.0, "h", 1),
        _ => (86_400.0, "d", 1),
    };
    format!("{} {name}", fixed(seconds / unit, decimals))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}é"), r"a\u{1b}[2J\nb\u{202e}é");
        assert_eq!(printable_lines("a\r\nb"), "a\\r\nb");
    }

    #[test]
    fn escaped_json_reads_back_the_same() {
        let name = "é\u{9b}2J\u{7f}\u{1b}";
        let json = printable_json(serde_json::to_string(name).unwrap());
        assert!(!json.contains(char::is_control));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), name);
    }

    #[test]
    fn a_formula_becomes_text_and_a_negative_id_stays() {
        for formula in ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =A1"] {
            assert_eq!(csv_text(formula), format!("'{formula}"));
        }
        assert_eq!(csv_text("-1"), "-1");
        assert_eq!(csv_text("\t=A1"), r"\t=A1");
    }

    #[test]
    fn latex_runs_no_command_of_a_name() {
        assert_eq!(
            latex_text(r"\input{a}^^5c"),
            r"\textbackslash{}input\{a\}\textasciicircum{}\textasciicircum{}5c"
        );
        assert_eq!(latex_text("*a---b ± $#"), r"{*}a-{}-{}-b $\pm$ \$\#");
    }

    #[test]
    fn numbers_are_grouped_and_zero_has_no_sign() {
        assert_eq!(fixed(13_904.774, 2), "13,904.77");
        assert_eq!(fixed(-999.96, 1), "-1,000.0");
        assert_eq!(fixed(-0.001, 1), "0.0");
        assert_eq!(count(1_103_656), "1,103,656");
    }

    #[test]
    fn a_duration_takes_the_unit_that_fits() {
        let spelled = [0.0, 0.04, 12.5, 600.0, 13_904.0, 259_200.0].map(duration);
        assert_eq!(spelled, ["0 s", "40 ms", "12.5 s", "10.0 min", "3.9 h", "3.0 d"]);
    }
}
