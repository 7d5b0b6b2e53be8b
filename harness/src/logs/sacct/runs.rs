//! Slurm's records that belong together, which shows only when all have been read.
//!
//! Exports of adjacent periods both hold the jobs that span the boundary: whole, or with `--truncate`
//! each the piece in its own window. A job that changes its size gets a new record.

use std::ops::Range;

use gridweave_core::Span;

use crate::logs::clock::{SEAM, waited};
use crate::logs::collector::Collector;
use crate::logs::skipped::Reason;

/// How a record ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// Only its window has.
    Running,
    Resized,
    Requeued,
    Final,
}

/// The time for which a record held its cores.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    pub(super) submit: Span,
    pub(super) start: Option<Span>,
    pub(super) end: Option<Span>,
    pub(super) runtime: Span,
    pub(super) ending: Ending,
    /// Among the log's jobs.
    pub(super) position: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Runs {
    /// The cluster and the id of each run in turn.
    names: String,
    runs: Vec<(Range<usize>, Run)>,
}

impl Runs {
    pub(super) fn add(&mut self, cluster: &str, id: &str, run: Run) {
        let start = self.names.len();
        self.names.extend([cluster, " ", id]);
        self.runs.push((start..self.names.len(), run));
    }

    /// Makes one job of the records that are one run.
    pub(super) fn join(mut self, jobs: &mut Collector) {
        let name = |range: &Range<usize>| (range.len(), &self.names.as_bytes()[range.clone()]);
        // By length first, so that ids which count up are in order already.
        self.runs.sort_by_key(|(range, run)| (name(range), run.submit, run.start));
        for records in self.runs.chunk_by(|one, other| name(&one.0) == name(&other.0)) {
            let mut earlier = None;
            let mut records = records.iter().map(|&(_, run)| run).peekable();
            while let Some(first) = records.next() {
                let mut run = first;
                while let Some(next) = records.next_if(|next| run.goes_on_in(next)) {
                    run.take_in(next, jobs);
                }
                if earlier.is_some_and(|earlier| run.repeats_the_time_of(&earlier)) {
                    run.runtime = run.runtime - (run.submit - run.start.unwrap_or(run.submit));
                    run.start = Some(run.submit);
                }
                if let Some(position) = run.position
                    && (run.start, run.runtime, run.position)
                        != (first.start, first.runtime, first.position)
                {
                    jobs.amend(position, waited(Some(run.submit), run.start), run.runtime);
                }
                earlier = Some(run);
            }
        }
    }
}

impl Run {
    fn end(&self) -> Option<Span> {
        self.end.or(self.start.map(|start| start + self.runtime))
    }

    fn goes_on_in(&self, next: &Self) -> bool {
        let is_alike =
            self.ending == next.ending || [self.ending, next.ending].contains(&Ending::Running);
        let touches = next.start <= self.end().map(|end| end + SEAM);
        self.submit == next.submit && (self.start == next.start || (is_alike && touches))
    }

    fn take_in(&mut self, next: Self, jobs: &mut Collector) {
        let is_repeat = self.start == next.start;
        let end = self.end().max(next.end());
        let longer = self.runtime.max(next.runtime);
        self.runtime = match (self.end().min(next.end()), next.start) {
            (Some(end), Some(start)) if !is_repeat => (self.runtime + next.runtime + (start - end)
                - (end - start))
                .clamp(longer, Span::LIMIT),
            _ => longer,
        };
        self.end = end;
        if next.ending != Ending::Running {
            self.ending = next.ending;
        }
        if let (Some(one), Some(other)) = (self.position, next.position) {
            jobs.withdraw(one.max(other), if is_repeat { Reason::Duplicate } else { Reason::Part });
        }
        self.position = self.position.into_iter().chain(next.position).min();
    }

    /// Slurm 22.05 gives the record after a resize that time as `Submit`, but the job's first `Start`.
    fn repeats_the_time_of(&self, earlier: &Self) -> bool {
        let follows = earlier.ending == Ending::Resized || earlier.start == self.start;
        follows && self.start.is_some_and(|start| start < self.submit) && self.start < earlier.end()
    }
}
