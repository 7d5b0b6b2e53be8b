//! Everyone's load from one service.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Directory, Discovery, DiscoveryContext, Listing, Query, Span, Time};

/// Every site publishes its load to a directory when it changes, and reads the directory for each
/// search.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Everyone {
    /// The least time between two updates from one site.
    interval: Span,
    #[serde(skip)]
    next_update: Time,
    #[serde(skip)]
    is_update_due: bool,
}

register!(discovery, "directory", Everyone, baseline = true);

impl Everyone {
    fn update(&mut self, cx: &mut DiscoveryContext<Self>) {
        cx.publish();
        self.is_update_due = false;
        self.next_update = cx.now() + self.interval;
    }
}

impl Discovery for Everyone {
    type Message = ();
    /// The query that a read is for; none for the timer of an update.
    type Timer = Option<Query>;

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        cx.query_directory(Some(query));
    }

    fn on_directory(
        &mut self,
        cx: &mut DiscoveryContext<Self>,
        query: Option<Query>,
        all: &Directory,
    ) {
        let candidate =
            |listing: &Listing| Candidate::new(listing.site).with_status(listing.status);
        match query {
            Some(query) if query.wants_busy() => {
                cx.answer(query, all.busy_listings().map(candidate))
            }
            Some(query) => cx.answer(query, all.listings().map(candidate)),
            None => {}
        }
    }

    fn on_start(&mut self, cx: &mut DiscoveryContext<Self>) {
        self.update(cx);
    }

    fn on_change(&mut self, cx: &mut DiscoveryContext<Self>) {
        if self.is_update_due {
            return;
        }
        if cx.now() >= self.next_update {
            self.update(cx);
        } else {
            self.is_update_due = true;
            cx.set_timer(self.next_update - cx.now(), None);
        }
    }

    fn on_timer(&mut self, cx: &mut DiscoveryContext<Self>, _: Option<Query>) {
        self.update(cx);
    }
}
