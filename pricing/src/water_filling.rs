//! The square-root rule behind `nash`, `gosp` and `optimal`.

use crate::Error;
use crate::error::{all_positive, length, positive};

/// A computer as one server sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vessel {
    pub(crate) computer: usize,
    /// The rate that the other servers leave.
    available: f64,
    root: f64,
    /// Set by [`pour`].
    pub(crate) flow: f64,
}

impl Vessel {
    /// A computer on which a flow x costs `weight / (available − x)`, up to a constant.
    pub(crate) fn new(computer: usize, available: f64, weight: f64) -> Self {
        Self { computer, available, root: weight.sqrt(), flow: 0.0 }
    }
}

/// Splits `load` so that every vessel in use has the same marginal cost, and drops the others.
///
/// Returns the threshold t of section 4.1, at which the marginal cost is 1/t², or `None` if the
/// load does not fit. Dropping a vessel only raises t, so no sort is needed.
pub(crate) fn pour(vessels: &mut Vec<Vessel>, load: f64) -> Option<f64> {
    loop {
        let (available, roots) =
            vessels.iter().fold((0.0, 0.0), |(a, r), v| (a + v.available, r + v.root));
        let threshold = (available - load) / roots;
        if !(threshold > 0.0 && threshold.is_finite()) {
            return None;
        }
        let (mut total, mut all_used) = (0.0, true);
        for vessel in vessels.iter_mut() {
            vessel.flow = vessel.available - threshold * vessel.root;
            total += vessel.flow.max(0.0);
            all_used &= vessel.flow > 0.0;
        }
        if total == 0.0 {
            // The load is lost in the rounding of the rates. It all goes to the cheapest vessel.
            let height = |v: &&Vessel| v.available / v.root;
            let best = *vessels.iter().max_by(|a, b| height(a).total_cmp(&height(b)))?;
            *vessels = vec![Vessel { flow: load, ..best }];
            return Some(threshold);
        }
        if all_used {
            let scale = load / total;
            vessels.iter_mut().for_each(|vessel| vessel.flow *= scale);
            return Some(threshold);
        }
        vessels.retain(|vessel| vessel.flow > 0.0);
    }
}

/// The fractions that minimize one server's cost, given the rate that the others leave
/// `available` on each computer and its `prices` there (times k, if k is not 1).
///
/// Section 4.1 of Sonkusale and Tiwari (2009) prints the full rate under the square root. The
/// minimum has the available rate there, as here.
///
/// ```
/// // The dear computer is not worth using until the cheap one is busy.
/// assert_eq!(gridweave_pricing::best_reply(&[10.0, 10.0], &[1.0, 4.0], 2.0)?, [1.0, 0.0]);
/// # Ok::<(), gridweave_pricing::Error>(())
/// ```
///
/// # Errors
///
/// A number that is not positive and finite, lists of different lengths, or an arrival rate that
/// does not fit.
pub fn best_reply(available: &[f64], prices: &[f64], arrival: f64) -> Result<Vec<f64>, Error> {
    all_positive(available, "available")?;
    length(prices.len(), available.len(), "computer", || "prices".into())?;
    all_positive(prices, "prices")?;
    positive(arrival, || "arrival".into())?;
    let capacity = available.iter().sum();
    if arrival >= capacity {
        return Err(Error::Overloaded { load: arrival, capacity });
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
