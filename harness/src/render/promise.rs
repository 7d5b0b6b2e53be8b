//! What has become of a study's promise, in sentences.

use super::comparison::conclusion::{signed, span};
use crate::output::{count, duration, plural};
use crate::study::promise::{Kept, Promise};

impl Promise {
    pub(super) fn sentences(&self) -> Vec<String> {
        let range = self.interval.map(|ends| format!(", in a range of {}", span(ends)));
        let moved = (self.moved > 0).then(|| {
            format!(
                "{} of them ran at another site. The rest of this report replays each site alone, with its guests as its own jobs, so it does not judge the sharing.",
                count(self.moved as u64)
            )
        });
        let sentences = [
            match self.kept {
                Kept::Yes if self.measured >= 0.0 => "No gain was promised, and none came.".into(),
                Kept::Yes => "The promised gain came.".into(),
                Kept::Partly => "The promised gain came only in part.".into(),
                Kept::No => "The promised gain did not come.".into(),
            },
            format!(
                "The study promised a change of {} in the mean wait{}, and the logs show {}.",
                signed(self.promised),
                range.unwrap_or_default(),
                signed(self.measured)
            ),
            format!(
                "Their {} waited {}, and would have waited {} without the option. For these jobs the model expects {}.",
                plural(self.jobs, "job"),
                duration(self.recorded_wait_s),
                duration(self.wait_without_s),
                signed(self.expected)
            ),
        ];
        sentences.into_iter().chain(moved).collect()
    }
}
