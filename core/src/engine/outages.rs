//! Crashes and partitions, as they begin, become known and end.

use super::Kernel;
use super::agenda::{Event, EventKind};
use super::layers::Signal;
use super::run::Engine;
use crate::{Ending, Fault, FaultKind, JobId, RunError, SiteId, Time, World};

/// The steps of an outage, in the order in which those of one instant are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Begins,
    IsNoticed,
    Ends,
    Heals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    at: Time,
    phase: Phase,
    fault: usize,
}

/// The changes that are still to come, the next one last.
#[derive(Debug)]
pub(super) struct Timeline(Vec<Change>);

impl Timeline {
    pub(super) fn new(world: &World) -> Self {
        let detection = world.network().detection;
        let outages = world.faults().iter().enumerate().filter(|(_, fault)| fault.is_outage());
        let changes = outages.flat_map(|(fault, outage)| {
            [
                (outage.at, Phase::Begins),
                (outage.at + detection, Phase::IsNoticed),
                (outage.end(), Phase::Ends),
                (outage.end() + detection, Phase::Heals),
            ]
            .map(|(at, phase)| Change { at, phase, fault })
        });
        let mut changes: Vec<Change> = changes.collect();
        changes.sort_unstable_by(|a, b| b.cmp(a));
        Self(changes)
    }

    #[inline]
    pub(super) fn next_time(&self) -> Option<Time> {
        self.0.last().map(|change| change.at)
    }

    #[inline]
    pub(super) fn pop_due(&mut self, now: Time) -> Option<Change> {
        self.0.pop_if(|change| change.at <= now)
    }
}

impl Kernel {
    fn crash(&mut self, site: SiteId) {
        let state = &mut self.sites[site.index()];
        state.crashes += 1;
        let running: Vec<JobId> = state.queue.running_jobs().collect();
        let noticed = self.now + self.world.network().detection;
        for job in running {
            self.jobs[job].ending = Ending::Killed;
            let attempt = self.stop(job);
            let slot = self.killed.insert(attempt) as u32;
            self.sites[site.index()].deferred.push(EventKind::Killed { job, slot });
            self.agenda.add(noticed, self.world.job(job).home(), EventKind::Outcome { job });
        }
    }

    /// The links that `fault` cuts and that seem to be up.
    fn links_up_across(&self, fault: &Fault) -> Vec<(SiteId, SiteId)> {
        let all = (0..self.sites.len()).map(SiteId::new);
        let outside: Vec<SiteId> =
            all.filter(|site| fault.sites().binary_search(site).is_err()).collect();
        let links = fault.sites().iter().flat_map(|&a| outside.iter().map(move |&b| (a, b)));
        links.filter(|&(a, b)| self.links.seems_up(a, b)).collect()
    }
}

impl Engine<'_> {
    #[cold]
    pub(super) fn change_links(&mut self, change: Change) -> Result<(), RunError> {
        let fault = &self.world.faults()[change.fault];
        let crashed = if let FaultKind::Crash(site) = fault.kind { Some(site) } else { None };
        let kernel = &mut self.kernel;
        kernel.progress += 1;
        match change.phase {
            Phase::Begins => {
                kernel.links.broken.add(fault);
                crashed.inspect(|&site| kernel.crash(site));
                Ok(())
            }
            Phase::IsNoticed => {
                let lost = kernel.links_up_across(fault);
                kernel.links.known.add(fault);
                self.announce_links(&lost, false)
            }
            Phase::Ends => crashed.map_or(Ok(()), |site| self.restart(site)),
            Phase::Heals => {
                kernel.links.broken.remove(fault);
                kernel.links.known.remove(fault);
                kernel.resend_parked();
                let regained = kernel.links_up_across(fault);
                self.announce_links(&regained, true)
            }
        }
    }

    fn announce_links(&mut self, links: &[(SiteId, SiteId)], is_up: bool) -> Result<(), RunError> {
        for (site, peer) in links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            self.deliver(Event { site, kind: EventKind::Link { peer, is_up } });
        }
        self.take_steps()
    }

    fn restart(&mut self, site: SiteId) -> Result<(), RunError> {
        let state = &mut self.kernel.sites[site.index()];
        state.crashes -= 1;
        if state.crashes > 0 {
            return Ok(());
        }
        let deferred = std::mem::take(&mut state.deferred);
        self.kernel.mark_changed(site);
        self.signal_all(site, Signal::Restart);
        for kind in deferred {
            self.take_steps()?;
            self.deliver(Event { site, kind });
        }
        self.take_steps()
    }
}
