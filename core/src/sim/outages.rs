//! Crashes and partitions, as they begin, become known and end.

use super::breach::RunError;
use super::dispatch::Dispatcher;
use super::events;
use super::watchdog::Watchdog;
use crate::agenda::Event;
use crate::api::call::Engine;
use crate::instances::Notice;
use crate::model::{Fault, FaultKind, SiteId};
use crate::network::{Change, Phase};

#[cold]
pub(super) fn take(
    run: &mut Dispatcher<'_>,
    watchdog: &mut Watchdog<'_>,
    change: Change,
) -> Result<(), RunError> {
    let fault = &run.world.faults()[change.fault];
    let crashed = if let FaultKind::Crash(site) = fault.kind { Some(site) } else { None };
    let Engine { fed, hosts, .. } = &mut run.engine;
    watchdog.count_outage_step();
    let text = match (change.phase, crashed) {
        (Phase::Begins, Some(_)) => "crashes",
        (Phase::Begins, None) => "is cut off from the sites outside its partition",
        (Phase::IsNoticed, _) => "has links that both ends now know to be broken",
        (Phase::Ends, Some(_)) => "restarts",
        (Phase::Ends, None) => "is no longer cut off",
        (Phase::Heals, _) => "has its links back",
    };
    fed.links.trace().change_links(fed.agenda.now(), fault.sites(), text);
    match change.phase {
        Phase::Begins => {
            fed.links.cut(fault);
            hosts.admission().follow_links(fed);
            crashed.inspect(|&site| hosts.crash(fed, site));
            Ok(())
        }
        Phase::IsNoticed => {
            fed.links.notice(fault);
            announce_links(run, fault, false);
            watchdog.take_steps(run)
        }
        Phase::Ends => crashed.map_or(Ok(()), |site| restart(run, watchdog, site)),
        Phase::Heals => {
            fed.links.heal(fault, &mut fed.agenda);
            hosts.admission().follow_links(fed);
            announce_links(run, fault, true);
            watchdog.take_steps(run)
        }
    }
}

/// Tells both ends of each link that seems to have gone up or down with `fault`.
fn announce_links(run: &mut Dispatcher<'_>, fault: &Fault, is_up: bool) {
    for &a in fault.sites() {
        let mut from = 0;
        while let Some(b) = next_peer(run, a, from, is_up) {
            from = b.index() + 1;
            let is_outside = fault.sites().binary_search(&b).is_err();
            if is_outside && run.engine.fed.links.known_cuts(a, b) == usize::from(!is_up) {
                for (site, peer) in [(a, b), (b, a)] {
                    events::deliver(run, site, Event::Link { peer, is_up });
                }
            }
        }
    }
}

/// The first site from the index `from` on whose link with `site` may matter to anyone.
fn next_peer(run: &mut Dispatcher<'_>, site: SiteId, from: usize, is_up: bool) -> Option<SiteId> {
    let interest = run.plugins.link_interest(is_up);
    // Copies follow their links, whatever the policies do.
    let has_copies = run.engine.hosts.copies().0.were_sent();
    let contacts = run.engine.fed.links.contacts_of(site);
    if interest.all || interest.hub == Some(site) || has_copies && contacts.is_none() {
        return (from < run.world.sites().len()).then(|| SiteId::new(from));
    }
    let contact = contacts.and_then(|contacts| contacts.range(SiteId::new(from)..).next());
    interest.hub.filter(|hub| hub.index() >= from).into_iter().chain(contact.copied()).min()
}

fn restart(
    run: &mut Dispatcher<'_>,
    watchdog: &mut Watchdog<'_>,
    site: SiteId,
) -> Result<(), RunError> {
    let Some(deferred) = run.engine.fed.sites.recover(site) else { return Ok(()) };
    run.engine.fed.mark_changed(site);
    run.signal_all(site, Notice::Restart);
    for event in deferred.into_events() {
        watchdog.take_steps(run)?;
        events::deliver(run, site, event);
    }
    watchdog.take_steps(run)
}
