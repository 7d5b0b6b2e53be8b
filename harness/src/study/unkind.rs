//! Less kind values for what a log does not show, under which a choice must still hold.

use crate::Error;
use crate::scenario::Scenario;
use crate::scenario::spec::SharingTable;

/// Users' estimates are up to this many times too long.
pub(crate) const OVERESTIMATE: f64 = 10.0;
/// The share of jobs whose data, software and memory let them run elsewhere.
pub(crate) const MOVABLE: f64 = 0.33;
pub(crate) const SLOWDOWN: f64 = 1.1;

/// Whether most logged jobs have no estimate, so that every forecast knows their true runtimes.
pub(crate) fn lacks_estimates(scenario: &Scenario) -> bool {
    let jobs = || scenario.logs().iter().flat_map(|log| log.jobs());
    scenario.spec().overestimate.is_none()
        && 2 * jobs().filter(|job| job.recorded_estimate().is_none()).count() > jobs().count()
}

/// The scenario with such values for the keys that it does not give, or None if it gives them all.
pub(super) fn less_kind(scenario: &Scenario, moves_jobs: bool) -> Result<Option<Scenario>, Error> {
    let (given, lacks_estimates) = (scenario.spec().sharing.clone(), lacks_estimates(scenario));
    let terms = given.clone().unwrap_or_default();
    let names_movers = terms.movable_users.is_some() || terms.movable_partitions.is_some();
    let terms = moves_jobs.then(|| SharingTable {
        movable: terms.movable.or((!names_movers).then_some(MOVABLE)),
        remote_slowdown: terms.remote_slowdown.or(Some(SLOWDOWN)),
        ..terms
    });
    let terms = terms.or(given.clone());
    let patched = || {
        scenario.patched(|spec| {
            spec.sharing.clone_from(&terms);
            spec.overestimate = spec.overestimate.or(lacks_estimates.then_some(OVERESTIMATE));
        })
    };
    (lacks_estimates || terms != given).then(patched).transpose()
}
