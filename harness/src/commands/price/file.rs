//! The file that describes a market.

use std::path::Path;

use gridweave_pricing::bargaining::Rules;
use gridweave_pricing::clustering::SystemGraph;
use gridweave_pricing::{Error as MarketError, Market};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::Error;
use crate::input::{Document, KeyPath, quoted};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    format: Option<u64>,
    rates: Vec<f64>,
    arrivals: Vec<f64>,
    prices: Option<Vec<Vec<Price>>>,
    k: Option<Vec<f64>>,
    bargaining: Option<Bargaining>,
    links: Option<Vec<Link>>,
}

/// Two computers, and the cost of the link between them.
type Link = (usize, usize, f64);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bargaining {
    low: f64,
    high: f64,
    rungs: Option<u16>,
    buyers: Vec<f64>,
    sellers: Vec<f64>,
}

/// TOML has no null, so `false` too stands for a pair with no deal.
struct Price(Option<f64>);

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null | Value::Bool(false) => Ok(Self(None)),
            Value::Number(price) => Ok(Self(price.as_f64())),
            other => Err(de::Error::custom(format!(
                "found {}, expected a number, or null or false for no deal",
                quoted(&other.to_string())
            ))),
        }
    }
}

/// A checked market, with the text that it came from.
pub(super) struct MarketFile {
    document: Document,
    market: Market,
    links: Option<Vec<Link>>,
    bargained: bool,
}

impl MarketFile {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let document = Document::read(path)?;
        let Contents { format, rates, arrivals, prices, k, bargaining, links } =
            document.deserialize()?;
        let root = KeyPath::root();
        if let Some(format) = format.filter(|&format| format != 1) {
            let cause = format!("is {format}, but this version reads only format 1");
            return Err(document.error_at(&root.key("format"), cause));
        }
        let bargained = bargaining.is_some();
        let prices = match (prices, bargaining) {
            (Some(rows), None) => {
                rows.iter().map(|row| row.iter().map(|price| price.0).collect()).collect()
            }
            (None, Some(game)) => game.play(&document, arrivals.len(), rates.len())?,
            (None, None) => {
                return Err(document.error_at(&root, "missing key `prices` or `bargaining`"));
            }
            (Some(_), Some(_)) => {
                let cause = "give `prices` or `bargaining`, not both";
                return Err(document.error_at(&root.key("bargaining"), cause));
            }
        };
        let market = Market::new(rates, arrivals, prices)
            .and_then(|market| k.into_iter().try_fold(market, Market::with_k))
            .map_err(|error| explain(&document, &root, &error))?;
        let file = Self { document, market, links, bargained };
        file.graph().map_err(|error| file.explain(&error))?;
        Ok(file)
    }

    pub(super) fn market(&self) -> &Market {
        &self.market
    }

    /// The price matrix, if the file does not hold it.
    pub(super) fn bargained_prices(&self) -> Option<Vec<Vec<Option<f64>>>> {
        let market = &self.market;
        let row = |server| (0..market.computers()).map(|i| market.price(server, i)).collect();
        self.bargained.then(|| (0..market.servers()).map(row).collect())
    }

    /// With no links only rates count, so it is enough to link each computer to the next faster.
    pub(super) fn graph(&self) -> Result<SystemGraph, MarketError> {
        let rates = self.market.rates();
        if let Some(links) = &self.links {
            return SystemGraph::new(rates, links.iter().copied());
        }
        let mut order: Vec<usize> = (0..rates.len()).collect();
        order.sort_by(|&a, &b| rates[a].total_cmp(&rates[b]));
        SystemGraph::new(rates, order.windows(2).map(|pair| (pair[0], pair[1], 0.0)))
    }

    pub(super) fn explain(&self, error: &MarketError) -> Error {
        explain(&self.document, &KeyPath::root(), error)
    }
}

impl Bargaining {
    fn play(
        &self,
        document: &Document,
        servers: usize,
        computers: usize,
    ) -> Result<Vec<Vec<Option<f64>>>, Error> {
        let table = KeyPath::root().key("bargaining");
        for (key, found, needed, per) in [
            ("buyers", self.buyers.len(), servers, "server"),
            ("sellers", self.sellers.len(), computers, "computer"),
        ] {
            if found != needed {
                return Err(document.error_at(&table.key(key), wrong_length(found, needed, per)));
            }
        }
        Rules::new(self.low, self.high)
            .and_then(|rules| self.rungs.into_iter().try_fold(rules, Rules::with_rungs))
            .and_then(|rules| rules.prices(&self.buyers, &self.sellers))
            .map_err(|error| explain(document, &table, &error))
    }
}

/// Puts the library's error on the line of the entry that it names, which is under `table`.
fn explain(document: &Document, table: &KeyPath, error: &MarketError) -> Error {
    let (entry, cause) = match error {
        MarketError::OutOfRange { entry, value, expected, .. } => {
            (entry.as_str(), format!("is {value:?}, but must be {expected}"))
        }
        MarketError::Length { entry, found, expected, per, .. } => {
            (entry.as_str(), wrong_length(*found, *expected, per))
        }
        MarketError::Empty { entry, .. } => (*entry, "needs at least one entry".into()),
        MarketError::NotConverged { .. } | MarketError::Stranded { .. } => {
            return Error::failure(format!("{}: {error}", document.name()));
        }
        _ => return document.error_at(table, error),
    };
    // An entry is a path such as `prices[2][5]`, or a phrase that may end in one.
    let mut steps = entry.rsplit(' ').next().unwrap_or(entry).split(['[', ']']);
    let path = match steps.next() {
        Some(key) if entry.contains('[') || !entry.contains(' ') => table.key(key),
        _ => table.clone(),
    };
    let path = steps.filter_map(|index| index.parse().ok()).fold(path, |path, i| path.index(i));
    document.error_at(&path, if entry.contains(' ') { error.to_string() } else { cause })
}

fn wrong_length(found: usize, needed: usize, per: &str) -> String {
    format!("has length {found}, but needs {needed}: one entry for each {per}")
}
