//! `validate`, `calibrate`, `study` and `tune`.

use std::fmt::Write;

use serde_json::Value;

use crate::support::Folder;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn validation_gives_the_figures_that_are_worked_by_hand() {
    // On one core they wait 0, 90 and 180 s.
    let folder = Folder::with(&[(
        "log.csv",
        "submit,runtime,cores,wait\n0,100,1,0\n10,100,1,300\n20,100,1,150\n",
    )]);
    let site = &folder.gridweave("validate --trace log.csv --cores 1 --out v --format json").json()
        ["sites"][0];
    let figures = ["recorded_wait_s", "simulated_wait_s", "job_error", "rank_correlation"]
        .map(|key| number(&site[key]));
    for (found, expected) in figures.into_iter().zip([150.0, 90.0, 80.0 / 150.0, 0.5]) {
        assert!((found - expected).abs() < 1e-9, "{site}");
    }
    assert!(folder.read("v/report.html").contains("\"recorded_wait_s\":150.0"));
    assert!(folder.gridweave("validate hot-spot").refusal().contains("no recorded waits"));
}

#[test]
fn a_study_shows_each_site_if_it_is_asked_to() {
    let scenario = "site = [{name = 'busy', cores = 8}, {name = 'calm', cores = 8}]\n\
        workload = [{generator = 'poisson', jobs = 100}]";
    let folder = Folder::with(&[("s.toml", scenario)]);
    let study =
        |flags| folder.gridweave(&format!("study s.toml --scheduler local {flags}")).success();
    assert!(!study("").contains("wait alone"));
    let text = study("--sites");
    assert!(text.contains("Each site under") && text.contains("\ncalm "), "{text}");
    assert!(study("--sites --format csv").starts_with("rank,name,load_factor,site,"));
}

/// Every day one user submits 20 jobs of an hour at once, which wait as `wait_h` says. After `days` the
/// log has no waits.
fn daily_bursts(days: usize, more_days: usize, wait_h: fn(usize) -> usize) -> String {
    let mut log = String::from("submit,runtime,cores,user,wait\n");
    for (day, nth) in (0..days + more_days).flat_map(|day| (0..20).map(move |nth| (day, nth))) {
        let wait = if day < days { (3600 * wait_h(nth)).to_string() } else { String::new() };
        writeln!(log, "{},3600,1,u{},{wait}", day * 86_400, day % 3).unwrap();
    }
    log
}

#[test]
fn calibration_finds_a_limit_and_the_scenario_outlives_its_log() {
    let five_at_a_time = |nth| nth / 5;
    let folder = Folder::with(&[("log.csv", &daily_bursts(32, 0, five_at_a_time))]);
    let site = &folder
        .gridweave("calibrate --trace log.csv --cores 20 --out fitted.toml --format json")
        .json()["sites"][0];
    assert_eq!(
        (&site["fitted"]["per_user"]["cores"], &site["fitted"]["hold"]),
        (&5.into(), &Value::Null),
        "{site}"
    );
    assert_eq!(number(&site["held_out"]["job_error"]), 0.0);

    std::fs::write(folder.0.path().join("log.csv"), daily_bursts(32, 32, five_at_a_time)).unwrap();
    let results = folder.gridweave("run fitted.toml --format json").json();
    assert_eq!(
        (number(&results["jobs"]["completed"]), number(&results["wait_s"]["mean"])),
        (1280.0, 5400.0)
    );
}

#[test]
fn waiting_that_no_knob_explains_becomes_a_hold_that_sharing_cannot_shorten() {
    // The first half of each burst waits, which no limit would cause.
    let folder =
        Folder::with(&[("log.csv", &daily_bursts(32, 0, |nth| if nth < 10 { 2 } else { 0 }))]);
    let site = &folder
        .gridweave("calibrate --trace log.csv --cores 20 --out fitted.toml --format json")
        .json()["sites"][0];
    assert_eq!(site["fitted"], serde_json::json!({ "hold": { "share": 0.5, "duration": "2h" } }));
    let pooled = &folder.gridweave("compare fitted.toml --scheduler local --format json").json()["references"]
        [0];
    assert!((number(&pooled["wait_s"]["mean"]) / 3600.0 - 1.0).abs() < 0.01, "{pooled}");
}

#[test]
fn a_study_has_every_part_and_its_equivalent_cores_give_its_wait() {
    let folder = Folder::with(&[]);
    let command = "study hot-spot --scheduler weave --seeds 2 --out s --format json";
    let study = folder.gridweave(command).json();
    assert!(study["deployable"]["settings"].is_string() && study["losers"]["sites"].is_array());
    assert!(study["assumptions"].to_string().contains("33% of jobs may move"));
    let load =
        study["what_if"].as_array().unwrap().iter().filter(|step| step["question"] == "load");
    assert_eq!(load.clone().count(), 3);
    for step in load {
        let flags = format!("--load-factor {} --seeds 2 --format json", step["factor"]);
        let alone = folder.gridweave(&format!("compare s/studied.toml --scheduler local {flags}"));
        assert_eq!(
            number(&step["alone_wait_s"]),
            number(&alone.json()["ranking"][0]["wait_s"]["mean"])
        );
    }

    let alone_with = |cores: f64| {
        let enlarged = format!("extra_cores = {cores}\n{}", folder.read("s/studied.toml"));
        std::fs::write(folder.0.path().join("s/more.toml"), enlarged).unwrap();
        number(
            &folder
                .gridweave("compare s/more.toml --scheduler local --seeds 2 --format json")
                .json()["ranking"][0]["wait_s"]["mean"],
        )
    };
    let (cores, wait_s) =
        (number(&study["equivalent_cores"]), number(&study["recommendation"]["wait_s"]["mean"]));
    assert!(alone_with(cores) <= wait_s && wait_s < alone_with(cores - 1.0));

    let again = folder.gridweave(command);
    assert!(again.stderr.contains("resuming"), "{}", again.stderr);
    assert_eq!(again.json(), study);
}

#[test]
fn sites_that_cannot_help_each_other_are_kept_apart() {
    let scenario = "site = [{ name = 's', count = 2, cores = 4 }]\nworkload = [{ generator = 'poisson', jobs = 100 }]\nsharing = { movable = 0 }";
    let study = Folder::with(&[("s.toml", scenario)])
        .gridweave("study s.toml --scheduler weave --format json")
        .json();
    assert_eq!(
        (&study["recommendation"]["policies"]["scheduler"], &study["equivalent_cores"]),
        (&"local".into(), &0.into())
    );
}

#[test]
fn tuning_judges_on_other_periods_and_gives_the_same_from_shards() {
    let folder = Folder::with(&[]);
    let command = "tune hot-spot --set random-k.k=1 --vary random-k.k=1..4 --seeds 2 --format json";
    let tuned = folder.gridweave(command).json();
    let periods =
        |part: &str| Vec::from_iter(tuned[part]["periods"].as_array().unwrap().iter().map(number));
    assert!(periods("tuned_on").last() < periods("held_out").first());
    assert!(number(&tuned["best"]["random-k.k"]) > 1.0);
    assert!(number(&tuned["held_out"]["value"]) < number(&tuned["held_out"]["start_value"]));

    for shard in ["0/2", "1/2"] {
        folder.gridweave(&format!("{command} --out t --shard {shard}")).success();
    }
    assert_eq!(folder.gridweave(&format!("{command} --out t")).json(), tuned);
    assert!(folder.gridweave("tune hot-spot --vary random-k.kk=1..4").refusal().contains("`k`"));
}
