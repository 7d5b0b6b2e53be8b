//! A seller's record of the rates that buyers claim from it.

use gridweave_core::{SiteId, Time};

#[derive(Debug)]
struct Entry {
    buyer: SiteId,
    flow: f64,
    price: f64,
    until: Time,
    /// Set aside for a buyer that has a quote and has not yet claimed.
    tentative: bool,
}

/// What the other buyers claim.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Claims {
    pub(super) others: f64,
    pub(super) earlier: f64,
    pub(super) spend: f64,
    pub(super) own: f64,
}

/// Entries lapse, so a buyer that falls quiet or crashes frees its share without a message.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    entries: Vec<Entry>,
}

impl Ledger {
    /// Replaces all that `buyer` holds.
    pub(super) fn claim(&mut self, buyer: SiteId, flow: f64, price: f64, until: Time) {
        self.entries.retain(|entry| entry.buyer != buyer);
        if flow > 0.0 {
            self.entries.push(Entry { buyer, flow, price, until, tentative: false });
        }
    }

    /// Sets aside what a quote has just promised, so that buyers who solve at the same moment are
    /// not all promised the same capacity.
    pub(super) fn set_aside(&mut self, buyer: SiteId, flow: f64, until: Time) {
        if flow > 0.0 {
            self.entries.push(Entry { buyer, flow, price: 0.0, until, tentative: true });
        }
    }

    pub(super) fn seen_by(&mut self, buyer: SiteId, now: Time) -> Claims {
        self.entries
            .retain(|entry| now <= entry.until && !(entry.tentative && entry.buyer == buyer));
        self.sum(buyer, |_| true)
    }

    /// The claims that were just [seen](Self::seen_by), of the sites that `count`.
    pub(super) fn sum(&self, buyer: SiteId, count: impl Fn(SiteId) -> bool) -> Claims {
        let mut claims = Claims::default();
        for entry in self.entries.iter().filter(|entry| count(entry.buyer)) {
            if entry.buyer == buyer {
                claims.own += entry.flow;
            } else {
                claims.others += entry.flow;
                claims.earlier += if entry.buyer < buyer { entry.flow } else { 0.0 };
                claims.spend += entry.flow * entry.price;
            }
        }
        claims
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buyer_sees_the_claims_of_others_until_they_lapse() {
        let ([a, b, c], at) = ([0, 1, 2].map(SiteId::new), Time::from_secs);
        let mut ledger = Ledger::default();
        ledger.claim(a, 1.0, 3.0, at(10));
        ledger.claim(b, 2.0, 5.0, at(20));
        ledger.set_aside(c, 8.0, at(20));
        assert_eq!(
            ledger.seen_by(b, at(0)),
            Claims { others: 9.0, earlier: 1.0, spend: 3.0, own: 2.0 }
        );
        ledger.claim(c, 4.0, 2.0, at(20));
        assert_eq!(
            ledger.seen_by(b, at(11)),
            Claims { others: 4.0, earlier: 0.0, spend: 8.0, own: 2.0 }
        );
    }
}
