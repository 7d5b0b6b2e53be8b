//! A study for its readers: on a terminal, as JSON, as a page for the board, and as a scenario for each option.

mod assumptions;
mod document;
mod scenarios;
mod sentences;
mod tables;
mod whole;

use serde::Serialize;

pub(crate) use self::whole::StudyReport;
use super::folder::{Files, PAGE};
use super::html::{self, Page};
use super::report::Report;
use crate::Error;
use crate::output::{Table, to_json};

pub(crate) const FILES: Files<StudyReport> = &[
    ("study.json", |report, _| to_json(&report.json())),
    (PAGE, |report, _| page(report)),
    ("results.json", |report, _| to_json(report.results())),
    ("results.csv", |report, _| Ok(report.results().table().to_csv())),
    ("studied.toml", |report, path| {
        report.study.studied.scenario.spec_with_parameters()?.to_toml(Some(path))
    }),
];

fn page(report: &StudyReport) -> Result<String, Error> {
    let provenance = &report.results().provenance;
    let (scenario, command) = (&provenance.scenario, &provenance.command);
    let (headline, text) = (&report.study.headline(), &report.text());
    Page { kind: html::STUDY, scenario, command, headline, text, data: report.json() }.render()
}

impl Report for StudyReport {
    fn text(&self) -> String {
        let study = &self.study;
        let bullets = |title: String, lines: &[String]| {
            lines.iter().fold(title, |text, line| format!("{text}\n  - {line}"))
        };
        let filters = study.filters();
        let filters = (!filters.is_empty()).then(|| format!("\nFilters: {}.", filters.join("; ")));
        let mut parts = vec![
            study.scope() + &filters.unwrap_or_default(),
            study.table_of_options().to_string(),
        ];
        parts.extend(self.by_site.then(|| {
            format!("Each site under {}:\n{}", study.chosen().option.name, study.table_of_sites())
        }));
        parts.push(study.headline());
        parts.push(bullets(
            format!("Evidence: {}", study.evidence.strength.word()),
            &study.evidence.reasons,
        ));
        parts.extend(study.findings().iter().map(|own| format!("{}\n  {}", own.title, own.text)));
        parts.push(bullets("Before you act on this".into(), &study.caveats()));
        parts.join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        self.json()
    }

    fn table(&self) -> Option<Table> {
        Some(if self.by_site { self.results().table_of_sites() } else { self.results().table() })
    }

    fn printed_table(&self) -> Option<Table> {
        Some(self.study.table_of_options())
    }
}
