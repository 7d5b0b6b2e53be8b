//! What happened to a job, in words.

use super::Kernel;
use super::run::Engine;
use crate::{JobId, SiteId, Time, World};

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
pub(super) struct Story {
    explained: Option<JobId>,
    is_traced: bool,
    pub(super) lines: Vec<StoryLine>,
    /// Lines for `tracing`, until the engine has named their jobs.
    pub(super) unsent: Vec<(JobId, StoryLine)>,
}

impl Story {
    pub(super) fn new(explained: Option<JobId>) -> Self {
        let is_traced = tracing::enabled!(target: "gridweave::job", tracing::Level::INFO);
        Self { explained, is_traced, lines: Vec::new(), unsent: Vec::new() }
    }

    #[inline]
    pub(super) fn follows(&self, job: JobId) -> bool {
        self.is_traced || self.explained == Some(job)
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

impl Kernel {
    #[inline]
    pub(crate) fn tell(&mut self, job: JobId, site: SiteId, text: impl FnOnce(&World) -> String) {
        if self.story.follows(job) {
            self.story.add(job, StoryLine { at: self.now, site, text: text(&self.world) });
        }
    }
}

impl Engine<'_> {
    pub(super) fn job_name(&self, job: JobId) -> String {
        let position = || (self.world.position(job) + 1).to_string();
        self.options.job_names.map_or_else(position, |name| name(job))
    }

    #[cold]
    pub(super) fn trace_stories(&mut self) {
        for (job, StoryLine { at, site, text }) in std::mem::take(&mut self.kernel.story.unsent) {
            let (job, site) = (self.job_name(job), &self.world.site(site).name);
            tracing::info!(target: "gridweave::job", "{at}: job {job} at {site}: {text}");
        }
    }
}

/// The first few of `items`, and how many more there are.
pub(super) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
