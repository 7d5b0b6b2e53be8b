//! Finding in a log the times at which a site started nothing, though it could have.

use std::collections::BTreeMap;

use gridweave_core::{Cores, Span, Time, UserId};

/// A shorter standstill is taken to be the scheduler's own doing.
const SHORTEST: Span = Span::from_hours(3);

/// A job as the real machine ran it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recorded {
    pub(super) submit: Time,
    pub(super) start: Time,
    pub(super) end: Time,
    pub(super) cores: Cores,
    pub(super) user: Option<UserId>,
}

/// A time in which no job starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Outage {
    pub(super) at: Time,
    pub(super) duration: Span,
}

/// The gaps between two starts at whose end over half of the cores were idle. Each begins when a job
/// waited that would have fitted, and whose user ran nothing else, so that no limit can have held it.
/// A gap that ends with a job of over half the cores was the draining for that job.
pub(super) fn find(jobs: &[Recorded], cores: Cores) -> Vec<Outage> {
    let mut events: Vec<(Time, Event, &Recorded)> = jobs
        .iter()
        .flat_map(|job| {
            [
                (job.submit, Event::Submit, job),
                (job.start, Event::Start, job),
                (job.end, Event::End, job),
            ]
        })
        .collect();
    events.sort_by_key(|&(time, event, _)| (time, event));
    let (mut site, mut since, mut outages) = (Site::default(), None, Vec::new());
    // A log of the jobs that ran in some period says nothing of the machine before it.
    let (cores, mut has_begun) = (u64::from(cores.0), false);
    for (time, event, job) in events {
        if event == Event::Start
            && let Some(at) = since.take()
            && time - at >= SHORTEST
            && 2 * site.busy.max(job.cores.0.into()) <= cores
        {
            outages.push(Outage { at, duration: time - at });
        }
        site.take(event, job);
        has_begun |= event == Event::Start;
        if has_begun && since.is_none() && site.is_holding_back(cores) {
            since = Some(time);
        }
    }
    outages
}

/// An outage that comes again and again, and the time from one to the next. It costs as much time as
/// these did over `span`, and as much waiting, which goes with the square of an outage's length. The
/// longest counts as the second longest, since what happened once is no rule.
pub(super) fn forecast(outages: &[Outage], span: Span) -> Option<(Span, Span)> {
    let mut lengths = Vec::from_iter(outages.iter().map(|outage| outage.duration));
    lengths.sort_unstable();
    let most = *lengths.iter().nth_back(1)?;
    let lengths = lengths.iter().map(|&length| length.min(most).as_secs_f64());
    let (total, squares) =
        lengths.fold((0.0, 0.0), |(total, squares), s| (total + s, squares + s * s));
    let hours = |seconds: f64| Span::from_hours((seconds / 3600.0).round() as u64);
    let duration = squares / total;
    let (duration, every) = (hours(duration), hours(span.as_secs_f64() * duration / total));
    (every >= duration * 2).then_some((duration, every))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Submit,
    Start,
    End,
}

#[derive(Default)]
struct Site {
    busy: u64,
    running: BTreeMap<Option<UserId>, u32>,
    /// How many jobs of each width each user has waiting. No entry is empty.
    waiting: BTreeMap<Option<UserId>, BTreeMap<Cores, u32>>,
}

impl Site {
    fn take(&mut self, event: Event, job: &Recorded) {
        let running = self.running.entry(job.user).or_default();
        match event {
            Event::Submit => {
                *self.waiting.entry(job.user).or_default().entry(job.cores).or_default() += 1
            }
            Event::Start => {
                (self.busy, *running) = (self.busy + u64::from(job.cores.0), *running + 1);
                let widths = self.waiting.entry(job.user).or_default();
                widths.entry(job.cores).and_modify(|count| *count -= 1);
                widths.retain(|_, count| *count > 0);
                if widths.is_empty() {
                    self.waiting.remove(&job.user);
                }
            }
            Event::End => {
                (self.busy, *running) = (self.busy - u64::from(job.cores.0), *running - 1)
            }
        }
    }

    fn is_holding_back(&self, cores: u64) -> bool {
        self.waiting.iter().any(|(user, widths)| {
            (user.is_none() || self.running[user] == 0)
                && widths.keys().next().is_some_and(|width| self.busy + u64::from(width.0) <= cores)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(submit: u64, start: u64, end: u64, cores: u32) -> Recorded {
        let [submit, start, end] =
            [submit, start, end].map(|hours| Time::ZERO + Span::from_hours(hours));
        Recorded { submit, start, end, cores: Cores(cores), user: None }
    }

    #[test]
    fn a_job_that_waits_at_an_idle_site_marks_an_outage() {
        let found = find(&[job(0, 0, 1, 2), job(2, 12, 13, 2), job(5, 12, 14, 2)], Cores(8));
        assert_eq!(found, [Outage { at: Time::from_secs(7200), duration: Span::from_hours(10) }]);
    }

    #[test]
    fn the_time_before_the_first_start_is_none() {
        assert_eq!(find(&[job(0, 900, 901, 2), job(900, 900, 901, 2)], Cores(8)), []);
    }

    #[test]
    fn a_full_site_and_the_draining_for_a_wide_job_are_none() {
        assert_eq!(find(&[job(0, 0, 12, 8), job(1, 12, 13, 1)], Cores(8)), []);
        assert_eq!(find(&[job(0, 0, 12, 2), job(1, 12, 13, 8), job(2, 13, 14, 1)], Cores(8)), []);
    }

    #[test]
    fn the_forecast_has_the_sum_and_the_sum_of_squares_of_the_past() {
        let past = [4, 4, 4, 4, 16, 500]
            .map(|hours| Outage { at: Time::ZERO, duration: Span::from_hours(hours) });
        // The last counts as 16. Four times 12 hours make 48 hours and 576 hours squared, as these do.
        assert_eq!(
            forecast(&past, Span::from_hours(1000)),
            Some((Span::from_hours(12), Span::from_hours(250)))
        );
    }
}
