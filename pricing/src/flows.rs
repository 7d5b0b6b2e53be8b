//! A split under construction, which servers revise one at a time.

use crate::allocation::Row;
use crate::water_filling::{Vessel, pour};
use crate::{Allocation, Error, Market};

/// What a server minimizes when it revises its split.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    /// Its own cost.
    Own,
    /// The system's cost, which counts the delay that it causes others.
    System,
    /// Section 4.1 as printed. It equals `System` only if all servers pay the same prices.
    Printed,
}

impl Aim {
    /// The weight of a [`Vessel`], where `spend` is Σ price × flow over the other servers.
    #[inline]
    pub(crate) fn weight(self, price: f64, rate: f64, available: f64, spend: f64) -> f64 {
        match self {
            Self::Own => price * available,
            Self::System => price * available + spend,
            Self::Printed => price * rate,
        }
    }
}

/// Which computers a server considers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    InUse,
    All,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Reply {
    /// The largest change in one of the server's fractions.
    pub(crate) moved: f64,
    /// What one more unit of load would cost.
    pub(crate) marginal_cost: f64,
}

/// Job rates from servers to computers.
#[derive(Debug, Clone)]
pub(crate) struct Flows<'a> {
    market: &'a Market,
    rows: Vec<Row>,
    /// Per computer, the rate that is left.
    slack: Vec<f64>,
    /// Per computer, Σ weight × flow.
    spend: Vec<f64>,
    vessels: Vec<Vessel>,
}

impl<'a> Flows<'a> {
    pub(crate) fn empty(market: &'a Market) -> Self {
        Self::new(market, vec![Row::new(); market.servers()])
    }

    pub(crate) fn new(market: &'a Market, rows: Vec<Row>) -> Self {
        let zeros = vec![0.0; market.computers()];
        let mut flows = Self { market, rows, slack: zeros.clone(), spend: zeros, vessels: vec![] };
        flows.recount();
        flows
    }

    pub(crate) fn of(market: &'a Market, allocation: &Allocation) -> Self {
        let row = |(shares, arrival): (&Row, &f64)| {
            shares.iter().map(|&(computer, fraction)| (computer, fraction * arrival)).collect()
        };
        Self::new(market, allocation.shares().iter().zip(market.arrivals()).map(row).collect())
    }

    pub(crate) fn market(&self) -> &'a Market {
        self.market
    }

    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(crate) fn slack(&self, computer: usize) -> f64 {
        self.slack[computer]
    }

    /// Rebuilds the totals, which drift as flows are added and taken away.
    pub(crate) fn recount(&mut self) {
        self.slack.copy_from_slice(self.market.rates());
        self.spend.fill(0.0);
        for server in 0..self.rows.len() {
            self.count(server, 1.0);
        }
    }

    fn count(&mut self, server: usize, sign: f64) {
        for &(computer, flow) in &self.rows[server] {
            self.slack[computer] -= sign * flow;
            let spend = self.spend[computer] + sign * flow * self.market.weight(server, computer);
            self.spend[computer] = spend.max(0.0);
        }
    }

    /// Φ·D, or infinity if a computer is overloaded.
    pub(crate) fn total_cost(&self) -> f64 {
        let cost = |(spend, &slack)| if slack > 0.0 { spend / slack } else { f64::INFINITY };
        self.spend.iter().zip(&self.slack).map(cost).sum()
    }

    /// φⱼ·Dⱼ.
    pub(crate) fn server_cost(&self, server: usize) -> f64 {
        let cost = |&(i, flow): &(usize, f64)| self.market.weight(server, i) * flow / self.slack[i];
        self.rows[server].iter().map(cost).sum()
    }

    pub(crate) fn replace(&mut self, server: usize, row: Row) {
        self.count(server, -1.0);
        self.rows[server] = row;
        self.count(server, 1.0);
    }

    /// Gives `server` its best split. If its load does not fit, nothing changes.
    pub(crate) fn reply(&mut self, server: usize, aim: Aim, reach: Reach) -> Option<Reply> {
        self.count(server, -1.0);
        let reply = self.pour(server, aim, reach).map(|threshold| {
            let moved = largest_change(&self.rows[server], &self.vessels);
            self.rows[server].clear();
            self.rows[server].extend(self.vessels.iter().map(|v| (v.computer, v.flow)));
            let moved = moved / self.market.arrivals()[server];
            Reply { moved, marginal_cost: 1.0 / (threshold * threshold) }
        });
        self.count(server, 1.0);
        reply
    }

    fn pour(&mut self, server: usize, aim: Aim, reach: Reach) -> Option<f64> {
        let Self { market, rows, slack, spend, vessels } = self;
        let (load, rates) = (market.arrivals()[server], market.rates());
        vessels.clear();
        vessels.extend(rows[server].iter().filter(|&&(i, _)| slack[i] > 0.0).map(|&(i, _)| {
            let weight = aim.weight(market.weight(server, i), rates[i], slack[i], spend[i]);
            Vessel::new(i, slack[i], weight)
        }));
        let in_use = pour(vessels, load);
        if reach == Reach::InUse {
            return in_use;
        }
        // More computers can only raise the threshold, so those below it now are out. That
        // spares the square root for nearly all of a long row.
        let floor = in_use.map_or(0.0, |threshold| threshold * threshold * (1.0 - 1e-9));
        vessels.clear();
        let computers = market.weights(server).zip(rates).zip(slack.iter().zip(&*spend));
        for (i, ((price, &rate), (&available, &spend))) in computers.enumerate() {
            let weight = aim.weight(price, rate, available, spend);
            if available * available > floor * weight && available > 0.0 {
                vessels.push(Vessel::new(i, available, weight));
            }
        }
        pour(vessels, load)
    }

    /// Every server replies once, in order. Returns the largest change in a fraction, or the
    /// first server whose load does not fit.
    pub(crate) fn round(&mut self, aim: Aim, reach: Reach) -> Result<f64, usize> {
        let mut moved = 0.0_f64;
        for server in 0..self.rows.len() {
            moved = moved.max(self.reply(server, aim, reach).ok_or(server)?.moved);
        }
        self.recount();
        Ok(moved)
    }

    pub(crate) fn allocation(&self) -> Result<Allocation, Error> {
        let shares = |row: &Row| {
            let total: f64 = row.iter().map(|&(_, flow)| flow).sum();
            row.iter().map(|&(computer, flow)| (computer, flow / total)).collect()
        };
        if self.rows.iter().any(Vec::is_empty) {
            return Err(Error::Precision);
        }
        Allocation::new(self.market, self.rows.iter().map(shares).collect())
            .map_err(|_| Error::Precision)
    }
}

/// Flow that leaves a computer arrives at others, so only the new row needs to be walked.
fn largest_change(old: &[(usize, f64)], new: &[Vessel]) -> f64 {
    let mut old = old.iter().peekable();
    let mut largest = 0.0_f64;
    for vessel in new {
        while old.next_if(|&&(computer, _)| computer < vessel.computer).is_some() {}
        let before = old.next_if(|&&(computer, _)| computer == vessel.computer);
        largest = largest.max((vessel.flow - before.map_or(0.0, |&(_, flow)| flow)).abs());
    }
    largest
}

/// Sorts a row by computer, sums repeated entries and drops empty ones.
pub(crate) fn tidy(row: &mut Row) {
    row.sort_by_key(|&(computer, _)| computer);
    row.dedup_by(|next, kept| {
        let same = next.0 == kept.0;
        if same {
            kept.1 += next.1;
        }
        same
    });
    row.retain(|&(_, flow)| flow > 0.0);
}

/// `(1 − part) × first + part × second`, row by row.
pub(crate) fn blend(first: &[Row], second: &[Row], part: f64) -> Vec<Row> {
    let mix = |(first, second): (&Row, &Row)| {
        let mut row: Row = first.iter().map(|&(i, flow)| (i, flow * (1.0 - part))).collect();
        row.extend(second.iter().map(|&(i, flow)| (i, flow * part)));
        tidy(&mut row);
        row
    };
    first.iter().zip(second).map(mix).collect()
}
