//! Asking the library every question, and keeping track of those that were too large to answer.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use gridweave_coterie::{self as coterie, Coterie, Nodes, Strategy, Witness};

use super::file::System;
use crate::Error;

/// A search that runs into its limit takes up to a second, so only so many are tried.
const MAX_FAILED_SEARCHES: usize = 3;

pub(super) struct Analysis {
    pub(super) system: System,
    pub(super) verdict: Verdict,
    /// For each process. Those with one coterie share its figures.
    pub(super) figures: Vec<Rc<Figures>>,
    pub(super) warnings: Vec<String>,
}

pub(super) enum Verdict {
    Nondominated,
    Dominated(Witness),
    Unknown,
}

/// `None` is a figure that is over a limit.
pub(super) struct Figures {
    pub(super) quorums: Option<Vec<Nodes>>,
    pub(super) availability: Option<f64>,
    pub(super) resilience: Option<usize>,
    pub(super) sizes: Option<RangeInclusive<usize>>,
    pub(super) load: Option<f64>,
    /// Only if it was asked for.
    pub(super) strategy: Option<Strategy>,
}

impl Analysis {
    pub(super) fn of(system: System, with_strategy: bool) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let skipped = system.local.skipped_repairs();
        if !skipped.is_empty() {
            let names = some_of(&system, skipped);
            warnings.push(format!("too large to repair, so safe but perhaps dominated: {names}"));
        }
        let verdict = match system.local.witness() {
            Ok(witness) => witness.map_or(Verdict::Nondominated, Verdict::Dominated),
            Err(error) => {
                warnings.push(format!("whether it is nondominated is unknown: {error}"));
                Verdict::Unknown
            }
        };

        let mut questions = Questions::default();
        let idle = Rc::new(Figures::without_resources(&system));
        let mut figures = vec![idle; system.up.len()];
        for (coterie, processes) in system.local.distinct_coteries() {
            let shared = Rc::new(questions.ask_all(coterie, &processes, &system, with_strategy)?);
            processes.iter().for_each(|&process| figures[process] = shared.clone());
        }
        warnings.extend(questions.left_out.into_iter().map(|((figure, cause), mut processes)| {
            processes.sort_unstable();
            format!("no {figure} for {}: {cause}", some_of(&system, &processes))
        }));
        Ok(Self { system, verdict, figures, warnings })
    }
}

impl Figures {
    /// Such a process asks nobody, so no failure stops it.
    fn without_resources(system: &System) -> Self {
        Self {
            quorums: Some(Vec::new()),
            availability: Some(1.0),
            resilience: Some(system.up.len()),
            sizes: Some(0..=0),
            load: Some(0.0),
            strategy: None,
        }
    }
}

#[derive(Default)]
struct Questions {
    /// The processes that lack a figure, by figure and cause.
    left_out: BTreeMap<(&'static str, String), Vec<usize>>,
    /// For each figure, the numbers of nodes at which a search ran into its limit.
    failed_searches: BTreeMap<&'static str, Vec<usize>>,
}

impl Questions {
    fn ask_all(
        &mut self,
        coterie: &Coterie,
        processes: &[usize],
        system: &System,
        with_strategy: bool,
    ) -> Result<Figures, Error> {
        let asker = (coterie.nodes().len(), processes);
        let strategy = self.ask("load", asker, || coterie.optimal_strategy())?;
        Ok(Figures {
            quorums: self.ask("list of quorums", asker, || coterie.quorums())?,
            availability: self
                .ask("availability", asker, || coterie.availability(|node| system.up[node]))?,
            resilience: self.ask("resilience", asker, || coterie.resilience())?,
            sizes: self.ask("quorum sizes", asker, || coterie.quorum_sizes())?,
            load: strategy.as_ref().map(Strategy::load),
            strategy: strategy.filter(|_| with_strategy),
        })
    }

    fn ask<T>(
        &mut self,
        figure: &'static str,
        (nodes, processes): (usize, &[usize]),
        question: impl FnOnce() -> Result<T, coterie::Error>,
    ) -> Result<Option<T>, Error> {
        let failed = self.failed_searches.entry(figure).or_default();
        let cause = if failed.iter().filter(|&&size| size <= nodes).count() >= MAX_FAILED_SEARCHES {
            format!(
                "not tried, since {MAX_FAILED_SEARCHES} coteries of no more nodes were over the limit"
            )
        } else {
            match question() {
                Ok(answer) => return Ok(Some(answer)),
                Err(error @ coterie::Error::TooLarge { unit, .. }) => {
                    failed.extend(unit.ends_with("steps").then_some(nodes));
                    error.to_string()
                }
                Err(error) => return Err(Error::failure(error)),
            }
        };
        self.left_out.entry((figure, cause)).or_default().extend(processes);
        Ok(None)
    }
}

/// The first few names, and how many more there are.
fn some_of(system: &System, processes: &[usize]) -> String {
    let (named, rest) = processes.split_at(processes.len().min(5));
    let names = system.processes.of(named).join(", ");
    if rest.is_empty() { names } else { format!("{names} and {} more", rest.len()) }
}
