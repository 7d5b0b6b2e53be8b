//! Choosing which of the discovered sites to poll.

use gridweave_core::{Candidate, Cores, SiteId};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::message::Seller;

/// At most `limit` of `peers`, which keeps a solve's messages independent of the federation's size.
///
/// Up to three quarters are those that carry most of the current split. The rest are drawn by their
/// cores on sale times Discovery's weight, so that the split can find better sites over time.
pub(super) fn choose(
    peers: &[Candidate],
    current: &[Seller],
    limit: usize,
    on_sale: impl Fn(SiteId) -> Cores,
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<SiteId> {
    if peers.len() <= limit {
        return peers.iter().map(|peer| peer.site).collect();
    }
    let mut kept: Vec<&Seller> = current.iter().filter(|seller| seller.share > 0.0).collect();
    kept.sort_by(|a, b| b.share.total_cmp(&a.share));
    let mut weights: Vec<f64> =
        peers.iter().map(|peer| peer.weight.max(1e-3) * f64::from(on_sale(peer.site).0)).collect();
    let mut chosen = Vec::with_capacity(limit);
    let places =
        kept.iter().filter_map(|kept| peers.iter().position(|peer| peer.site == kept.site));
    for place in places.take(limit * 3 / 4) {
        chosen.push(peers[place].site);
        weights[place] = 0.0;
    }
    // Evenly spaced points on the line of weights draw them all in one pass.
    let step = weights.iter().sum::<f64>() / (limit - chosen.len()) as f64;
    let mut ahead = step * rng.random::<f64>();
    for (peer, weight) in peers.iter().zip(weights) {
        ahead -= weight;
        if ahead < 0.0 && chosen.len() < limit {
            chosen.push(peer.site);
            ahead = ahead.rem_euclid(step);
        }
    }
    chosen
}
