//! The queue policies of a run, built for its sites.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::error::PolicyError;
use super::extension::Extension;
use super::extension_info::Maker;
use super::kind::ExtensionKind;
use super::policies::Policies;
use crate::model::{Site, SiteId, World};
use crate::state::sites::Orders;

/// The order that a queue has with no policy at all.
const SUBMIT_ORDER: &str = "submit-order";

/// The queue order of a site in a run of `policies`, unless that is the order of submission.
pub(crate) fn of(site: &Site, policies: &Policies) -> Result<Option<Extension>, PolicyError> {
    let own =
        site.priority.as_ref().map(|choice| Extension::chosen(ExtensionKind::Priority, choice));
    let order = match (own.transpose()?, policies.priority()) {
        // Each site keeps its own weights, but for those that the run sets.
        (Some(own), Some(all)) if own.name() == all.name() => Some(
            all.given_parameters()
                .try_fold(own, |own, (key, value)| own.with(key, value.clone()))?,
        ),
        (own, all) => all.cloned().or(own),
    };
    Ok(order.filter(|order| order.name() != SUBMIT_ORDER))
}

pub(crate) fn build(world: &World, policies: &Policies, seed: u64) -> Result<Orders, RunError> {
    let mut orders = Orders::new();
    for (index, site) in world.sites().iter().enumerate() {
        let Some(order) = of(site, policies)? else { continue };
        let Maker::Priority(make) = &order.maker else { continue };
        let made = catch_unwind(AssertUnwindSafe(|| make(site))).map_err(|payload| {
            let breach = Breach::new(BreachKind::Panic, None, policies, seed).by(&order);
            Box::new(Breach { detail: panic_text(&*payload), ..breach })
        })?;
        orders.insert(SiteId::new(index), made.map_err(|error| order.info().blame(error))?);
    }
    Ok(orders)
}
