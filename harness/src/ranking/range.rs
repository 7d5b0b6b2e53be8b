//! How much of a comparison rests on waiting that a fitted scenario cannot explain.

use super::results::{ChangeRange, Results};
use super::row::Row;
use crate::Error;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::request::GridOptions;
use crate::runs::grid::{Grid, going_alone};
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::scenario::measure::Measure;

impl ChangeRange {
    /// One for each ranked row of `results`, which `options` gave, if the scenario was fitted.
    pub(crate) fn all(
        scenario: &Scenario,
        (options, results): (&GridOptions, &Results),
        evaluator: &Evaluator<'_>,
    ) -> Result<Vec<Self>, Error> {
        if options.each_trace || !scenario.is_fitted() {
            return Ok(Vec::new());
        }
        let (ends, alone) = (scenario.ends()?, going_alone(scenario)?);
        let ends = ends.as_ref().map_or([scenario; 2], <[_; 2]>::each_ref);
        let seeds = &results.design.seeds;
        let mut sides = Vec::new();
        for end in ends {
            let trials = seeds.iter().map(|&seed| Trial { seed, ..Trial::new(end, &alone) });
            let runs = evaluator.runs("replaying today", &Vec::from_iter(trials))?;
            let total_s = runs.iter().map(|run| run.results.metrics.wait_s.mean).sum::<f64>();
            let is_known = end.fingerprint() == scenario.fingerprint();
            let grid = (!is_known).then(|| Grid::new(end, options, String::new())?.run(evaluator));
            sides.push((total_s / runs.len() as f64, grid.transpose()?.map(Results::new)));
        }
        let jobs = scenario.recorded_waits().map_or(u64::MAX, |waits| waits.jobs);
        let of_row = |setting: usize, row: &Row| {
            let change = |(today_s, own): &(f64, Option<Results>)| {
                let ranking = own.as_ref().unwrap_or(results).standings()[setting].ranking();
                let wait_s =
                    ranking.iter().find(|own| own.entry == row.entry)?.at_home(Measure::Wait);
                Some(wait_s.mean / today_s - 1.0).filter(|change| change.is_finite())
            };
            let (as_hold, as_queueing) = (change(&sides[0])?, change(&sides[1])?);
            let standings = &results.standings()[setting];
            let range = range([as_hold, as_queueing], jobs);
            let (load_factor, swept) = (standings.load_factor(), standings.swept.clone());
            // Today itself is no what-if.
            let name = row.name().into();
            (as_hold.abs().max(as_queueing.abs()) > 1e-9).then_some(Self {
                setting,
                name,
                load_factor,
                swept,
                as_hold,
                as_queueing,
                range,
            })
        };
        let rows = results.standings().iter().enumerate().flat_map(|(setting, standings)| {
            standings.ranking().iter().map(move |row| (setting, row))
        });
        Ok(rows.filter_map(|(setting, row)| of_row(setting, row)).collect())
    }
}

/// The range of a change in the mean wait, from its values as a hold and as queueing in a model that was fitted
/// to so many jobs. It is reckoned in shares of the longer of the two waits.
pub(crate) fn range(ends: [f64; 2], jobs: u64) -> [f64; 2] {
    let [held, queued] = ends.map(|change| change / f64::max(1.0, 1.0 + change));
    // A job that was held while the machine was full seems to have queued, so holds may count as much again.
    let diluted = held * if held == queued { 1.0 } else { (held / queued).clamp(0.5, 1.0) };
    // Replays of one cluster differ by 5% when its times are moved a little. Rules are read less surely from few
    // jobs, and a misread rule shifts a middling change most.
    let margin =
        |end: f64| 0.05 + (jobs as f64).sqrt().recip() + 0.35 * end.abs() * (1.0 - end.abs());
    let (low, high) = (diluted.min(held).min(queued), diluted.max(held).max(queued));
    [(low, -margin(low)), (high, margin(high))].map(|(end, by)| {
        // A wait that grows manifold must keep a finite bound.
        match (end + by).clamp(-1.0, f64::midpoint(end, 1.0)) {
            fall @ ..=0.0 => fall,
            rise => rise / (1.0 - rise),
        }
    })
}
