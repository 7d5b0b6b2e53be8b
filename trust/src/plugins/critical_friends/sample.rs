//! Choosing a few sites out of many without looking at them all.

use gridweave_core::SiteId;
use rand::{Rng, RngExt};

/// Every one of `sites` once, in an order that is drawn from `rng` and costs nothing to begin.
///
/// It steps round the list from a random start, by a random stride that is coprime to its length.
pub(super) fn scattered<'a>(
    sites: &'a [SiteId],
    rng: &mut impl Rng,
) -> impl Iterator<Item = SiteId> + Clone + 'a {
    let count = sites.len() as u32;
    let mut draw = || if count > 1 { rng.random_range(0..count) } else { 0 };
    let (mut position, mut stride) = (draw(), draw());
    while count > 1 && gcd(stride, count) != 1 {
        stride += 1;
    }
    (0..count).map(move |_| {
        position = (position + stride) % count;
        sites[position as usize]
    })
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn every_site_comes_exactly_once() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for count in (0..40).cycle().take(400) {
            let sites: Vec<_> = (0..count).map(SiteId::new).collect();
            let mut drawn: Vec<_> = scattered(&sites, &mut rng).collect();
            drawn.sort();
            assert_eq!(drawn, sites);
        }
    }
}
