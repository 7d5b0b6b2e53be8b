//! The linear program of the least load.
//!
//! It packs as much weight of quorums as it can with at most 1 on each node, by the revised simplex
//! method. There is a row for each node and at most 128, so the inverse of the basis is kept whole.

use super::strategy::Strategy;
use crate::diagram::Diagram;
use crate::error::within;
use crate::{Error, Nodes};

const MAX_PIVOTS: usize = 200_000;
/// Anything smaller is rounding.
const TINY: f64 = 1e-9;
/// Above the rounding of the prices, so that a quorum in the basis never enters it again.
const TOLERANCE: f64 = 2e-7;

pub(super) fn pack_quorums(diagram: &Diagram) -> Result<Strategy, Error> {
    let nodes = diagram.nodes();
    let mut basis = Basis::of_slacks(nodes.len());
    for pivots in 1.. {
        within(pivots, MAX_PIVOTS, "pivots in a linear program")?;
        let prices = basis.prices();
        if let Some(level) = prices.iter().position(|&price| price < -TINY) {
            basis.enter(&[level], None)?;
            continue;
        }
        let (cost, quorum) = diagram.cheapest(|level| prices[level].max(0.0));
        if cost < 1.0 - TOLERANCE {
            let levels: Vec<_> = (0..nodes.len()).filter(|&l| quorum.contains(&nodes[l])).collect();
            basis.enter(&levels, Some(quorum))?;
            continue;
        }
        // Every quorum costs `cost`, so no strategy has a load below this.
        let least = cost / prices.iter().map(|price| price.max(0.0)).sum::<f64>();
        let weights = basis.rows.into_iter().filter_map(|row| Some((row.quorum?, row.value)));
        let strategy = Strategy::in_proportion(weights.collect());
        if strategy.load() <= least + 1e-6 {
            return Ok(strategy);
        }
        break;
    }
    Err(Error::Solver("rounding kept it from the optimum".into()))
}

struct Basis {
    rows: Vec<Row>,
}

#[derive(Clone)]
struct Row {
    /// None for the slack of a node.
    quorum: Option<Nodes>,
    value: f64,
    inverse: Vec<f64>,
}

impl Basis {
    fn of_slacks(count: usize) -> Self {
        let row = |level: usize| Row {
            quorum: None,
            // Capacities differ slightly, since ties among symmetric nodes could make it cycle.
            value: 1.0 + 1e-7 * ((level + 2) as f64).sqrt().fract(),
            inverse: (0..count).map(|other| f64::from(other == level)).collect(),
        };
        Self { rows: (0..count).map(row).collect() }
    }

    fn prices(&self) -> Vec<f64> {
        let mut prices = vec![0.0; self.rows.len()];
        for row in self.rows.iter().filter(|row| row.quorum.is_some()) {
            prices.iter_mut().zip(&row.inverse).for_each(|(price, part)| *price += part);
        }
        prices
    }

    /// Brings in the column that has a 1 at each of `levels`.
    fn enter(&mut self, levels: &[usize], quorum: Option<Nodes>) -> Result<(), Error> {
        let rate = |row: &Row| levels.iter().map(|&level| row.inverse[level]).sum::<f64>();
        let rates: Vec<f64> = self.rows.iter().map(rate).collect();
        let room = |&row: &usize| self.rows[row].value / rates[row];
        let leaving = (0..rates.len())
            .filter(|&row| rates[row] > 100.0 * TINY)
            .min_by(|a, b| room(a).total_cmp(&room(b)))
            .ok_or_else(|| Error::Solver("rounding made it unbounded".into()))?;
        let inverse = self.rows[leaving].inverse.iter().map(|part| part / rates[leaving]).collect();
        let pivot = Row { quorum, value: room(&leaving), inverse };
        for (row, rate) in self.rows.iter_mut().zip(rates) {
            row.value = (row.value - rate * pivot.value).max(0.0);
            row.inverse.iter_mut().zip(&pivot.inverse).for_each(|(own, part)| *own -= rate * part);
        }
        self.rows[leaving] = pivot;
        Ok(())
    }
}
