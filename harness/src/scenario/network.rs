//! The `[network]` table.

use gridweave_core::{Network, Span};
use schemars::JsonSchema;
use serde::Deserialize;

use super::bandwidth::Bandwidth;
use super::file::Invalid;
use super::name::Name;
use super::sites::Roster;
use crate::input::KeyPath;

/// The most pairs of sites with a latency of their own.
const MAX_LINKS: usize = 1_000_000;

/// How long messages take.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NetworkTable {
    /// One way, between any two sites and to the directory; 20ms by default.
    latency: Option<Span>,
    /// Each message takes up to this much longer, at random; none by default.
    jitter: Option<Span>,
    /// How long after a link breaks or heals its two ends hear of it; 5s by default.
    detection: Option<Span>,
    /// How fast jobs' `data` goes from one site to another, shared among its transfers; at once by default.
    bandwidth: Option<Bandwidth>,
    /// Pairs with a latency or a bandwidth of their own. A later link replaces an earlier one.
    #[serde(default)]
    link: Vec<LinkTable>,
}

/// A latency or a bandwidth of its own, both ways.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkTable {
    /// Two sites or groups. Name a group twice for the links within it.
    between: [Name; 2],
    /// One way.
    latency: Option<Span>,
    /// Each way.
    bandwidth: Option<Bandwidth>,
}

impl NetworkTable {
    pub(super) fn resolve(&self, roster: &Roster) -> Result<Network, Invalid> {
        let path = KeyPath::root().key("network");
        let checked = |span: Span, path: KeyPath| match span <= Span::from_hours(24) {
            true => Ok(span),
            false => Err(Invalid::at(path, "must be at most a day")),
        };
        let mut network = Network::default();
        network.latency = checked(self.latency.unwrap_or(network.latency), path.key("latency"))?;
        network.jitter = checked(self.jitter.unwrap_or(network.jitter), path.key("jitter"))?;
        network.detection =
            checked(self.detection.unwrap_or(network.detection), path.key("detection"))?;
        network.bandwidth = self.bandwidth.map(|rate| rate.0);
        let mut pairs = 0_usize;
        for (index, link) in self.link.iter().enumerate() {
            let path = path.key("link").index(index);
            let latency =
                link.latency.map(|span| checked(span, path.key("latency"))).transpose()?;
            if latency.is_none() && link.bandwidth.is_none() {
                return Err(Invalid::at(path, "missing key `latency` or `bandwidth`"));
            }
            let path = path.key("between");
            let [from, to] = link.between.each_ref().map(|name| roster.all([&**name], &path));
            let (from, to) = (from?, to?);
            if from.len() == 1 && from == to {
                return Err(Invalid::at(path, "must name two different sites"));
            }
            pairs = pairs.saturating_add(from.len().saturating_mul(to.len()));
            if pairs > MAX_LINKS {
                return Err(Invalid::at(
                    path,
                    "takes the links above the limit of 1,000,000 pairs",
                ));
            }
            for &a in &from {
                for &b in to.iter().filter(|&&b| a != b) {
                    latency.inspect(|&latency| network.set_link(a, b, latency));
                    link.bandwidth.inspect(|rate| network.set_bandwidth(a, b, rate.0));
                }
            }
        }
        Ok(network)
    }
}
