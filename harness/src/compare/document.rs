//! Results for scripts: `results.json` and `results.csv`.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::design::Entry;
use super::measure::Measure;
use super::results::{Failure, Results};
use super::row::Row;
use super::standings::Standings;
use super::verdict::SiteVerdict;
use crate::output::{Cell, Table, row};
use crate::scenario::Results as RunResults;
use crate::stats::Estimate;

/// It holds nothing about how the runs were made: no time, command, thread or shard.
#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    fingerprint: &'a str,
    seeds: &'a [u64],
    load_factors: &'a [f64],
    rank_by: Measure,
    baseline: String,
    answers: Vec<String>,
    references: Vec<Line<'a>>,
    ranking: Vec<Line<'a>>,
    failures: Vec<Failure>,
    runs: Vec<&'a RunResults>,
    reference_runs: ReferenceRuns<'a>,
}

#[derive(Serialize)]
struct ReferenceRuns<'a> {
    alone: Vec<&'a RunResults>,
    pooled: Vec<&'a RunResults>,
}

#[derive(Serialize)]
struct Line<'a> {
    load_factor: f64,
    rank: Option<usize>,
    tied: bool,
    name: &'a str,
    policies: Value,
    swept: &'a Map<String, Value>,
    #[serde(flatten)]
    measures: Map<String, Value>,
    difference: Option<Estimate>,
    versus_baseline: Option<&'static str>,
    share_of_pooling: Option<f64>,
    demoted: bool,
    pareto: bool,
    sites: &'a [SiteVerdict],
}

impl<'a> Line<'a> {
    fn new(results: &'a Results, standings: &Standings, row: &'a Row) -> Self {
        let Entry { policies: [scheduler, discovery, mutex], swept, .. } =
            &results.design.entries[row.entry];
        let measures = Measure::ALL.map(|m| (m.key().to_owned(), json!(row.estimate(m))));
        let difference = standings.difference(row);
        Self {
            load_factor: standings.load_factor(),
            rank: row.rank(),
            tied: row.tied,
            name: row.name(),
            policies: json!({"scheduler": scheduler, "discovery": discovery, "mutex": mutex}),
            swept,
            measures: measures.into_iter().collect(),
            difference,
            versus_baseline: difference.map(|difference| match difference.contains(0.0) {
                true => "tie",
                false if (difference.mean > 0.0) == standings.measure.more_is_better() => "better",
                false => "worse",
            }),
            share_of_pooling: standings.share_of_pooling(row),
            demoted: row.demoted,
            pareto: row.pareto,
            sites: &row.sites,
        }
    }
}

/// The form of `results.json`.
impl Serialize for Results {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let design = &self.design;
        let (ranking, references) = self.lines().partition(|line| line.rank.is_some());
        let of_entry = |wanted| self.runs_where(move |entry| entry == wanted).collect();
        let document = Document {
            format: super::FORMAT,
            fingerprint: &design.fingerprint,
            seeds: &design.seeds,
            load_factors: &design.loads,
            rank_by: design.rank_by,
            baseline: design.entries[design.baseline].name(),
            answers: self.standings().iter().map(Standings::answer).collect(),
            references,
            ranking,
            failures: self.failures(),
            runs: self.runs_where(|entry| entry >= Entry::FIRST_COMBINATION).collect(),
            reference_runs: ReferenceRuns {
                alone: of_entry(Entry::ALONE),
                pooled: of_entry(Entry::POOLED),
            },
        };
        document.serialize(serializer)
    }
}

impl Results {
    fn rows(&self) -> impl Iterator<Item = (&Standings, &Row)> {
        self.standings()
            .iter()
            .flat_map(|standings| standings.rows().map(move |row| (standings, row)))
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.rows().map(|(standings, row)| Line::new(self, standings, row))
    }

    /// The references and the ranking, with a column for each swept parameter and each measure.
    pub(super) fn to_csv(&self) -> String {
        let swept = self.design.swept();
        let mut header: Vec<String> =
            ["rank", "name", "scheduler", "discovery", "mutex", "load_factor"]
                .into_iter()
                .chain(swept.iter().copied())
                .map(String::from)
                .collect();
        for key in Measure::ALL.map(Measure::key).into_iter().chain(["difference"]) {
            header.extend([key.to_owned(), format!("{key}_ci95")]);
        }
        header
            .extend(["versus_baseline", "share_of_pooling", "pareto", "format"].map(String::from));
        let mut table = Table::new(header);
        for (standings, row) in self.rows() {
            let (line, entry) = (Line::new(self, standings, row), &self.design.entries[row.entry]);
            let mut cells = row![line.rank, line.name];
            cells.extend(entry.policies.iter().map(Cell::from));
            cells.push(exact(line.load_factor));
            cells.extend(
                swept.iter().map(|&name| Cell::from(entry.swept.get(name).map(Cell::json))),
            );
            let estimates = Measure::ALL.map(|m| Some(row.estimate(m)));
            for estimate in estimates.into_iter().chain([line.difference]) {
                let (mean, margin) = (estimate.map(|e| e.mean), estimate.and_then(|e| e.margin));
                cells.extend(row![mean.map(exact), margin.map(exact)]);
            }
            let share = line.share_of_pooling.map(exact);
            cells.extend(row![line.versus_baseline, share, line.pareto, super::FORMAT]);
            table.push(cells);
        }
        table.to_csv()
    }

    /// A row for each site under each combination.
    pub(super) fn sites_to_csv(&self) -> String {
        let mut table = Table::new([
            "rank",
            "name",
            "load_factor",
            "site",
            "cores",
            "wait_alone_s",
            "wait_s",
            "lent_core_s",
            "borrowed_core_s",
            "verdict",
        ]);
        for (standings, row) in self.rows() {
            for site in &row.sites {
                table.push(row![
                    row.rank(),
                    row.name(),
                    exact(standings.load_factor()),
                    &site.name,
                    site.cores,
                    site.wait_alone_s.map(exact),
                    site.wait_s.map(exact),
                    exact(site.lent_core_s),
                    exact(site.borrowed_core_s),
                    Cell::json(&json!(site.verdict)),
                ]);
            }
        }
        table.to_csv()
    }
}

fn exact(value: f64) -> Cell {
    Cell::number(value, "")
}
