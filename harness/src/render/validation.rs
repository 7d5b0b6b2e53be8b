//! A validation in words, in tables and as a page.

use serde::Serialize;
use serde_json::json;

use super::folder::{Files, PAGE};
use super::html::{self, Page};
use super::report::{Report, versioned};
use crate::Error;
use crate::output::{self, Cell, Table, plural, row};
use crate::study::validation::{FACTORS, Figures, Group, Trust, Validation};

/// How many groups a terminal shows.
const SHOWN: usize = 16;

/// A validation, and the name of its scenario.
type Named = (Validation, String);

pub(crate) const FILES: Files<Named> = &[
    ("validation.json", |(validation, _), _| output::to_json(&validation.document())),
    (PAGE, |(validation, scenario), _| validation.page(scenario)),
];

impl Figures {
    /// `3.9 h against a recorded 8.1 h, which is 2.09 times too short`.
    pub(super) fn in_words(self) -> String {
        let [simulated, recorded] = [self.simulated_wait_s, self.recorded_wait_s]
            .map(|wait| output::duration(wait.unwrap_or(0.0)));
        let way = if self.ratio < 1.0 { "short" } else { "long" };
        match self.factor() {
            ..1.02 => format!("{simulated} against a recorded {recorded}"),
            factor => format!(
                "{simulated} against a recorded {recorded}, which is {} times too {way}",
                Cell::fixed(factor, 2)
            ),
        }
    }
}

impl Report for Validation {
    /// The verdict comes last, where a terminal shows it.
    fn text(&self) -> String {
        let part = |(kind, groups): (&str, &[Group])| {
            let shown = table(kind, &groups[..groups.len().min(SHOWN)]);
            match groups.len().saturating_sub(SHOWN) {
                0 => shown.to_string(),
                more => format!("{shown}\nand {more} more, which --out DIR and --format csv show"),
            }
        };
        Vec::from_iter(self.parts().map(part).chain([self.verdict().join("\n")])).join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        versioned(json!({ "verdict": self.verdict().join(" ") }), self)
    }

    /// A row for every group.
    fn table(&self) -> Option<Table> {
        let mut table = Table::new([
            "by",
            "name",
            "jobs",
            "recorded_wait_s",
            "simulated_wait_s",
            "job_error",
            "rank_correlation",
        ]);
        for (kind, groups) in
            [("all", std::slice::from_ref(&self.all))].into_iter().chain(self.parts())
        {
            groups.iter().for_each(|group| table.push([row![kind], cells(group)].concat()));
        }
        Some(table)
    }
}

impl Validation {
    /// How far to trust the model, and why, in sentences.
    fn verdict(&self) -> Vec<String> {
        let all = self.all.sums;
        let first = match self.trust {
            Trust::Good => "The model is close to the log: trust its mean waits.",
            Trust::Fair => {
                "The model is roughly right: trust large differences between policies, but not small ones, nor the waits of single users."
            }
            Trust::Poor => "The model is far from the log: do not act on its waits.",
        };
        let mut sentences = vec![first.to_owned(), format!("Its mean wait is {}.", all.in_words())];
        sentences.extend(all.job_error.map(|error| {
            format!("A job's wait is off by {}% of the mean.", Cell::fixed(100.0 * error, 0))
        }));
        let off = self.sites.iter().filter(|site| site.sums.factor() > FACTORS[1]).count();
        if self.sites.len() > 1 && off > 0 {
            sentences.push(format!(
                "The mean is off by more than a factor of two at {off} of {}.",
                plural(self.sites.len(), "site")
            ));
        }
        if self.jobs_not_run > 0 {
            sentences.push(format!(
                "It cannot run {} that really ran.",
                plural(self.jobs_not_run as usize, "job")
            ));
        }
        if all.factor() > FACTORS[0] {
            sentences.push("Give each cluster's own files with --cluster, or fit the sites with `gridweave calibrate`.".into());
        }
        sentences
    }

    /// Those that have any groups.
    fn parts(&self) -> impl Iterator<Item = (&'static str, &[Group])> {
        let groups = [&self.sites[..], &self.widths, &self.users, &self.weeks];
        ["site", "width", "user", "week"].into_iter().zip(groups).filter(|part| !part.1.is_empty())
    }

    fn page(&self, scenario: &str) -> Result<String, Error> {
        let sentences = self.verdict();
        let data = json!({"sentences": sentences, "validation": self.document()});
        let (headline, text) = (&sentences[0], &self.text());
        Page { kind: html::VALIDATION, scenario, command: "", headline, text, data }.render()
    }
}

fn cells(Group { name, sums, rank_correlation }: &Group) -> Vec<Cell> {
    row![
        name,
        sums.jobs,
        sums.recorded_wait_s.map(Cell::duration),
        sums.simulated_wait_s.map(Cell::duration),
        sums.job_error
            .map(|error| Cell::number(error, format!("{}%", Cell::fixed(100.0 * error, 0)))),
        rank_correlation.map(|correlation| Cell::fixed(correlation, 2)),
    ]
}

pub(super) fn table(kind: &str, groups: &[Group]) -> Table {
    let mut table =
        Table::new([kind, "jobs", "recorded wait", "simulated wait", "job error", "rank corr."]);
    groups.iter().for_each(|group| table.push(cells(group)));
    table
}
