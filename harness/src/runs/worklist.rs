//! Which simulations a batch needs, and which trials each one answers.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::run::{Attempt, Draws};
use super::trial::Trial;

/// A batch as the distinct simulations that it needs.
pub(super) struct Worklist<'a> {
    batch: &'a [Trial<'a>],
    /// In the order in which they start: world by world.
    pieces: Vec<Piece>,
    /// The pieces that differ only by seed and detail, by a number for each such family.
    families: Vec<Vec<usize>>,
    /// For each piece, whether it has been started or settled.
    taken: RefCell<Vec<bool>>,
}

/// One simulation.
struct Piece {
    /// The trials that it answers, as indices in the batch.
    trials: Vec<usize>,
    family: usize,
}

impl<'a> Worklist<'a> {
    pub(super) fn new(batch: &'a [Trial<'a>]) -> Self {
        let (mut settings, mut numbers) = (BTreeMap::new(), BTreeMap::new());
        let mut distinct = BTreeMap::<_, Vec<usize>>::new();
        for (index, trial) in batch.iter().enumerate() {
            let setting = *settings.entry(trial.setting()).or_insert(index);
            let next = numbers.len();
            let today = trial.today.map(|today| Arc::as_ptr(today.waits));
            let family = (setting, trial.recipe(), trial.extras, today);
            let family = *numbers.entry(family).or_insert(next);
            distinct.entry((setting, trial.seed, family, trial.detail)).or_default().push(index);
        }
        let mut distinct = Vec::from_iter(distinct);
        distinct.sort_by_key(|((setting, seed, ..), trials)| (*setting, *seed, Reverse(trials[0])));
        let (mut pieces, mut families) = (Vec::new(), vec![Vec::new(); numbers.len()]);
        for ((_, _, family, _), trials) in distinct {
            families[family].push(pieces.len());
            pieces.push(Piece { trials, family });
        }
        Self { batch, taken: vec![false; pieces.len()].into(), pieces, families }
    }

    pub(super) fn piece_count(&self) -> usize {
        self.pieces.len()
    }

    pub(super) fn trial(&self, piece: usize) -> &Trial<'a> {
        &self.batch[self.pieces[piece].trials[0]]
    }

    /// Each piece that has not been taken by the time that the iterator comes to it.
    pub(super) fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.pieces.len()).filter(|&piece| !self.taken.borrow()[piece])
    }

    /// False if the piece was taken before.
    pub(super) fn take(&self, piece: usize) -> bool {
        !std::mem::replace(&mut self.taken.borrow_mut()[piece], true)
    }

    /// Answers the trials of a piece that was taken. If no seed can change the simulation, it also
    /// answers the open pieces of its family. Returns how many pieces it settled.
    pub(super) fn settle(
        &self,
        piece: usize,
        simulation: &Attempt,
        finished: &mut dyn FnMut(usize, Attempt),
    ) -> usize {
        let mut settled = vec![piece];
        let own = self.trial(piece);
        if simulation.as_ref().is_ok_and(|run| run.draws == Draws::Nothing) {
            let family = self.families[self.pieces[piece].family].iter().copied();
            let answered = family.filter(|&other| own.detail || !self.trial(other).detail);
            settled.extend(answered.filter(|&other| self.take(other)));
        }
        for &index in settled.iter().flat_map(|&piece| &self.pieces[piece].trials) {
            finished(index, self.batch[index].attempt(simulation));
        }
        settled.len()
    }
}
