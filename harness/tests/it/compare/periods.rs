//! `--periods`, against figures worked out by hand.

use serde_json::{Value, json};

use super::{Lab, list, number, row};

/// In each of three periods, two jobs meet at `busy`. Alone, the second waits 90, 190 and 390 s. In
/// the last, `idle` is taken for 100 s more.
const THREE: &str = r#"
    site = [{ name = "busy", cores = 1 }, { name = "idle", cores = 1 }]
    network = { latency = 0 }
    job = [
        { site = "busy", submit = 0, runtime = 100 },
        { site = "busy", submit = 10, runtime = 100 },
        { site = "busy", submit = 1000, runtime = 200 },
        { site = "busy", submit = 1010, runtime = 100 },
        { site = "idle", submit = 2000, runtime = 1100 },
        { site = "busy", submit = 2990, runtime = 400 },
        { site = "busy", submit = 3000, runtime = 100 },
    ]"#;

const LINE: &str = "compare three.toml --scheduler local,least-wait --periods 3";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("three.toml", THREE);
    lab
}

fn each(row: &Value, key: &str) -> Value {
    list(&row["periods"]).iter().map(|period| period[key].clone()).collect()
}

#[test]
fn each_period_has_its_own_waits_and_ranks() {
    let results = lab().json(LINE);
    let (best, local) = (row(&results, "least-wait + directory"), row(&results, "local"));
    assert_eq!(each(local, "until_s"), json!([1000.0, 2000.0, 3000.0]));
    assert_eq!(each(local, "wait_s"), json!([45.0, 95.0, 130.0]));
    assert_eq!(each(best, "wait_s"), json!([0.0, 0.0, 100.0 / 3.0]));
    assert_eq!([each(best, "rank"), each(local, "rank")], [json!([1, 1, 1]), json!([2, 2, 2])]);
    assert_eq!([&best["over_periods"]["won"], &best["over_periods"]["better"]], [3, 3]);
    assert_eq!([&local["over_periods"]["won"], &local["over_periods"]["better"]], [0, 0]);
}

#[test]
fn the_interval_is_students_over_the_paired_periods() {
    let results = lab().json(LINE);
    let over = &row(&results, "least-wait + directory")["over_periods"];
    // The periods save 90, 190 and 290 s, over 7/3 jobs each. Their standard deviation is 100 s.
    let [mean, margin] = [-190.0, 4.3027 * 100.0 / 3_f64.sqrt()].map(|total| total * 3.0 / 7.0);
    assert!((number(&over["difference"]["mean"]) - mean).abs() < 1e-9, "{over}");
    assert!((number(&over["difference"]["ci95"]) - margin).abs() < 1e-9, "{over}");
    assert!((number(&over["change"]["mean"]) + 570.0 / 670.0).abs() < 1e-9, "{over}");
    assert!((number(&over["change"]["range"][1]) + 290.0 / 390.0).abs() < 1e-9, "{over}");
    assert!(number(&over["change"]["interval"][0]) > -1.0, "{over}");
}

#[test]
fn periods_are_told_on_the_screen_and_survive_shards() {
    let lab = lab();
    let screen = lab.run(LINE).success();
    assert!(screen.contains("It ranks first in 3 of 3 periods, and beats alone in 3."), "{screen}");
    for shard in ["0/2", "1/2"] {
        lab.run(&format!("{LINE} --shard {shard} --out parts")).success();
    }
    assert_eq!(lab.json("merge parts"), lab.json(LINE));
}

#[test]
fn a_period_without_jobs_is_not_counted() {
    let lab = lab();
    let results = lab.json(&LINE.replace("3", "6"));
    let local = row(&results, "local");
    assert_eq!(each(local, "jobs"), json!([2.0, 0.0, 2.0, 0.0, 1.0, 2.0]));
    assert_eq!(local["over_periods"]["counted"], 4);
    assert!(lab.run("compare three.toml --periods 0").refusal().contains("from 1 to 1,000"));
}
