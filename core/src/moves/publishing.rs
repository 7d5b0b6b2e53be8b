//! Writing to the directory, and reading it.

use std::sync::Arc;

use super::running;
use crate::model::{Role, SiteId, Time};
use crate::state::State;
use crate::state::agenda::EventKind;

pub(crate) fn publish(state: &mut State, site: SiteId, link: u8, record: Option<Arc<[f64]>>) {
    state.links.count(Role::Discovery, 1);
    let status = running::advertised_status(state, site);
    state.publications.add(after_a_round_trip(state), (site, link), status, record);
    trace(state, [Some(site), None], state.now, "update");
}

pub(crate) fn query(state: &mut State, site: SiteId, slot: u32) {
    state.links.count(Role::Discovery, 2);
    state.agenda.add_soon(after_a_round_trip(state), site, EventKind::DirectoryAnswer { slot });
    trace(state, [Some(site), None], state.now, "query");
    trace(state, [None, Some(site)], state.now + state.world.network().latency, "listings");
}

#[inline]
fn trace(state: &mut State, ends: [Option<SiteId>; 2], sent: Time, text: &str) {
    state.trace.send(sent, Role::Discovery, ends, Some(sent + state.world.network().latency));
    state.trace.describe(None, text);
}

fn after_a_round_trip(state: &State) -> Time {
    state.now + state.world.network().latency * 2
}
