//! Local search on the system's cost.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::allocation::Row;
use crate::flows::{Aim, Flows, Reach, blend};

/// Rounds on the computers in use are far cheaper than rounds on all, so a sweep has several.
const CHEAP_ROUNDS: usize = 8;

/// Exact block descent: each server in turn takes the split that is best for the system.
pub(crate) fn descend(flows: &mut Flows, sweeps: usize) {
    for _ in 0..sweeps {
        let before = flows.total_cost();
        for round in 0..=CHEAP_ROUNDS {
            let reach = if round == 0 { Reach::All } else { Reach::InUse };
            if flows.round(Aim::System, reach).is_err() {
                return;
            }
        }
        if flows.total_cost() > before * (1.0 - 1e-9) {
            return;
        }
    }
}

/// What one more unit of each server's load would cost the system. Where all servers pay the
/// same prices, these multipliers make the bound exact.
pub(super) fn marginal_costs(flows: &Flows) -> Vec<f64> {
    let mut flows = flows.clone();
    let servers = 0..flows.rows().len();
    let reply = |server| flows.reply(server, Aim::System, Reach::All);
    servers.map(reply).map(|reply| reply.map_or(0.0, |reply| reply.marginal_cost)).collect()
}

/// Makes a feasible split of rows that only roughly place each server's load.
pub(super) fn implied_flows<'a>(mut rows: Vec<Row>, feasible: &Flows<'a>) -> Option<Flows<'a>> {
    let market = feasible.market();
    let totals: Vec<f64> = rows.iter().map(|row| row.iter().map(|pair| pair.1).sum()).collect();
    let rescale = |rows: &mut [Row], most: f64| {
        for ((row, total), arrival) in rows.iter_mut().zip(&totals).zip(market.arrivals()) {
            row.iter_mut().for_each(|pair| pair.1 *= (arrival / total).min(most));
        }
    };
    // Rows that are scaled down overload nothing, and a round of replies makes up the shortfall.
    let mut reduced = rows.clone();
    rescale(&mut reduced, 1.0);
    let mut flows = Flows::new(market, reduced);
    if flows.round(Aim::System, Reach::All).is_ok() {
        return Some(flows);
    }
    // Some server has too few deals for that. Move toward a split that is known to fit.
    rescale(&mut rows, f64::INFINITY);
    for (row, fallback) in rows.iter_mut().zip(feasible.rows()) {
        if row.is_empty() {
            row.clone_from(fallback);
        }
    }
    [0.0, 0.01, 0.1, 0.5, 0.9]
        .into_iter()
        .map(|part| Flows::new(market, blend(&rows, feasible.rows(), part)))
        .find(|flows| flows.total_cost().is_finite())
}

/// Takes a few servers out and lets them back in another order. Half the time the first to
/// return puts all its load on a random computer, which reaches minima that replies alone do not.
pub(super) fn kick<'a>(flows: &Flows<'a>, rng: &mut Xoshiro256PlusPlus) -> Option<Flows<'a>> {
    let mut flows = flows.clone();
    let mut servers: Vec<usize> = (0..flows.rows().len()).collect();
    servers.shuffle(rng);
    servers.truncate(3 + servers.len() / 4);
    for &server in &servers {
        flows.replace(server, Row::new());
    }
    let market = flows.market();
    let (first, computer) = (servers[0], rng.random_range(0..market.computers() as u64) as usize);
    let load = market.arrivals()[first];
    if rng.random() && load < flows.slack(computer) && market.weight(first, computer).is_finite() {
        flows.replace(servers.remove(0), vec![(computer, load)]);
    }
    for &server in &servers {
        flows.reply(server, Aim::System, Reach::All)?;
    }
    Some(flows)
}
