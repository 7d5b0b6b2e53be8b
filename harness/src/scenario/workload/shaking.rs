//! Moving submissions a little, so that a result does not rest on one order of near events.
//!
//! See Tsafrir, Ouaknine and Feitelson, "Reducing performance evaluation sensitivity and variability by
//! input shaking" (2007).

use gridweave_core::{Job, JobSpec, Span, Time, World};
use rustc_hash::FxHashMap;

use super::draw::Draw;

/// The submissions that are to be shaken, in the order in which their jobs enter a world.
#[derive(Default)]
pub(crate) struct Submissions(Vec<Submission>);

struct Submission {
    at: Time,
    batch: Option<Batch>,
    /// The positions of the jobs that it depends on.
    after: Vec<usize>,
}

/// Jobs that one command submits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Batch {
    Array(u64),
    Throttled(u64),
    Heterogeneous(u64),
}

impl Submissions {
    pub(crate) fn add(&mut self, job: &JobSpec<'_>, at: Time) {
        let (request, gate) = (job.request.as_deref(), job.gate.as_deref());
        let batch = (request.and_then(|request| request.array).map(Batch::Array))
            .or(request.and_then(|request| request.heterogeneous).map(Batch::Heterogeneous))
            .or(gate.and_then(|gate| gate.throttle).map(|(array, _)| Batch::Throttled(array)));
        let after = gate.iter().flat_map(|gate| &gate.after).map(|&(other, _)| other).collect();
        self.0.push(Submission { at, batch, after });
    }

    /// Each job's new time, drawn uniformly from those within `most` of its own.
    ///
    /// None crosses time 0 or the end of the warm-up, so every seed measures the same jobs. The jobs of a
    /// batch move together, and none moves ahead of an earlier job that it depends on.
    pub(crate) fn shaken(&self, most: Span, end_of_warm_up: Time, seed: u64) -> Vec<Time> {
        let (mut draw, mut of_batches) = (Draw::new(seed, 0, "shake"), FxHashMap::default());
        let mut times = Vec::from_iter(self.0.iter().map(|job| {
            let own = draw.uniform();
            let share = job.batch.map_or(own, |batch| *of_batches.entry(batch).or_insert(own));
            let (earliest, latest) = window(job.at, most, end_of_warm_up);
            (earliest + (latest - earliest).mul_f64(share)).min(latest)
        }));
        let mut dependents =
            Vec::from_iter((0..times.len()).filter(|&job| !self.0[job].after.is_empty()));
        dependents.sort_by_key(|&job| self.0[job].at);
        for job in dependents {
            let Submission { at, after, .. } = &self.0[job];
            let earlier = after.iter().filter(|&&other| self.0[other].at <= *at);
            times[job] = earlier.map(|&other| times[other]).fold(times[job], Time::max);
        }
        times
    }
}

/// The first and the last time to which a submission may move.
fn window(at: Time, most: Span, end_of_warm_up: Time) -> (Time, Time) {
    let earliest = Time::from_micros(at.as_micros().saturating_sub(most.as_micros()));
    if at < end_of_warm_up {
        (earliest, (at + most).min(Time::from_micros(end_of_warm_up.as_micros() - 1)))
    } else {
        (earliest.max(end_of_warm_up), at + most)
    }
}

/// Among the first `logged` jobs that entered the world, those that are submitted in the same instant as the
/// job before them. Two that are alike, or tasks of one array, have no other order to be in.
pub(crate) fn count_ties(world: &World, logged: usize) -> u64 {
    let shape = |job: Job<'_>| {
        (job.home(), job.user(), job.cores(), job.estimate(), world.runtime(job.id()))
    };
    let is_tie = |&(first, second): &(Job<'_>, Job<'_>)| {
        first.submit() == second.submit()
            && world.position(second.id()) < logged
            && shape(first) != shape(second)
            && first.request().array.is_none_or(|array| second.request().array != Some(array))
    };
    world.jobs().zip(world.jobs().skip(1)).filter(is_tie).count() as u64
}
