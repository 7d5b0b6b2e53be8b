//! A study for its readers: on a terminal, as JSON and as a page for the board.

mod page;
mod words;

use serde_json::{Value, json};

use super::json::Line;
use crate::ranking::row::Row;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;
use crate::scenario::spread;
use crate::study::decision::Study;

impl Study<'_> {
    pub(crate) fn screen(&self) -> String {
        let findings =
            self.findings().into_iter().map(|(title, text)| format!("{title}\n  {text}"));
        let caveats = self.caveats().into_iter().map(|caveat| format!("\n  - {caveat}"));
        let parts = [self.results.scope(), self.ranking().to_string(), self.headline()]
            .into_iter()
            .chain(findings);
        Vec::from_iter(
            parts.chain([format!("Before you act on this{}", String::from_iter(caveats))]),
        )
        .join("\n\n")
    }

    /// The form of `study.json`.
    pub(crate) fn document(&self) -> Value {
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
