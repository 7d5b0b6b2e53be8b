//! The square-root rule behind `nash`, `gosp` and `optimal`.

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
