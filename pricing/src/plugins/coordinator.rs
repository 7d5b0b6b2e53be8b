//! The site that solves the whole market for `optimal`.
//!
//! A buyer's own step is the best for the system if nobody else moves. Such steps alone stop in a
//! local minimum where prices differ by buyer, and leaving it takes everyone's data.

use std::collections::BTreeMap;

use gridweave_core::{SiteId, Span, Time};

use super::message::{Demand, Seller, nominal_price};
use crate::{Market, Optimal};

/// Each buyer's `(site, fraction)` pairs.
pub(super) type Splits = Vec<(SiteId, Vec<(SiteId, f64)>)>;

#[derive(Debug, Default)]
pub(super) struct Coordinator {
    demands: BTreeMap<SiteId, (Time, Demand)>,
    /// How many more demands to gather before the next solve is considered.
    countdown: usize,
    gathered: usize,
}

impl Coordinator {
    /// Records a demand, and solves once it has had as many as the market has pairs. That spreads
    /// the cost of a solve evenly on a market of any size.
    pub(super) fn gather(
        &mut self,
        buyer: SiteId,
        demand: Demand,
        now: Time,
        lease: Span,
    ) -> Option<Splits> {
        self.demands.insert(buyer, (now, demand));
        self.gathered += 1;
        if self.countdown > 0 {
            self.countdown -= 1;
            return None;
        }
        self.demands.retain(|_, (time, demand)| now <= *time + lease && demand.arrivals > 0.0);
        let computers = self.latest_quotes();
        let pairs = self.demands.len() * computers.len();
        if self.gathered < pairs {
            self.countdown = pairs - self.gathered - 1;
            return None;
        }
        // A lone buyer's own step is already the optimum.
        self.gathered = 0;
        if self.demands.len() < 2 { None } else { self.solve(&computers) }
    }

    /// Every site on offer, in order.
    fn latest_quotes(&self) -> Vec<Seller> {
        let mut quotes: Vec<(Time, Seller)> = (self.demands.values())
            .flat_map(|(time, demand)| demand.sellers.iter().map(|&seller| (*time, seller)))
            .collect();
        quotes.sort_by_key(|&(time, seller)| (seller.site, std::cmp::Reverse(time)));
        quotes.dedup_by_key(|(_, seller)| seller.site);
        quotes.into_iter().map(|(_, seller)| seller).collect()
    }

    /// None in overload, which the buyers' own steps handle.
    fn solve(&self, computers: &[Seller]) -> Option<Splits> {
        let demands = || self.demands.values().map(|(_, demand)| demand);
        let nominal = nominal_price(demands().flat_map(|demand| &demand.sellers));
        let row = |demand: &Demand| {
            let mut prices = vec![None; computers.len()];
            for seller in &demand.sellers {
                let column = computers.partition_point(|computer| computer.site < seller.site);
                prices[column] = Some(seller.price.max(nominal));
            }
            prices
        };
        let quotes = || computers.iter().map(|computer| &computer.quote);
        let rates: Vec<f64> = quotes()
            .map(|quote| (quote.rate() - quote.reserved).max(1e-3 * quote.rate()))
            .collect();
        let arrivals: Vec<f64> = demands().map(|demand| demand.arrivals).collect();
        let market = Market::new(rates, arrivals, demands().map(row)).ok()?;
        let market = market.with_k(quotes().map(|quote| quote.cores).collect::<Vec<_>>()).ok()?;
        let optimum = Optimal::hasty().solve(&market).ok()?;
        let split = |row: &Vec<(usize, f64)>| {
            row.iter().map(|&(column, share)| (computers[column].site, share)).collect()
        };
        Some(
            self.demands
                .keys()
                .copied()
                .zip(optimum.allocation.shares().iter().map(split))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::message::Quote;
    use super::*;

    /// Work at rate 5, for two sites of rate 10.
    fn demand(prices: [f64; 2]) -> Demand {
        let quote = Quote {
            cores: 1.0,
            speed: 10.0,
            claimed: 0.0,
            claimed_earlier: 0.0,
            spend: 0.0,
            reserved: 0.0,
            rules: None,
        };
        let seller = |i| Seller { site: SiteId::new(2 + i), price: prices[i], quote, share: 0.5 };
        Demand { arrivals: 5.0, sellers: vec![seller(0), seller(1)] }
    }

    #[test]
    fn after_as_many_demands_as_pairs_each_buyer_is_sent_where_it_pays_least() {
        let ([a, b, c, d], mut coordinator) =
            ([0, 1, 2, 3].map(SiteId::new), Coordinator::default());
        let mut gather = |buyer, prices| {
            coordinator.gather(buyer, demand(prices), Time::ZERO, Span::from_secs(1))
        };
        for (buyer, prices) in [(a, [1.0, 9.0]), (b, [9.0, 1.0]), (a, [1.0, 9.0])] {
            assert_eq!(gather(buyer, prices), None);
        }
        assert_eq!(gather(b, [9.0, 1.0]), Some(vec![(a, vec![(c, 1.0)]), (b, vec![(d, 1.0)])]));
    }
}
