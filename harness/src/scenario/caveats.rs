//! What a scenario takes for granted.

use super::Scenario;

impl Scenario {
    /// Whether it sets any term of sharing, for all sites or for one.
    pub(crate) fn has_terms(&self) -> bool {
        let sets_terms = |table: &serde_json::Value| {
            table
                .as_object()
                .into_iter()
                .flatten()
                .any(|(key, _)| key.eq_ignore_ascii_case("sharing"))
        };
        let keys = self.origin.value();
        sets_terms(keys) || keys["site"].as_array().into_iter().flatten().any(sets_terms)
    }

    /// What its results rest on, in whole sentences: its terms, and what was said as it was read.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let terms = match self.has_terms() {
            true => "The reference `pooled` ignores the terms of sharing.",
            false => {
                "No terms of sharing are set: every job may move at no cost, and guests may fill a \
                 site. Real terms leave less to gain."
            }
        };
        let notes = self.notes.iter().map(|note| {
            let note = note.strip_prefix("warning: ").unwrap_or(note).trim_end_matches('.');
            format!("On reading the input: {note}.")
        });
        (self.site_count() > 1).then(|| terms.into()).into_iter().chain(notes).collect()
    }
}
