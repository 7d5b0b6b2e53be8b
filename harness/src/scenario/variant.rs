//! A scenario with some of its keys changed.

use gridweave_core::{Network, Site};
use serde_json::Value;

use super::Scenario;
use super::origin::Origin;
use super::overrides::Overrides;

use crate::Error;

impl Scenario {
    /// This scenario after `edit` has changed its keys, which are spelled as in the schema, or the
    /// overrides, which still win over them. It is checked as a file would be, and keeps the name
    /// and the text of the original.
    ///
    /// The two share their logs, unless the edit changes which are read or how.
    pub(crate) fn variant(
        &self,
        edit: impl FnOnce(&mut Value, &mut Overrides),
    ) -> Result<Self, Error> {
        if self.plan.built.is_some() {
            return Err(Error::input("a world that was built in code has no keys to change"));
        }
        let Origin { document, file, .. } = &self.origin;
        let mut keys = self.keys()?;
        let mut overrides = self.overrides.clone();
        edit(&mut keys, &mut overrides);
        let origin = Origin { document: document.clone(), edited: Some(keys), file: file.clone() };
        Self::load_again(origin, &overrides, self.reading.clone())
    }

    /// This scenario after `edit` has changed its sites and its network. Its keys do not show that.
    pub(crate) fn altered(
        &self,
        edit: impl FnOnce(&mut [Site], &mut Network),
    ) -> Result<Self, Error> {
        let mut altered = self.variant(|_, _| {})?;
        edit(&mut altered.plan.sites, &mut altered.plan.network);
        Ok(altered)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use gridweave_core::Policies;

    use super::*;

    /// Two jobs of 100 s, submitted 10 s apart to one core.
    fn two_jobs(folder: &std::path::Path) -> Scenario {
        let text = "site = [{Name = 'a', Cores = 1}]\nworkload = [{trace = 'log.csv'}]";
        std::fs::write(folder.join("log.csv"), "submit,runtime,cores\n0,100,1\n10,100,1\n")
            .unwrap();
        std::fs::write(folder.join("s.toml"), text).unwrap();
        Scenario::open(folder.join("s.toml")).unwrap()
    }

    fn mean_wait_s(scenario: &Scenario) -> f64 {
        scenario.run(&Policies::default()).unwrap().wait_s.mean
    }

    #[test]
    fn a_variant_has_its_own_sites_and_the_same_logs() {
        let folder = tempfile::tempdir().unwrap();
        let narrow = two_jobs(folder.path());
        drop(folder);
        let wide = narrow.variant(|keys, _| keys["site"][0]["cores"] = 2.into()).unwrap();
        assert!(Arc::ptr_eq(&narrow.plan.logs, &wide.plan.logs));
        assert_eq!([&narrow, &wide].map(mean_wait_s), [45.0, 0.0]);
        assert_ne!(narrow.fingerprint(), wide.fingerprint());
        let error = wide.variant(|keys, _| keys["site"][0]["cores"] = 0.into()).unwrap_err();
        assert!(error.to_string().contains("cores"), "{error}");
    }

    #[test]
    fn another_window_is_read_again() {
        let folder = tempfile::tempdir().unwrap();
        let whole = two_jobs(folder.path());
        let early = whole.variant(|_, overrides| overrides.read.until = Some("5s".into())).unwrap();
        assert_eq!(early.world(1).unwrap().jobs().len(), 1);
    }
}
