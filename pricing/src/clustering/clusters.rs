//! The second phase: choosing groups, and allocating within them (section 5.3.2).

use crate::allocation::Row;
use crate::error::length;
use crate::flows::{Flows, blend, tidy};
use crate::schemes::feasible_flows;
use crate::zeros::Reduced;
use crate::{Allocation, Error, Market, Scheme};

/// A division of the computers into groups, made by [`SystemGraph::cluster`](super::SystemGraph).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clusters {
    groups: Vec<Vec<usize>>,
    group_of: Vec<usize>,
}

impl Clusters {
    pub(super) fn new(groups: Vec<Vec<usize>>) -> Self {
        let mut group_of = vec![0; groups.iter().map(Vec::len).sum()];
        for (group, members) in groups.iter().enumerate() {
            members.iter().for_each(|&computer| group_of[computer] = group);
        }
        Self { groups, group_of }
    }

    /// Each group's computers in ascending order. Groups are in the order of their first.
    pub fn groups(&self) -> &[Vec<usize>] {
        &self.groups
    }

    /// Applies `scheme` twice: to a market in which each group is one computer, and then within
    /// each group to the load that it was given. Only [`Scheme::FillRandom`] uses the seed.
    ///
    /// A server that has deals with only part of a group may send it more than that part can
    /// take. The groups' loads then move toward a split that is known to fit.
    ///
    /// # Errors
    ///
    /// Those of the scheme, or a market with another number of computers.
    pub fn allocate(
        &self,
        market: &Market,
        scheme: Scheme,
        seed: u64,
    ) -> Result<Allocation, Error> {
        length(market.computers(), self.group_of.len(), "clustered computer", || "rates".into())?;
        if market.has_zeros() {
            let reduced = Reduced::new(market);
            let kept = |group: &Vec<usize>| -> Vec<usize> {
                group.iter().filter_map(|i| reduced.computers.binary_search(i).ok()).collect()
            };
            let rest = Self::new(self.groups.iter().map(kept).filter(|g| !g.is_empty()).collect());
            let found = reduced.solve(|market| rest.allocate(market, scheme, seed))?;
            return reduced.widen(found.as_ref());
        }
        let mut safe = feasible_flows(market)?.rows().to_vec();
        for row in &mut safe {
            row.iter_mut().for_each(|pair| pair.0 = self.group_of[pair.0]);
            tidy(row);
        }
        let table = self.table(market)?;
        let chosen = Flows::of(&table, &scheme.solve(&table, seed)?);
        let attempt = |part| self.within(market, &blend(chosen.rows(), &safe, part), scheme, seed);
        let found = [0.0, 0.25, 0.5, 0.75].into_iter().find_map(|part| attempt(part).ok());
        found.map_or_else(|| attempt(1.0), Ok)
    }

    /// The servers' table of groups (section 5.2), as a market.
    ///
    /// Water-filling a load x into computers of total rate M costs (Σ√(cμ))² / (M − x) and a
    /// constant, as does one computer of rate M with weight (Σ√(cμ))² / M.
    fn table(&self, market: &Market) -> Result<Market, Error> {
        let rate = |group: &Vec<usize>| group.iter().map(|&i| market.rates()[i]).sum::<f64>();
        let rates: Vec<f64> = self.groups.iter().map(rate).collect();
        let weight = |server: usize, group: &[usize], total: f64| {
            let (mut roots, mut usable) = (0.0, 0.0);
            for &computer in group.iter().filter(|&&i| market.weight(server, i).is_finite()) {
                roots += (market.weight(server, computer) * market.rates()[computer]).sqrt();
                usable += market.rates()[computer];
            }
            (usable > 0.0).then(|| total * (roots / usable) * (roots / usable))
        };
        let row = |server| {
            self.groups.iter().zip(&rates).map(move |(group, &rate)| weight(server, group, rate))
        };
        Market::new(rates.clone(), market.arrivals(), (0..market.servers()).map(row))
    }

    /// `loads` has, for each server, the job rate that it sends to each group.
    fn within(
        &self,
        market: &Market,
        loads: &[Row],
        scheme: Scheme,
        seed: u64,
    ) -> Result<Allocation, Error> {
        let mut guests = vec![Row::new(); self.groups.len()];
        for (server, row) in loads.iter().enumerate() {
            row.iter().for_each(|&(group, load)| guests[group].push((server, load)));
        }
        let mut rows = vec![Row::new(); market.servers()];
        for (group, guests) in self.groups.iter().zip(guests).filter(|pair| !pair.1.is_empty()) {
            let pick = |values: &[f64]| group.iter().map(|&i| values[i]).collect::<Vec<_>>();
            let arrivals: Vec<f64> = guests.iter().map(|&(_, load)| load).collect();
            let prices =
                guests.iter().map(|&(j, _)| group.iter().map(move |&i| market.price(j, i)));
            let inner = Market::new(pick(market.rates()), arrivals, prices)?;
            let split = scheme.solve(&inner.with_k(pick(market.k()))?, seed)?;
            for (&(server, load), shares) in guests.iter().zip(split.shares()) {
                rows[server].extend(shares.iter().map(|&(i, part)| (group[i], part * load)));
            }
        }
        rows.iter_mut().for_each(tidy);
        Flows::new(market, rows).allocation()
    }
}
