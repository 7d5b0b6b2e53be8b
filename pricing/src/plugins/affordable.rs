//! The `affordable` Filter: the buyer's reservation value of chapter 3, for any scheduler.

use std::collections::BTreeMap;

use gridweave_core::{Filter, Job, ParameterError, Setup, Site, SiteId, Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Offers no job to a site whose list price is known to be above what this one will pay.
///
/// Prices are learned from statuses and bills, so a stranger is tried. A job that does not fit at home
/// may go anywhere. The reservation value is that of Sonkusale and Tiwari, and the rest is ours.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// A site pays up to this many times its own list price.
    #[schemars(range(min = 0))]
    markup: f64,
    /// A job that has waited this long may go at any price. By default none may.
    patience: Option<Span>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { markup: 1.0, patience: None }
    }
}

gridweave_core::register!(filter, "affordable", Parameters, build = build);

fn build(parameters: &Parameters, setup: &mut Setup) -> Result<Vec<Affordable>, ParameterError> {
    let site = |site: &Site| Affordable {
        parameters: parameters.clone(),
        site: site.clone(),
        prices: BTreeMap::new(),
    };
    Ok(setup.sites().iter().map(site).collect())
}

struct Affordable {
    parameters: Parameters,
    site: Site,
    prices: BTreeMap<SiteId, f64>,
}

impl Filter for Affordable {
    fn offers_to(&self, job: Job<'_>, host: SiteId, now: Time) -> bool {
        let Parameters { markup, patience } = self.parameters;
        self.prices.get(&host).is_none_or(|&price| price <= markup * self.site.price)
            || patience.is_some_and(|patience| now - job.submit() >= patience)
            || host == job.home()
            || !job.fits(&self.site)
    }

    fn on_price(&mut self, site: SiteId, price: f64) {
        self.prices.insert(site, price);
    }
}
