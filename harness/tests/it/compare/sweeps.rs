//! Sweeps, the `[compare]` table, and the messages for mistakes in either.

use super::{Lab, SMALL, SWEEP, list, names};

#[test]
fn a_swept_run_is_the_run_with_that_setting() {
    let lab = Lab::new();
    let results = lab.json(SWEEP);
    assert_eq!((list(&results["runs"]).len(), list(&results["ranking"]).len()), (48, 12));
    let single = lab.json(
        "run small.toml --scheduler random --discovery random-k --set random-k.k=2 --load-factor 1.2 --seed 4",
    );
    assert_eq!(list(&results["runs"]).last(), Some(&single));
    assert!(names(&results).contains(&"random + random-k (k=2)"));
}

#[test]
fn the_table_does_what_the_flags_do_and_a_flag_overrides_it() {
    let lab = Lab::new();
    let table = r#"
        [compare]
        scheduler = ["local", "random"]
        discovery = "random-k"
        seeds = 4
        sweep = { load = "0.8..1.2:0.2", random-k.k = [1, 2] }"#;
    lab.write("table.toml", &format!("{SMALL}{table}"));
    assert_eq!(lab.json("compare table.toml"), lab.json(SWEEP));
    let results =
        lab.json("compare table.toml --scheduler random --sweep load=1 --sweep random-k.k=3");
    assert_eq!(names(&results), ["random + random-k (k=3)"]);
}

#[test]
fn a_sweep_alone_brings_in_its_policy() {
    let mut results = Lab::new().json("compare small.toml --sweep random-k.k=2");
    assert_eq!(results["ranking"][0]["swept"].take(), serde_json::json!({"random-k.k": 2}));
    assert_eq!(names(&results), ["least-wait + random-k (k=2)"]);
}

#[test]
fn a_mistake_in_a_flag_is_named_before_anything_runs() {
    let lab = Lab::new();
    let cases = [
        ("--scheduler local,least-wiat", "did you mean `least-wait`?"),
        ("--mutex local", "`ricart-agrawala`"),
        ("--sweep random-k.kay=1", "`kay` is no parameter of `random-k`"),
        ("--sweep random-k.k=2,0", "`k` must be at least 1"),
        ("--sweep random-k.k=many", "`k`"),
        ("--sweep random-k.k=1 --sweep discovery.k=2", "`random-k.k` is swept twice"),
        (
            "--discovery directory --sweep random-k.k=1",
            "`random-k` is not among the policies that run",
        ),
        ("--sweep load=-1", "from 0.001 to 1000"),
        ("--rank-by speed", "slowdown"),
        ("--scheduler random --baseline nash", "`random + directory`"),
        ("--seeds 0", "from 1"),
        ("--seeds 4000000000", "the limit is 1,000,000"),
        ("--threads 0", "--threads"),
        ("--timeout 0", "--timeout: must be more than 0"),
        ("--shard 2/2", "I from 0 to N - 1"),
    ];
    for (flags, expected) in cases {
        let message = lab.run(&format!("compare small.toml --out out {flags}")).refusal();
        assert!(message.contains(expected), "{flags}: {message}");
    }
    assert!(!lab.path("out").exists());
    assert!(lab.run("compare small.toml --out small.toml").refusal().contains("small.toml"));
    assert_eq!(lab.read("small.toml"), SMALL);
}

#[test]
fn a_mistake_in_the_table_has_its_line_and_key() {
    let lab = Lab::new();
    let cases = [
        ("scheduler = ['nsah']", "compare.scheduler"),
        ("rank_by = 'speed'", "compare.rank_by"),
        ("baseline = 'best'", "compare.baseline"),
        ("seeds = 0", "compare.seeds"),
        ("sweep.random-k.k = [0]", "compare.sweep.random-k.k"),
        ("sweep.load = []", "compare.sweep.load"),
    ];
    for (line, key) in cases {
        lab.write("bad.toml", &format!("[compare]\n{line}\n{SMALL}"));
        let message = lab.run("compare bad.toml").refusal();
        assert!(message.contains(&format!("bad.toml:2: {key}")), "{message}");
    }
}

#[test]
fn flags_take_the_durations_that_files_take() {
    let lab = Lab::new();
    let runs = |flags: &str| {
        lab.json(&format!("compare small.toml --scheduler nash {flags}"))["runs"].clone()
    };
    let expected = runs("--timeout 90m --set nash.window=2h --sweep nash.interval=10m,1d");
    let clocks =
        "--timeout 01:30:00 --set nash.window=PT2H --sweep nash.interval=00:10:00,1-00:00:00";
    assert_eq!(runs(clocks), expected);
}
