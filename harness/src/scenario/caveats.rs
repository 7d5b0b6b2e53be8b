//! What a scenario takes for granted.

use gridweave_core::{Policy, Role, Terms};

use super::loaded::Scenario;

/// How a caveat begins that repeats a note.
pub(crate) const ON_READING: &str = "On reading the input";

impl Scenario {
    /// Whether it says on what terms sites share, even if it says that there are no limits.
    pub(crate) fn has_terms(&self) -> bool {
        self.spec.sharing.is_some()
            || self.spec.site.iter().any(|table| table.sharing.is_some())
            || self.sites().iter().any(|site| site.sharing != Terms::default())
    }

    /// What its results rest on, in whole sentences: its terms, its filters, and what was said as it was
    /// read. A sweep may give it terms, so the caller says whether it `has_terms`.
    pub(crate) fn caveats(&self, has_terms: bool) -> Vec<String> {
        let terms = match has_terms {
            true => {
                "The reference `pooled` ignores the terms of sharing, and `omniscient` keeps them."
            }
            false => {
                "No terms of sharing are set: every job may move at no cost, and guests may fill a \
                 site. Real terms leave less to gain."
            }
        };
        let filters =
            Vec::from_iter(self.at_top(Role::Filter).iter().flatten().map(Policy::to_string))
                .join(", ");
        let filters =
            (!filters.is_empty()).then(|| format!("Every combination has the filters {filters}."));
        let terms = (self.site_count() > 1).then(|| terms.into());
        terms.into_iter().chain(filters).chain(self.reading_caveats()).collect()
    }

    /// What was said as it was read, in whole sentences.
    pub(crate) fn reading_caveats(&self) -> impl Iterator<Item = String> {
        self.notes().iter().map(|note| {
            let note = note.strip_prefix("warning: ").unwrap_or(note).trim_end_matches('.');
            format!("{ON_READING}: {note}.")
        })
    }
}
