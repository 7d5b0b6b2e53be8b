//! A generator's part of the fingerprint, under the rules of `scenario/fingerprint.rs`.

use serde_json::json;

use super::{Generator, Preset};

impl Generator {
    pub(super) fn encode(&self, out: &mut Vec<u8>) {
        let Self {
            generator,
            site,
            jobs,
            duration,
            start,
            load,
            cores,
            runtime,
            runtime_spread,
            overestimate,
            burst,
            daily_swing,
            weekend,
            users,
            locks,
            lock_share,
            locks_per_job,
            deadline_share,
            deadline_slack,
            services,
            tags,
            nodes,
            memory,
            gpus,
            exclusive_share,
            accounts,
            qos,
        } = self;
        let generator = match generator {
            Preset::Poisson => "Poisson",
            Preset::Realistic => "Realistic",
        };
        let duration = duration.map_or("None".into(), |duration| format!("Some({duration})"));
        let text = format!(
            "Generator {{ generator: {generator}, site: {site:?}, jobs: {jobs:?}, \
             duration: {duration}, start: {start}, load: {load:?}, cores: {cores:?}, \
             runtime: {runtime}, runtime_spread: {runtime_spread:?}, \
             overestimate: {overestimate:?}, burst: {burst:?}, daily_swing: {daily_swing:?}, \
             weekend: {weekend:?}, users: {users}, locks: {locks:?}, lock_share: {lock_share:?}, \
             locks_per_job: {locks_per_job}, deadline_share: {deadline_share:?}, \
             deadline_slack: {deadline_slack:?}, services: {services:?}, tags: {tags:?} }}"
        );
        out.extend(text.bytes());
        if self.has_requests() {
            let requests = json!([nodes, memory, gpus, exclusive_share, accounts, qos]);
            out.extend(format!(" requests: {requests}").bytes());
        }
    }
}
