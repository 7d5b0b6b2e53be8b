//! The plugins in the conformance kit's faulty worlds.

use gridweave_core::conformance::{self, assert_conforms};
use serde_json::json;

use super::{buddy, chain, run};

#[test]
fn the_deadline_chain_conforms() {
    assert_conforms(chain(json!({})), 300);
    assert_conforms(chain(json!({"fallback": "wider-search"})), 100);
}

#[test]
fn buddy_conforms() {
    assert_conforms(buddy(json!({})), 300);
    assert_conforms(buddy(json!({"method": "paper", "count": 1, "cycle": "week"})), 100);
    assert_conforms(buddy(json!({"method": "random", "rebuild_below": 1, "period": "1m"})), 100);
}

#[test]
fn the_rejected_share_agrees_with_the_engines_count() {
    for seed in 1..=200 {
        let policies = [chain(json!({"fallback": "reject"})), buddy(json!({}))];
        let metrics = run(&conformance::world(seed), policies).metrics;
        let (jobs, share) = (metrics.jobs, metrics.policy_metrics.get("rejected_share"));
        let counted = share.unwrap_or(&0.0) * (jobs.submitted - jobs.unfit) as f64;
        assert_eq!(counted.round() as u64, jobs.rejected - jobs.unfit, "seed {seed}");
    }
}
