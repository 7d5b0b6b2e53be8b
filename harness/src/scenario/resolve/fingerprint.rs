//! Digests of a plan, by which one build of the program tells scenarios apart.
//!
//! They are made of derived `Debug` and `Hash`, so no field can be left out, and another build may give
//! others. Shards and saved runs are told by their build too, so nothing compares those of two builds.

use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

use super::plan::Plan;
use crate::logs::Log;

impl Plan {
    /// Of all that decides its worlds but the seed. Paths and comments are no part of it.
    pub(crate) fn fingerprint(&self, load_factor: f64) -> String {
        let Self { platform, workloads, built, .. } = self;
        let mut hasher = Sha::default();
        format!("{platform:?} {:?} {load_factor}", workloads.sources).hash(&mut hasher);
        workloads.each_fixed_job(&platform.sites, &platform.licenses, |job| job.hash(&mut hasher));
        if let Some(world) = built {
            world
                .jobs()
                .for_each(|job| (world.job_spec(job.id()), job.is_movable()).hash(&mut hasher));
        }
        hasher.in_hexadecimal()
    }

    /// Of what a jobs file tells and no result depends on: ids and recorded waits.
    pub(crate) fn digest_of_labels(&self) -> String {
        let (workloads, mut hasher) = (&self.workloads, Sha::default());
        (0..workloads.fixed_jobs())
            .for_each(|position| workloads.label(position).hash(&mut hasher));
        let logged = workloads.logs.iter().flat_map(Log::jobs);
        logged.for_each(|job| job.recorded_wait().hash(&mut hasher));
        hasher.in_hexadecimal()
    }
}

/// SHA-256 for values that derive [`Hash`].
#[derive(Default)]
struct Sha(Sha256);

impl Sha {
    fn in_hexadecimal(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Hasher for Sha {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().fold(0, |last, &byte| last << 8 | u64::from(byte))
    }
}
