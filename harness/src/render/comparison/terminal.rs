//! Results as text for a terminal.

use std::fmt;

use crate::output::{plural, printable};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::runs::grid::design::Design;
use crate::scenario::measure::Measure;

impl Results {
    /// What was compared, in a line: `default: 12 sites, 3,105 jobs, 17 combinations, 5 seeds`.
    pub(crate) fn scope(&self) -> String {
        let Design { sites, entries, seeds, .. } = &self.design;
        let mut counts =
            self.placed_runs(|_| true).map(|(_, run)| run.metrics.jobs.submitted).peekable();
        let first = counts.peek().copied().unwrap_or(0);
        let about = if counts.all(|count| count == first) { "" } else { "about " };
        format!(
            "{}: {}, {about}{}, {}, {}",
            printable(&self.provenance.scenario),
            plural(*sites, "site"),
            plural(first as usize, "job"),
            plural(entries.len() - self.design.first_combination(), "combination"),
            plural(seeds.len(), "seed"),
        )
    }

    pub(super) fn sweeps_load(&self) -> bool {
        self.design.load_factors().len() > 1
    }

    /// The text for a terminal. The winner's sites are listed if `sites` is set or they are few.
    pub(super) fn text(&self, sites: bool) -> String {
        const COLUMNS: [Measure; 6] = {
            use Measure::*;
            [Wait, P99, Cost, SiteLoss, Messages, Undone]
        };
        const ROOM: usize = 20;
        let mut parts = vec![self.scope()];
        for standings in self.standings() {
            if !standings.swept.is_empty() {
                parts.push(format!("With {}:", standings.setting(self.sweeps_load())));
            } else if self.sweeps_load() {
                parts.push(format!("At a load factor of {}:", standings.load_factor()));
            }
            parts.push(standings.table(&COLUMNS).to_string());
            let periods = standings.period_table();
            parts.extend(periods.map(|table| format!("{}:\n{table}", standings.period_title())));
            let sentences = std::iter::once(standings.conclusion()).chain(standings.remarks());
            parts.push(sentences.collect::<Vec<_>>().join("\n"));
            if let Some(best) = standings.ranking().first().filter(|best| !best.sites.is_empty()) {
                let lines = self.standings().len() * (standings.ranking().len() + best.sites.len());
                if sites || best.sites.len() > 1 && lines <= ROOM {
                    parts.push(best.verdicts());
                }
            }
        }
        parts.extend(self.standings().first().map(Standings::legend));
        parts.join("\n\n")
    }
}

impl fmt::Display for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}
