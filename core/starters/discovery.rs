//! A Gridweave discovery policy.

use gridweave_core::{Candidate, Discovery, DiscoveryContext, Query, SiteId, register};

/// Knows the next few sites round a ring, and sends no messages.
#[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {
    /// How many sites it knows.
    #[schemars(range(min = 1))]
    reach: usize,
}

impl Default for MyPolicy {
    fn default() -> Self {
        Self { reach: 2 }
    }
}

register!(discovery, "my-policy", MyPolicy);

impl Discovery for MyPolicy {
    type Message = ();
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        let (here, count) = (cx.here().index(), cx.roster().count());
        let next = (1..count).take(self.reach).map(|step| SiteId::new((here + step) % count));
        cx.answer(query, next.map(Candidate::new));
    }
}
