//! What a site knows of each job that waits or runs there.

use super::classes::Classes;
use crate::model::job::StoredJob;
use crate::model::{JobId, Span, Time, World};
use crate::queue::forecast::Load;
use crate::queue::limits::Charge;
use crate::queue::nodes::Holding;
use crate::queue::order::QueuedJob;

#[derive(Debug)]
pub(super) struct Record {
    pub(super) job: JobId,
    pub(super) stored: StoredJob,
    /// What the queue policy expects of it at speed 1.
    pub(super) estimate: Span,
    /// It may not start before then.
    pub(super) eligible: Time,
    /// It has gained age since then. A limit can put that off for [ever](Time::NEVER).
    pub(super) accrues_from: Time,
    /// How long it would take here by its user's estimate, and by the queue policy's.
    pub(super) limit: Span,
    pub(super) duration: Span,
    /// How long it ran in the attempts that the queue order preempted.
    pub(super) attained: Span,
    /// Of its first place in the queue, or of the one from which it started.
    pub(super) class: u32,
    pub(super) has_several_places: bool,
    /// Whether a pass has seen it.
    pub(super) is_seen: bool,
    pub(super) run: Option<Run>,
}

#[derive(Debug)]
pub(super) struct Run {
    pub(super) start: Time,
    /// When plans take it to end, and when forecasts do. Those differ for a job that has no time limit.
    pub(super) end: Time,
    pub(super) expected_end: Time,
    pub(super) billing: f64,
    pub(super) charge: Charge,
    /// What it was given, while other jobs hold some of those cores.
    pub(super) given: Option<Holding>,
    /// While it is suspended, the time that it had left until those two ends.
    pub(super) suspended: Option<(Span, Span)>,
    /// Since when it is, and how long it has been before that.
    pub(super) suspended_at: Time,
    pub(super) paused: Span,
    /// The latest prediction of its runtime at speed 1, and how often that has been corrected.
    pub(super) prediction: Span,
    pub(super) corrections: u32,
    /// Whether its grace time has begun.
    pub(super) is_signalled: bool,
}

impl Record {
    /// As a queue policy sees it in one of its classes.
    #[inline]
    pub(super) fn view<'a>(
        &'a self,
        world: &'a World,
        classes: &'a Classes,
        class: u32,
    ) -> QueuedJob<'a> {
        let place = &classes.get(class).place;
        QueuedJob {
            job: world.job_from(self.job, &self.stored),
            estimate: self.estimate,
            eligible: self.eligible,
            accrues_from: self.accrues_from,
            billing: self.run.as_ref().map_or(place.resources.billing, |run| run.billing),
            attained: match &self.run {
                None => (self.attained, Time::NEVER),
                Some(run) if run.suspended.is_some() => {
                    (self.attained + (run.suspended_at - run.start - run.paused), Time::NEVER)
                }
                Some(run) => (self.attained, run.start + run.paused),
            },
            place,
            cluster: &classes.layout.cluster,
        }
    }

    #[inline]
    pub(super) fn run(&self) -> &Run {
        self.run.as_ref().expect("the job has started")
    }

    #[inline]
    pub(super) fn run_mut(&mut self) -> &mut Run {
        self.run.as_mut().expect("the job has started")
    }
}

/// The cores and the GPUs of some jobs.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Loads {
    pub(super) cores: Load,
    pub(super) gpus: Load,
}

impl Loads {
    #[inline]
    pub(super) fn add(&mut self, (cores, gpus): (u32, u32), micros: u64) {
        self.cores.add(Load::of(cores, micros));
        self.gpus.add(Load::of(gpus, micros));
    }

    #[inline]
    pub(super) fn remove(&mut self, (cores, gpus): (u32, u32), micros: u64) {
        self.cores.remove(Load::of(cores, micros));
        self.gpus.remove(Load::of(gpus, micros));
    }
}
