//! The events that wait for a crashed site's restart.

use crate::agenda::Event;
use crate::model::SiteId;

/// A crash breaks a site's link to every other, so like news of consecutive peers is kept as one entry.
#[derive(Debug, Default)]
pub(crate) struct Deferred {
    /// Each event, and for how many peers it stands.
    runs: Vec<(Event, usize)>,
}

impl Deferred {
    pub(super) fn push(&mut self, event: Event) {
        if let Event::Link { peer, is_up } = event
            && let Some((Event::Link { peer: first, is_up: was_up }, count)) = self.runs.last_mut()
            && (first.index() + *count, *was_up) == (peer.index(), is_up)
        {
            *count += 1;
        } else {
            self.runs.push((event, 1));
        }
    }

    /// The events, in the order in which they came.
    pub(crate) fn into_events(self) -> impl Iterator<Item = Event> {
        self.runs.into_iter().flat_map(|(event, count)| {
            (0..count).map(move |offset| match event {
                Event::Link { peer, is_up } => {
                    Event::Link { peer: SiteId::new(peer.index() + offset), is_up }
                }
                other => other,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_back_as_they_came_and_a_run_of_links_is_one_entry() {
        let link = |peer, is_up| Event::Link { peer: SiteId::new(peer), is_up };
        let mut events: Vec<_> = [0, 1, 2, 4, 5].map(|peer| link(peer, false)).into();
        events.extend([link(6, true), Event::Pass, link(7, true), link(8, true)]);
        let mut deferred = Deferred::default();
        events.iter().for_each(|&event| deferred.push(event));
        assert_eq!(deferred.runs.len(), 5);
        let back: Vec<_> = deferred.into_events().collect();
        assert_eq!(format!("{back:?}"), format!("{events:?}"));
    }
}
