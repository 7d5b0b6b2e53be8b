//! What a paper's experiments found: claims, tables, figures and notes.

use std::fmt;

use crate::Error;
use crate::output::Table;
use crate::plot::Chart;

/// The result of one paper's experiments.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    title: String,
    pub(crate) claims: Vec<Claim>,
    pub(crate) tables: Vec<(String, Table)>,
    /// Each figure's name and SVG.
    pub(crate) figures: Vec<(String, String)>,
    pub(crate) notes: Vec<String>,
}

/// One statement of a paper, beside what was measured.
#[derive(Debug)]
pub(crate) struct Claim {
    pub(crate) claim: String,
    pub(crate) paper: String,
    pub(crate) measured: String,
    pub(crate) holds: bool,
}

impl Findings {
    /// `title` cites the paper by author and title.
    pub(super) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Records a claim, what the paper reports for it, what we measured, and whether it holds.
    pub(super) fn claim(
        &mut self,
        claim: impl Into<String>,
        paper: impl Into<String>,
        measured: impl Into<String>,
        holds: bool,
    ) {
        let (claim, paper, measured) = (claim.into(), paper.into(), measured.into());
        self.claims.push(Claim { claim, paper, measured, holds });
    }

    pub(super) fn table(&mut self, title: impl Into<String>, table: Table) {
        self.tables.push((title.into(), table));
    }

    /// Adds a figure, which `--out` writes as `PAPER-NAME.svg`.
    pub(super) fn figure(&mut self, name: &str, chart: &impl Chart) -> Result<(), Error> {
        self.figures.push((name.to_owned(), chart.to_svg()?));
        Ok(())
    }

    /// Adds a paragraph that a reader needs, such as which parameter is a fit.
    pub(super) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}\n", self.title)?;
        for (title, table) in &self.tables {
            writeln!(formatter, "{title}\n{table}\n")?;
        }
        for Claim { claim, paper, measured, holds } in &self.claims {
            let verdict = if *holds { "holds" } else { "FAILS" };
            writeln!(formatter, "{verdict}  {claim}")?;
            writeln!(formatter, "         paper:    {paper}\n         measured: {measured}")?;
        }
        for note in &self.notes {
            writeln!(formatter, "\n{note}")?;
        }
        let held = self.claims.iter().filter(|claim| claim.holds).count();
        writeln!(formatter, "\n{held} of {} claims hold.", self.claims.len())
    }
}
