//! A split of the load, as text, as JSON and as a table.

use gridweave_pricing::{Allocation, Market, Scheme};

use crate::output::{Cell, Table, row};
use crate::render::report::Report;

/// How many of a server's computers the summary names.
const NAMED: usize = 6;

/// A market with the split of its load.
pub(crate) struct Split {
    pub(super) market: Market,
    pub(super) solution: Solution,
}

impl Report for Split {
    fn text(&self) -> String {
        self.solution.summary(&self.market)
    }

    fn document(&self) -> impl serde::Serialize {
        &self.solution
    }

    fn table(&self) -> Option<Table> {
        Some(self.solution.pairs(&self.market))
    }
}

#[derive(Debug, Default, serde::Serialize)]
pub(super) struct Solution {
    pub(super) format: u32,
    pub(super) scheme: &'static str,
    pub(super) cost: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) lower_bound: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gap: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rounds: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) regret: Option<f64>,
    pub(super) mean_response_time: f64,
    pub(super) server_costs: Vec<f64>,
    pub(super) fractions: Vec<Vec<f64>>,
    pub(super) loads: Vec<f64>,
    pub(super) response_times: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) multipliers: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) prices: Option<Vec<Vec<Option<f64>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) clusters: Option<Vec<Vec<usize>>>,
}

impl Solution {
    pub(super) fn new(scheme: Scheme, allocation: &Allocation) -> Self {
        Self {
            format: 1,
            scheme: scheme.name(),
            cost: allocation.cost(),
            mean_response_time: allocation.mean_response_time(),
            server_costs: allocation.server_costs().to_vec(),
            fractions: allocation.fractions(),
            loads: allocation.loads().to_vec(),
            response_times: allocation.response_times().to_vec(),
            ..Self::default()
        }
    }

    /// The text for people.
    fn summary(&self, market: &Market) -> String {
        let mut text = format!(
            "{}: a job costs {} and takes {} on average, at a load of {}.\n",
            self.scheme,
            figure(self.cost),
            figure(self.mean_response_time),
            Cell::percent(market.utilization()),
        );
        if let Some((bound, gap)) = self.lower_bound.zip(self.gap.filter(|gap| gap.is_finite())) {
            // Rounded up, because it is a promise.
            let (bound, percent) = (figure(bound), (gap * 1e5).ceil() / 1e3);
            text += &format!("No split costs less than {bound}: the gap is at most {percent}%.\n");
        }
        if let Some((rounds, regret)) = self.rounds.zip(self.regret) {
            text += &format!("Reached in {rounds} rounds, with a regret of {regret:.1e}.\n");
        }
        if let Some(clusters) = &self.clusters {
            text += &format!("Clusters of computers: {clusters:?}\n");
        }
        format!("{text}\n{}\n\n{}", self.servers(market), self.computers(market))
    }

    /// A row for each pair in use.
    fn pairs(&self, market: &Market) -> Table {
        let mut table = Table::new(["server", "computer", "fraction", "price", "response_time"]);
        for server in 0..market.servers() {
            for (computer, part) in self.in_use(server) {
                let price = market.price(server, computer).map(figure);
                let time = figure(self.response_times[computer]);
                table.push(row![server, computer, figure(part), price, time]);
            }
        }
        table
    }

    fn in_use(&self, server: usize) -> impl Iterator<Item = (usize, f64)> {
        self.fractions[server].iter().copied().enumerate().filter(|&(_, part)| part > 0.0)
    }

    fn servers(&self, market: &Market) -> Table {
        let mut table = Table::new(["server", "arrivals", "cost", "share by computer"]);
        for (server, &arrival) in market.arrivals().iter().enumerate() {
            let mut shares: Vec<_> = self.in_use(server).collect();
            shares.sort_by(|a, b| b.1.total_cmp(&a.1));
            let name =
                |&(computer, part): &(usize, f64)| format!("{computer}: {}", Cell::percent(part));
            let mut names: Vec<_> = shares.iter().take(NAMED).map(name).collect();
            if shares.len() > NAMED {
                names.push(format!("and {} more", shares.len() - NAMED));
            }
            let cost = figure(self.server_costs[server]);
            table.push(row![server, figure(arrival), cost, names.join(", ")]);
        }
        table
    }

    fn computers(&self, market: &Market) -> Table {
        let mut table = Table::new(["computer", "rate", "load", "busy", "response time"]);
        for (computer, (&rate, &load)) in market.rates().iter().zip(&self.loads).enumerate() {
            let busy = (rate > 0.0).then(|| Cell::percent(load / rate));
            let time = (rate > 0.0).then(|| figure(self.response_times[computer]));
            table.push(row![computer, figure(rate), figure(load), busy, time]);
        }
        table
    }
}

/// Five significant digits, since the file's units are the user's own.
fn figure(value: f64) -> Cell {
    if value == 0.0 {
        Cell::fixed(value, 0)
    } else if (1e-4..1e9).contains(&value) {
        Cell::fixed(value, (4.0 - libm::log10(value).floor()).max(0.0) as usize)
    } else {
        Cell::number(value, format!("{value:.4e}"))
    }
}
