//! What a paper's experiments found: claims, tables, figures and notes.

use std::fmt;

use super::settings::Settings;
use crate::Error;
use crate::output::Table;
use crate::plot::{self, Chart};

/// The result of one paper's experiments.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// The paper, by author and title.
    title: String,
    /// Whether the experiments were cut short, so that no verdict is final.
    pub(crate) is_quick: bool,
    pub(crate) claims: Vec<Claim>,
    pub(crate) tables: Vec<(String, Table)>,
    /// Each figure's name and SVG.
    pub(crate) figures: Vec<(String, String)>,
    pub(crate) notes: Vec<String>,
}

/// One statement, beside what was measured.
#[derive(Debug)]
pub(crate) struct Claim {
    pub(crate) claim: String,
    pub(crate) source: Source,
    pub(crate) paper: String,
    pub(crate) measured: String,
    pub(crate) holds: bool,
    /// What we chose so that the measure would match the paper's figure.
    pub(crate) fit: Option<String>,
}

/// Who makes a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Paper,
    Ours,
}

impl Source {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::Ours => "ours",
        }
    }
}

impl Claim {
    /// Says that `parameter`, if there is one, was fitted to the very figure that this claim tests.
    pub(super) fn fitted(&mut self, parameter: Option<impl Into<String>>) {
        self.fit = parameter.map(Into::into);
    }
}

/// The last words of a quick run.
const QUICK_WARNING: &str = "This was a quick run, on smaller worlds and fewer seeds. \
    Some of its verdicts differ from those of the full run, so quote none of them.";

impl Findings {
    /// `title` cites the paper by author and title.
    pub(super) fn new(title: impl Into<String>, settings: &Settings) -> Self {
        Self { title: title.into(), is_quick: settings.quick, ..Self::default() }
    }

    /// Records a claim of the paper, what it reports for it, what we measured, and whether it holds.
    pub(super) fn claim(
        &mut self,
        claim: impl Into<String>,
        paper: impl Into<String>,
        measured: impl Into<String>,
        holds: bool,
    ) -> &mut Claim {
        let (claim, paper, measured) = (claim.into(), paper.into(), measured.into());
        self.claims.push(Claim { claim, source: Source::Paper, paper, measured, holds, fit: None });
        self.claims.last_mut().expect("one was just added")
    }

    /// Like [`claim`](Self::claim), for one that the paper does not make.
    pub(super) fn our_claim(
        &mut self,
        claim: impl Into<String>,
        paper: impl Into<String>,
        measured: impl Into<String>,
        holds: bool,
    ) {
        self.claim(claim, paper, measured, holds).source = Source::Ours;
    }

    pub(super) fn table(&mut self, title: impl Into<String>, table: Table) {
        self.tables.push((title.into(), table));
    }

    /// Adds a figure, which `--out` writes as `PAPER-NAME.svg`.
    pub(super) fn figure(&mut self, name: &str, chart: &impl Chart) -> Result<(), Error> {
        self.panels(name, &[chart])
    }

    /// Adds a figure of several charts, one above the other.
    pub(super) fn panels(&mut self, name: &str, charts: &[&dyn Chart]) -> Result<(), Error> {
        let run = if self.is_quick { "A quick run of Gridweave" } else { "Measured by Gridweave" };
        let svg = plot::figure(charts, &format!("{run}, after {}", self.title))?;
        self.figures.push((name.to_owned(), svg));
        Ok(())
    }

    /// Adds a paragraph that a reader needs, such as which parameter is a fit.
    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn of(&self, source: Source) -> impl Iterator<Item = &Claim> + Clone {
        self.claims.iter().filter(move |claim| claim.source == source)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { claim, paper, measured, holds, fit, .. } = self;
        writeln!(formatter, "{}  {claim}", if *holds { "holds" } else { "FAILS" })?;
        writeln!(formatter, "         paper:    {paper}\n         measured: {measured}")?;
        fit.iter().try_for_each(|fit| writeln!(formatter, "         fitted:   {fit}"))
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quick = if self.is_quick { " (a quick run)" } else { "" };
        writeln!(formatter, "{}{quick}\n", self.title)?;
        for (title, table) in &self.tables {
            writeln!(formatter, "{title}\n{table}\n")?;
        }
        for (heading, source) in [("The paper's claims", Source::Paper), ("Ours", Source::Ours)] {
            writeln!(formatter, "{heading}")?;
            self.of(source).try_for_each(|claim| write!(formatter, "{claim}"))?;
            writeln!(formatter)?;
        }
        for note in &self.notes {
            writeln!(formatter, "{note}\n")?;
        }
        let held = |source| self.of(source).filter(|claim| claim.holds);
        let [papers, ours] = [Source::Paper, Source::Ours]
            .map(|source| format!("{} of {}", held(source).count(), self.of(source).count()));
        let fits = match held(Source::Paper).filter(|claim| claim.fit.is_some()).count() {
            0 => String::new(),
            count => format!(", {count} of them by a fit"),
        };
        writeln!(formatter, "Of the paper's claims {papers} hold{fits}. Of ours {ours} hold.")?;
        if self.is_quick {
            writeln!(formatter, "{QUICK_WARNING}")?;
        }
        Ok(())
    }
}
