//! What a scheduler may do with copies of a job, and to take its cores back from guests.

use super::call::Engine;
use super::context::{Context, Scheduling};
use crate::hosting::Hosts;
use crate::model::{JobId, SiteId, Span};
use crate::placing::Placement;

/// One job in several queues, and taking cores back.
impl<M, T> Context<'_, Scheduling, M, T> {
    /// Lets a job of this site wait here, if it fits, and as a copy at each of `sites`. It runs
    /// wherever it first gets cores. In a method that gives a [`Placement`], return the result as it is.
    ///
    /// A copy that gets cores holds them while its host asks this site, which grants one start and
    /// revokes the other copies. [`on_accepted`](crate::Scheduler::on_accepted) tells of a grant, with
    /// no status. Each copy, refusal, request, grant and revocation is one message. While a host knows
    /// that it cannot reach this site, it keeps the copy out of its queue.
    ///
    /// - A site is skipped if the job does not [fit](crate::Roster::fits) it, if it has a copy already,
    ///   if it runs another scheduler, or if a filter forbids it. So a later call adds copies.
    /// - A host is asked to [`admit`](crate::Scheduler::admit) a copy, and shows it in its
    ///   [`queue`](Self::queue), but does not [hold](Self::holds) it and is not told when it is revoked.
    /// - Each copy needs the job's input, and while it holds cores it counts against its host's cap.
    /// - This site still holds the job. Placing it anywhere but [`Here`](Placement::Here) revokes the
    ///   copies. If it does not fit here and no copy is left, it is placed `Here`.
    ///
    /// It does nothing for a guest, or for a job that this site does not hold.
    pub fn replicate(&mut self, job: JobId, sites: impl IntoIterator<Item = SiteId>) -> Placement {
        if self.holds(job) && self.world.job(job).home() == self.here {
            let (filters, here, now) = (self.approvals.filters, self.here, self.now());
            let sites = sites
                .into_iter()
                .filter(|&host| filters.let_offer(here, self.world.job(job), host, now));
            let Engine { fed, hosts, broker, .. } = self.engine;
            broker.replicate(fed, hosts, job, sites);
        }
        Placement::Here
    }

    /// The first few of this site's own waiting jobs that would start now were there no guests, in their order.
    /// It walks the queue.
    pub fn kept_out(&mut self) -> Vec<JobId> {
        Hosts::kept_out(&mut self.engine.fed, self.here, Span::ZERO)
    }

    /// Starts a job of this site that waits in its queue, ahead of its turn, if evicting some of the
    /// running `guests` makes room. Gives whether it did.
    ///
    /// The first go first, and none is evicted in vain. An evicted job loses its work, and its home
    /// places it again.
    pub fn start_by_evicting(&mut self, job: JobId, guests: &[JobId]) -> bool {
        let (world, here) = (self.world, self.here);
        let is_own = |job: JobId| world.job(job).home() == here;
        if !self.holds(job) || !is_own(job) {
            return false;
        }
        let Engine { fed, hosts, .. } = self.engine;
        let mut seen = rustc_hash::FxHashSet::default();
        let mut guests = guests.to_vec();
        guests
            .retain(|&job| job.index() < fed.jobs.submitted() && !is_own(job) && seen.insert(job));

        hosts.start_by_evicting(fed, self.here, job, &guests)
    }
}
