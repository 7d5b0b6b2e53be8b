//! A fit in words, and as a scenario file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::report::{Report, versioned};
use crate::Error;
use crate::output::{Cell, Table, plural};
use crate::study::calibration::Calibration;
use crate::study::validation::Figures;

const PREAMBLE: &str = "\
# A Gridweave scenario whose sites `gridweave calibrate` has fitted to their recorded waits.
#
# The keys describe a model that waits as the log does. They need not be the sites' real settings.
# `speed` is the share of the cores' time that jobs could use. An outage with `every` stands for
# those that are still to come, and the others were found in the log. `hold` is the waiting that
# nothing else explains, and no sharing shortens it.
#
";

/// What `calibrate` gives.
pub(crate) struct CalibrationReport {
    pub(crate) calibration: Calibration,
    /// Where the fitted scenario is written.
    pub(crate) file: Option<PathBuf>,
}

impl Report for CalibrationReport {
    fn text(&self) -> String {
        let (calibration, held_out) = (&self.calibration, self.calibration.held_out);
        let is_in_vain = held_out.fitted.factor() > held_out.unfitted.factor();
        let doubt = if is_in_vain {
            "\nThe sites' waits changed over the log, so the fit may not hold later either."
        } else {
            ""
        };
        format!("{}\n\n{}{doubt}", calibration.errors(), calibration.verdict())
    }

    fn document(&self) -> impl Serialize {
        versioned(json!({ "file": self.file }), &self.calibration)
    }

    fn table(&self) -> Option<Table> {
        Some(self.calibration.errors())
    }
}

impl Calibration {
    /// Each site's errors on the jobs that were held out.
    fn errors(&self) -> Table {
        let wait = |figures: Figures| figures.simulated_wait_s.map(Cell::duration);
        Table::of(&self.sites)
            .column("site", |site| &site.name)
            .column("jobs held out", |site| site.held_out.fitted.jobs)
            .column("recorded wait", |site| {
                site.held_out.fitted.recorded_wait_s.map(Cell::duration)
            })
            .column("unfitted", |site| wait(site.held_out.unfitted))
            .column("fitted", |site| wait(site.held_out.fitted))
            .column("job error", |site| site.held_out.fitted.job_error.map(Cell::percent))
            .column("what was fitted", |site| describe(&site.fitted))
            .finish()
    }

    fn verdict(&self) -> String {
        format!(
            "On the last quarter of each site's jobs, a fit that did not see them waits {}.\nUnfitted, the sites wait {}.",
            self.held_out.fitted.in_words(),
            self.held_out.unfitted.in_words()
        )
    }

    /// The scenario, for a file at `place`.
    pub(crate) fn to_toml(&self, place: &Path) -> Result<String, Error> {
        let verdict = self.verdict().replace('\n', "\n# ");
        Ok(format!("{PREAMBLE}# {verdict}\n\n{}", self.scenario.to_toml(Some(place), false)?))
    }
}

fn describe(keys: &Map<String, Value>) -> String {
    let phrase = |(key, value): (&String, &Value)| match &**key {
        "speed" => format!("speed {value}"),
        "per_user" => {
            let limits = ["cores", "jobs"]
                .into_iter()
                .filter_map(|unit| Some(format!("{} {unit}", value.get(unit)?)));
            format!("{} a user", Vec::from_iter(limits).join(" and "))
        }
        "priority" => "priority weights".into(),
        "hold" => {
            format!("a hold of {:.0}% of the jobs", 100.0 * value["share"].as_f64().unwrap_or(0.0))
        }
        "queue" if value == "fcfs" => "no backfilling".into(),
        "passes" => format!("backfill depth {}", value["bf_max_job_test"]),
        "outage" => {
            let outages = value.as_array().into_iter().flatten();
            plural(outages.filter(|outage| outage["every"].is_null()).count(), "outage")
        }
        _ => String::new(),
    };
    let phrases = Vec::from_iter(keys.iter().map(phrase).filter(|phrase| !phrase.is_empty()));
    if phrases.is_empty() { "nothing".into() } else { phrases.join(", ") }
}
