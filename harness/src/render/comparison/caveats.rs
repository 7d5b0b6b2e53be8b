//! What a reader should know before acting on a comparison.

use crate::output::{self, Cell};
use crate::ranking::results::Results;
use crate::runs::run::Draws;
use crate::scenario::measure::Measure;

impl Results {
    /// Whole sentences, the weightiest first.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let own = [self.model_error(), self.uncertainty()];
        own.into_iter().flatten().chain(self.provenance.caveats.iter().cloned()).collect()
    }

    fn model_error(&self) -> Option<String> {
        let as_given = self.standings().iter().filter(|standings| standings.swept.is_empty());
        let (recorded, simulated) = as_given
            .filter_map(|at| at.recorded_wait.zip(at.alone().map(|row| row.mean(Measure::Wait))))
            .find(|&(recorded, _)| recorded > 0.0)?;
        let setting = if self.design.is_one_machine {
            "On the machine as given"
        } else {
            "With each site alone"
        };
        Some(format!(
            "{setting}, the model's mean wait is {}, which is {} times the recorded {}. \
             `gridweave validate` shows where they differ.",
            output::duration(simulated),
            Cell::fixed(simulated / recorded, 2),
            output::duration(recorded),
        ))
    }

    fn uncertainty(&self) -> Option<String> {
        let has_fixed_jobs = self.standings().first()?.rows().all(|row| row.draws != Draws::Jobs);
        let is_shaken = self.standings().first()?.rows().any(|row| row.draws == Draws::Submissions);
        let text = match (has_fixed_jobs, self.design.periods, self.design.seeds.len()) {
            (true, 0, _) if is_shaken => {
                "Every seed shakes the same jobs, so the intervals show what rests on the exact times of \
                 submission, and not whether the answer holds in other weeks. --periods N does."
            }
            (true, 0, _) => {
                "Every seed replays the same jobs, so nothing here says whether the answer holds in \
                 other weeks. --periods N does."
            }
            (true, ..) => {
                "The intervals over periods assume that the work to come is like the log's, and that \
                 one period's queue does not reach far into the next."
            }
            (false, _, 1) => {
                "Jobs are generated, and one seed is one draw of them. --seeds N adds more."
            }
            (false, ..) => {
                "Jobs are generated, so the intervals hold only for work like the generator's."
            }
        };
        Some(text.into())
    }
}
