//! The values with which a site enters the bargaining game.

use gridweave_core::Site;

use super::settings::Settings;
use crate::bargaining::{Bargainer, Rules, Side};

/// The least that a site takes from others: its `min_price`, or else its list price.
fn min_price(site: &Site) -> f64 {
    site.attributes.get("min_price").copied().unwrap_or(site.price)
}

/// The public range of a site's prices, from half its list price to the markup, widened to hold
/// its private minimum. A site that asks nothing has none.
pub(super) fn rules(site: &Site, settings: &Settings) -> Option<Rules> {
    let high = (site.price * (1.0 + settings.markup)).max(min_price(site));
    let low = (site.price / 2.0).min(min_price(site)).max(high * 1e-6);
    Rules::new(low, high).and_then(|rules| rules.with_rungs(settings.rungs)).ok()
}

pub(super) fn seller(site: &Site, rules: Rules) -> Option<Bargainer> {
    rules.bargainer(Side::Seller, min_price(site).max(*rules.range().start())).ok()
}

/// A site pays at most its `max_price`, or else anything in the range. None if it cannot afford
/// even the range's lowest price.
pub(super) fn buyer(site: &Site, rules: Rules) -> Option<Bargainer> {
    let high = *rules.range().end();
    let value = site.attributes.get("max_price").map_or(high, |price| price.min(high));
    rules.bargainer(Side::Buyer, value).ok()
}
