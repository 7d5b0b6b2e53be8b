//! Observations 3.1 and 3.2, tried on random instances of Algorithm 2.

use gridweave_sharing::IdealNeighborhoods;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::study::Study;
use crate::Error;
use crate::output::count;
use crate::papers::Findings;

/// What each member of the group under observation contributes.
const GROUP: u8 = 16;

pub(super) fn report(study: &Study<'_>, findings: &mut Findings) -> Result<(), Error> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(study.seeds[0]);
    let trials = study.settings.pick(10_000, 500);
    for (sizes, label) in [(2..=10, "n from 2 to 10"), (1..=1, "n = 1")] {
        let mut failures = 0;
        for _ in 0..trials {
            let n = rng.random_range(sizes.clone());
            failures += u64::from(!observations_hold(n, &mut rng)?);
        }
        findings.claim(
            format!(
                "A group of equals gains more than the next below (Observations 3.1, 3.2), {label}"
            ),
            "proved for any n",
            format!("{} counterexamples in {} random instances", count(failures), count(trials)),
            failures == 0,
        );
    }
    Ok(())
}

/// Draws a few larger contributors, a group of n + 3 or more, and a few smaller ones.
fn observations_hold(n: usize, rng: &mut Xoshiro256PlusPlus) -> Result<bool, Error> {
    let start = rng.random_range(1..12);
    let end = start + n + 3 + rng.random_range(0..8);
    let contributions: Vec<f64> = (0..end + rng.random_range(1..12))
        .map(|index| match index {
            _ if index < start => rng.random_range(GROUP + 1..GROUP + 6),
            _ if index < end => GROUP,
            _ if index == end => GROUP - 1,
            _ => rng.random_range(1..GROUP - 1),
        })
        .map(f64::from)
        .collect();
    let ideal = IdealNeighborhoods::form(&contributions, n, rng).map_err(Error::failure)?;
    let (group, next) = (&ideal.gains()[start..end], ideal.gains()[end]);
    // If none gains less and one gains more, so does the mean, which is Observation 3.2.
    Ok(group.iter().all(|&gain| gain >= next) && group.iter().any(|&gain| gain > next))
}
