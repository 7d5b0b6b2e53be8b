//! A digest of all that decides a scenario's worlds, but for the seed.
//!
//! Stored results hold fingerprints, so these bytes never change. Each value is taken apart with no
//! `..`, so a new field does not compile until it is encoded. A new field writes nothing while it has
//! its default.

use gridweave_core::__private::Encode;
use sha2::{Digest, Sha256};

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
