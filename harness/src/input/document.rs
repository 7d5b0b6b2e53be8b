//! A TOML or JSON file, whose errors name the file, the line and the key.

use std::fmt::Display;
use std::path::Path;

use serde::de::{DeserializeOwned, DeserializeSeed};
use serde_json::Value;
use serde_path_to_error::Segment;

use super::key_path::{KeyPath, Step};
use super::text::Text;
use super::tree::Tree;
use super::wording::quoted;
use crate::error::Error;
use crate::output::printable;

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
    /// Reads a file, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let (mut file, mut text) = (Text::open(path)?, String::new());
        while text.len() <= MAX_SIZE {
            match file.next_chunk()? {
                "" => return Self::parse(file.name(), &text),
                chunk => text.push_str(chunk),
            }
        }
        Err(file.error(format!("the file is larger than the limit of {} MiB", MAX_SIZE >> 20)))
    }

    /// Parses `text`, which messages call `name`.
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let parse = |text: String| {
            let mut document = Self { name: name.to_owned(), text, value: Value::Null };
            let value = document.walk(None);
            document.value = value.map_err(|(line, cause)| document.syntax_error(line, cause))?;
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

    /// A warning about the first line with a name that did not decode.
    pub(crate) fn warning(&self) -> Option<String> {
        let is_damaged = |line: &str| {
            line.split_once(char::REPLACEMENT_CHARACTER)
                .is_some_and(|(before, _)| !before.contains('#'))
        };
        let (line, text) = (1..).zip(self.text.lines()).find(|(_, text)| is_damaged(text))?;
        let advice = "save this file as UTF-8, since `--encoding` is for logs";
        Some(format!(
            "{}:{line}: {} has bytes that are not UTF-8: {advice}",
            self.name,
            quoted(text)
        ))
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

    /// The document's value, or the line and the cause of a failure. It fails on reaching `goal`.
    fn walk(&self, goal: Option<&[Step]>) -> Result<Value, (usize, String)> {
        if self.is_json() {
            let mut json = serde_json::Deserializer::from_str(&self.text);
            let value = Tree(goal).deserialize(&mut json);
            return value.and_then(|value| json.end().map(|()| value)).map_err(|error| {
                (error.line(), error.to_string().replace(&format!("line {} ", error.line()), ""))
            });
        }
        let toml = toml::Deserializer::parse(&self.text);
        toml.and_then(|toml| Tree(goal).deserialize(toml)).map_err(|error| {
            let before = self.text.bytes().take(error.span().map_or(0, |span| span.start));
            (1 + before.filter(|&byte| byte == b'\n').count(), printable(error.message()).into())
        })
    }

    fn syntax_error(&self, line: usize, cause: impl Display) -> Error {
        let syntax = if self.is_json() { "JSON" } else { "TOML" };
        let shown = match self.text.lines().nth(line.saturating_sub(1)).map(str::trim) {
            None | Some("") => String::new(),
            Some(text) => format!(", in {}", quoted(text)),
        };
        Error::input(format!("{}:{line}: not valid {syntax}: {cause}{shown}", self.name))
    }

    /// Only failures carry a position, so the search for a value ends with one.
    fn line_of(&self, path: &[Step]) -> Option<usize> {
        (1..=path.len()).rev().find_map(|depth| Some(self.walk(Some(&path[..depth])).err()?.0))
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
            ("{\"site\": [\n{\"cores\": 1},\n{\n}]}", "f:3: site[1]: missing key"),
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
