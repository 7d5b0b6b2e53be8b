//! Sweeps of a scenario's keys.

use serde_json::{Value, json};

use super::{Lab, SMALL, list};

/// Three jobs of 60 s at once at `a`, and one much later at `b`.
const LOG: &str = "site,submit,runtime,cores\na,0,60,1\na,0,60,1\na,0,60,1\nb,1000,60,1\n";

fn waits(results: &Value) -> Value {
    list(&results["ranking"]).iter().map(|row| row["wait_s"]["mean"].clone()).collect()
}

fn without_sweep(runs: &Value) -> Vec<Value> {
    let mut runs = list(runs).to_vec();
    runs.iter_mut().for_each(|run| drop(run.as_object_mut().unwrap().shift_remove("swept")));
    runs
}

#[test]
fn a_swept_key_gives_the_runs_of_the_edited_file() {
    let lab = Lab::new();
    let cases = [
        ("queue=fcfs", format!("queue = 'fcfs'\n{SMALL}")),
        ("latency=5m", format!("network = {{ latency = '5m' }}\n{SMALL}")),
        ("site.cores=2", SMALL.replace("cores = 4", "cores = 2")),
        ("site.site-2.cores=1", SMALL.replace("cores = 4", "cores = [4, 1, 4]")),
        ("site[0].count=5", SMALL.replace("count = 3", "count = 5")),
        ("workload[1].load=0.9", SMALL.replace("0.2", "0.9")),
    ];
    for (sweep, text) in cases {
        lab.write("edited.toml", &text);
        let swept = lab.json(&format!("compare small.toml --scheduler random --sweep {sweep}"));
        let edited = lab.json("compare edited.toml --scheduler random");
        assert_eq!(without_sweep(&swept["runs"]), list(&edited["runs"]), "{sweep}");
    }
}

#[test]
fn the_sites_of_a_log_are_swept_and_a_stream_is_read_once() {
    let lab = Lab::new();
    lab.write("log.csv", LOG);
    let line = "cat log.csv | gridweave compare --trace - --scheduler local --format json";
    let results = lab.shell(&format!("{line} --sweep site.a.cores=1..3")).json();
    assert_eq!(waits(&results), json!([45.0, 15.0, 0.0]));
    assert_eq!(results["ranking"][1]["swept"], json!({"site.a.cores": 2}));
    // The sweep wins over the flag.
    let results = lab.shell(&format!("{line} --cores 9 --sweep cores=1,2")).json();
    assert_eq!(waits(&results), json!([45.0, 15.0]));
}

#[test]
fn a_window_keeps_the_sites_and_their_sizes() {
    let lab = Lab::new();
    lab.write("log.csv", LOG);
    let results = lab.json("compare --trace log.csv --scheduler local --sweep until=10s,1h");
    let jobs: Vec<_> = list(&results["runs"]).iter().map(|run| &run["jobs"]["submitted"]).collect();
    assert_eq!(jobs, [3, 4]);
    assert_eq!(waits(&results), json!([60.0, 45.0]));
}

#[test]
fn keys_and_loads_combine_from_the_table_and_through_shards() {
    let lab = Lab::new();
    let table = "[compare.sweep]\nsite.site.count = [2, 3]\nload = [1, 2]";
    lab.write("table.toml", &format!("{SMALL}{table}"));
    let line = "compare table.toml --scheduler random";
    let whole = lab.json(&format!("{line} --out whole"));
    assert_eq!((list(&whole["answers"]).len(), &whole["load_factors"]), (4, &json!([1.0, 2.0])));
    assert!(lab.read("whole/results.csv").contains(",load_factor,site.site.count,"));
    for shard in ["0/2", "1/2"] {
        lab.run(&format!("{line} --shard {shard} --out parts")).success();
    }
    assert_eq!(lab.json("merge parts"), whole);
}

#[test]
fn a_mistake_in_a_key_is_named() {
    let lab = Lab::new();
    let cases = [
        ("qeue=fcfs", "did you mean `queue`?"),
        ("queue=fifi", "queue=fifi"),
        ("network.latncy=1s", "`latency`"),
        ("site.stie.cores=1", "did you mean `site`?"),
        ("site[3].cores=1", "no item [3]"),
        ("site.site-1.speed=2", "give the group `site` a `speed`"),
        ("cores=0", "cores"),
        ("fault.at=1h", "no [[fault]]"),
        ("latency=1s --sweep network.latency=2s", "swept twice"),
    ];
    for (sweep, expected) in cases {
        let message = lab.run(&format!("compare small.toml --sweep {sweep}")).refusal();
        assert!(message.contains(expected), "{sweep}: {message}");
    }
}

#[test]
fn a_sweep_that_changes_nothing_is_warned_of() {
    let lab = Lab::new();
    lab.write("own.toml", &SMALL.replace("count = 3", "count = 3\nqueue = 'easy'"));
    let finished = lab.run("compare own.toml --scheduler local --sweep queue=fcfs,easy");
    assert!(finished.stderr.contains("sweeping `queue` changes nothing"), "{}", finished.stderr);
}
