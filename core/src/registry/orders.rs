//! The queue policies of a run, built for its sites.

use super::breach::RunError;
use super::building::instantiate;
use super::policies::Policies;
use super::setup::Setup;
use crate::model::{Role, SiteId, World};
use crate::queue::QueuePolicy;
use crate::state::sites::Orders;

/// The order that a queue has with no policy at all.
const SUBMIT_ORDER: &str = "submit-order";

pub(crate) fn build(world: &World, policies: &Policies, seed: u64) -> Result<Orders, RunError> {
    let mut orders = Orders::new();
    for (index, site) in world.sites().iter().enumerate() {
        let order = policies.at_site(Role::Priority, &site.priority)?;
        let Some(order) = order.filter(|order| order.name() != SUBMIT_ORDER) else { continue };
        let mut setup = Setup::of_site(world, SiteId::new(index));
        let mut made: Vec<Box<dyn QueuePolicy>> = instantiate(&order, &mut setup, policies, seed)?;
        orders.insert(SiteId::new(index), made.remove(0));
    }
    Ok(orders)
}
