//! Results as text for a terminal.

use std::fmt;

use crate::output::{Cell, Table, plural, printable};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::runs::grid::design::Design;
use crate::scenario::ON_READING;

impl Results {
    /// What was compared, in a line: `default: 12 sites, 3,105 jobs, 17 combinations, 5 seeds`.
    pub(crate) fn scope(&self) -> String {
        let design = &self.design;
        let mut counts =
            self.placed_runs(|_| true).map(|(_, run)| run.metrics.jobs.submitted).peekable();
        let first = counts.peek().copied().unwrap_or(0);
        let about = if counts.all(|count| count == first) { "" } else { "about " };
        let input = if design.each_trace {
            let logs = design
                .variants
                .chunk_by(|a, b| a.swept.get(Design::TRACE) == b.swept.get(Design::TRACE));
            plural(logs.count(), "log")
        } else {
            format!("{}, {about}{}", plural(design.sites, "site"), plural(first as usize, "job"))
        };
        format!(
            "{}: {input}, {}, {}",
            printable(&self.provenance.scenario),
            plural(design.combinations().len(), "combination"),
            plural(design.seeds.len(), "seed"),
        )
    }

    /// What the marks in the rankings mean. One that has ties has the most to explain.
    pub(super) fn legend(&self) -> Option<String> {
        let with_ties = self.standings().iter().find(|standings| standings.tied_jobs() > 0);
        with_ties.or(self.standings().first()).map(Standings::legend)
    }

    /// The page's caveats, but for what was told as the input was read.
    pub(crate) fn caveats_in_a_list(&self) -> Option<String> {
        let caveats = self.caveats().into_iter().filter(|own| !own.starts_with(ON_READING));
        let list = String::from_iter(caveats.map(|caveat| format!("\n  - {caveat}")));
        (!list.is_empty()).then(|| format!("Before you act on this{list}"))
    }

    /// What each row would change, if the scenario was fitted.
    fn range_table(&self) -> Option<String> {
        let change = |share: f64| Cell::number(share, format!("{:+.0}%", 100.0 * share));
        let table = Table::of(Some(&self.ranges).filter(|all| !all.is_empty())?)
            .column_if(
                self.standings().len() > 1 || !self.standings()[0].swept.is_empty(),
                "with",
                |own| self.standings()[own.setting].setting(self.sweeps_load()),
            )
            .column("policies", |own| &own.name)
            .column("as a hold", |own| change(own.as_hold))
            .column("as queueing", |own| change(own.as_queueing))
            .column("expect", |own| {
                format!("{} to {}", change(own.range[0]), change(own.range[1]))
            });
        Some(format!(
            "The sites were fitted, so each change from today's mean wait is a range. It depends on what the \
             unexplained wait is:\n{}",
            table.finish()
        ))
    }

    /// The text for a terminal. The winner's sites are listed if `sites` is set or they are few.
    pub(super) fn text(&self, sites: bool) -> String {
        const ROOM: usize = 20;
        let mut parts = vec![self.scope()];
        for standings in self.standings() {
            if !standings.swept.is_empty() {
                parts.push(format!("With {}:", standings.setting(self.sweeps_load())));
            } else if self.sweeps_load() {
                parts.push(format!("At a load factor of {}:", standings.load_factor()));
            }
            parts.push(standings.short_table().to_string());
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
        parts.extend(self.legend().into_iter().chain(self.range_table()));
        if self.design.each_trace {
            parts.push(format!("{}:\n{}", self.title_of_logs(), self.table_of_settings()));
        }
        parts.join("\n\n")
    }
}

impl fmt::Display for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text(false))
    }
}
