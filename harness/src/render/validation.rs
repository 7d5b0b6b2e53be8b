//! A validation in words, in tables and as a page.

use serde::Serialize;
use serde_json::json;

use super::causes;
use super::folder::{Files, PAGE};
use super::html::{self, Page};
use super::report::{Report, versioned};
use crate::Error;
use crate::output::{self, Cell, Table, percent, row};
use crate::study::promise::Promise;
use crate::study::validation::{Group, Validation};
use crate::study::verdict::{Trust, Verdict};

/// How many groups a terminal shows.
const SHOWN: usize = 16;

/// A validation, and the name of its scenario.
type Named = (Validation, String);

pub(crate) const FILES: Files<Named> = &[
    ("validation.json", |(validation, _), _| output::to_json(&validation.document())),
    (PAGE, |(validation, scenario), _| validation.page(scenario)),
];

impl Report for Validation {
    /// A size that the log contradicts comes first, and the verdict last, where a terminal shows it.
    fn text(&self) -> String {
        let part = |(kind, groups): (&str, Vec<&Group>)| {
            let shown = table(kind, groups.iter().copied().take(SHOWN));
            match groups.len().saturating_sub(SHOWN) {
                0 => shown.to_string(),
                more => format!("{shown}\nand {more} more, which --out DIR and --format csv show"),
            }
        };
        let sizes = self.verdict.reasons[..self.verdict.wrong_sizes].iter().cloned();
        let causes = format!(
            "Why jobs waited in the replay: {}\nWhy they waited in the log: {}{}",
            causes::in_words(&self.replayed.all),
            causes::in_words(&self.recorded.all),
            causes::tables(&self.recorded)
        );
        let parts =
            sizes.chain(self.parts().map(part)).chain([causes, self.sentences().join("\n")]);
        Vec::from_iter(parts).join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        let sentences = self.sentences();
        let head = json!({
            "verdict": sentences.join(" "),
            "sentences": sentences,
            "unexplained_share": self.all.unexplained_share,
        });
        versioned(head, self)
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
            "unexplained_share",
        ]);
        for (kind, groups) in [("all", vec![&self.all])].into_iter().chain(self.parts()) {
            groups.into_iter().for_each(|group| table.push([row![kind], cells(group)].concat()));
        }
        Some(table)
    }
}

impl Validation {
    /// How far to trust the model, and why. Only a promise and a size that the log contradicts are said before that.
    fn sentences(&self) -> Vec<String> {
        let (Verdict { trust, reasons, wrong_sizes, .. }, all) = (&self.verdict, self.all.sums);
        let headline = match trust {
            Trust::Good => "The model is close to the log: trust its mean waits.",
            Trust::Fair => {
                "The model is roughly right: trust large differences between policies, but not small ones, nor the waits of single users."
            }
            Trust::Poor => "The model is far from the log: do not act on its waits.",
        };
        let mut sentences = reasons.clone();
        sentences.insert(*wrong_sizes, headline.into());
        if !reasons.iter().any(|reason| reason.contains(&all.in_words())) {
            sentences.push(format!("Its mean wait is {}.", all.in_words()));
        }
        if *trust != Trust::Good && self.all.sums.factor() > 1.1 {
            sentences.push("Give each cluster's own files with `--cluster`, or fit the sites with `gridweave calibrate`.".into());
        }
        self.promise.iter().flat_map(Promise::sentences).chain(sentences).collect()
    }

    /// Those that have any groups.
    fn parts(&self) -> impl Iterator<Item = (&'static str, Vec<&Group>)> {
        let sites = self.sites.iter().map(|site| &site.group).collect();
        let others = [&self.widths, &self.users, &self.weeks].map(Vec::from_iter);
        let kinds = ["site", "width", "user", "week"].into_iter();
        kinds.zip([sites].into_iter().chain(others)).filter(|part| !part.1.is_empty())
    }

    fn page(&self, scenario: &str) -> Result<String, Error> {
        let sentences = self.sentences();
        let data = json!({"sentences": sentences, "validation": self.document()});
        let (headline, text) = (&sentences[0], &self.text());
        Page { kind: html::VALIDATION, scenario, command: "", headline, text, data }.render()
    }
}

fn cells(Group { name, sums, unexplained_share }: &Group) -> Vec<Cell> {
    let share = |share: f64| Cell::number(share, percent(share));
    row![
        name,
        sums.jobs,
        sums.recorded_wait_s.map(Cell::duration),
        sums.simulated_wait_s.map(Cell::duration),
        sums.job_error.map(share),
        sums.rank_correlation.map(|correlation| Cell::fixed(correlation, 2)),
        unexplained_share.map(share),
    ]
}

pub(super) fn table<'a>(kind: &str, groups: impl IntoIterator<Item = &'a Group>) -> Table {
    let mut table = Table::new([
        kind,
        "jobs",
        "recorded wait",
        "simulated wait",
        "job error",
        "rank corr.",
        "unexplained",
    ]);
    groups.into_iter().for_each(|group| table.push(cells(group)));
    table
}
