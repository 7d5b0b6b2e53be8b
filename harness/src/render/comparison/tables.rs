//! The ranking and the sites as tables for a terminal.

use super::conclusion::{TENFOLD, signed, span};
use crate::output::{Cell, Table, row};
use crate::ranking::periods;
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::runs::grid::design::spell;
use crate::runs::run::Draws;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

impl Standings {
    /// A line for each of [`rows`](Self::rows): the measure that ranks, then the `others`.
    fn table(&self, others: &[Measure]) -> Table {
        let at_home =
            |row: &Row| Cell::fixed(row.at_home(self.measure).mean, self.ranked_decimals());
        let gain = |row: &Row| {
            let share = self.share_of_omniscient(row).filter(|_| row.rank().is_some());
            share.map(|share| Cell::number(share, format!("{:.0}%", 100.0 * share)))
        };
        let mut table = Table::of(self.rows())
            .column("rank", rank)
            .column("policies", |row| self.label(row))
            .column(self.measure.heading(), |row| self.ranked_figure(row))
            .column(&self.versus_heading(), |row| self.versus(row))
            .column_if(self.shows_gain(), "of gain", gain)
            .column_if(self.has_extra_jobs(), "same jobs", at_home);
        for &other in others {
            if other != self.measure && self.rows().any(|row| row.mean(other) != 0.0) {
                let decimals = self.decimals(other);
                table = table.column(other.heading(), |row| Cell::fixed(row.mean(other), decimals));
            }
        }
        table
            .column_if(!self.is_one_machine, "front", |row| if row.front { "*" } else { "" })
            .finish()
    }

    /// The ranking, as narrow as a terminal or a paper needs it.
    pub(super) fn short_table(&self) -> Table {
        use Measure::*;
        match self.is_one_machine {
            true => self.table(&[Wait, P99, Slowdown, Utilization, Undone]),
            false => self.table(&[Wait, P99, Cost, SiteLoss, Messages, Undone]),
        }
    }

    pub(super) fn ranked_figure(&self, row: &Row) -> Cell {
        Cell::estimate(drawn(row.estimate(self.measure), [row]), self.ranked_decimals())
    }

    /// A replay with one seed is shown closely enough to check against a peer's.
    fn ranked_decimals(&self) -> usize {
        if self.seeds == 1 { 2 } else { 0 }.max(self.decimals(self.measure))
    }

    /// Whether it ranks by mean wait, and the terms leave a clear cut in that to be had.
    fn shows_gain(&self) -> bool {
        self.measure == Measure::Wait
            && self.rows().any(|row| self.share_of_omniscient(row).is_some())
    }

    /// Whether some row's figure is over jobs that going alone does not run.
    pub(super) fn has_extra_jobs(&self) -> bool {
        self.ranking().iter().any(|row| row.extra.completed > 0.0)
            && periods::measure_for(self.measure) == self.measure
    }

    fn versus_heading(&self) -> String {
        match self.baseline() {
            Some(baseline) if baseline.rank().is_none() => format!("vs {}", self.label(baseline)),
            _ => "vs baseline".into(),
        }
    }

    /// How each combination fared over the periods, if there are any.
    pub(crate) fn period_table(&self) -> Option<Table> {
        let counted = self.ranking().first()?.over_periods.as_ref()?.counted;
        let versus = self.versus_heading();
        let mut table =
            Table::new(["policies", "first in", "better in", &versus, "95% interval", "by period"]);
        for row in self.ranking() {
            let over = row.over_periods.as_ref()?;
            let share = |count: usize| Cell::number(count as f64, format!("{count} of {counted}"));
            let ends = |ends: [f64; 2]| Cell::number(ends[1], span(ends));
            table.push(row![
                row.name(),
                share(over.won),
                share(over.better),
                over.change.map(|change| Cell::number(change.mean, signed(change.mean))),
                over.change.and_then(|change| change.interval).map(ends),
                over.change.map(|change| ends(change.range)),
            ]);
        }
        Some(table)
    }

    /// What the table of periods shows.
    pub(crate) fn period_title(&self) -> String {
        format!("The {} over the periods", periods::measure_for(self.measure).title())
    }

    /// What tells it from the comparison's other rankings.
    pub(crate) fn setting(&self, with_load: bool) -> String {
        let load = with_load.then(|| format!("load={}", self.load_factor()));
        let keys = Some(spell(&self.swept)).filter(|keys| !keys.is_empty());
        keys.into_iter().chain(load).collect::<Vec<_>>().join(", ")
    }

    /// What ± means here, or why there is none.
    pub(super) fn about_intervals(&self) -> &'static str {
        let once = self.rows().filter(|row| row.draws == Draws::Nothing).count();
        match self.seeds {
            _ if self.tied_jobs() > 0 && once > 0 => {
                "A figure without ± is that of one order of the log's tied jobs, and is not exact."
            }
            _ if once == self.rows().count() => {
                "Nothing draws from the seed, so each row was run only once and has no interval."
            }
            1 => "One seed gives no intervals; --seeds N does.",
            _ if once > 0 => {
                "± is a 95% interval over the seeds, and = a tie. A row without one was run only \
                 once, as nothing in it draws from the seed."
            }
            _ => "± is a 95% interval over the seeds, and = a tie.",
        }
    }

    /// What the table's marks mean.
    pub(crate) fn legend(&self) -> String {
        let mut text = self.about_intervals().to_owned();
        if !self.is_one_machine {
            text += " * is the Pareto front of wait, cost, a site's loss and messages.";
        }
        if self.shows_gain() {
            text += " `of gain` is the share of the cut from alone to omniscient, which keeps the terms and sees every queue at no cost.";
        }
        if self.has_extra_jobs() {
            text += " `same jobs` leaves out the jobs that their home cannot run.";
        }
        if let Some(baseline) = self.baseline().filter(|baseline| baseline.rank().is_some()) {
            text += &format!(" The baseline is {}.", baseline.name());
        }
        text
    }

    /// Enough for about three digits in the column's median.
    fn decimals(&self, measure: Measure) -> usize {
        let mut values: Vec<_> =
            self.rows().map(|row| row.mean(measure)).filter(|&v| v > 0.0).collect();
        values.sort_by(f64::total_cmp);
        match (measure, values.get(values.len() / 2)) {
            (Measure::Utilization, _) => 3,
            (Measure::Undone | Measure::DeadlineMisses, _) => usize::from(self.seeds > 1),
            (_, Some(..10.0)) => 2,
            (_, Some(..100.0)) => 1,
            _ => 0,
        }
    }

    fn versus(&self, row: &Row) -> Cell {
        let Some(difference) = self.difference(row) else { return Cell::empty() };
        let (shown, decimals, unit) = match self.relative_difference(row) {
            Some(share) => (share.scaled(100.0), 1, "%"),
            None => (difference, self.decimals(self.measure), ""),
        };
        let shown = drawn(shown, [row].into_iter().chain(self.baseline()));
        let sign = if shown.mean > 0.0 { "+" } else { "" };
        let text = match difference.contains(0.0) {
            _ if self.baseline().is_some_and(|baseline| baseline.entry == row.entry) => "-".into(),
            true => "tie".into(),
            false if unit == "%" && shown.mean >= 100.0 * TENFOLD => signed(shown.mean / 100.0),
            false => format!("{sign}{}{unit}", Cell::estimate(shown, decimals)),
        };
        Cell::number(difference.mean, text)
    }
}

/// Without its interval if all these rows were run only once.
fn drawn<'r>(estimate: Estimate, rows: impl IntoIterator<Item = &'r Row>) -> Estimate {
    let is_drawn = rows.into_iter().any(|row| row.draws != Draws::Nothing);
    Estimate { margin: estimate.margin.filter(|_| is_drawn), ..estimate }
}

fn rank(row: &Row) -> Cell {
    let mark = if row.tied { "=" } else { "" };
    row.rank().map_or_else(Cell::empty, |rank| Cell::number(rank as f64, format!("{mark}{rank}")))
}

impl Row {
    /// How each site fares, as a table under its title.
    pub(crate) fn verdicts(&self) -> String {
        let table = Table::of(&self.sites)
            .column("site", |site| &site.name)
            .column("cores", |site| site.cores)
            .column("wait alone", |site| site.wait_alone_s.map(Cell::duration))
            .column("wait federated", |site| site.wait_s.map(Cell::duration))
            .column("lent core-h", |site| Cell::core_hours(site.lent_core_s))
            .column("borrowed core-h", |site| Cell::core_hours(site.borrowed_core_s))
            .column("verdict", |site| site.to_string());
        format!("Each site under {}:\n{}", self.name(), table.finish())
    }
}
