//! One server's best split.

use crate::error::{length, none_negative, not_negative};
use crate::water_filling::{Vessel, pour};
use crate::{Error, Market};

/// The fractions that minimize one server's cost, given the rate that the others leave
/// `available` on each computer and its `prices` there (times k, if k is not 1).
///
/// Section 4.1 of Sonkusale and Tiwari (2009) prints the full rate under the square root. The
/// minimum has the available rate there, as here. Zeros count as in [`Market::new`].
///
/// ```
/// // The dear computer is not worth using until the cheap one is busy.
/// assert_eq!(gridweave_pricing::best_reply(&[10.0, 10.0], &[1.0, 4.0], 2.0)?, [1.0, 0.0]);
/// # Ok::<(), gridweave_pricing::Error>(())
/// ```
///
/// # Errors
///
/// A number that is negative or not finite, lists of different lengths, or an arrival rate that
/// does not fit.
pub fn best_reply(available: &[f64], prices: &[f64], arrival: f64) -> Result<Vec<f64>, Error> {
    none_negative(available, "available")?;
    length(prices.len(), available.len(), "computer", || "prices".into())?;
    none_negative(prices, "prices")?;
    not_negative(arrival, || "arrival".into())?;
    let capacity = available.iter().sum();
    if arrival >= capacity {
        return Err(Error::Overloaded { load: arrival, capacity });
    }
    if [available, prices, &[arrival]].iter().any(|values| values.contains(&0.0)) {
        let market = Market::new(available, [arrival], [prices.iter().copied()])?;
        // Alone in a market, a server finds the whole rate available, so the printed rule is right.
        return Ok(super::gosp(&market)?.fractions().swap_remove(0));
    }
    let vessel = |(i, (&rate, &price)): (usize, (&f64, &f64))| Vessel::new(i, rate, rate * price);
    let mut vessels: Vec<_> = available.iter().zip(prices).enumerate().map(vessel).collect();
    pour(&mut vessels, arrival).ok_or(Error::Precision)?;
    let mut fractions = vec![0.0; available.len()];
    for vessel in vessels {
        fractions[vessel.computer] = (vessel.flow / arrival).min(1.0);
    }
    Ok(fractions)
}
