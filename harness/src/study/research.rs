//! Every policy for sharing, deployable or not: what could be gained beyond the options.

use gridweave_core::{Policies, PolicyInfo, Role};

use super::costs::Bill;
use super::judging::{Verdict, Weighed, Yardstick};
use super::options::{Candidate, Kind, share};
use super::replays::{Question, Replays};
use crate::Error;
use crate::deploy::System;
use crate::ranking::results::Results;
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::Grid;
use crate::runs::grid::design::Entry;
use crate::runs::grid::request::GridOptions;
use crate::scenario::Scenario;

/// How many of the best policies are held against today, and tried in the what-ifs.
const LEADERS: usize = 2;

/// These swamp small sites, which takes long to simulate and wins nowhere.
const BLIND: [&str; 2] = ["random", "round-robin"];

/// A comparison of schedulers.
pub(crate) struct Ranking {
    pub(crate) results: Results,
    /// Each entry's policies.
    lineup: Vec<Policies>,
}

pub(crate) struct Research {
    pub(crate) ranking: Ranking,
    /// The batch system's scheduler on the nearest terms that it can express, if those are not the ranking's.
    on_nearest_terms: Option<Ranking>,
    system: System,
    /// The best policies that drop no jobs. One that clearly beats going alone is first.
    pub(crate) leaders: Vec<Weighed>,
    /// The entry of that one.
    recommended: Option<usize>,
}

/// The schedulers of `options`, or else all that look before they send, and those of real systems. Sites that
/// cannot share have only their own.
pub(super) fn grid(
    scenario: &Scenario,
    mut options: GridOptions,
    command: String,
) -> Result<Grid<'_>, Error> {
    let names = options.policies.by_role.entry(Role::Scheduler).or_default();
    let (is_open, can_share) = (names.is_empty(), share::is_possible(scenario));
    let added = scenario.catalog().of(Role::Scheduler).filter(|info| {
        let is_tried = info.deployment().is_some() || is_open && !BLIND.contains(&info.name);
        info.name == "local" || can_share && is_tried
    });
    names.extend(added.map(|info| info.name.to_owned()));
    Grid::new(scenario, &options, command)
}

impl Ranking {
    pub(super) fn new(grid: Grid<'_>, evaluator: &Evaluator<'_>) -> Result<Self, Error> {
        let lineup = grid.lineup();
        let results = Results::new(grid.run(evaluator)?);
        if results.runs_of(0, Entry::ALONE).is_none() {
            let failures = Vec::from_iter(results.failures().iter().map(ToString::to_string));
            return Err(Error::failure(format!(
                "the sites cannot be replayed alone: {}",
                failures.join("; ")
            )));
        }
        Ok(Self { results, lineup })
    }

    pub(crate) fn standings(&self) -> &Standings {
        &self.results.standings()[0]
    }

    pub(crate) fn alone(&self) -> &Row {
        self.standings().alone().expect("a ranking has the sites alone")
    }

    pub(crate) fn scheduler(&self, row: &Row) -> &PolicyInfo {
        self.lineup[row.entry].get(Role::Scheduler).info()
    }

    fn row_of(&self, scheduler: &str) -> Option<&Row> {
        self.standings().ranking().iter().find(|row| self.scheduler(row).name == scheduler)
    }
}

impl Research {
    /// `ranking` is of the `studied` scenario.
    pub(super) fn new(
        (ranking, on_nearest_terms): (Ranking, Option<Ranking>),
        (studied, system): (&Scenario, System),
        replays: &Replays<'_>,
        yardstick: &Yardstick,
    ) -> Result<Self, Error> {
        let rows = ranking.standings().ranking().iter();
        let rows = rows.filter(|row| !row.drops_jobs && ranking.scheduler(row).name != "local");
        let mut leaders = Vec::new();
        for row in rows.take(LEADERS).filter(|_| share::is_possible(studied)) {
            let option = Candidate::new(
                Kind::Share,
                row.name().into(),
                String::new(),
                studied.patched(|_| {})?,
            )?;
            leaders.push((
                row.entry,
                Candidate { policies: ranking.lineup[row.entry].clone(), ..option },
            ));
        }
        let questions = leaders
            .iter()
            .map(|(_, own)| Question { seeds: replays.most_seeds, ..own.ask(replays) });
        let samples = replays.samples("testing the best policies", &Vec::from_iter(questions))?;
        let weighed = leaders.into_iter().zip(samples).filter_map(|((entry, option), tested)| {
            let (shown, tested) = (tested.as_ref()?.first(replays.asked_seeds), tested?);
            let (bill, verdict) = (Bill::default(), Verdict::NotDeployable);
            let own = Weighed { option, tested, shown, ends: None, less_kind: None, bill, verdict };
            Some(((!own.tested.drops_jobs() && yardstick.is_clear(&own)).then_some(entry), own))
        });
        let mut weighed = Vec::from_iter(weighed);
        weighed.sort_by_key(|(clear, _)| clear.is_none());
        let recommended = weighed.first().and_then(|(clear, _)| *clear);
        let leaders = weighed.into_iter().map(|(_, own)| own).collect();
        Ok(Self { ranking, on_nearest_terms, system, leaders, recommended })
    }

    /// The best policy that clearly beats going alone, as it was held against today.
    pub(crate) fn best(&self) -> Option<&Weighed> {
        self.recommended.and(self.leaders.first())
    }

    /// The row of that policy, or else going alone.
    pub(crate) fn recommendation(&self) -> &Row {
        let rows = self.ranking.standings().ranking();
        let best = rows.iter().find(|row| Some(row.entry) == self.recommended);
        best.or(self.ranking.row_of("local")).unwrap_or(self.ranking.alone())
    }

    /// The scheduler of the sites' own batch system, on terms that it can express.
    pub(crate) fn deployable(&self) -> Option<(&Ranking, &Row)> {
        let ranking = self.on_nearest_terms.as_ref().unwrap_or(&self.ranking);
        Some((ranking, ranking.row_of(self.system.scheduler())?))
    }
}
