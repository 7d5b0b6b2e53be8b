//! Keeping a scenario's jobs while its sites change, and telling whether two scenarios have the same.

use gridweave_core::{Job, World};
use serde_json::json;

use super::loaded::Scenario;
use super::spec::{Workload, site_ranges};
use crate::Error;

impl Scenario {
    /// This scenario with its generators held to the homes, the sizes and the load that `first` gives its
    /// own. A generator would otherwise draw more jobs for a larger site, and other jobs for another load.
    pub(crate) fn drawn_as(&self, first: &Self) -> Result<Self, Error> {
        let tables = first.spec_with_all_sites().site;
        let everywhere = Vec::from_iter(site_ranges(&tables).map(|(table, ..)| &table.name));
        self.patched(|spec| {
            for source in &first.plan.workloads.sources {
                if let Some(Workload::Generated(table)) = spec.workload.get_mut(source.workload()) {
                    let drawn_for = source.drawn_for(first.sites(), first.load_factor());
                    table.set_unless_given("site", json!(everywhere));
                    table.set_unless_given("drawn_for", json!(drawn_for));
                }
            }
        })
    }

    /// What tells its jobs from those of `other`, at the seed of that.
    pub(crate) fn difference_in_jobs(&self, other: &Self) -> Result<Option<String>, Error> {
        let (own, theirs) = (self.world(other.seed())?, other.world(other.seed())?);
        let [count, expected] = [&own, &theirs].map(|world| world.jobs().len());
        if count != expected {
            return Ok(Some(format!("it has {count} jobs in place of {expected}")));
        } else if own.warm_up() != theirs.warm_up() {
            return Ok(Some("it has another warm-up".into()));
        }
        let shape = |world: &World, job: Job<'_>| {
            (world.position(job.id()), job.submit(), job.cores(), world.runtime(job.id()))
        };
        let mut pairs = own.jobs().zip(theirs.jobs());
        Ok(pairs.find(|&(a, b)| shape(&own, a) != shape(&theirs, b)).map(|(_, job)| {
            let id = other.label(&theirs, job.id()).id;
            format!("job {id} has another submit time, runtime or width")
        }))
    }
}
