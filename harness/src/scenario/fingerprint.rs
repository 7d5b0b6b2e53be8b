//! A digest of all that decides a scenario's worlds, but for the seed.
//!
//! Stored results hold fingerprints, so these bytes never change. Each value is taken apart with no
//! `..`, so a new field does not compile until it is encoded. A new field writes nothing while it has
//! its default.

use gridweave_core::__private::Encode;
use sha2::{Digest, Sha256};

use super::Scenario;
use super::plan::Plan;

impl Plan {
    /// In hexadecimal.
    pub(super) fn fingerprint(&self, load_factor: f64) -> String {
        // The last three enter as the jobs that they give.
        let Self {
            sites,
            sources,
            network,
            faults,
            resubmit_limit,
            warm_up,
            replays: _,
            logs: _,
            inline: _,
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
        let mut digest = Sha256::new_with_prefix(&bytes);
        for job in self.given_jobs() {
            bytes.clear();
            job.encode(&mut bytes);
            digest.update(&bytes);
        }
        digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Scenario {
    /// A digest of what a jobs file tells and no result depends on: ids and recorded waits.
    pub(crate) fn digest_of_labels(&self) -> &str {
        self.digest_of_labels.get_or_init(|| {
            let mut digest = Sha256::new();
            for position in 0..self.plan.given_jobs().count() {
                digest.update(format!("{:?}", self.plan.label(position)));
            }
            for job in self.plan.logs.iter().flat_map(|log| log.jobs()) {
                digest.update(format!("{:?}", job.recorded_wait()));
            }
            digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
        })
    }
}
