//! Where a scenario's text comes from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::top::Spec;
use crate::Error;
use crate::input::{Document, did_you_mean, quoted};

macro_rules! built_in {
    ($($name:literal),*) => {
        /// The names of the scenarios that ship with the harness.
        pub const BUILT_IN: &[&str] = &[$($name),*];
        const TEXTS: &[&str] = &[$(include_str!(concat!("../../../scenarios/", $name, ".toml"))),*];
    };
}

built_in!(
    "default",
    "balanced",
    "hot-spot",
    "follow-the-sun",
    "lock-heavy",
    "priced",
    "dishonest",
    "crashes",
    "arbiter-down",
    "all-five"
);

/// The text of the built-in scenario of that name.
pub(crate) fn built_in_text(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().position(|&known| known == name).map(|index| TEXTS[index])
}

/// A scenario's text, parsed.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub(crate) document: Arc<Document>,
    /// The file that it was read from.
    pub(crate) file: Option<PathBuf>,
}

impl Origin {
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self { document: Document::parse(name, text)?.into(), file: None })
    }

    /// Reads a file, or else takes the built-in scenario of that name.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let name = path.to_string_lossy();
        if let Some(text) = built_in_text(&name).filter(|_| !path.is_file()) {
            return Self::parse(&name, text);
        }
        if !path.exists() && name != "-" && !name.contains(['.', '/', '\\']) {
            let (name, advice) = (quoted(&name), did_you_mean(&name, BUILT_IN));
            return Err(Error::input(format!(
                "{name} is no file and no built-in scenario: {advice}"
            )));
        }
        let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        match Document::read(path) {
            Ok(document) => Ok(Self { document: document.into(), file: Some(path.to_owned()) }),
            Err(error) if is_toml || !path.is_file() => Err(error),
            Err(error) => {
                Err(Error::input(format!("{error}\nIf it is a log, pass it with `--trace`.")))
            }
        }
    }

    /// The default scenario, whatever files there are.
    pub(crate) fn default_scenario() -> Result<Self, Error> {
        Self::parse(BUILT_IN[0], TEXTS[0])
    }

    pub(crate) fn spec(&self) -> Result<Spec, Error> {
        Spec::read(&self.document, self.document.value(), self.folder())
    }

    /// What the paths of logs are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }
}
