//! `--shake`, and results that rest on ties.

use gridweave_core::{Span, Time, World};
use gridweave_harness::scenario::Scenario;

use super::{Lab, list, number, row};

/// On one core, the job that comes second waits for the whole of the other. So the mean wait is 50 s or
/// 5,000 s, by the order of the two rows.
const TIED: &str = "submit,runtime,cores\n1000,100,1\n1000,10000,1\n";

const COMPARE: &str = "compare --trace tied.csv --cores 1 --queue fcfs,easy";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("tied.csv", TIED);
    lab
}

/// The world of a seed, for a scenario with one site.
fn world(keys: &str, seed: u64) -> World {
    let text = format!("site = [{{name = 'a', cores = 4}}]\n{keys}");
    Scenario::parse(&text).unwrap().world(seed).unwrap()
}

/// In the order of the `[[job]]` tables.
fn submissions(world: &World) -> Vec<f64> {
    let mut jobs = Vec::from_iter(world.jobs());
    jobs.sort_by_key(|job| world.position(job.id()));
    jobs.iter().map(|job| job.submit().as_secs_f64()).collect()
}

#[test]
fn moves_are_uniform_within_the_limit() {
    const JOBS: usize = 3000;
    let jobs = (1..=JOBS).map(|job| format!("{{submit = {}, runtime = 1}}", 100 * job));
    let keys = format!("shake = 60\njob = [{}]", Vec::from_iter(jobs).join(","));
    let times = submissions(&world(&keys, 1));
    let moves = Vec::from_iter((1..).zip(&times).map(|(job, time)| time - 100.0 * f64::from(job)));
    assert!(moves.iter().all(|by| by.abs() <= 60.0));
    // A uniform law on ±60 has a mean of 0 and a variance of 1,200. These are four standard errors.
    assert!((moves.iter().sum::<f64>() / JOBS as f64).abs() < 2.6);
    assert!((moves.iter().map(|by| by * by).sum::<f64>() / JOBS as f64 - 1200.0).abs() < 80.0);
    assert_eq!(submissions(&world(&keys, 1)), times);
    assert_ne!(submissions(&world(&keys, 2)), times);
}

#[test]
fn arrays_dependencies_holds_and_the_warm_up_stay_as_they_are() {
    let keys = "shake = 60\nwarm_up = 30\njob = [
        {id = 'first', submit = 0, runtime = 1},
        {submit = 29, runtime = 2},
        {id = 'parent', submit = 30, runtime = 3, not_before = 40, deadline = 130},
        {submit = 31, runtime = 4, after = 'parent'},
        {submit = 500, runtime = 5, array = 'tasks'},
        {submit = 500, runtime = 6, array = 'tasks'},
    ]";
    for seed in 1..=50 {
        let world = world(keys, seed);
        let [first, warming, parent, child, task, next_task] = submissions(&world)[..] else {
            panic!()
        };
        assert!(first < 30.0 && warming < 30.0 && (30.0..=90.0).contains(&parent));
        assert!(parent <= child && child <= 91.0);
        assert!(task == next_task && task != 500.0);
        for job in world.jobs() {
            let position = world.position(job.id());
            assert_eq!(world.runtime(job.id()), Span::from_secs(position as u64 + 1));
            if position == 2 {
                let hold: Option<Time> = world.job_spec(job.id()).gate.unwrap().not_before;
                assert_eq!(hold, Some(job.submit() + Span::from_secs(10)));
                assert_eq!(job.deadline(), Some(job.submit() + Span::from_secs(100)));
            }
        }
    }
}

#[test]
fn a_result_that_rests_on_a_tie_gets_an_interval_that_holds_the_mean_of_both_orders() {
    let results = lab().json(&format!("{COMPARE} --shake 1s --seeds 100"));
    let waits = Vec::from_iter(
        list(&results["reference_runs"]["alone"]).iter().map(|run| number(&run["wait_s"]["mean"])),
    );
    // The two are submitted up to 2 s apart, which takes up to 1 s off the mean.
    assert!(
        waits.iter().all(|wait| (49.0..=50.0).contains(wait) || (4999.0..=5000.0).contains(wait))
    );
    let wait = &row(&results, "fcfs")["wait_s"];
    // A fair coin between the two has a deviation of 2,475, so 100 seeds give 1.98 * 247.5.
    assert!((number(&wait["ci95"]) - 490.0).abs() < 25.0, "{wait}");
    assert!((number(&wait["mean"]) - 2525.0).abs() < 2.0 * 490.0, "{wait}");
    // Every row meets the same shaken jobs.
    assert_eq!(row(&results, "fcfs")["difference"]["ci95"], 0.0);
    assert_eq!(row(&results, "fcfs")["seed_decides"], "submissions");
}

#[test]
fn a_log_with_ties_is_not_called_exact_unless_their_order_cannot_matter() {
    let lab = lab();
    let results = lab.json(&format!("{COMPARE} --seeds 3"));
    assert_eq!(row(&results, "easy")["wait_s"], serde_json::json!({"mean": 50.0, "ci95": null}));
    assert_eq!(results["runs"][0]["tied_jobs"], 1);
    for line in [COMPARE, "run --trace tied.csv --cores 1"] {
        assert!(lab.run(line).success().contains("not exact"));
        assert!(!lab.run(&format!("{line} --shake 1s")).success().contains("not exact"));
    }
    lab.write("tied.csv", "submit,runtime,cores\n5,100,1\n5,100,1\n6,10,1\n");
    assert!(!lab.run(COMPARE).success().contains("not exact"));
}

#[test]
fn saved_runs_know_of_the_shake_and_run_repeats_a_seed_of_compare() {
    let lab = lab();
    let plain = lab.json(&format!("{COMPARE} --runs saved"));
    assert_eq!(list(&plain["seeds"]).len(), 1);
    for shake in ["1s", "1m"] {
        let line = format!("{COMPARE} --shake {shake}");
        let saved = lab.json(&format!("{line} --runs saved"));
        assert_eq!((list(&saved["seeds"]).len(), &saved), (10, &lab.json(&line)));
        let run = lab.json(&format!("run --trace tied.csv --cores 1 --shake {shake} --seed 3"));
        assert_eq!(run["wait_s"], saved["reference_runs"]["alone"][2]["wait_s"]);
    }
}
