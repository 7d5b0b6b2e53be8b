//! Crashes and partitions, as they begin, become known and end.

use super::dispatch::Dispatcher;
use super::events;
use super::watchdog::Watchdog;
use crate::catalog::RunError;
use crate::catalog::layers::Signal;
use crate::model::{FaultKind, SiteId};
use crate::moves::{lending, running};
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
    match change.phase {
        Phase::Begins => {
            state.links.cut(fault);
            lending::follow_links(state);
            crashed.inspect(|&site| running::crash(state, site));
            Ok(())
        }
        Phase::IsNoticed => {
            let lost = state.links.up_across(fault);
            state.links.notice(fault);
            announce_links(run, &lost, false);
            watchdog.take_steps(run)
        }
        Phase::Ends => crashed.map_or(Ok(()), |site| restart(run, watchdog, site)),
        Phase::Heals => {
            state.links.heal(fault, state.now, &mut state.agenda);
            lending::follow_links(state);
            let regained = state.links.up_across(fault);
            announce_links(run, &regained, true);
            watchdog.take_steps(run)
        }
    }
}

fn announce_links(run: &mut Dispatcher<'_>, links: &[(SiteId, SiteId)], is_up: bool) {
    for (site, peer) in links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
        events::deliver(run, Event { site, kind: EventKind::Link { peer, is_up } });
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
    for kind in deferred {
        watchdog.take_steps(run)?;
        events::deliver(run, Event { site, kind });
    }
    watchdog.take_steps(run)
}
