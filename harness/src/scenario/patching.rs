//! A scenario with some of its keys changed.

use std::ops::Range;
use std::path::Path;

use gridweave_core::Role;
use serde_json::{Map, Value};

use super::loaded::{Scenario, Sources};
use super::spec::roles::{is_inherited, of_sites};
use super::spec::{End, PolicyKey, SiteTable, Spec, changes_sites, site_ranges};
use super::workload::Replay;
use crate::Error;
use crate::input::OneOrMore;

impl Scenario {
    /// This scenario after `patch` has changed its keys. It is checked as a file would be, and keeps the
    /// name and the text of the original.
    ///
    /// The two share their logs, unless the patch changes which are read or how.
    pub(crate) fn patched(&self, patch: impl FnOnce(&mut Spec)) -> Result<Self, Error> {
        let mut spec = self.spec.clone();
        patch(&mut spec);
        self.reload(spec, self.sources.clone())
    }

    /// This scenario with a user's values, each under its [`key_path`](super::key_path).
    pub(crate) fn with_keys(&self, values: &Map<String, Value>) -> Result<Self, Error> {
        let is_of_sites = values.keys().any(|path| changes_sites(path));
        let spec = if is_of_sites { &self.spec_with_all_sites() } else { &self.spec };
        self.reload(spec.with_keys(values, &self.sources.origin)?, self.sources.clone())
    }

    /// This scenario with a table and a size for every site, so that a patch can change any of them. It
    /// has the same worlds.
    pub(crate) fn with_all_sites(&self) -> Result<Self, Error> {
        // The tables say what flags such as `--priority` did.
        let sources =
            Sources { asked: Default::default(), asked_queues: Vec::new(), ..self.sources.clone() };
        self.reload(self.spec_with_all_sites(), sources)
    }

    /// Whether calibration wrote it, or it has waiting that nothing explains.
    pub(crate) fn is_fitted(&self) -> bool {
        self.spec.site.iter().any(|table| table.unexplained_as.is_some() || table.has_unexplained())
    }

    /// The two ends of a what-if's range: this scenario with all its unexplained waiting as a hold, and as
    /// queueing. None if it has no such waiting.
    pub(crate) fn ends(&self) -> Result<Option<[Self; 2]>, Error> {
        if !self.spec.site.iter().any(SiteTable::has_unexplained) {
            return Ok(None);
        }
        let [hold, queueing] = End::BOTH.map(|end| {
            self.patched(|spec| {
                for table in spec.site.iter_mut().filter(|table| table.has_unexplained()) {
                    table.unexplained_as = Some(end);
                    table.comments.remove("unexplained_as");
                }
            })
        });
        Ok(Some([hold?, queueing?]))
    }

    /// For each of its logs, the log's name and this scenario without the other logs and their sites.
    pub(crate) fn each_log(&self) -> Result<Vec<(String, Self)>, Error> {
        let replays = &self.plan.workloads.replays;
        if replays.len() < self.spec.workload.len()
            || !self.spec.job.is_empty()
            || replays.is_empty()
        {
            return Err(Error::input(format!(
                "--each-trace ranks logs, but {} has jobs of no log: pass each log with --trace",
                self.name()
            )));
        }
        let alone = |(index, own): (usize, &Replay)| {
            let is_at = |replay: &Replay, ids: &Range<usize>| {
                replay.homes.iter().any(|home| ids.contains(&home.index()))
            };
            let (others, kept): (Vec<_>, Vec<_>) =
                site_ranges(&self.spec.site).partition(|(.., ids)| {
                    !is_at(own, ids) && replays.iter().any(|log| is_at(log, ids))
                });
            let scenario = self.patched(|spec| {
                spec.workload = vec![spec.workload.swap_remove(index)];
                spec.traces_mut().for_each(|trace| trace.name = Some(own.name.as_str().into()));
                spec.site = kept.into_iter().map(|(table, ..)| table.clone()).collect();
                spec.license.retain(|license| {
                    others.iter().all(|(table, ..)| license.site.as_ref() != Some(&table.name))
                });
            })?;
            Ok((own.name.clone(), scenario))
        };
        replays.iter().enumerate().map(alone).collect()
    }

    fn reload(&self, spec: Spec, sources: Sources) -> Result<Self, Error> {
        match self.plan.built {
            Some(_) => Err(Error::input("a world that was built in code has no keys to change")),
            None => Self::load(spec, sources),
        }
    }

    /// Writes down the sites that came from logs, and the sizes that were chosen, so that another window
    /// of the logs leaves them as they are.
    pub(super) fn spec_with_all_sites(&self) -> Spec {
        let (mut spec, sites) = (self.spec.clone(), self.sites());
        if let [only] = sites {
            spec.traces_mut()
                .for_each(|trace| _ = trace.site.get_or_insert(only.name.as_str().into()));
        }
        spec.more_sites |= spec.site.is_empty() && spec.traces().any(|trace| trace.site.is_none());
        let declared = site_ranges(&self.spec.site).last().map_or(0, |(.., ids)| ids.end);
        spec.site.extend(sites[declared..].iter().map(|site| SiteTable::named(&site.name)));
        let (mut rest, mut chosen) = (sites, self.plan.sizes.iter());
        for table in &mut spec.site {
            let own = rest.split_off(..table.count.unwrap_or(1)).unwrap_or_default();
            if !table.has_size() {
                let basis = chosen.nth(own.len() - 1).map(|size| format!("from {}", size.basis));
                let cores = OneOrMore::new(own.iter().map(|site| site.cores.0).collect());
                table.change_because(basis.as_deref().unwrap_or("by default"), |table| {
                    table.cores = cores
                });
            }
        }
        spec
    }

    /// Its keys, with the parameters that `--set` and `--as-published` give its policies, so that a file of them
    /// needs neither flag.
    pub(crate) fn spec_with_parameters(&self) -> Result<Spec, Error> {
        let mut spec = self.spec.clone();
        if self.assignments().is_empty() && self.sources.chooser.note().is_none() {
            return Ok(spec);
        }
        let policies = self.own_policies()?;
        for role in Role::ALL.into_iter().filter(|&role| !is_inherited(role)) {
            let keys = policies.of(role).iter().map(|policy| PolicyKey::Table(policy.choice()));
            match &Vec::from_iter(keys)[..] {
                [] => None,
                [only] => spec.policies.insert(role, only.clone()),
                keys => spec.policies.insert(role, PolicyKey::List(keys.into())),
            };
        }
        for ((.., ids), table) in site_ranges(&self.spec.site).zip(&mut spec.site) {
            let own = |role| Some((role, self.sites()[ids.start].own_policy(role)?.clone()));
            let own = of_sites().filter_map(own);
            table.policies.extend(own.map(|(role, choice)| (role, PolicyKey::Table(choice))));
        }
        Ok(spec)
    }

    /// Its text, for a file at `place`. Without `has_window` it replays its logs whole.
    pub(crate) fn to_toml(&self, place: Option<&Path>, has_window: bool) -> Result<String, Error> {
        let mut spec = self.spec.clone();
        for trace in spec.traces_mut().filter(|_| !has_window) {
            (trace.options.from, trace.options.until) = (None, None);
        }
        spec.to_toml(place)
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

    fn sized(cores: u32) -> impl FnOnce(&mut Spec) {
        move |spec| spec.site[0].cores = Some(OneOrMore::one(cores))
    }

    fn mean_wait_s(scenario: &Scenario) -> f64 {
        scenario.run(&Policies::default()).unwrap().wait_s.mean
    }

    #[test]
    fn a_patched_scenario_has_its_own_sites_and_the_same_logs() {
        let folder = tempfile::tempdir().unwrap();
        let narrow = two_jobs(folder.path());
        drop(folder);
        let wide = narrow.patched(sized(2)).unwrap();
        assert!(Arc::ptr_eq(&narrow.plan.workloads.logs, &wide.plan.workloads.logs));
        assert_eq!([&narrow, &wide].map(mean_wait_s), [45.0, 0.0]);
        assert_ne!(narrow.fingerprint(), wide.fingerprint());
        let error = wide.patched(sized(0)).unwrap_err();
        assert!(error.to_string().contains("cores"), "{error}");
    }

    #[test]
    fn another_window_is_read_again() {
        let folder = tempfile::tempdir().unwrap();
        let whole = two_jobs(folder.path());
        let early = whole
            .patched(|spec| spec.traces_mut().for_each(|own| own.options.until = Some("5s".into())))
            .unwrap();
        assert_eq!(early.world(1).unwrap().jobs().len(), 1);
    }
}
