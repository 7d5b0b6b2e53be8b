//! Hourly availability on a common clock, and the paper's `AvailDiff`.

pub(crate) const DAY_HOURS: usize = 24;
pub(crate) const WEEK_HOURS: usize = 7 * DAY_HOURS;

/// Moves a day or a week of local hours to UTC. Where the offset is not whole hours, a UTC hour is
/// the time-weighted mean of the two local hours that it overlaps.
pub(crate) fn to_utc(local: &[f64], offset_hours: f64) -> Vec<f64> {
    let whole = offset_hours.floor();
    let fraction = offset_hours - whole;
    let shift = (whole as i64).rem_euclid(local.len() as i64) as usize;
    let at = |hour: usize| local[(hour + shift) % local.len()];
    let mean = |hour| at(hour) + fraction * (at(hour + 1) - at(hour));
    (0..local.len()).map(|hour| mean(hour).clamp(0.0, 1.0)).collect()
}

/// `AvailDiff` (Figure 2, step 3-3): by how much `host` is more available than `owner`, summed over
/// the hours in which it is. Each is a day or a week in UTC; a week gives the mean of its days.
pub(crate) fn availability_gain(owner: &[f64], host: &[f64]) -> f64 {
    let (owner, host) = (owner.as_chunks().0, host.as_chunks().0);
    if let ([owner], [host]) = (owner, host) {
        return gain_in_day(owner, host);
    }
    let days = owner.len().max(host.len());
    let pairs = owner.iter().cycle().zip(host.iter().cycle()).take(days);
    pairs.map(|(owner, host)| gain_in_day(owner, host)).sum::<f64>() / days as f64
}

fn gain_in_day(owner: &[f64; DAY_HOURS], host: &[f64; DAY_HOURS]) -> f64 {
    // Building is quadratic in this function. Four separate sums let it be vectorized while the
    // order of additions, and so the result, stays fixed.
    let mut sums = [0.0; 4];
    let mut hour = 0;
    while hour < DAY_HOURS {
        let gain = |lane: usize| {
            let difference = host[hour + lane] - owner[hour + lane];
            if difference > 0.0 { difference } else { 0.0 }
        };
        sums = [sums[0] + gain(0), sums[1] + gain(1), sums[2] + gain(2), sums[3] + gain(3)];
        hour += 4;
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
