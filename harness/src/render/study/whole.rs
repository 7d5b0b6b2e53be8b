//! A finished study with the files that carry it out.

use crate::deploy::{self, Change, Deployment};
use crate::ranking::results::Results;
use crate::study::decision::Study;

/// What `study` gives.
pub struct StudyReport {
    pub(crate) study: Study,
    pub(super) deployment: Deployment,
    /// Whether each site's verdict was asked for.
    pub(super) by_site: bool,
}

impl StudyReport {
    pub(crate) fn new(study: Study, by_site: bool) -> Result<Self, crate::Error> {
        let (system, today) = (study.model.system(), &study.options[0].option.scenario);
        let change = |place: usize| {
            let option = &study.options[place].option;
            let change = Change { name: &option.name, scenario: &option.scenario };
            (place > 0 && system.obstacles(today, &option.scenario).is_empty()).then_some(change)
        };
        let deployment =
            deploy::files(system, today, change(study.choice), study.best_share.and_then(change))?;
        Ok(Self { study, deployment, by_site })
    }

    /// Those of the engine and the policies, and those on the files to deploy.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = &str> {
        self.results()
            .warnings()
            .into_iter()
            .chain(self.deployment.warnings.iter().map(String::as_str))
    }

    /// The comparison of all policies for sharing.
    pub(super) fn results(&self) -> &Results {
        &self.study.research.ranking.results
    }
}
