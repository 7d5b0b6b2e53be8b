//! Algorithm 1, as seen by one organization.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::ranking::Record;
use crate::view::View;
use crate::{Contribution, Rules};

/// One organization's side of neighborhood formation (Algorithm 1).
///
/// It has no clock and no network: `now` is the time in any one unit. The caller runs
/// [`explore`](Self::explore) and [`select`](Self::select) on two independent timers, and carries
/// invitations and views between organizations. Run back to back, the two phases keep every set
/// full, so that no invitation is ever accepted.
///
/// The neighbor relation is asymmetric: `a` lends to those in *its* set, whether or not they list
/// `a`.
#[derive(Clone, Debug)]
pub struct Organization<Id> {
    id: Id,
    rules: Rules,
    neighbors: Vec<Id>,
    /// In step with `neighbors`, which lending reads far more often.
    records: Vec<Record>,
    view: View<Id>,
}

impl<Id: Copy + Ord> Organization<Id> {
    /// An organization that has no neighbors and knows nobody.
    pub fn new(id: Id, rules: Rules) -> Self {
        let room = rules.neighbors.min(crate::rules::DEFAULT_VIEW);
        let (neighbors, records) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self { id, rules, neighbors, records, view: View::new() }
    }

    /// Its own name.
    pub fn id(&self) -> Id {
        self.id
    }

    /// Those it lends to, N: the survivors of the last selection, best first, then the later
    /// additions in order.
    pub fn neighbors(&self) -> &[Id] {
        &self.neighbors
    }

    /// Whether it lends to `peer`.
    pub fn lends_to(&self, peer: Id) -> bool {
        self.neighbors.contains(&peer)
    }

    /// Those it has heard of, V, in ascending order. Never itself.
    pub fn view(&self) -> &[Id] {
        self.view.members()
    }

    /// Merges `peers` into the view: the first contacts, or a new neighbor's view. Above the cap,
    /// a uniform sample stays.
    pub fn learn(&mut self, peers: &[Id], rng: &mut impl Rng) {
        self.view.merge(peers, self.id, self.rules.view, rng);
    }

    /// One turn of the exploration loop: adds a random member of the view to the neighbor set.
    ///
    /// Tell the one returned through its [`on_invitation`](Self::on_invitation),
    /// [`learn`](Self::learn) its view, and call again. `None` ends the phase: the set is full or
    /// the view has nobody new.
    pub fn explore(&mut self, now: f64, rng: &mut impl Rng) -> Option<Id> {
        if self.is_full() {
            return None;
        }
        let taken = self.neighbors.iter().filter(|&&peer| self.view.contains(peer)).count();
        if taken == self.view().len() {
            return None;
        }
        loop {
            let peer = *self.view().choose(rng)?;
            if !self.lends_to(peer) {
                self.add(peer, now);
                return Some(peer);
            }
        }
    }

    /// `peer` has made this organization its neighbor. Returns the favor if there is room, and says
    /// whether `peer` is now a neighbor.
    ///
    /// `peer` enters the view either way, which is how a newcomer becomes known.
    pub fn on_invitation(&mut self, peer: Id, now: f64, rng: &mut impl Rng) -> bool {
        if peer == self.id {
            return false;
        }
        self.view.insert(peer, self.rules.view, rng);
        if !self.is_full() && !self.lends_to(peer) {
            self.add(peer, now);
        }
        self.lends_to(peer)
    }

    /// Credits `peer` with capacity received from it. Only neighbors are ranked, so that of others
    /// is ignored.
    pub fn record(&mut self, peer: Id, contribution: Contribution) {
        if let Some(place) = self.place_of(peer) {
            self.records[place].add(contribution, self.rules.criterion);
        }
    }

    /// The selection phase: keeps the best n − r neighbors, returns the others and begins a new
    /// round. Ties fall at random.
    pub fn select(&mut self, now: f64, rng: &mut impl Rng) -> Vec<Id> {
        let Rules { neighbors, replace, criterion, memory, .. } = self.rules;
        let mut ranked: Vec<_> = (self.neighbors.drain(..).zip(self.records.drain(..)))
            .map(|(peer, record)| (peer, record, record.merit(criterion, now)))
            .collect();
        ranked.shuffle(rng);
        ranked.sort_by(|(.., a), (.., b)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let keep = ranked.len().min(neighbors - replace);
        for &(peer, mut record, _) in &ranked[..keep] {
            record.fade(memory, now);
            self.neighbors.push(peer);
            self.records.push(record);
        }
        ranked[keep..].iter().map(|&(peer, ..)| peer).collect()
    }

    /// Removes `peer` from the neighbor set and the view, as when it has crashed or left. Says
    /// whether it was a neighbor.
    pub fn forget(&mut self, peer: Id) -> bool {
        self.view.remove(peer);
        let Some(place) = self.place_of(peer) else { return false };
        self.neighbors.remove(place);
        self.records.remove(place);
        true
    }

    fn place_of(&self, peer: Id) -> Option<usize> {
        self.neighbors.iter().position(|&neighbor| neighbor == peer)
    }

    fn is_full(&self) -> bool {
        self.neighbors.len() >= self.rules.neighbors
    }

    fn add(&mut self, peer: Id, now: f64) {
        self.neighbors.push(peer);
        self.records.push(Record::new(now));
    }
}
