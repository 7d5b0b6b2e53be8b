//! The times for which a whole site started nothing, though it could have.

use gridweave_core::{Outage, Reservation, Span, Time};

use crate::study::recorded::{Ceiling, History, Ran};

/// A standstill lasts at least this many times the site's slack, which is an hour at most sites.
const SHORTEST: u64 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Standstill {
    from: Time,
    until: Time,
    /// When it began at the earliest, if no estimate ran into it. It was then known in advance.
    announced: Option<Time>,
}

impl Standstill {
    pub(super) fn without_warning(self) -> Self {
        Self { announced: None, ..self }
    }

    /// Whether the end of a known closure, so long after time 0, accounts for it.
    pub(super) fn ends_with(self, end: Span, slack: Span) -> bool {
        let end = Time::ZERO + end;
        end <= self.until + slack && self.until <= end + slack * SHORTEST
    }

    pub(super) fn reservation(self) -> Option<Reservation> {
        let (from, mut reservation) = (self.announced?, Reservation::default());
        (reservation.at, reservation.duration) = (from - Time::ZERO, self.until - from);
        reservation.name = "maintenance".into();
        Some(reservation)
    }

    /// The jobs that it killed are in the log already, so it drains.
    pub(super) fn outage(self) -> Option<Outage> {
        let mut outage = Outage::default();
        (outage.at, outage.duration) = (self.from - Time::ZERO, self.until - self.from);
        outage.drains = true;
        self.announced.is_none().then_some(outage)
    }
}

/// The gaps between two starts that end in a burst of starts which no end of a job accounts for.
///
/// After the draining for a wide job, the others of the burst take less than has just come free, or the wide
/// one would have fitted before. After a limit, one job starts for each that ended. Jobs that were held start
/// as far apart as they came.
pub(super) fn find(history: &History<'_>) -> Vec<Standstill> {
    let (slack, shortest) = (history.slack, history.slack * SHORTEST);
    let (mut starts, mut ends) = (Vec::from_iter(&history.jobs), Vec::from_iter(&history.jobs));
    starts.sort_by_key(|ran| ran.start);
    ends.sort_by_key(|ran| ran.end);
    let cores = |jobs: &[&Ran<'_>]| jobs.iter().map(|ran| u64::from(ran.cores())).sum::<u64>();
    let size = u64::from(Ceiling::of(history.cores_in_use().pieces()).level);
    let (mut found, mut planned, mut busy) = (Vec::new(), Time::ZERO, Time::ZERO);
    for (index, pair) in starts.windows(2).enumerate() {
        let (last, until) = (pair[0].start, pair[1].start);
        (planned, busy) = (planned.max(last + pair[0].job.estimate()), busy.max(pair[0].end));
        if until - last < shortest || until > history.period().1 {
            continue;
        }
        let has_waited = |ran: &&Ran<'_>| until - ran.ready >= shortest / 2;
        let soon = starts[index + 1..].iter().copied().take_while(|ran| ran.start <= until + slack);
        let burst = Vec::from_iter(soon.filter(has_waited));
        let Some(first) = burst.iter().map(|ran| ran.ready).min() else { continue };
        let ended = &ends[ends.partition_point(|ran| ran.end + shortest / 2 < until)..];
        let ended = &ended[..ended.partition_point(|ran| ran.end <= until + slack)];
        let ended = Vec::from_iter(ended.iter().copied().filter(|ran| ran.start < until));
        let widest = burst.iter().map(|ran| u64::from(ran.cores())).max().unwrap_or(0);
        let is_unprompted = burst.len() >= 3.max(2 * ended.len())
            && cores(&burst) - widest > 2 * cores(&ended)
            && burst.iter().any(|ran| ran.ready - first > slack * 2);
        // A few wide jobs can fill an idle machine, and leave the rest of its backlog waiting.
        let backlog = || starts[index + 1..].iter().copied().take(100).filter(has_waited).count();
        let is_restart =
            busy + shortest <= until && 2 * cores(&burst) >= size && backlog() >= burst.len() + 5;
        if (is_unprompted || is_restart) && until - first.max(last) >= shortest {
            let announced = Some(planned.max(last)).filter(|&from| from + shortest / 2 <= until);
            found.push(Standstill { from: first.max(last + Span::from_secs(1)), until, announced });
        }
    }
    found
}
