//! `[[job]]` tables.

use std::num::NonZeroU32;

use gridweave_core::{JobSpec, SiteId, Span, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::Invalid;
use super::name::Name;
use super::sites::Roster;
use crate::input::KeyPath;

/// One job.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JobTable {
    /// What results call it; by default its number among the `[[job]]` tables, from 1.
    pub(super) id: Option<Name>,
    /// The site where it is submitted. It may be left out if there is only one.
    site: Option<Name>,
    /// When it is submitted; at time 0 by default.
    #[serde(default)]
    submit: Span,
    /// How long it really runs at speed 1.
    runtime: Span,
    /// The cores that it needs; 1 by default.
    cores: Option<NonZeroU32>,
    /// How long its user expects it to run; the runtime by default.
    estimate: Option<Span>,
    /// The time by which it should have ended, on the same clock as `submit`.
    deadline: Option<Span>,
    /// The resources that it must hold alone.
    #[serde(default)]
    locks: Vec<String>,
    /// The tags that a site must have to run it.
    #[serde(default)]
    tags: Vec<String>,
    /// The kind of service that it asks for.
    service: Option<String>,
    /// Who submitted it.
    user: Option<String>,
}

impl JobTable {
    /// Its home. `index` is its place among the tables.
    pub(super) fn home(&self, index: usize, roster: &Roster) -> Result<SiteId, Invalid> {
        let path = KeyPath::root().key("job").index(index);
        match (&self.site, roster.sites().len()) {
            (_, 0) => Err(Invalid::at(path, "has no site to run on: add a [[site]]")),
            (Some(name), _) => roster.one(name, &path.key("site")),
            (None, 1) => Ok(SiteId::new(0)),
            (None, _) => Err(Invalid::at(path, "missing key `site`: there are several")),
        }
    }

    pub(super) fn spec(&self, home: SiteId) -> JobSpec<'_> {
        let cores = self.cores.map_or(1, NonZeroU32::get);
        let mut job = JobSpec::new(home, Time::ZERO + self.submit, self.runtime, cores);
        job.estimate = self.estimate.unwrap_or(self.runtime);
        job.deadline = self.deadline.map(|deadline| Time::ZERO + deadline);
        job.locks = self.locks.iter().map(String::as_str).collect();
        job.tags = self.tags.iter().map(String::as_str).collect();
        job.service = self.service.as_deref();
        job.user = self.user.as_deref();
        job
    }
}
