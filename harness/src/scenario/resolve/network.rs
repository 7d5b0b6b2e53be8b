//! The network that the `[network]` table describes.

use gridweave_core::{Network, Span};

use super::roster::Roster;
use crate::input::KeyPath;
use crate::scenario::spec::{Invalid, NetworkTable};

/// The most pairs of sites with a latency of their own.
const MAX_LINKS: usize = 1_000_000;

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
