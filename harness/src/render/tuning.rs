//! A search of parameters in words and as a table.

use serde::Serialize;
use serde_json::json;

use super::comparison::conclusion::spell;
use super::folder::Files;
use super::report::{Report, versioned};
use crate::output::{Cell, Table, plural, row, to_json};
use crate::runs::grid::design;
use crate::study::tuning::{Judgment, Tuning};

/// How many trials a terminal shows.
const SHOWN: usize = 10;

pub(crate) const FILES: Files<Tuning> = &[("tuning.json", |tuning, _| to_json(&tuning.document()))];

impl Report for Tuning {
    fn text(&self) -> String {
        let line = |name: &str, own: &Judgment| {
            let [value, start] =
                [own.value, own.start_value].map(|value| spell(self.rank_by, value));
            let (title, periods) = (self.rank_by.title(), plural(own.periods.len(), "period"));
            format!(
                "{name}: a {title} of {value} against {start} at the start, and better in {} of {periods}.",
                own.better_in
            )
        };
        format!(
            "{}, {} on the earlier periods:\n\n{}\n\n{}\n{}\n{}",
            self.policies,
            plural(self.trials.len(), "trial"),
            self.first_trials(SHOWN),
            line("Tuned on", &self.tuned_on),
            line("Held out", &self.held_out),
            self.verdict()
        )
    }

    fn document(&self) -> impl Serialize {
        versioned(json!({ "verdict": self.verdict() }), self)
    }

    fn table(&self) -> Option<Table> {
        Some(self.first_trials(usize::MAX))
    }
}

impl Tuning {
    /// Whether to adopt the best values, going by the periods that were held out.
    fn verdict(&self) -> String {
        let Judgment { difference, undone, start_undone, .. } = &self.held_out;
        let advice = if self.best == self.trials[0].parameters {
            return "No value that was tried beats the starting ones: keep them.".into();
        } else if self.held_out.periods.is_empty() {
            "cannot be judged, as the later periods have no jobs"
        } else if undone > start_undone {
            "leave more jobs undone in the later periods: keep the starting ones"
        } else if difference.mean >= 0.0 {
            "do no better in the later periods: keep the starting ones"
        } else if difference.margin.is_none() || difference.high() >= 0.0 {
            "do better in the later periods too, but by no more than chance could explain"
        } else {
            "do clearly better in the later periods too"
        };
        format!("The best values, {}, {advice}.", design::spell(&self.best))
    }

    /// The best first, on the periods that were tuned on.
    fn first_trials(&self, count: usize) -> Table {
        let mut table = Table::new(
            self.best.keys().map(String::as_str).chain([self.rank_by.heading(), "undone"]),
        );
        let mut trials = Vec::from_iter(&self.trials);
        trials.sort_by(|a, b| a.value.total_cmp(&b.value));
        for trial in trials.into_iter().take(count) {
            let values = trial.parameters.values().map(Cell::json);
            table.push(values.chain(row![Cell::fixed(trial.value, 2), trial.undone]).collect());
        }
        table
    }
}
