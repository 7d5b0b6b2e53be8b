//! What happened to a job, in words.

use crate::model::{JobId, SiteId, Time};

/// One thing that happened to a job.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoryLine {
    /// When.
    pub at: Time,
    /// Where.
    pub site: SiteId,
    /// What.
    pub text: String,
}

#[derive(Debug)]
pub(crate) struct Story {
    explained: Option<JobId>,
    is_traced: bool,
    lines: Vec<StoryLine>,
    /// Lines for `tracing`, until the engine has named their jobs.
    unsent: Vec<(JobId, StoryLine)>,
}

impl Story {
    pub(crate) fn new(explained: Option<JobId>) -> Self {
        let is_traced = tracing::enabled!(target: "gridweave::job", tracing::Level::INFO);
        Self { explained, is_traced, lines: Vec::new(), unsent: Vec::new() }
    }

    pub(crate) fn is_followed(&self) -> bool {
        self.is_traced || self.explained.is_some()
    }

    /// Adds a line to a job's story, if anybody follows it.
    #[inline]
    pub(crate) fn tell(
        &mut self,
        job: JobId,
        site: SiteId,
        at: Time,
        text: impl FnOnce() -> String,
    ) {
        if self.is_traced || self.explained == Some(job) {
            self.add(job, StoryLine { at, site, text: text() });
        }
    }

    /// The lines that `tracing` has not had yet, if there are any.
    #[inline]
    pub(crate) fn take_unsent(&mut self) -> Option<Vec<(JobId, StoryLine)>> {
        (!self.unsent.is_empty()).then(|| std::mem::take(&mut self.unsent))
    }

    pub(crate) fn take_lines(&mut self) -> Vec<StoryLine> {
        std::mem::take(&mut self.lines)
    }

    #[cold]
    fn add(&mut self, job: JobId, line: StoryLine) {
        if self.explained == Some(job) {
            self.lines.push(line.clone());
        }
        if self.is_traced {
            self.unsent.push((job, line));
        }
    }
}

/// The first few of `items`, and how many more there are.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
