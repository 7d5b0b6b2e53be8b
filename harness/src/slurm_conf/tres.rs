//! Slurm's trackable resources: limits on them, and weights for them.

use gridweave_core::{Limits, Weights};

use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;

enum Tres {
    Cpus,
    Nodes,
    Memory,
    Gpus,
    /// Slurm has these names in lower case.
    GpuType(String),
    License(String),
    Billing,
    Other,
}

impl Tres {
    fn named(key: &str) -> Self {
        let key = key.to_lowercase();
        match (key.as_str(), key.strip_prefix("gres/gpu:"), key.strip_prefix("license/")) {
            ("cpu", ..) => Self::Cpus,
            ("node", ..) => Self::Nodes,
            ("mem", ..) => Self::Memory,
            ("gres/gpu", ..) => Self::Gpus,
            ("billing", ..) => Self::Billing,
            (_, Some(kind), _) => Self::GpuType(kind.into()),
            (.., Some(name)) => Self::License(name.into()),
            _ => Self::Other,
        }
    }
}

/// The columns of `sacctmgr` that have one set of limits, each with its other spellings.
pub(super) struct Columns {
    pub(super) jobs: &'static str,
    pub(super) accruing: &'static str,
    pub(super) held: &'static str,
    pub(super) minutes: &'static str,
    /// Those for CPUs, nodes and memory alone.
    pub(super) single: [&'static str; 3],
}

impl Columns {
    pub(super) const NONE: Self =
        Self { jobs: "", accruing: "", held: "", minutes: "", single: [""; 3] };
    pub(super) const TOTAL: Self = Self {
        jobs: "GrpJobs",
        accruing: "GrpJobsAccrue",
        held: "GrpTRES",
        minutes: "GrpTRESRunMins",
        single: ["GrpCPUs", "GrpNodes", "GrpMem"],
    };
    pub(super) const PER_JOB: Self = Self {
        held: "MaxTRES MaxTRESPerJob",
        minutes: "MaxTRESMins MaxTRESMinsPerJob",
        single: ["MaxCPUs", "MaxNodes", ""],
        ..Self::NONE
    };

    /// The limits that a row has in these columns, such as `cpu=32,gres/gpu=4`.
    pub(super) fn limits(&self, row: &Record, settings: &Settings<'_>) -> Result<Limits, Error> {
        let mut limits = Limits::default();
        let parts = |keys| {
            row.get(keys)
                .into_iter()
                .flat_map(|list| list.parts().filter(Field::is_set).map(move |part| (list, part)))
        };
        let memory =
            |part: &Field| Ok::<_, Error>(Some(part.memory()?).filter(|_| settings.counts_memory));
        (limits.jobs, limits.accruing) = (row.count(self.jobs)?, row.count(self.accruing)?);
        (limits.cores, limits.nodes) = (row.count(self.single[0])?, row.count(self.single[1])?);
        limits.memory = row.get(self.single[2]).map(memory).transpose()?.flatten();
        for (list, part) in parts(self.held) {
            match Tres::named(&part.key) {
                Tres::Cpus => limits.cores = Some(part.count()?),
                Tres::Nodes => limits.nodes = Some(part.count()?),
                Tres::Memory => limits.memory = memory(&part)?,
                Tres::Gpus => limits.gpus = Some(part.count()?),
                Tres::GpuType(kind) => drop(limits.gpu_types.insert(kind, part.count()?)),
                Tres::Billing => limits.billing = Some(part.count()?),
                Tres::License(_) | Tres::Other => {
                    settings.warnings.unmodelled_item(list, &part.key)
                }
            }
        }
        let minutes = &mut limits.running_minutes;
        for (list, part) in parts(self.minutes) {
            match Tres::named(&part.key) {
                Tres::Cpus => minutes.cores = Some(part.count()?),
                Tres::Nodes => minutes.nodes = Some(part.count()?),
                Tres::Memory => minutes.memory = memory(&part)?,
                Tres::Gpus => minutes.gpus = Some(part.count()?),
                Tres::GpuType(kind) => drop(minutes.gpu_types.insert(kind, part.count()?)),
                Tres::Billing => minutes.billing = Some(part.count()?),
                Tres::License(_) | Tres::Other => {
                    settings.warnings.unmodelled_item(list, &part.key)
                }
            }
        }
        Ok(limits)
    }
}

/// Weights such as `CPU=1.0,Mem=0.25G,GRES/gpu=2`. If they are `for_amounts` and not for shares, that
/// of memory is for a megabyte unless it has a unit.
pub(super) fn weights(
    list: &Field,
    for_amounts: bool,
    settings: &Settings<'_>,
) -> Result<Weights, Error> {
    let mut weights = Weights::default();
    for part in list.parts() {
        let (number, unit) = part.with_unit();
        let number = number.parse().ok().filter(|number| (0.0..=5e9).contains(number));
        let number: f64 = number.ok_or_else(|| part.is_not("a weight such as `2.5` or `0.25G`"))?;
        let each = number / unit.unwrap_or(1) as f64;
        match Tres::named(&part.key) {
            Tres::Cpus => weights.cores = each,
            Tres::Nodes => weights.nodes = each,
            Tres::Memory if !settings.counts_memory => {}
            Tres::Memory if for_amounts => {
                weights.memory = number * f64::from(1 << 30) / unit.unwrap_or(1 << 20) as f64
            }
            Tres::Memory => weights.memory = each,
            Tres::Gpus => weights.gpus = each,
            Tres::GpuType(kind) => drop(weights.gpu_types.insert(kind, each)),
            Tres::License(name) => drop(weights.licenses.insert(name, each)),
            _ if each == 0.0 => {}
            Tres::Billing | Tres::Other => settings.warnings.unmodelled_item(list, &part.key),
        }
    }
    Ok(weights)
}
