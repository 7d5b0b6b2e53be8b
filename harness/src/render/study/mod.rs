//! A study for its readers: on a terminal, as JSON and as a page for the board.

mod page;
mod sentences;

use serde::Serialize;
use serde_json::{Value, json};

use super::comparison::json::Line;
use super::folder::{Files, PAGE};
use super::report::Report;
use crate::output::{Table, to_json};
use crate::ranking::row::Row;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;
use crate::scenario::spread;
use crate::study::decision::Study;

pub(crate) const FILES: Files<Study> = &[
    ("study.json", |study, _| to_json(&study.document())),
    (PAGE, |study, _| study.page()),
    ("results.json", |study, _| to_json(&study.results)),
    ("results.csv", |study, _| Ok(study.results.table().to_csv())),
    ("studied.toml", |study, path| study.model.scenario.to_toml(Some(path), true)),
];

/// What `study` gives.
pub struct StudyReport {
    pub(crate) study: Study,
    /// Whether each site's verdict was asked for.
    pub(crate) by_site: bool,
}

impl Report for StudyReport {
    fn text(&self) -> String {
        let (study, best) = (&self.study, self.study.recommendation());
        let mut parts = vec![study.results.scope(), study.ranking().to_string()];
        parts.extend((self.by_site && !best.sites.is_empty()).then(|| best.verdicts()));
        parts.push(study.headline());
        parts.extend(study.findings().iter().map(|(title, text)| format!("{title}\n  {text}")));
        let caveats = study.caveats().into_iter().map(|caveat| format!("\n  - {caveat}"));
        parts.push(format!("Before you act on this{}", String::from_iter(caveats)));
        parts.join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        self.study.document()
    }

    fn table(&self) -> Option<Table> {
        let results = &self.study.results;
        Some(if self.by_site { results.table_of_sites() } else { results.table() })
    }

    fn printed_table(&self) -> Option<Table> {
        Some(self.study.ranking())
    }
}

impl Study {
    /// The form of `study.json`.
    fn document(&self) -> Value {
        let line = |row: &Row| {
            let mut line = json!(Line::new(&self.results, self.standings(), row));
            line["settings"] = self.deployment(row).into();
            line
        };
        let sites = self.model.scenario.sites();
        let parts = self.equivalent_cores.map(|cores| sites.iter().zip(spread(sites, cores)));
        let parts = parts.map(|parts| Vec::from_iter(parts.map(|(site, extra)| json!({ "name": site.name, "cores": site.cores, "extra_cores": extra }))));
        let brief = |row: &Row| json!({ "rank": row.rank(), "name": row.name(), "wait_s": row.estimate(Measure::Wait), "drops_jobs": row.drops_jobs });
        let validation = self.model.validation.as_ref();
        json!({
            "format": FORMAT,
            "decision": self.headline(),
            "recommendation": line(self.recommendation()),
            "deployable": self.deployable().map(line),
            "alone": line(self.alone()),
            "equivalent_cores": self.equivalent_cores,
            "equivalent_sites": parts,
            "losers": self.losers,
            "what_if": self.what_if,
            "assumptions": self.assumptions(),
            "model": {
                "calibrated": self.model.is_fitted,
                "assumed_terms": self.model.assumes_terms,
                "trust": validation.map(|found| found.trust),
                "in_sample": validation.map(|found| &found.all),
                "held_out": self.model.held_out,
            },
            "ranking": Vec::from_iter(self.standings().ranking().iter().map(brief)),
            "failures": self.results.failures(),
        })
    }
}
