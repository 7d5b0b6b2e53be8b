//! The pages: each is one file with its data, its styles, and the scripts that build it in a browser.

use minijinja::{Environment, context};
use serde_json::{Value, json};

use crate::Error;

/// The text of each named script in a folder. Each comes after those that it imports.
macro_rules! scripts {
    ($folder:literal: $($name:literal),+) => { &[$(include_str!(concat!($folder, "/", $name, ".js"))),+] };
}

const STYLES: [&str; 5] = [
    include_str!("styles/theme.css"),
    include_str!("styles/layout.css"),
    include_str!("styles/controls.css"),
    include_str!("styles/tables.css"),
    include_str!("styles/print.css"),
];

const CHARTS: &[&str] =
    scripts!("charts": "format", "marks", "axes", "xy", "bars", "matrix", "gantt", "chart");

const PARTS: &[&str] =
    scripts!("parts": "dom", "view", "controls", "saving", "frame", "figure", "table", "causes");

/// Which report a page shows.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    name: &'static str,
    scripts: &'static [&'static str],
}

pub(super) const COMPARISON: Kind = Kind {
    name: "comparison",
    scripts: scripts!("comparison": "rows", "measures", "ranking", "sweeps", "waits", "time", "sites", "main"),
};

pub(super) const STUDY: Kind = Kind {
    name: "study",
    scripts: scripts!("study": "options", "opening", "what-if", "sites", "site", "main"),
};

pub(super) const VALIDATION: Kind =
    Kind { name: "validation", scripts: scripts!("validation": "main") };

/// What a page is made from.
pub(super) struct Page<'a> {
    pub(super) kind: Kind,
    /// Its name.
    pub(super) scenario: &'a str,
    /// The line that repeats the report, if that is known.
    pub(super) command: &'a str,
    /// The answer and the terminal's text, for a reader without JavaScript.
    pub(super) headline: &'a str,
    pub(super) text: &'a str,
    /// What the scripts of its kind read.
    pub(super) data: Value,
}

impl Page<'_> {
    pub(super) fn render(self) -> Result<String, Error> {
        let Self { kind, scenario, command, headline, text, data } = self;
        let version = env!("CARGO_PKG_VERSION");
        let mut report = json!({"kind": kind.name, "scenario": scenario, "version": version, "command": command});
        report["data"] = data;
        let context = context! {
            kind => kind.name,
            scenario,
            version,
            command,
            headline,
            text,
            style => STYLES.concat(),
            script => bundle(&[CHARTS, PARTS, kind.scripts].concat()),
            // With no `<` in it, no name can end the script element that holds it.
            data => report.to_string().replace('<', r"\u003c"),
        };
        // The name's ending turns on the escaping of HTML.
        let page =
            Environment::new().render_named_str("a.html", include_str!("page.html"), context);
        page.map_err(|error| Error::failure(format!("cannot make the report: {error}")))
    }
}

/// Joins modules into one that imports nothing. So each import must be one line that renames nothing,
/// and no two modules may declare the same name.
fn bundle(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines());
    let own = lines.filter(|line| !line.starts_with("import "));
    own.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}
