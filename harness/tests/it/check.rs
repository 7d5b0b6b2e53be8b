//! `gridweave check`, and the scenario files that the kit writes.

use gridweave_core::conformance::{self, Flaw};
use gridweave_core::*;
use gridweave_harness::scenario::Scenario;

use crate::support::gridweave;

#[test]
fn every_shipped_policy_passes_with_every_other_as_its_partner() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let checked = gridweave(["check", "--seeds", "200", "--format", "json", "--out", out]).json();
    let policies = checked["policies"].as_array().unwrap();
    assert!(
        policies.len() >= 24 && policies.iter().all(|policy| policy["passed"] == 200),
        "{checked}"
    );
}

#[test]
fn only_the_named_policies_are_checked_and_an_unknown_one_is_refused() {
    let table =
        gridweave(["check", "--mutex", "central", "--seeds", "3", "--format", "csv"]).success();
    assert_eq!(table, "role,policy,passed,result\nmutex,central,3,ok\n");
    assert!(gridweave(["check", "--mutex", "centre"]).refusal().contains("central"));
}

#[test]
fn a_scenario_is_checked_with_its_own_policies() {
    let table = gridweave(["check", "lock-heavy", "--format", "csv"]).success();
    assert!(table.contains("mutex,central,1,ok"), "{table}");
}

/// Panics at a count of the calls that it gets, so that shrinking must keep much of the world.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Brittle {
    limit: Option<u32>,
    #[serde(skip)]
    calls: u32,
}

register!(scheduler, "test-brittle", Brittle);

impl Scheduler for Brittle {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        self.calls += u32::from(job.deadline().is_some() || !job.tags().is_empty());
        cx.pick(sites).map_or(Placement::Here, |candidate| Placement::Offer(candidate.site))
    }

    fn on_reachable(&mut self, _: &mut SchedulerContext<Self>, _: SiteId) {
        if self.limit.is_some_and(|limit| self.calls >= limit) {
            std::panic::resume_unwind(Box::new("worn out"));
        }
    }
}

#[test]
fn a_failures_scenario_file_gives_the_same_world_and_the_same_flaw() {
    let policy = Policy::new(Role::Scheduler, "test-brittle").unwrap().with("limit", 2).unwrap();
    let failures: Vec<_> =
        (1..=60).filter_map(|seed| conformance::check(&policy, &[], seed).err()).collect();
    assert!(failures.len() >= 5);
    for failure in failures {
        let scenario = Scenario::parse(&failure.scenario()).unwrap();
        let world = scenario.world(scenario.seed()).unwrap();
        let policies = scenario.own_policies().unwrap();
        assert_eq!(format!("{world:?}"), format!("{:?}", failure.world()));
        let flaw: Flaw = conformance::replay(&world, &policies, scenario.seed()).unwrap_err();
        assert_eq!(&flaw, failure.flaw());
    }
}
