//! What sharing is worth, in cores that going alone would need.

use gridweave_core::{Policies, Site};

use crate::Error;
use crate::runs::evaluate::Evaluator;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::stats::Estimate;

/// The search gives up at this many times the sites' cores.
pub(crate) const MOST_TIMES: u32 = 32;

/// Finds extra cores with which going alone waits no longer than `target_s`, while with one fewer it does.
/// Waits do not always fall with each added core, so a slightly smaller number may do as well. None if the
/// sites' limits or outages keep waits above the target.
pub(super) fn equivalent_cores(
    scenario: &Scenario,
    alone: &Policies,
    (seeds, target_s): (&[u64], f64),
    evaluator: &Evaluator<'_>,
) -> Result<Option<u32>, Error> {
    let total: u32 = scenario.sites().iter().map(|site| site.cores.0).sum();
    let most = total.saturating_mul(MOST_TIMES).min(Site::MAX_CORES.0.saturating_sub(total));
    // Without extra cores, going alone waits longer.
    let (mut too_few, mut enough) = (0_u32, None::<u32>);
    loop {
        let probes = match enough {
            Some(enough) if enough - too_few <= 1 => return Ok(Some(enough)),
            Some(enough) => [1, 2]
                .map(|third| too_few + (u64::from(enough - too_few) * third / 3).max(1) as u32),
            None if too_few >= most => return Ok(None),
            None => {
                [2, 4].map(|times| too_few.max(total.div_ceil(16)).saturating_mul(times).min(most))
            }
        };
        let enlarge = |extra| {
            scenario.patched(|spec| spec.extra_cores = spec.extra_cores.saturating_add(extra))
        };
        let scenarios = [enlarge(probes[0])?, enlarge(probes[1])?];
        let trials = scenarios.iter().flat_map(|scenario| {
            seeds.iter().map(|&seed| Trial { seed, ..Trial::new(scenario, alone) })
        });
        let runs = evaluator.runs("counting cores", &Vec::from_iter(trials))?;
        for (extra, runs) in probes.into_iter().zip(runs.chunks(seeds.len())) {
            if Estimate::of(runs.iter().map(|run| run.results.metrics.wait_s.mean)).mean <= target_s
            {
                enough = Some(extra);
                break;
            }
            too_few = extra;
        }
    }
}
