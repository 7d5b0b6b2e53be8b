//! The project's Markdown files, and what they hold.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub(crate) fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The files of a folder of the workspace and of all folders within it, but for what builds leave.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(workspace().join(folder)).unwrap() {
        let entry = entry.unwrap();
        let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
        if !entry.file_type().unwrap().is_dir() {
            files.push(path);
        } else if name != "target" && !name.to_string_lossy().starts_with('.') {
            files.extend(files_under(&path));
        }
    }
    files.sort();
    files
}

/// A block of code.
pub(crate) struct Block {
    /// The words after the opening fence, such as `sh` or `toml file=pair.toml`.
    pub(crate) label: String,
    pub(crate) code: String,
    /// Where it is in the page's text, with its fences.
    pub(crate) place: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Page {
    /// From the workspace's folder.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) blocks: Vec<Block>,
    /// The pieces of code within sentences and tables.
    pub(crate) spans: Vec<String>,
    pub(crate) links: Vec<String>,
    pub(crate) headings: Vec<String>,
}

impl Page {
    pub(crate) fn all() -> Vec<Self> {
        let files = files_under(Path::new("")).into_iter();
        let pages = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        pages.map(Self::read).collect()
    }

    pub(crate) fn read(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let text = fs::read_to_string(workspace().join(&path)).unwrap();
        Self::parse(path, text)
    }

    pub(crate) fn parse(path: PathBuf, text: String) -> Self {
        let mut page = Self { path, ..Self::default() };
        // The text since the last heading or block began.
        let mut inner = String::new();
        let mut label = String::new();
        for (event, place) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => inner.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    inner.clear();
                    if let CodeBlockKind::Fenced(words) = kind {
                        label = words.into_string();
                    }
                }
                Event::Text(words) => inner.push_str(&words),
                Event::Code(span) => {
                    inner.push_str(&span);
                    page.spans.push(span.into_string());
                }
                Event::End(TagEnd::Heading(_)) => page.headings.push(inner.clone()),
                Event::End(TagEnd::CodeBlock) => {
                    let label = std::mem::take(&mut label);
                    page.blocks.push(Block { label, code: inner.clone(), place });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        Self { text, ..page }
    }

    /// The file and the line of a block, for a message.
    pub(crate) fn locate(&self, block: &Block) -> String {
        format!("{}:{}", self.path.display(), self.text[..block.place.start].lines().count() + 1)
    }
}

/// What GitHub puts after `#` to link to a heading.
pub(crate) fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&c| c.is_alphanumeric() || "-_ ".contains(c));
    String::from_iter(kept).to_lowercase().replace(' ', "-")
}

/// A Markdown table of names and their meanings.
pub(crate) fn table(what: &str, rows: impl IntoIterator<Item = (String, String)>) -> String {
    let cell = |text: String| text.replace('\n', " ").replace('|', "\\|");
    let rows = rows.into_iter().map(|(name, meaning)| (cell(name), cell(meaning)));
    let rows = rows.map(|(name, meaning)| format!("\n| `{name}` | {meaning} |"));
    format!("| {what} | Meaning |\n|---|---|{}", String::from_iter(rows))
}

/// Fails unless the file has this text. Like a snapshot, it is rewritten under `INSTA_UPDATE=always`.
#[track_caller]
pub(crate) fn assert_current(path: &Path, text: &str) {
    let file = workspace().join(path);
    if std::env::var_os("INSTA_UPDATE").is_some_and(|when| when == "always") {
        fs::write(&file, text).unwrap();
    }
    let found = fs::read_to_string(file).unwrap();
    let difference = found.lines().zip(text.lines()).find(|(found, wanted)| found != wanted);
    assert!(
        found == text,
        "{} is out of date: run this test with INSTA_UPDATE=always, and read the change\n{difference:#?}",
        path.display(),
    );
}
