//! What every feature of a run works on.

use crate::agenda::{Agenda, Event};
use crate::chance::Chance;
use crate::jobs::Jobs;
use crate::model::{JobId, SiteId, Time, World};
use crate::network::Links;
use crate::sites::Sites;

/// The sites, their jobs, the links between them and the clock, each of which guards its own state.
///
/// The features that are built on these, such as copies, pilots and searches, cannot be reached from
/// here. Each keeps its state to itself, and is handed the federation when it has a step to take.
#[derive(Debug)]
pub(crate) struct Federation {
    pub(crate) world: World,
    pub(crate) agenda: Agenda,
    pub(crate) sites: Sites,
    pub(crate) jobs: Jobs,
    pub(crate) links: Links,
    pub(crate) chance: Chance,
}

impl Federation {
    #[inline]
    pub(crate) fn now(&self) -> Time {
        self.agenda.now()
    }

    /// When the next job is submitted, if any is left.
    #[inline]
    pub(crate) fn next_submission(&self) -> Option<Time> {
        self.world.stored_jobs().get(self.jobs.submitted()).map(|job| job.submit)
    }

    /// Adds a line to a job's story, if anybody follows it.
    #[inline]
    pub(crate) fn tell(&mut self, job: JobId, site: SiteId, text: impl FnOnce(&World) -> String) {
        self.jobs.story.tell(job, site, self.agenda.now(), || text(&self.world));
    }

    #[inline]
    pub(crate) fn mark_changed(&mut self, site: SiteId) {
        self.sites.mark_changed(site, &mut self.agenda);
    }

    /// Tells a job's home how it ended at the site that has it.
    pub(crate) fn send_outcome(&mut self, job: JobId) {
        let link = [self.jobs[job].site(), self.world.job(job).home()];
        self.links.send_reliably((job, "outcome"), link, Event::Outcome { job }, &mut self.agenda);
    }

    /// Returns a guest that is in no queue.
    pub(crate) fn send_home(&mut self, job: JobId, reason: &str) {
        self.jobs.send_home(job, reason, self.agenda.now());
        self.send_outcome(job);
    }
}
