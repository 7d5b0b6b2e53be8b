//! What happens to a PBS job while it runs: it is suspended, or gives nodes back.
//!
//! `z` suspends it and `r` resumes it. When it releases nodes, `u` ends a phase and has what the job
//! held in it, `c` begins the next, and `e` ends the last.

use std::ops::Range;

use gridweave_core::Span;
use jiff::civil::DateTime;

use super::record::Record;

/// A part of a run in which the job held the same nodes.
pub(super) struct Phase<'a> {
    /// The attributes that tell what it held, if they are not those of the whole run.
    pub(super) message: Option<&'a str>,
    /// How long after the run's start it began.
    pub(super) offset: Span,
    pub(super) runtime: Span,
}

/// The records of one run, by the server's clock.
#[derive(Default)]
pub(super) struct History {
    /// When each pause began and ended. Either may be missing from the log.
    pauses: Vec<[Option<DateTime>; 2]>,
    ended_phases: Vec<(DateTime, String)>,
    last_phase: Option<String>,
}

impl History {
    pub(super) fn note(&mut self, record: Record<'_>) {
        let Some(now) = record.written() else { return };
        match (record.kind, self.pauses.last_mut()) {
            ("z", Some([_, None])) => {}
            ("z", _) => self.pauses.push([Some(now), None]),
            ("r", Some([_, end @ None])) => *end = Some(now),
            ("r", Some([_, Some(end)])) if *end == now => {}
            ("r", _) => self.pauses.push([None, Some(now)]),
            ("u", _) => self.ended_phases.push((now, record.message.into())),
            _ => self.last_phase = Some(record.message.into()),
        }
    }

    /// The phases of a run that took `length` and ended with `end`. `used` is its used walltime,
    /// which stands still while it is suspended.
    pub(super) fn phases(
        &self,
        end: Record<'_>,
        length: Span,
        used: Option<Span>,
    ) -> Vec<Phase<'_>> {
        let offset = |time: DateTime| {
            let before_end = end.written().map_or(0, |end| end.duration_since(time).as_secs());
            length - Span::from_secs(before_end.max(0) as u64).min(length)
        };
        let pause = |[from, until]: &[Option<DateTime>; 2]| {
            Some(offset((*from)?)..until.map_or(length, offset))
        };
        let pauses = Vec::from_iter(self.pauses.iter().filter_map(pause));
        let ended =
            self.ended_phases.iter().map(|(time, message)| (offset(*time), Some(&**message)));
        let (mut phases, mut from, mut pauses) = (Vec::new(), Span::ZERO, &pauses[..]);
        for (until, message) in ended.chain([(length, self.last_phase.as_deref())]) {
            let paused = take_overlap(&mut pauses, from..until);
            // A job that sheds spare nodes as it starts has a first phase that takes no time.
            if until > from || (until == length && phases.is_empty()) {
                phases.push(Phase { message, offset: from, runtime: until - from - paused });
                from = until;
            }
        }
        if let ([only], Some(used), false) = (&mut phases[..], used, self.pauses.is_empty()) {
            only.runtime = used.min(length);
        }
        phases
    }
}

/// How much of `period` the first of `pauses` cover. It drops those that end within it.
fn take_overlap(pauses: &mut &[Range<Span>], period: Range<Span>) -> Span {
    let mut overlap = Span::ZERO;
    while let [pause, later @ ..] = *pauses {
        overlap += pause.end.min(period.end) - pause.start.max(period.start);
        if pause.end > period.end {
            break;
        }
        *pauses = later;
    }
    overlap
}
