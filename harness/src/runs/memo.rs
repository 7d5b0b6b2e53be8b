//! The runs of one task, kept in memory so that its batches share them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::evaluate::Evaluator;
use super::run::{Attempt, Draws};
use super::trial::Trial;
use crate::Error;

/// An evaluator that makes no run twice, even if two different patches lead to it.
pub(crate) struct Memo<'a> {
    evaluator: &'a Evaluator<'a>,
    /// By their inputs, and then by seed.
    known: RefCell<BTreeMap<String, BTreeMap<u64, Attempt>>>,
}

impl<'a> Memo<'a> {
    pub(crate) fn new(evaluator: &'a Evaluator<'a>) -> Self {
        Self { evaluator, known: RefCell::default() }
    }

    /// The outcomes of a batch, in its order.
    pub(crate) fn attempts(&self, label: &str, batch: &[Trial<'_>]) -> Result<Vec<Attempt>, Error> {
        let keys = Vec::from_iter(batch.iter().map(Trial::inputs_but_seed));
        let (mut known, mut asked) = (self.known.borrow_mut(), BTreeSet::new());
        let mut is_new = |key: &String, seed| {
            known.get(key).and_then(|runs| at_seed(runs, seed)).is_none()
                && asked.insert((key.clone(), seed))
        };
        let open = Vec::from_iter((0..batch.len()).filter(|&index| {
            keys[index].as_ref().is_none_or(|key| is_new(key, batch[index].seed))
        }));
        let (trials, mut nameless) =
            (Vec::from_iter(open.iter().map(|&index| batch[index])), BTreeMap::new());
        if !trials.is_empty() {
            self.evaluator.evaluate(label, &trials, |place, attempt| match &keys[open[place]] {
                Some(key) => {
                    known.entry(key.clone()).or_default().insert(trials[place].seed, attempt);
                }
                None => _ = nameless.insert(open[place], attempt),
            })?;
        }
        let outcome = |(index, trial): (usize, &Trial<'_>)| {
            let kept = keys[index].as_ref().and_then(|key| at_seed(&known[key], trial.seed));
            trial.attempt(kept.unwrap_or_else(|| &nameless[&index]))
        };
        Ok(batch.iter().enumerate().map(outcome).collect())
    }
}

/// A run that draws nothing stands for every seed.
fn at_seed(runs: &BTreeMap<u64, Attempt>, seed: u64) -> Option<&Attempt> {
    let is_for_all =
        |attempt: &&Attempt| attempt.as_ref().is_ok_and(|run| run.draws == Draws::Nothing);
    runs.values().next().filter(is_for_all).or(runs.get(&seed))
}
