//! A run in which each site serves its own jobs from a pool of cores, and nothing else happens.
//!
//! Such a run has no policy to call and no stage to keep, so it drives the queues and the tally itself. A property
//! test holds it to the main loop, job for job.

use std::sync::atomic::Ordering;

use slab::Slab;

use super::breach::RunError;
use super::dispatch::Dispatcher;
use super::options::Options;
use crate::federation::Federation;
use crate::jobs::Ends;
use crate::metrics::JobRecord;
use crate::model::{Attempt, Ending, JobId, Role, SiteId, Span, Time};
use crate::queue::{Decisions, Waiting};
use crate::registry::Policies;

/// Whether the run uses nothing that only the main loop has.
pub(super) fn suffices(
    run: &mut Dispatcher<'_>,
    policies: &Policies,
    options: &Options<'_>,
) -> bool {
    let (world, plugins, fed) = (run.world, &run.plugins, &mut run.engine.fed);
    let scheduler = policies.get(Role::Scheduler).info();
    (scheduler.name, scheduler.package) == ("local", env!("CARGO_PKG_NAME"))
        && plugins.scheduler_of_site.is_empty()
        && plugins.discovery.is_none()
        && plugins.mutex.is_none()
        && plugins.filters.is_empty()
        && !(options.detail || options.audits || options.causes || fed.jobs.story.is_followed())
        && world.faults().is_empty()
        && world.gates().is_empty()
        && !world.has_terms()
        && world.sites().iter().all(|site| site.checkpoint.is_none())
        && (0..world.sites().len()).all(|site| fed.sites.queue(SiteId::new(site)).is_plain())
        && world.jobs().all(|job| job.fits(world.site(job.home())))
}

/// Runs until every job has ended. Within an instant, ends come before submissions, and those before the passes.
pub(super) fn run(fed: &mut Federation, options: &Options<'_>) -> Result<(), RunError> {
    let Federation { world, sites, jobs, agenda, .. } = fed;
    let (world, tally) = (&*world, &mut jobs.tally);
    let mut coming = world.jobs().peekable();
    // Each running job's start and expected end.
    let (mut running, mut ends) = (Slab::<(Time, Time)>::new(), Ends::new());
    let (mut changed, mut decisions) = (Vec::new(), Decisions::default());
    while let Some(now) =
        ends.next_time().into_iter().chain(coming.peek().map(|job| job.submit())).min()
    {
        if options.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(RunError::Cancelled);
        }
        agenda.advance(now);
        let foresee = |job: JobId| _ = std::hint::black_box(world.stored_jobs()[job.index()].home);
        while let Some((id, slot)) = ends.pop_due(now, foresee) {
            let (job, (start, expected_end)) = (world.job(id), running.remove(slot as usize));
            let (site, ending, core_seconds) =
                (job.home(), Ending::Completed, job.cores().core_seconds(now - start));
            sites.queue(site).finish(id, expected_end, now);
            changed.push(site);
            let attempt = Attempt { site, ending, start, end: now, core_seconds, is_last: true };
            tally.add_attempt(job, &attempt, job.cores());
            tally.add_job(job, record(id, &attempt, world.site(site).price));
        }
        while let Some(job) = coming.next_if(|job| job.submit() <= now) {
            let duration = world.site(job.home()).time_to_run(job.estimate(), now);
            sites.queue(job.home()).push(job, duration, now, now);
            changed.push(job.home());
        }
        changed.dedup();
        for site in changed.drain(..) {
            sites.queue(site).pass(now, &mut decisions);
            for Waiting { job, duration, .. } in decisions.started.drain(..) {
                let end = now + world.site(site).time_to_run(world.runtime(job), now);
                ends.add(end, job, running.insert((now, now + duration)) as u32);
            }
        }
    }
    Ok(())
}

#[inline]
fn record(job: JobId, attempt: &Attempt, price: f64) -> JobRecord {
    JobRecord {
        job,
        ending: attempt.ending,
        site: attempt.site,
        start: attempt.start,
        end: attempt.end,
        lock_wait: Span::ZERO,
        transfer_wait: Span::ZERO,
        resubmissions: 0,
        cost: attempt.cost_at(price),
        evictions: 0,
        saved: Span::ZERO,
    }
}
