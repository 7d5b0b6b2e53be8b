//! Results for scripts: `results.json`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::ranking::periods::{InPeriod, OverPeriods};
use crate::ranking::results::{ChangeRange, Results};
use crate::ranking::row::{ExtraJobs, Row};
use crate::ranking::standings::Standings;
use crate::ranking::verdict::SiteVerdict;
use crate::runs::FORMAT;
use crate::runs::grid::design::{Entry, Place};
use crate::runs::grid::finished::Failure;
use crate::runs::run::Draws;
use crate::scenario::RunResults;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// It holds nothing about how the runs were made: no time, command, thread or shard.
#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    fingerprint: &'a str,
    seeds: &'a [u64],
    load_factors: &'a [f64],
    rank_by: Measure,
    #[serde(skip_serializing_if = "Option::is_none")]
    metric: Option<&'a str>,
    baseline: String,
    answers: Vec<String>,
    references: Vec<Line<'a>>,
    ranking: Vec<Line<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    ranges: &'a [ChangeRange],
    failures: Vec<Failure>,
    runs: Vec<PlacedRun<'a>>,
    reference_runs: BTreeMap<&'a str, Vec<PlacedRun<'a>>>,
}

#[derive(Serialize)]
struct PlacedRun<'a> {
    #[serde(flatten)]
    results: &'a RunResults,
    /// If queues are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<&'a String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    swept: Map<String, Value>,
}

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    #[serde(skip)]
    pub(super) row: &'a Row,
    pub(super) load_factor: f64,
    pub(super) rank: Option<usize>,
    tied: bool,
    pub(super) name: &'a str,
    policies: Value,
    pub(super) swept: Map<String, Value>,
    #[serde(flatten)]
    measures: Map<String, Value>,
    pub(super) difference: Option<Estimate>,
    pub(super) versus_baseline: Option<&'static str>,
    pub(super) share_of_pooling: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) share_of_omniscient: Option<f64>,
    demoted: bool,
    pareto: bool,
    front: bool,
    seed_decides: Draws,
    same_jobs: Map<String, Value>,
    extra_jobs: ExtraJobs,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    periods: &'a [InPeriod],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) over_periods: Option<&'a OverPeriods>,
    sites: &'a [SiteVerdict],
}

impl<'a> Line<'a> {
    pub(crate) fn new(results: &'a Results, standings: &Standings, row: &'a Row) -> Self {
        let Entry { policies: [scheduler, discovery, mutex], of_queue, swept, .. } =
            &results.design.entries[row.entry];
        let mut policies = json!({"scheduler": scheduler, "discovery": discovery, "mutex": mutex});
        of_queue.iter().for_each(|(key, name)| policies[key] = name.as_str().into());
        let reported = results.design.metric.as_ref().map(|_| standings.measure);
        let measures = Measure::ALL
            .into_iter()
            .chain(reported)
            .map(|m| (m.key().to_owned(), json!(row.estimate(m))));
        let difference = standings.difference(row);
        Self {
            row,
            load_factor: standings.load_factor(),
            rank: row.rank(),
            tied: row.tied,
            name: row.name(),
            policies,
            swept: swept.clone().into_iter().chain(standings.swept.clone()).collect(),
            measures: measures.collect(),
            difference,
            versus_baseline: difference.map(|difference| match difference.contains(0.0) {
                true => "tie",
                false if (difference.mean > 0.0) == standings.measure.more_is_better() => "better",
                false => "worse",
            }),
            share_of_pooling: standings.share_of_pooling(row),
            share_of_omniscient: standings.share_of_omniscient(row),
            demoted: row.demoted,
            pareto: row.pareto,
            front: row.front,
            seed_decides: row.draws,
            same_jobs: Map::from_iter(
                [Measure::Wait, standings.measure].map(|m| (m.key().into(), json!(row.at_home(m)))),
            ),
            extra_jobs: row.extra,
            periods: &row.periods,
            over_periods: row.over_periods.as_ref(),
            sites: &row.sites,
        }
    }

    /// Without each site and each period.
    pub(super) fn without_parts(self) -> Self {
        Self { sites: &[], periods: &[], ..self }
    }
}

/// The form of `results.json`.
impl Serialize for Results {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let design = &self.design;
        let (ranking, references) = self.lines().partition(|line| line.rank.is_some());
        let placed = |(place, results): (Place, _)| PlacedRun {
            results,
            queue: design.entries[place.entry].of_queue.get("queue"),
            swept: design.swept_keys(place.setting),
        };
        let of_entry =
            |wanted| self.placed_runs(move |entry| entry == wanted).map(placed).collect();
        let document = Document {
            format: FORMAT,
            fingerprint: &design.fingerprint,
            seeds: &design.seeds,
            load_factors: design.load_factors(),
            rank_by: design.rank_by,
            metric: design.metric.as_deref(),
            baseline: design.entries[design.baseline].name(),
            answers: self.standings().iter().map(Standings::conclusion).collect(),
            references,
            ranking,
            ranges: &self.ranges,
            failures: self.failures(),
            runs: self
                .placed_runs(|entry| design.combinations().contains(&entry))
                .map(placed)
                .collect(),
            reference_runs: (design.references().iter().enumerate())
                .map(|(entry, &name)| (name, of_entry(entry)))
                .collect(),
        };
        document.serialize(serializer)
    }
}

impl Results {
    pub(super) fn rows(&self) -> impl Iterator<Item = (&Standings, &Row)> {
        self.standings()
            .iter()
            .flat_map(|standings| standings.rows().map(move |row| (standings, row)))
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.rows().map(|(standings, row)| Line::new(self, standings, row))
    }
}
