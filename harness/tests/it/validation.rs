//! `validate`: its figures, the causes of a log's own waits, and its verdict.

use serde_json::{Value, json};

use crate::support::Folder;

/// `rows` have a job's submit time, runtime, cores, wait and user.
fn validate(site: &str, rows: &str) -> Value {
    let scenario = format!("workload = [{{ trace = 'log.csv' }}]\n[[site]]\nname = 'a'\n{site}");
    let log = format!("submit,runtime,cores,wait,user\n{rows}");
    Folder::with(&[("s.toml", &scenario), ("log.csv", &log)])
        .gridweave("validate s.toml --format json")
        .json()
}

/// The causes of a group that are above zero, as seconds of all its jobs together.
fn totals(causes: &Value, jobs: f64) -> Value {
    let total = |(name, mean): (&String, &Value)| {
        (name.clone(), json!((mean.as_f64().unwrap() * jobs).round() as u64))
    };
    causes.as_object().unwrap().iter().map(total).filter(|(_, total)| *total != 0).collect()
}

#[test]
fn the_figures_are_those_that_are_worked_by_hand() {
    // On one core they wait 0, 90 and 180 s.
    let folder = Folder::with(&[(
        "log.csv",
        "submit,runtime,cores,wait\n0,100,1,0\n10,100,1,300\n20,100,1,150\n",
    )]);
    let site = &folder.gridweave("validate --trace log.csv --cores 1 --out v --format json").json()
        ["sites"][0];
    let keys = ["recorded_wait_s", "simulated_wait_s", "job_error", "rank_correlation"];
    for (key, expected) in keys.into_iter().zip([150.0, 90.0, 80.0 / 150.0, 0.5]) {
        assert!((site[key].as_f64().unwrap() - expected).abs() < 1e-9, "{site}");
    }
    assert!(folder.read("v/report.html").contains("\"recorded_wait_s\":150.0"));
    assert!(folder.gridweave("validate hot-spot").refusal().contains("no recorded waits"));
}

#[test]
fn a_recorded_wait_is_split_by_what_ran_meanwhile() {
    // Bob lacks room for 1,000 s. Cy has room for 900 s but would delay him, and then lacks it for 500 s.
    // Di waits 700 s at an idle site.
    let rows = "0,1000,3,0,ann\n0,500,4,1000,bob\n100,2000,1,1400,cy\n9000,100,1,700,di\n";
    let found = validate("cores = 4", rows);
    assert_eq!(
        totals(&found["recorded_causes_s"], 4.0),
        json!({ "capacity": 1500, "order": 900, "unexplained": 700 })
    );
    assert_eq!(totals(&found["wait_causes_s"], 4.0), json!({ "capacity": 1500, "order": 900 }));
    assert!((found["unexplained_share"].as_f64().unwrap() - 7.0 / 31.0).abs() < 1e-9);
    let di = &found["recorded_causes_by"]["user"][3];
    assert_eq!(totals(&di["wait_causes_s"], 1.0), json!({ "unexplained": 700 }), "{di}");
}

#[test]
fn a_job_that_could_have_passed_has_no_cause_under_easy() {
    let rows = "0,1000,3,0,ann\n0,500,4,1000,bob\n100,50,1,400,cy\n";
    let causes = |site| totals(&validate(site, rows)["recorded_causes_s"], 3.0);
    assert_eq!(causes("cores = 4"), json!({ "capacity": 1000, "unexplained": 400 }));
    assert_eq!(causes("cores = 4\nqueue = 'fcfs'"), json!({ "capacity": 1000, "order": 400 }));
}

#[test]
fn the_sites_limits_and_calendar_explain_what_they_held() {
    let rows = "0,1000,1,0,ann\n0,1000,1,1000,ann\n5000,100,1,1000,bob\n9500,900,1,1500,cy\n";
    let rules = "cores = 4\nper_user = { jobs = 1 }\noutage = [{ at = '4000s', until = '6000s' }]\n\
        reservation = [{ at = '10000s', until = '11000s' }]";
    let found = validate(rules, rows);
    assert_eq!(totals(&found["recorded_causes_s"], 4.0), json!({ "limit": 1000, "outage": 2500 }));
    assert_eq!((&found["trust"], &found["reasons"]), (&json!("good"), &json!([])));
    assert_eq!(
        totals(&validate("cores = 4", rows)["recorded_causes_s"], 4.0),
        json!({ "unexplained": 3500 })
    );
}

#[test]
fn a_begin_time_that_the_log_records_is_a_hold() {
    let log = "JobID|Submit|Eligible|Start|End|NCPUS|State\n\
        1|1700000000|1700000600|1700000600|1700000700|1|COMPLETED\n";
    let found = Folder::with(&[("log.txt", log)])
        .gridweave("validate --trace log.txt --cores 4 --format json")
        .json();
    assert_eq!(totals(&found["recorded_causes_s"], 1.0), json!({ "held": 600 }));
}

#[test]
fn a_size_that_the_log_contradicts_is_said_first() {
    let days =
        |day: fn(u32) -> String| String::from_iter((0..10).map(|number| day(86_400 * number)));
    let side_by_side = days(|at| format!("{at},3600,8,0,ann\n{at},3600,8,0,bob\n"));
    let found = validate("cores = 8", &side_by_side);
    assert_eq!(found["trust"], "poor");
    let verdict = found["verdict"].as_str().unwrap();
    assert!(
        verdict.starts_with("Site a is given 8 cores, but its log shows 16 in use"),
        "{verdict}"
    );

    let in_turn = days(|at| format!("{at},3600,8,0,ann\n{at},3600,8,3600,bob\n"));
    let verdict = validate("cores = 16", &in_turn)["verdict"].to_string();
    assert!(verdict.starts_with("\"Site a is given 16 cores, but use stopped at 8"), "{verdict}");
}

#[test]
fn a_site_that_is_far_off_spoils_a_whole_that_looks_close() {
    // The busy site is replayed exactly, and its waits drown the other's, which are ten times too short.
    let day = |day: u32| {
        let at = 86_400 * day;
        format!(
            "busy,{at},30000,1,0\nbusy,{at},30000,1,30000\ncalm,{at},200,1,0\ncalm,{at},200,1,2000\n"
        )
    };
    let log = format!("site,submit,runtime,cores,wait\n{}", String::from_iter((0..10).map(day)));
    let found = Folder::with(&[("log.csv", &log)])
        .gridweave("validate --trace log.csv --format json")
        .json();
    assert!(found["all"]["simulated_wait_s"].as_f64() > Some(0.9 * 8000.0));
    let trusts = [&found["sites"][0], &found["sites"][1], &found].map(|own| &own["trust"]);
    assert_eq!(trusts, ["good", "poor", "poor"]);
    assert!(
        found["reasons"][0].as_str().unwrap().starts_with("At site calm"),
        "{}",
        found["reasons"]
    );
}

#[test]
fn a_model_that_only_matches_the_mean_is_not_trusted() {
    // Each job waits as long as the hold, at an idle site.
    let rows = String::from_iter((0..40).map(|hour| format!("{},60,1,600,ann\n", 3600 * hour)));
    let found = validate("cores = 4\nhold = { share = 1, duration = '10m' }", &rows);
    assert_eq!(
        (&found["all"]["job_error"], &found["unexplained_share"]),
        (&json!(0.0), &json!(1.0))
    );
    assert_eq!(found["trust"], "poor");

    // In the log the later job of each pair went first.
    let pair =
        |hour: u32| format!("{0},600,1,601,ann\n{1},600,1,0,bob\n", 3600 * hour, 3600 * hour + 1);
    let found = validate("cores = 1", &String::from_iter((0..20).map(pair)));
    assert_eq!(found["trust"], "poor");
    assert!(found["reasons"][0].as_str().unwrap().contains("rank correlation is -1.00"));
}
