//! The site's own jobs that its guests keep from starting.

use super::backlog::Backlog;
use super::cores::Pool;
use crate::model::{Cores, Discipline, JobId, Time};
use crate::queue::decisions::{Claimants, MOST_CLAIMANTS, Waiting};

/// The first of the site's own jobs, if it would start were there no guests, and under `easy` those that
/// could then pass it.
pub(super) fn claimants(
    backlog: &Backlog,
    pool: &mut Pool,
    discipline: Discipline,
    who: Claimants<'_>,
    now: Time,
) -> Vec<JobId> {
    let mut waiting = backlog.iter().skip_while(|waiting| !(who.is_own)(waiting.job));
    let Some(&first) = waiting.next() else { return Vec::new() };
    let (mut room, mut ends) = (pool.free(), Vec::new());
    for running in pool.running().iter() {
        if (who.is_own)(running.job) {
            ends.push((running.end, running.cores))
        } else {
            room += running.cores
        }
    }
    let (first_start, spare) = reservation(first.cores, room, &ends, now);
    let may_pass = |job: &&Waiting| job.cores <= spare || now + job.duration <= first_start;
    let later =
        waiting.take_while(|_| discipline == Discipline::Easy && room > Cores(0)).filter(may_pass);
    let fitting =
        [&first].into_iter().chain(later).filter(|job| job.cores <= room).map(|job| job.job);
    fitting.filter(|&job| (who.is_own)(job) && (who.is_due)(job)).take(MOST_CLAIMANTS).collect()
}

/// When `cores` are expected to be free, if `free` are now and jobs end in the order given, and how many
/// more are free then.
fn reservation(cores: Cores, mut free: Cores, ends: &[(Time, Cores)], now: Time) -> (Time, Cores) {
    let mut time = now;
    for &(end, freed) in ends {
        if free >= cores && end > time {
            break;
        }
        (time, free) = (time.max(end), free + freed);
    }
    (time, free - cores)
}
