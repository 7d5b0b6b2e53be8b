//! Idle sites take jobs from busy ones.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::overhead::gains_by_moving;
use crate::{Candidate, Job, JobId, Placement, Scheduler, SchedulerContext, SiteId, Span, Status};

/// How far into its queue a victim looks for jobs to give.
const DEPTH: usize = 128;

/// Jobs queue at home. A site with idle cores asks a random peer for the oldest waiting jobs that it
/// can start at once.
///
/// A site that gets nothing asks again after twice as long. A job that does not fit at home goes to a
/// random site that it fits. A stolen job is not stolen again, and a job stays if its transfer and
/// its slowdown would cost it more than it is expected to wait.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct WorkStealing {
    /// How long an idle site waits after its first vain try; at least a second.
    pause: Span,
    /// The longest that it waits between tries.
    longest_pause: Span,
    #[serde(skip)]
    next_pause: Span,
    /// The number of the one timer that counts.
    #[serde(skip)]
    alarm: u64,
    #[serde(skip)]
    is_stealing: bool,
    /// The stolen jobs that may still wait here. Sites that overstate their room would pass such a
    /// job back and forth for ever.
    #[serde(skip)]
    stolen: BTreeSet<JobId>,
}

impl Default for WorkStealing {
    fn default() -> Self {
        Self {
            pause: Span::from_mins(1),
            longest_pause: Span::from_hours(1),
            next_pause: Span::ZERO,
            alarm: 0,
            is_stealing: false,
            stolen: BTreeSet::new(),
        }
    }
}

register!(scheduler, "work-stealing", WorkStealing, baseline = true);

impl WorkStealing {
    /// Looks for a victim if there are idle cores, and sets the time of the next try.
    fn try_to_steal(&mut self, cx: &mut SchedulerContext<Self>) {
        self.alarm += 1;
        self.is_stealing = has_idle_cores(&cx.status()) && cx.roster().count() > 1;
        if self.is_stealing {
            cx.find_busy_peers();
            let shortest = self.pause.max(Span::from_secs(1));
            self.next_pause = (self.next_pause * 2).min(self.longest_pause).max(shortest);
            cx.set_timer(self.next_pause, self.alarm);
        }
    }
}

fn has_idle_cores(status: &Status) -> bool {
    status.free.0 > 0 && status.queued_jobs == 0
}

impl Scheduler for WorkStealing {
    /// A thief's load.
    type Message = Status;
    type Timer = u64;

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if job.fits(cx.site()) { Placement::Here } else { Placement::Discover }
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, _: Job, sites: &[Candidate]) -> Placement {
        cx.pick(sites).map_or(Placement::Here, |chosen| Placement::Offer(chosen.site))
    }

    fn on_start(&mut self, cx: &mut SchedulerContext<Self>) {
        self.try_to_steal(cx);
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        if !self.is_stealing {
            self.next_pause = Span::ZERO;
            self.try_to_steal(cx);
        } else if !has_idle_cores(&cx.status()) {
            self.is_stealing = false;
            self.alarm += 1;
        }
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, alarm: u64) {
        if alarm == self.alarm {
            self.try_to_steal(cx);
        }
    }

    fn on_peers(&mut self, cx: &mut SchedulerContext<Self>, peers: &[Candidate]) {
        let may_have_work =
            |peer: &&Candidate| peer.status.as_ref().is_none_or(|s| s.queued_jobs > 0);
        let victims: Vec<SiteId> =
            peers.iter().filter(may_have_work).map(|peer| peer.site).collect();
        if let Some(&victim) = cx.pick(&victims).filter(|_| self.is_stealing) {
            let status = cx.advertised_status();
            cx.send(victim, status);
        }
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, thief: SiteId, mut status: Status) {
        let (now, roster) = (cx.now(), cx.roster());
        let own = cx.status();
        let mut loot: Vec<JobId> = Vec::new();
        for job in cx.queue().take(DEPTH).filter(|job| !self.stolen.contains(&job.id())) {
            if status.starts_now(job, now)
                && roster.fits(job, thief)
                && gains_by_moving(job, thief, roster, &own)
            {
                status.add(job, now);
                loot.push(job.id());
            }
        }
        loot.retain(|&job| cx.borrows_from(cx.job(job), thief));
        for job in loot {
            cx.note(job, format_args!("stolen by {}", roster.name(thief)));
            cx.place(job, Placement::Offer(thief));
        }
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        from: SiteId,
        _: Option<Status>,
    ) -> bool {
        self.stolen.retain(|&earlier| cx.holds(earlier));
        // A site that the job fits parts with it only to a thief.
        if cx.roster().fits(job, from) {
            self.stolen.insert(job.id());
        }
        // There is work about, so the next try comes soon.
        self.is_stealing = false;
        true
    }
}
