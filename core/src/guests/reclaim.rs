//! A site taking its cores back from guests, for its own jobs that have waited too long.

use crate::federation::Federation;
use crate::model::{Cores, Discipline, JobId, SiteId, Time};

/// How many of its own waiting jobs a site looks at.
const DEPTH: usize = 128;

/// The site's overdue jobs that would start were there no guests, in their order.
///
/// That is the first of the site's own jobs or, under `easy` and `slurm`, a later one that by the
/// estimates does not delay the first.
#[cold]
pub(crate) fn claimants(fed: &mut Federation, site: SiteId) -> Vec<JobId> {
    let Federation { world, jobs, sites, agenda, .. } = fed;
    let (host, queue, now) = (world.site(site), sites.queue(site), agenda.now());
    let Some(patience) = host.sharing.reclaim_after else { return Vec::new() };
    let is_own = |job: &JobId| world.job(*job).home() == site;
    let is_overdue = |job: JobId| jobs[job].ready(world.job(job)) + patience <= now;
    let depth = if matches!(host.queue, Discipline::Easy | Discipline::Slurm) { DEPTH } else { 1 };
    let mut waiting: Vec<JobId> = queue.waiting_jobs().filter(is_own).take(depth).collect();
    if !waiting.iter().copied().any(is_overdue) {
        return Vec::new();
    }
    let holds = queue.running_jobs().into_iter().filter(is_own).map(|job| jobs[job].hold());
    let ends: Vec<_> = holds.map(|hold| (hold.expected_end, hold.cores)).collect();
    let room = ends.iter().fold(host.cores, |room, &(_, cores)| room - cores);
    let first = world.job(waiting[0]);
    let (first_start, spare) = reservation(first.cores(), room, ends, now);
    waiting.retain(|&id| {
        let job = world.job(id);
        let may_pass =
            job.cores() <= spare || now + host.time_to_run(job.estimate(), now) <= first_start;
        is_overdue(id) && job.cores() <= room && (id == first.id() || may_pass)
    });
    waiting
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
