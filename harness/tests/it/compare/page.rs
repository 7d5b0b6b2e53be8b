//! What a comparison hands to its page. The tests in `.ci/report` open the page itself.

use serde_json::{Value, json};

use super::{Lab, list};

/// The timeline of `jobs` of 10 s each, which are all submitted at once to one core.
fn timeline(jobs: usize, flags: &str) -> Value {
    let lab = Lab::new();
    lab.write("log.csv", &format!("submit,runtime,cores\n{}", "500,10,1\n".repeat(jobs)));
    lab.run(&format!("compare --trace log.csv --cores 1 --queue fcfs,easy --out out {flags}"))
        .success();
    lab.page_data("out")["settings"][0]["rows"][0]["timeline"].take()
}

#[test]
fn a_timeline_has_every_job_that_runs_from_the_chosen_time_on() {
    let jobs = [[10.0, 20.0], [20.0, 30.0]].map(|[start, end]| json!([0, 0, 1, 0.0, start, end]));
    assert_eq!(
        timeline(3, "--timeline-from 15s"),
        json!({"from_s": 15.0, "until_s": 30.0, "is_to_end": true, "jobs": jobs})
    );
    assert_eq!(timeline(3, "--timeline-from 1h"), Value::Null);
}

#[test]
fn a_long_runs_timeline_ends_where_the_first_job_that_it_lacks_starts() {
    let timeline = timeline(4100, "");
    assert_eq!(timeline["is_to_end"], false);
    assert_eq!(timeline["until_s"], 10.0 * list(&timeline["jobs"]).len() as f64);
}

#[test]
fn the_terminal_has_the_caveats_of_the_page_and_names_the_filters() {
    let lab = Lab::new();
    let line = "compare small.toml --scheduler random --filter affordable --out out";
    let text = lab.run(&format!("{line} --sweep sharing.lend_at_most=0.5,1")).stderr;
    for caveat in list(&lab.page_data("out")["caveats"]) {
        assert!(text.contains(caveat.as_str().unwrap()), "{caveat} is not in {text}");
    }
    assert!(text.contains("has the filters affordable") && !text.contains("No terms"), "{text}");
}
