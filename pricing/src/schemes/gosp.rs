//! The thesis's "global optimal scheme with pricing".

use super::feasible_flows;
use crate::flows::{Aim, Flows, Reach};
use crate::zeros::allowing_zeros;
use crate::{Allocation, Error, Market};

/// Section 4.2 of Sonkusale and Tiwari (2009) as printed: one pass in server order, each server
/// water-filling what the earlier ones left.
///
/// Despite its name it is not optimal. [`optimal`](crate::optimal()) finds a cheaper split.
///
/// # Errors
///
/// Where some pairs have no deal, [`Error::TooFewDeals`] if no split exists, and
/// [`Error::Stranded`] if one exists but the pass misses it.
pub fn gosp(market: &Market) -> Result<Allocation, Error> {
    allowing_zeros(market, |market| match single_pass(market, Aim::Printed) {
        Ok(flows) => flows.allocation(),
        Err(server) => {
            feasible_flows(market)?;
            let has_every_deal = market.weights(server).all(f64::is_finite);
            Err(if has_every_deal { Error::Precision } else { Error::Stranded { server } })
        }
    })
}

/// Servers enter an empty system in order. Fails with the first whose load does not fit.
pub(crate) fn single_pass(market: &Market, aim: Aim) -> Result<Flows<'_>, usize> {
    let mut flows = Flows::empty(market);
    flows.round(aim, Reach::All)?;
    Ok(flows)
}
