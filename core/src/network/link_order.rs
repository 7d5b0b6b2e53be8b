//! Keeping each link's messages in order when their delays differ.

use rustc_hash::FxHashMap;

use crate::model::{SiteId, Time};

/// The latest arrival on each link that has a message under way.
#[derive(Debug, Default)]
pub(super) struct LinkOrder {
    /// Most sites have messages under way on few links at once.
    senders: Vec<Sender>,
    /// The links that their senders had no room for.
    others: FxHashMap<(SiteId, SiteId), Time>,
    prune_at: usize,
}

#[derive(Debug, Clone, Copy, Default)]
struct Sender {
    peers: [u32; 4],
    arrivals: [Time; 4],
    /// The latest arrival on its other links.
    others_until: Time,
}

impl LinkOrder {
    /// When a message that is sent `now` and would come at `arrival` does.
    #[inline]
    pub(super) fn delay(&mut self, (from, to): (SiteId, SiteId), now: Time, arrival: Time) -> Time {
        if self.senders.len() <= from.index() {
            self.senders.resize(from.index() + 1, Sender::default());
        }
        let (sender, peer) = (&mut self.senders[from.index()], to.index() as u32);
        // A bit for each place, since no branch on one could be predicted.
        let (mut own, mut spare) = (0_u32, 0);
        for place in 0..4 {
            let is_busy = sender.arrivals[place] > now;
            own |= u32::from(is_busy & (sender.peers[place] == peer)) << place;
            spare |= u32::from(!is_busy & (sender.others_until <= now)) << place;
        }
        if own | spare != 0 {
            let place = if own != 0 { own } else { spare }.trailing_zeros() as usize;
            (sender.peers[place], sender.arrivals[place]) =
                (peer, arrival.max(sender.arrivals[place]));
            return sender.arrivals[place];
        }
        self.delay_other((from, to), now, arrival)
    }

    fn delay_other(&mut self, (from, to): (SiteId, SiteId), now: Time, arrival: Time) -> Time {
        let sender = &mut self.senders[from.index()];
        if self.others.len() >= self.prune_at {
            self.others.retain(|_, last| *last > now);
            self.prune_at = 4 * self.others.len() + 64;
        }
        let last = self.others.entry((from, to)).or_insert(arrival);
        *last = arrival.max(*last);
        sender.others_until = sender.others_until.max(*last);
        *last
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_message_comes_with_the_latest_before_it_on_its_link(
            sends in prop::collection::vec((0..2usize, 0..12usize, 0..3u64, 0..40u64), 0..200)
        ) {
            let (mut order, mut latest, mut now) = (LinkOrder::default(), FxHashMap::default(), 0);
            for (from, to, pause, delay) in sends {
                now += pause;
                let link = (SiteId::new(from), SiteId::new(to));
                let expected = latest.entry(link).or_insert(0);
                *expected = (now + delay).max(*expected);
                let arrival = order.delay(link, Time::from_micros(now), Time::from_micros(now + delay));
                prop_assert_eq!(arrival.as_micros(), *expected);
            }
        }
    }
}
