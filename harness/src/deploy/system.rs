//! The batch systems that files are written for.

use std::fmt;

use serde::Serialize;

use crate::scenario::Scenario;

/// A batch system.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum System {
    #[default]
    Slurm,
    Pbs,
    Htcondor,
    Kueue,
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Slurm => "Slurm",
            Self::Pbs => "PBS",
            Self::Htcondor => "HTCondor",
            Self::Kueue => "Kueue",
        })
    }
}

impl System {
    /// The one that a scenario's logs and clusters' folders show, unless they show none or several.
    pub(crate) fn of(scenario: &Scenario) -> Option<Self> {
        let logged = scenario.logs().iter().filter_map(|log| match log.kind().0 {
            "sacct" => Some(Self::Slurm),
            "PBS" => Some(Self::Pbs),
            _ => None,
        });
        let exported = (0..scenario.site_count()).filter_map(|site| scenario.export(site));
        let mut shown = logged.chain(exported.map(|_| Self::Slurm));
        shown.next().filter(|&first| shown.all(|other| other == first))
    }

    /// The scheduler by which it shares work on terms.
    pub(crate) fn scheduler(self) -> &'static str {
        match self {
            Self::Slurm => "slurm-federation",
            Self::Pbs => "peer-scheduling",
            Self::Htcondor => "flocking",
            Self::Kueue => "cohort",
        }
    }

    /// The queue orders that it can be given.
    pub(crate) fn orders(self) -> &'static [&'static str] {
        match self {
            Self::Slurm => &["submit-order", "multifactor", "shortest-first", "smallest-area"],
            Self::Pbs => &["submit-order", "shortest-first", "smallest-area", "wfp"],
            Self::Htcondor | Self::Kueue => &[],
        }
    }
}
