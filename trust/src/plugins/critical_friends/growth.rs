//! How a site's community grows, and how it learns whom to trust (sections 2.1 and 2.3).

use gridweave_core::{Attempt, Ending, Job, SiteId};
use rand::RngExt;
use rustc_hash::FxHashSet;

use super::message::{Context, Message};
use super::site::CriticalFriends;
use crate::{Growth, Outcome};

impl CriticalFriends {
    /// The information system covers the whole grid, so under isolation some of the sites that it
    /// names are of no use (section 3.4.2).
    pub(super) fn read_information_system(&mut self, cx: &mut Context<'_>) {
        let (here, others) = (cx.here().index(), cx.roster().count() as u32 - 1);
        let mut drawn = FxHashSet::default();
        // Floyd's sampling without replacement.
        for last in others.saturating_sub(self.parameters.neighbors)..others {
            let draw = cx.rng().random_range(0..=last);
            let index = if drawn.contains(&draw) { last } else { draw };
            drawn.insert(index);
            let index = index as usize;
            self.community.meet(SiteId::new(index + usize::from(index >= here)));
        }
    }

    pub(super) fn judge_host(&mut self, cx: &mut Context<'_>, job: Job<'_>, attempt: &Attempt) {
        let outcome = match attempt.ending {
            _ if attempt.site == cx.here() => return,
            Ending::Completed => Outcome::Success,
            Ending::Failed => Outcome::Failure,
            // A crash is one failure, however many jobs it kills.
            Ending::Killed
                if self.crashes.insert(attempt.site, attempt.end) != Some(attempt.end) =>
            {
                Outcome::Failure
            }
            _ => return,
        };
        self.vetted.insert((attempt.site, job.service()));
        self.community.record(attempt.site, job.service(), outcome, cx.now());
        if outcome == Outcome::Success {
            self.grow(cx, attempt.site);
        }
    }

    pub(super) fn befriend_client(&mut self, cx: &mut Context<'_>, job: Job<'_>) {
        if self.parameters.growth != Growth::None {
            self.community.befriend(job.home(), job.service(), cx.now());
            self.grow(cx, job.home());
        }
    }

    fn grow(&mut self, cx: &mut Context<'_>, partner: SiteId) {
        if self.parameters.growth == Growth::None {
            return;
        }
        self.community.meet(partner);
        let sites = self.community.introductions(partner, cx.now());
        if !sites.is_empty() {
            let entries = sites.len();
            cx.send_entries(partner, Message::Introduce(sites), entries);
        }
    }
}
