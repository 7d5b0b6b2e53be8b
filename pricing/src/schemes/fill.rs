//! The thesis's two baselines, which ignore prices, and the search for any feasible split.

use std::collections::VecDeque;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::allocation::Row;
use crate::flows::Flows;
use crate::zeros::allowing_zeros;
use crate::{Allocation, Error, Market};

/// Each server in turn fills the computers in their order ("FCFS" in section 4.3 of Sonkusale and
/// Tiwari, 2009).
///
/// As printed a computer is filled to capacity, at infinite cost. Here it is filled to (1 + ρ)/2
/// of its rate. Where some pairs have no deal, earlier servers move aside for a later one that
/// has nowhere else to go, and ρ is that of the most constrained servers if they need more room.
///
/// # Errors
///
/// [`Error::TooFewDeals`] if no split exists.
pub fn fill_first(market: &Market) -> Result<Allocation, Error> {
    Fill::default().first(market)
}

/// Like [`fill_first`], but each server takes the computers in a random order (section 4.4).
///
/// # Errors
///
/// [`Error::TooFewDeals`] if no split exists.
pub fn fill_random(market: &Market, seed: u64) -> Result<Allocation, Error> {
    Fill::default().random(market, seed)
}

/// Settings for [`fill_first`] and [`fill_random`], whose cost depends mostly on how full they make a
/// computer. The thesis does not say.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fill {
    excess: f64,
}

impl Default for Fill {
    fn default() -> Self {
        Self { excess: 0.5 }
    }
}

impl Fill {
    /// Fills a computer to ρ + `excess` × (1 − ρ) of its rate. The default is 0.5. With 0 all
    /// computers end up equally busy, which is the least that any cap can be.
    #[must_use]
    pub fn excess(self, excess: f64) -> Self {
        Self { excess }
    }

    /// Fills the computers in their order.
    ///
    /// # Errors
    ///
    /// Those of [`fill_first`], or an excess that is not at least 0 and below 1.
    pub fn first(&self, market: &Market) -> Result<Allocation, Error> {
        allowing_zeros(market, |market| fill(market, *self, |_| {})?.allocation())
    }

    /// Fills the computers in a random order for each server.
    ///
    /// # Errors
    ///
    /// Those of [`first`](Self::first).
    pub fn random(&self, market: &Market, seed: u64) -> Result<Allocation, Error> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let shuffle = |order: &mut [usize]| order.shuffle(&mut rng);
        allowing_zeros(market, |market| fill(market, *self, shuffle)?.allocation())
    }

    /// The share of its rate that a computer takes. It is a little above `utilization` even with no
    /// excess, or rounding could leave the last server without room.
    fn cap(self, utilization: f64) -> f64 {
        let excess = self.excess.max(1e-9);
        excess + (1.0 - excess) * utilization
    }
}

/// A split that overloads no computer, if there is one.
pub(crate) fn feasible_flows(market: &Market) -> Result<Flows<'_>, Error> {
    fill(market, Fill::default(), |_| {})
}

fn fill(
    market: &Market,
    settings: Fill,
    mut reorder: impl FnMut(&mut [usize]),
) -> Result<Flows<'_>, Error> {
    if !(0.0..1.0).contains(&settings.excess) {
        return Err(Error::range("excess", settings.excess, "at least 0 and below 1"));
    }
    let mut filling = Filling::new(market, settings);
    let mut order: Vec<usize> = (0..market.computers()).collect();
    for (server, &arrival) in market.arrivals().iter().enumerate() {
        reorder(&mut order);
        let mut left = arrival;
        for &computer in &order {
            if filling.room[computer] > 0.0 && market.weight(server, computer).is_finite() {
                let flow = left.min(filling.room[computer]);
                filling.room[computer] -= flow;
                filling.guests[computer].push((server, flow));
                left -= flow;
                if left == 0.0 {
                    break;
                }
            }
        }
        while left > arrival * 1e-14 {
            left -= filling.make_room(server, left)?;
        }
    }
    let mut rows = vec![Row::new(); market.servers()];
    for (computer, guests) in filling.guests.iter().enumerate() {
        for &(server, flow) in guests {
            rows[server].push((computer, flow));
        }
    }
    Ok(Flows::new(market, rows))
}

/// A maximum-flow problem in which each computer takes `cap` of its rate.
struct Filling<'a> {
    market: &'a Market,
    settings: Fill,
    cap: f64,
    room: Vec<f64>,
    /// Per computer, `(server, flow)`.
    guests: Vec<Vec<(usize, f64)>>,
}

impl<'a> Filling<'a> {
    fn new(market: &'a Market, settings: Fill) -> Self {
        let cap = settings.cap(market.utilization());
        let room = market.rates().iter().map(|rate| rate * cap).collect();
        Self { market, settings, cap, room, guests: vec![Vec::new(); market.computers()] }
    }

    /// Places up to `wanted` of a server's load along a shortest chain of servers that each move
    /// over, and returns how much. With no such chain it raises the cap.
    fn make_room(&mut self, server: usize, wanted: f64) -> Result<f64, Error> {
        let mut entered_by = vec![None; self.market.computers()];
        let mut leaves = vec![None; self.market.servers()];
        let mut queue = VecDeque::from([server]);
        while let Some(mover) = queue.pop_front() {
            for (computer, weight) in self.market.weights(mover).enumerate() {
                if !weight.is_finite() || entered_by[computer].is_some() {
                    continue;
                }
                entered_by[computer] = Some(mover);
                if self.room[computer] > 0.0 {
                    let step = |to: usize| entered_by[to].map(|mover| (mover, leaves[mover], to));
                    let chain: Vec<_> =
                        std::iter::successors(step(computer), |&(_, from, _)| step(from?))
                            .collect();
                    return Ok(self.shift(&chain, computer, wanted));
                }
                for &(guest, _) in &self.guests[computer] {
                    if guest != server && leaves[guest].is_none() {
                        leaves[guest] = Some(computer);
                        queue.push_back(guest);
                    }
                }
            }
        }
        let servers = (0..leaves.len()).filter(|&j| j == server || leaves[j].is_some()).collect();
        let reached = self.market.rates().iter().zip(&entered_by).filter(|(_, by)| by.is_some());
        self.raise_cap(servers, reached.fold(0.0, |sum, (rate, _)| sum + rate))?;
        Ok(0.0)
    }

    /// Each step of `chain` is a server, the computer that it leaves, and the one that it enters.
    fn shift(&mut self, chain: &[(usize, Option<usize>, usize)], end: usize, wanted: f64) -> f64 {
        let held = |&(mover, from, _): &(usize, Option<usize>, usize)| {
            self.guests[from?].iter().find(|guest| guest.0 == mover).map(|guest| guest.1)
        };
        let amount = chain.iter().filter_map(held).fold(wanted.min(self.room[end]), f64::min);
        self.room[end] -= amount;
        for &(mover, from, to) in chain {
            self.add(mover, to, amount);
            if let Some(from) = from {
                self.add(mover, from, -amount);
            }
        }
        amount
    }

    fn add(&mut self, server: usize, computer: usize, flow: f64) {
        let guests = &mut self.guests[computer];
        match guests.iter_mut().find(|guest| guest.0 == server) {
            Some(guest) => guest.1 += flow,
            None => guests.push((server, flow)),
        }
        guests.retain(|guest| guest.1 > 0.0);
    }

    /// `servers` have filled every computer that they may use, whose rates sum to `capacity`.
    fn raise_cap(&mut self, servers: Vec<usize>, capacity: f64) -> Result<(), Error> {
        let load: f64 = servers.iter().map(|&server| self.market.arrivals()[server]).sum();
        if load >= capacity {
            return Err(Error::TooFewDeals { servers, load, capacity });
        }
        let cap = self.settings.cap(load / capacity);
        if cap <= self.cap {
            return Err(Error::Precision);
        }
        for (room, rate) in self.room.iter_mut().zip(self.market.rates()) {
            *room += (cap - self.cap) * rate;
        }
        self.cap = cap;
        Ok(())
    }
}
