//! Crashes and partitions, as they begin, become known and end.

use super::dispatch::Dispatcher;
use super::events;
use super::watchdog::Watchdog;
use crate::api::heed::Heed;
use crate::model::{Fault, FaultKind, SiteId};
use crate::moves::{lending, running};
use crate::registry::RunError;
use crate::registry::layers::Signal;
use crate::state::agenda::{Event, EventKind};
use crate::state::timeline::{Change, Phase};

#[cold]
pub(super) fn take(
    run: &mut Dispatcher<'_>,
    watchdog: &mut Watchdog<'_>,
    change: Change,
) -> Result<(), RunError> {
    let fault = &run.world.faults()[change.fault];
    let crashed = if let FaultKind::Crash(site) = fault.kind { Some(site) } else { None };
    let state = &mut run.state;
    state.progress += 1;
    let text = match (change.phase, crashed) {
        (Phase::Begins, Some(_)) => "crashes",
        (Phase::Begins, None) => "is cut off from the sites outside its partition",
        (Phase::IsNoticed, _) => "has links that both ends now know to be broken",
        (Phase::Ends, Some(_)) => "restarts",
        (Phase::Ends, None) => "is no longer cut off",
        (Phase::Heals, _) => "has its links back",
    };
    state.trace.change_links(state.now, fault.sites(), text);
    match change.phase {
        Phase::Begins => {
            state.links.cut(fault);
            lending::follow_links(state);
            crashed.inspect(|&site| running::crash(state, site));
            Ok(())
        }
        Phase::IsNoticed => {
            state.links.notice(fault);
            announce_links(run, fault, false);
            watchdog.take_steps(run)
        }
        Phase::Ends => crashed.map_or(Ok(()), |site| restart(run, watchdog, site)),
        Phase::Heals => {
            state.links.heal(fault, state.now, &mut state.agenda);
            lending::follow_links(state);
            announce_links(run, fault, true);
            watchdog.take_steps(run)
        }
    }
}

/// Tells both ends of each link that seems to have gone up or down with `fault`.
fn announce_links(run: &mut Dispatcher<'_>, fault: &Fault, is_up: bool) {
    for &a in fault.sites() {
        let mut from = 0;
        while let Some(b) = next_heeded(run, a, from, is_up) {
            from = b.index() + 1;
            let is_outside = fault.sites().binary_search(&b).is_err();
            if is_outside && run.state.links.known_cuts(a, b) == usize::from(!is_up) {
                for (site, peer) in [(a, b), (b, a)] {
                    events::deliver(run, Event { site, kind: EventKind::Link { peer, is_up } });
                }
            }
        }
    }
}

/// The first site from the index `from` on whose link with `site` may matter to anyone.
fn next_heeded(run: &Dispatcher<'_>, site: SiteId, from: usize, is_up: bool) -> Option<SiteId> {
    // Copies follow their links, whatever the policies do.
    let heed = if run.state.has_stand_ins { Heed::EveryLink } else { run.team.heed(is_up) };
    match heed {
        Heed::NoLink => None,
        Heed::LinksOf(hub) if hub != site => (hub.index() >= from).then_some(hub),
        _ => (from < run.world.sites().len()).then(|| SiteId::new(from)),
    }
}

fn restart(
    run: &mut Dispatcher<'_>,
    watchdog: &mut Watchdog<'_>,
    site: SiteId,
) -> Result<(), RunError> {
    let Some(deferred) = run.state.sites.recover(site) else { return Ok(()) };
    run.state.mark_changed(site);
    run.signal_all(site, Signal::Restart);
    for kind in deferred.into_events() {
        watchdog.take_steps(run)?;
        events::deliver(run, Event { site, kind });
    }
    watchdog.take_steps(run)
}
