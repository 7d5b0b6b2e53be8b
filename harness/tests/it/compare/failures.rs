//! Runs that go wrong, through the library, with a plugin that has bugs on demand.

use gridweave_core::{
    Candidate, Job, Placement, Role, Scheduler, SchedulerContext, Span, register,
};
use gridweave_harness::compare::Comparison;
use gridweave_harness::scenario::Scenario;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lab, SMALL, list};

/// Runs jobs at home, unless it is told to go wrong.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Buggy {
    /// `panic` or `hang`.
    bug: String,
}

register!(scheduler, "buggy", Buggy);

impl Scheduler for Buggy {
    type Message = ();
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        match self.bug.as_str() {
            "panic" => panic!("index out of bounds"),
            "hang" => loop {
                std::thread::park();
            },
            _ => Placement::Here,
        }
    }
}

#[test]
fn a_panic_and_a_hang_are_reported_and_lose_no_other_run() {
    let (lab, scenario) = (Lab::new(), Scenario::parse(SMALL).unwrap());
    let results = Comparison::new(&scenario)
        .policies(Role::Scheduler, ["buggy", "least-wait"])
        .sweep("buggy.bug", ["hang", "panic", "none"])
        .timeout(Span::from_secs(3))
        .threads(1)
        .run()
        .unwrap();
    let ranked: Vec<_> = results.standings()[0].ranking().iter().map(|row| row.name()).collect();
    assert_eq!(ranked, ["least-wait + directory", "buggy + directory (bug=none)"]);
    let [hang, panic] = &results.failures()[..] else { panic!("two runs fail") };
    assert_eq!(hang.name, "buggy + directory (bug=hang)");
    assert!(hang.error.contains("did not end within 3s"), "{hang}");
    assert!(panic.error.contains("`buggy` panicked"), "{panic}");

    results.write(lab.path("out")).unwrap();
    assert!(lab.read("out/report.html").contains("index out of bounds"));
}

#[test]
fn a_failed_run_gives_exit_1_and_is_tried_again() {
    let lab = Lab::new();
    let line = "compare hot-spot --scheduler least-wait --seeds 1 --out out --format json";
    let finished = lab.run(&format!("{line} --timeout 0.000001"));
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("--timeout allows more"), "{}", finished.stderr);
    let results: serde_json::Value = serde_json::from_str(&finished.stdout).unwrap();
    assert!(!list(&results["failures"]).is_empty());
    assert!(list(&lab.run(line).json()["failures"]).is_empty());
}
