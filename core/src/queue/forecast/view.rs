//! The one way from a queue's jobs to its status and its forecasts.

use super::guests::{Inbound, Lent};
use super::load::Load;
use super::status::Status;
use crate::model::{Cores, Discipline, Job, Site, Span, Time};

/// How many waiting jobs a forecast looks at one by one.
pub(crate) const DEPTH: usize = 256;

/// A waiting job, as a forecast sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub(crate) cores: Cores,
    pub(crate) gpus: u32,
    pub(crate) duration: Span,
    /// False if it lacks room whatever the number of free cores.
    pub(crate) may_fit: bool,
    /// Whether it counts against a cap on guests.
    pub(crate) is_capped: bool,
}

/// A queue, or the part of it that one job competes with.
pub(crate) trait View {
    /// Its cores and its running jobs, with nothing of the queue.
    fn running(&mut self, site: &Site, now: Time) -> Status;

    /// All its waiting jobs.
    fn queued(&self) -> Load;

    /// Whether some of them may compete for nothing with the job that asks.
    fn is_selective(&self) -> bool;

    /// Its guests, if it has a cap on them.
    fn lent(&self) -> Option<Lent>;

    /// Whether a job has come, gone or ended since the last pass.
    fn has_news(&self) -> bool;

    /// The first of the jobs that the last pass left waiting, in their order, but for those that compete
    /// for nothing here.
    fn waiting(&self) -> impl Iterator<Item = Size>;

    /// How many jobs have come since.
    fn arrivals(&self) -> usize;

    /// One of those, in the order of their coming, unless it competes for nothing here.
    fn arrival(&self, index: usize) -> Option<Size>;

    /// When `lacking` more cores are expected to be free, and how many beyond those are free by then.
    /// A job that has outlived its estimate is taken to end `now`.
    fn time_to_free(&mut self, lacking: Cores, now: Time) -> Option<(Time, Cores)>;

    /// The load now. Reading it makes no pass, so the jobs that the pass of this instant is expected to
    /// start are counted as running.
    #[inline]
    fn status(&mut self, site: &Site, now: Time) -> Status {
        foresee(self, site, self.queued(), &mut self.lent(), now)
    }

    /// The same as a guest meets it.
    #[inline]
    fn status_for_guests(&mut self, site: &Site, inbound: &Inbound, now: Time) -> Status {
        let mut lent = self.lent();
        let status = foresee(self, site, self.queued(), &mut lent, now);
        inbound.count_in(lent.map_or(status, |lent| lent.narrow(status)))
    }

    /// The same as one job meets it at the back of the queue, if it finds no room before `least` is over.
    /// That of a guest comes with the others that are `inbound`.
    #[inline]
    fn status_for(
        &mut self,
        site: &Site,
        (job, inbound): (Job<'_>, Option<&Inbound>),
        least: Span,
        now: Time,
    ) -> Status {
        let mut lent = self.lent();
        let mut status = foresee(self, site, rivals(self), &mut lent, now);
        let coming = inbound.map_or(0, |inbound| inbound.guests.units);
        let cores = job.cores() + Cores(u32::try_from(coming).unwrap_or(u32::MAX));
        let mut until_room = match cores - status.free {
            Cores(0) => least,
            lacking => {
                let guess = || Span::from_secs_f64(status.seconds_to_free(lacking, now));
                self.time_to_free(lacking, now)
                    .map_or_else(guess, |(time, _)| time - now)
                    .max(least)
                    .max(Span::from_secs(1))
            }
        };
        if let Some(inbound) = inbound {
            until_room = until_room.max(lent.map_or(Span::ZERO, |lent| lent.wait_for(cores, now)));
            status = inbound.count_in(lent.map_or(status, |lent| lent.narrow(status)));
        }
        status.with_room_in(until_room)
    }
}

/// The waiting jobs that compete with the job that asks.
#[inline]
fn rivals<V: View + ?Sized>(view: &V) -> Load {
    let all = view.queued();
    if !view.is_selective() {
        return all;
    }
    let (mut rivals, arrived) = (Load::default(), view.arrivals());
    for job in view.waiting().chain((0..arrived.min(DEPTH)).filter_map(|index| view.arrival(index)))
    {
        rivals.add(Load::of(job.cores.0, job.duration.as_micros()));
    }
    let looked_at = ((all.jobs as usize - arrived).min(DEPTH) + arrived.min(DEPTH)) as u32;
    if rivals.jobs == looked_at {
        return all;
    }
    // The jobs beyond those that were looked at are taken to be like them.
    let scale = |sum: u128| sum * u128::from(all.jobs) / u128::from(looked_at);
    let (jobs, units) = (scale(rivals.jobs.into()) as u32, scale(rivals.units.into()) as u64);
    Load { jobs, units, micros: scale(rivals.micros) }
}

/// The status, and the guests, that the pass of this instant is expected to leave.
#[inline]
fn foresee<V: View + ?Sized>(
    view: &mut V,
    site: &Site,
    mut queued: Load,
    lent: &mut Option<Lent>,
    now: Time,
) -> Status {
    let mut status = view.running(site, now);
    if queued.jobs > 0 && status.free > Cores(0) {
        foresee_pass(view, site.queue, &mut status, (&mut queued, lent));
    }
    status.queued_jobs = queued.jobs;
    status.queued_cores = Cores(u32::try_from(queued.units).unwrap_or(u32::MAX));
    status.queued_work = queued.seconds();
    status
}

/// Moves the jobs that are about to start from `queued` to `status`, and sets the backfill window.
fn foresee_pass<V: View + ?Sized>(
    view: &mut V,
    discipline: Discipline,
    status: &mut Status,
    (queued, lent): (&mut Load, &mut Option<Lent>),
) {
    let now = status.as_of;
    // Gives whether the job is out of the way of later ones: it starts, or the cap holds it.
    let mut start = |status: &mut Status, job: Size| {
        let (end, load) = (now + job.duration, Load::of(job.cores.0, job.duration.as_micros()));
        let lent = lent.as_mut().filter(|_| job.is_capped);
        if lent.as_ref().is_some_and(|lent| job.cores > lent.room()) {
            return true;
        }
        let starts = job.may_fit
            && status.lets_pass(job.cores, end)
            && status.take(job.cores, job.gpus, end);
        if starts {
            queued.remove(load);
            if let Some(lent) = lent {
                lent.queued.remove(load);
                lent.start(job.cores, end);
            }
        }
        starts
    };
    let protect = |view: &mut V, status: &mut Status, first: Size| {
        let window = match (discipline, first.cores - status.free) {
            (Discipline::Fcfs, _) => None,
            // No reservation begins before the first running job ends.
            (Discipline::Conservative, _) => {
                view.time_to_free(Cores(1), now).map(|(end, _)| (end, Cores(0)))
            }
            (_, Cores(0)) => Some((now, status.free - first.cores)),
            (_, lacking) => view.time_to_free(lacking, now),
        };
        (status.window_end, status.spare) = window.unwrap_or_default();
    };
    status.window_end = Time::NEVER;
    let has_news = view.has_news();
    let first = view.waiting().take(DEPTH).find(|&job| !has_news || !start(status, job));
    first.inspect(|&first| protect(view, status, first));
    for index in 0..view.arrivals().min(DEPTH) {
        let Some(job) = view.arrival(index) else { continue };
        if !start(status, job) && status.window_end == Time::NEVER {
            protect(view, status, job);
        }
    }
    if view.arrivals() <= DEPTH {
        return;
    }
    // The rest of a burst is taken as one job.
    let has_guests = lent.is_some_and(|lent| lent.queued.jobs > 0);
    if status.window_end == Time::NEVER && queued.units <= status.free.0.into() && !has_guests {
        status.free -= Cores(queued.units as u32);
        status.running_work += std::mem::take(queued).seconds();
    } else {
        (status.window_end, status.spare) = (Time::ZERO, Cores(0));
    }
}
