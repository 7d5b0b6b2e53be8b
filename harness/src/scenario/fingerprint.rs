//! A digest of all that decides a scenario's worlds, but for the seed.
//!
//! Stored results hold fingerprints, so these bytes never change. Each value is taken apart with no
//! `..`, so a new field does not compile until it is encoded. A new field writes nothing while it has
//! its default.

use gridweave_core::__private::Encode;
use gridweave_core::{Terms, World};
use sha2::{Digest, Sha256};

use super::Scenario;
use super::plan::Plan;

impl Plan {
    /// Whether its worlds go by more of a job's request than its cores.
    pub(super) fn heeds_requests(&self) -> bool {
        !self.licenses.is_empty()
            || self.sites.iter().any(|site| {
                site.cluster.is_some()
                    || site.priority.is_some()
                    || site.sharing != Terms::default()
            })
    }

    /// In hexadecimal.
    pub(super) fn digest(&self, load_factor: f64, has_requests: bool) -> String {
        // The last five enter as the jobs and the calendars that they give.
        let Self {
            sites,
            sources,
            network,
            faults,
            resubmit_limit,
            warm_up,
            licenses,
            extra_cores,
            built,
            replays: _,
            logs: _,
            inline: _,
            dates: _,
            holds: _,
        } = self;
        let mut bytes = b"(".to_vec();
        sites.encode(&mut bytes);
        bytes.extend(b", ");
        sources.encode(&mut bytes);
        bytes.extend(b", ");
        network.encode(&mut bytes);
        bytes.extend(b", ");
        faults.encode(&mut bytes);
        bytes.extend(format!(", {resubmit_limit:?}, {warm_up}, {load_factor:?})").bytes());
        if !licenses.is_empty() {
            bytes.extend(format!(" licenses: {licenses:?}").bytes());
        }
        if *extra_cores > 0 {
            bytes.extend(format!(" extra_cores: {extra_cores}").bytes());
        }
        bytes.extend(built.iter().flat_map(World::jobs).map(|job| u8::from(job.is_movable())));
        let mut digest = Sha256::new_with_prefix(&bytes);
        self.each_given_job(|job| {
            bytes.clear();
            job.encode(&mut bytes);
            if let Some(request) = job.request.as_ref().filter(|_| has_requests) {
                request.encode(&mut bytes);
            }
            digest.update(&bytes);
        });
        digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Scenario {
    /// A digest of what a jobs file tells and no result depends on: ids and recorded waits.
    pub(crate) fn digest_of_labels(&self) -> &str {
        self.digest_of_labels.get_or_init(|| {
            let mut digest = Sha256::new();
            for position in 0..self.plan.count_given_jobs() {
                digest.update(format!("{:?}", self.plan.label(position)));
            }
            for job in self.plan.logs.iter().flat_map(|log| log.jobs()) {
                digest.update(format!("{:?}", job.recorded_wait()));
            }
            digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
        })
    }
}
