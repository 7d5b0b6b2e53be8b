//! A site taking its cores back from guests, for its own jobs that have waited too long.

use std::cmp::Reverse;

use super::standing_in;
use crate::model::{Cores, Discipline, JobId, SiteId, Time};
use crate::queue::Decisions;
use crate::state::State;

/// How many of its own waiting jobs a site looks at.
const DEPTH: usize = 128;

/// Finds an overdue job of the site that would start were there no guests, and has the queue start
/// it at the cost of the newest. Gives whether it did.
///
/// That is the first of the site's own jobs or, under `easy` and `slurm`, a later one that by the
/// estimates does not delay the first.
#[cold]
pub(crate) fn decide(state: &mut State, site: SiteId, decisions: &mut Decisions) -> bool {
    let State { world, jobs, sites, now, .. } = state;
    let (host, queue, now) = (world.site(site), sites.queue(site), *now);
    let Some(patience) = host.sharing.reclaim_after else { return false };
    let is_own = |job: &JobId| world.job(*job).home() == site;
    let is_overdue = |job: JobId| jobs[job].ready(world.job(job)) + patience <= now;
    let depth = if matches!(host.queue, Discipline::Easy | Discipline::Slurm) { DEPTH } else { 1 };
    let waiting: Vec<JobId> = queue.waiting_jobs().filter(is_own).take(depth).collect();
    if !waiting.iter().copied().any(is_overdue) {
        return false;
    }
    let (own, mut guests): (Vec<_>, Vec<_>) = queue.running_jobs().into_iter().partition(is_own);
    guests.sort_by_cached_key(|&job| {
        let hold = standing_in::hold_of(state, site, job);
        Reverse((hold.map_or_else(|| state.jobs[job].start, |hold| hold.start), job))
    });
    let State { world, jobs, sites, .. } = state;
    let (host, queue) = (world.site(site), sites.queue(site));
    let is_overdue = |job: JobId| jobs[job].ready(world.job(job)) + patience <= now;
    let ends: Vec<_> = own.iter().map(|&job| (jobs[job].expected_end, jobs[job].cores)).collect();
    let room = ends.iter().fold(host.cores, |room, &(_, cores)| room - cores);
    let (first_start, spare) = reservation(world.job(waiting[0]).cores(), room, ends, now);
    waiting.iter().any(|&id| {
        let job = world.job(id);
        let may_pass =
            job.cores() <= spare || now + host.time_to_run(job.estimate(), now) <= first_start;
        is_overdue(id)
            && job.cores() <= room
            && (id == waiting[0] || may_pass)
            && queue.start_by_evicting(id, &guests, now, decisions)
    })
}

/// When `cores` are expected to be free, if `free` are now and jobs end as given, and how many more
/// are free then.
fn reservation(
    cores: Cores,
    mut free: Cores,
    mut ends: Vec<(Time, Cores)>,
    now: Time,
) -> (Time, Cores) {
    ends.sort_unstable();
    let mut time = now;
    for (end, freed) in ends {
        if free >= cores && end > time {
            break;
        }
        (time, free) = (time.max(end), free + freed);
    }
    (time, free - cores)
}
