//! A fit in words, and as a scenario file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::report::{Report, versioned};
use crate::Error;
use crate::output::{Cell, Table, percent};
use crate::scenario::spec::inline;
use crate::study::agreement::Figures;
use crate::study::calibration::{Calibration, FittedSite};

const PREAMBLE: &str = "\
# A Gridweave scenario whose sites `gridweave calibrate` has fitted to their recorded schedules.
#
# Beside each fitted key stands its evidence. Correct any that you know better. `unexplained` is no rule of
# the site, but the waiting that no rule was found for, and `compare` gives a range for what it may be.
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
        let keys = calibration.sites.iter().filter(|site| !site.fitted.is_empty()).map(keys);
        let errors = format!("{}\n\n{}{doubt}", calibration.errors(), calibration.verdict());
        Vec::from_iter(keys.chain([errors])).join("\n\n")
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
            .column("rank corr.", |site| {
                site.held_out.fitted.rank_correlation.map(|own| Cell::fixed(own, 2))
            })
            .column("unexplained", |site| {
                Cell::number(site.unexplained_share, percent(site.unexplained_share))
            })
            .column("what was fitted", |site| {
                let keys = site.fitted.keys().filter(|key| !key.starts_with("unexplained"));
                let keys = Vec::from_iter(keys.map(String::as_str)).join(", ");
                if keys.is_empty() { "nothing".into() } else { keys }
            })
            .finish()
    }

    fn verdict(&self) -> String {
        let unexplained = match self.unexplained_share {
            ..0.005 => String::new(),
            share => format!(
                "\nNo rule explains {} of the fitted model's wait, so each what-if of it is a range.",
                percent(share)
            ),
        };
        format!(
            "On the last quarter of each site's jobs, a fit that did not see them waits {}.\nUnfitted, the sites wait {}.{unexplained}",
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

/// Each fitted key with its evidence, and with its value if that is short.
fn keys(site: &FittedSite) -> String {
    let lines = site.fitted.iter().map(|(key, value)| {
        let value = if value.is_array() { String::new() } else { format!(" = {}", inline(value)) };
        format!("\n  {key}{value}: {}", site.evidence[key])
    });
    format!("Site {}{}", site.name, String::from_iter(lines))
}
