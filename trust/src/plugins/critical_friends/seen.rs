//! The searches that have lately reached a site, so that it relays none twice.

use gridweave_core::{SiteId, Span, Time};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Seen {
    recent: FxHashSet<(SiteId, u64)>,
    older: FxHashSet<(SiteId, u64)>,
    /// When the last search in `older` is over.
    older_until: Option<Time>,
    recent_until: Option<Time>,
}

impl Seen {
    /// Notes a search for at least `lifetime`, and gives whether it is new.
    pub(super) fn insert(&mut self, search: (SiteId, u64), now: Time, lifetime: Span) -> bool {
        if self.older_until.is_none_or(|until| until < now) {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
            self.older_until = self.recent_until.take();
        }
        self.recent_until = self.recent_until.max(Some(now + lifetime));
        !self.older.contains(&search) && self.recent.insert(search)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_remembered_for_its_lifetime_and_not_for_ever() {
        let mut seen = Seen::default();
        let mut insert = |search, second| {
            seen.insert((SiteId::new(0), search), Time::from_secs(second), Span::from_secs(10))
        };
        for second in 10..100 {
            assert!(insert(second, second));
            assert!(second < 20 || !insert(second - 10, second));
        }
        assert!(insert(10, 100));
    }
}
