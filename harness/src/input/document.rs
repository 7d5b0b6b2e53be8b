//! A TOML or JSON file, whose errors name the file, the line and the key.

use std::fmt::Display;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::key_path::Step;
use super::wording::printable;
use super::{KeyPath, Text, json, quoted};
use crate::Error;

/// The largest document, in bytes.
const MAX_SIZE: usize = 64 << 20;

/// A parsed document. Which syntax it has is found from its content.
///
/// Both become JSON values with keys in the order of the file. A whole number is an integer however
/// it was written, and a TOML date is a string.
#[derive(Debug, Clone)]
pub(crate) struct Document {
    name: String,
    text: String,
    value: Value,
}

impl Document {
    /// Reads a file in any encoding, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let text = Text::open(path)?;
        let name = text.name().to_owned();
        Self::parse(&name, &text.into_string(MAX_SIZE)?)
    }

    /// Parses `text`, which messages call `name`.
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let parse = |text: String| {
            let mut document = Self { name: name.to_owned(), text, value: Value::Null };
            document.value = if document.is_json() { document.json()? } else { document.toml()? };
            Ok(document)
        };
        let text = without_surroundings(text);
        // Typography is undone only where it is in the way, since it may be part of a name.
        parse(text.clone()).or_else(|error: Error| match without_typography(&text) {
            plain if plain == text => Err(error),
            plain => parse(plain),
        })
    }

    /// What messages call the file.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The decoded text.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The whole document.
    pub(crate) fn value(&self) -> &Value {
        &self.value
    }

    /// The whole document as a `T`.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.deserialize_at(&KeyPath::root(), &self.value)
    }

    /// `value` as a `T`. Errors are placed as if it stood at `path`, so it may be an edited copy.
    pub(crate) fn deserialize_at<T: DeserializeOwned>(
        &self,
        path: &KeyPath,
        value: &Value,
    ) -> Result<T, Error> {
        serde_path_to_error::deserialize(value).map_err(|error| {
            let path = error.path().iter().fold(path.clone(), |path, segment| match segment {
                Segment::Seq { index } => path.index(*index),
                Segment::Map { key } | Segment::Enum { variant: key } => path.key(key),
                Segment::Unknown => path,
            });
            self.error_at(&path, in_plain_words(&error.inner().to_string()))
        })
    }

    /// An error about the value at `path`, on the line of the deepest part of it that the file has.
    pub(crate) fn error_at(&self, path: &KeyPath, cause: impl Display) -> Error {
        let name = &self.name;
        Error::input(match self.line_of(&path.0) {
            _ if path.0.is_empty() => format!("{name}: {cause}"),
            Some(line) => format!("{name}:{line}: {path}: {cause}"),
            None => format!("{name}: {path}: {cause}"),
        })
    }

    fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    fn json(&self) -> Result<Value, Error> {
        json::parse(&self.text).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            self.syntax_error(error.line(), format!("{cause} at column {}", error.column()))
        })
    }

    fn toml(&self) -> Result<Value, Error> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let line = self.line_at(error.span().map_or(0, |span| span.start));
            self.syntax_error(line, printable(error.message()))
        })?;
        self.convert_table(table.get_ref())
    }

    fn syntax_error(&self, line: usize, cause: impl Display) -> Error {
        let syntax = if self.is_json() { "JSON" } else { "TOML" };
        let shown = match self.text.lines().nth(line.saturating_sub(1)).map(str::trim) {
            None | Some("") => String::new(),
            Some(text) => format!(", in {}", quoted(text)),
        };
        Error::input(format!("{}:{line}: not valid {syntax}: {cause}{shown}", self.name))
    }

    fn convert_table(&self, table: &DeTable<'_>) -> Result<Value, Error> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter();
        let entries =
            entries.map(|(key, value)| Ok((key.get_ref().to_string(), self.convert(value)?)));
        entries.collect::<Result<Map<_, _>, Error>>().map(Value::Object)
    }

    fn convert(&self, value: &Spanned<DeValue<'_>>) -> Result<Value, Error> {
        let bad = |cause| self.syntax_error(self.line_at(value.span().start), cause);
        match value.get_ref() {
            DeValue::String(text) => Ok(text.as_ref().into()),
            DeValue::Boolean(flag) => Ok((*flag).into()),
            DeValue::Datetime(date) => Ok(date.to_string().into()),
            DeValue::Integer(digits) => i128::from_str_radix(digits.as_str(), digits.radix())
                .ok()
                .and_then(serde_json::Number::from_i128)
                .map(Value::Number)
                .ok_or_else(|| bad("the number is too large")),
            DeValue::Float(digits) => match digits.as_str().parse::<f64>() {
                Ok(number) if number.is_finite() => Ok(json::number(number)),
                _ => Err(bad("a number must be finite")),
            },
            DeValue::Array(items) => items.iter().map(|item| self.convert(item)).collect(),
            DeValue::Table(table) => self.convert_table(table),
        }
    }

    fn line_of(&self, path: &[Step]) -> Option<usize> {
        if self.is_json() {
            return json::line_of(&self.text, path);
        }
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut offset) = (&root, None);
        for step in path {
            let child = match step {
                Step::Key(key) => value.get(key.as_str()),
                Step::Index(index) => value.get(*index),
            };
            let Some(child) = child else { break };
            (value, offset) = (child.get_ref(), Some(child.span().start));
        }
        offset.map(|offset| self.line_at(offset))
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

/// Blanks what comes along when text is copied: code fences, a prompt above it, and `//` comments.
fn without_surroundings(text: &str) -> String {
    let has_long_strings = text.contains("\"\"\"") || text.contains("'''");
    let mut begun = false;
    let lines = text.split_inclusive('\n').map(|line| {
        let content = line.trim();
        let remark = content.starts_with("```") || content.starts_with("//");
        let prompt =
            content.split_once("$ ").is_some_and(|(host, _)| !host.contains(['=', '"', '#']));
        if (remark && !(begun && has_long_strings)) || (prompt && !begun) {
            return "\n";
        }
        begun |= !content.is_empty();
        line
    });
    lines.collect()
}

/// Undoes what word processors and web pages do to spaces, quotes and minus signs.
fn without_typography(text: &str) -> String {
    let plain = text.chars().map(|character| match character {
        '\u{a0}' | '\u{202f}' | '\u{200b}' | '\u{feff}' | '\u{3000}' => ' ',
        '\u{201c}' | '\u{201d}' | '\u{201e}' => '"',
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{2212}' => '-',
        other => other,
    });
    plain.collect()
}

/// One of serde's messages, without the names of Rust's types.
pub(crate) fn in_plain_words(message: &str) -> String {
    let message = printable(message);
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.replace("missing field", "missing key");
    };
    let expected = match expected {
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "a nonzero u32" => "a whole number from 1 to 4294967295",
        "u64" | "usize" => "a whole number, 0 or more",
        "i8" | "i16" | "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a sequence" => "a list in [brackets]",
        "a string" => "a string in quotes",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    let found = found
        .replacen("unknown field", "unknown key", 1)
        .replacen("unknown variant", "unknown name", 1)
        .replacen("invalid type: sequence", "invalid type: list", 1)
        .replacen("invalid type: map", "invalid type: table", 1);
    format!("{found}, expected {expected}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        site: Vec<Site>,
    }

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Site {
        cores: u64,
    }

    fn read(text: &str) -> Result<File, String> {
        Document::parse("f", text)
            .and_then(|document| document.deserialize())
            .map_err(|e| e.to_string())
    }

    #[test]
    fn pasted_documents_read_as_clean_ones() {
        for text in [
            "[[site]]\ncores = 12.0",
            "```toml\n[[site]]\ncores\u{a0}= 12\n```\n",
            "me@host:~$ cat f\n[[site]]\ncores = 12",
            "// sizes\n{\u{201c}site\u{201d}: [{\"cores\": 1.2e1}]}",
        ] {
            assert_eq!(read(text), Ok(File { site: vec![Site { cores: 12 }] }), "{text}");
        }
    }

    #[test]
    fn errors_name_the_line_and_the_key() {
        for (text, start) in [
            ("[[site]]\ncores = 1\n[[site]]\n\ncores = -1", "f:5: site[1].cores: invalid value"),
            ("[[site]]\ncores = 1\ncoers = 2", "f:3: site[0].coers: unknown key `coers`"),
            ("[[site]]\ncores = 1\n[[site]]\n", "f:3: site[1]: missing key `cores`"),
            ("[[site]]\ncores = nan", "f:2: not valid TOML: a number must be finite"),
            ("\n[[site]]\ncores = ", "f:3: not valid TOML"),
            (
                "{\"site\": [\n{\"cores\": 1},\n{\"cores\": \"x\"}\n]}",
                "f:3: site[1].cores: invalid type",
            ),
            ("{\"site\": [\n{\"cores\": 1},\n{\n}]}", "f:4: site[1]: missing key"),
            ("{\"site\": [],\n\"site\": []}", "f:2: not valid JSON: duplicate key `site`"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let deep = "[".repeat(100_000);
        for text in
            [format!("a = {deep}"), format!("{{\"a\": {deep}"), "a.".repeat(100_000) + "a = 1"]
        {
            assert!(read(&text).unwrap_err().contains("not valid"));
        }
    }
}
