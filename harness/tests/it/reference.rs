//! Mean waits on real logs against those of an independent replay, to 0.01 s.

use std::fs::File;
use std::io::read_to_string;

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::support::{Folder, gridweave, trace};

fn run(args: &[&str]) -> Value {
    gridweave([&["run", "--format", "json"], args].concat()).json()
}

fn mean_wait(results: &Value) -> f64 {
    results["wait_s"]["mean"].as_f64().unwrap()
}

#[track_caller]
fn assert_replay(results: &Value, jobs: u64, wait: f64) {
    assert_eq!(results["jobs"]["completed"], jobs);
    assert!((mean_wait(results) - wait).abs() <= 0.005, "{}", mean_wait(results));
}

const METACENTRUM: [f64; 2] = [13_904.77, 1_452.04];
const LCG: [f64; 2] = [34_896.58, 1_660.79];

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn single_machines_match() {
    for (log, cores, queue, jobs, wait) in [
        ("published/KTH-SP2.pyss-easy.swf.gz", "100", "easy", 28_481, 6_833.72),
        ("published/KTH-SP2.pyss-easy.swf.gz", "100", "fcfs", 28_481, 353_772.20),
        ("published/CTC-SP2.pyss-easy.swf.gz", "338", "easy", 77_199, 13_942.29),
        ("swf/HPC2N-2002-2.1-cln.swf.gz", "240", "easy", 202_876, 10_930.68),
        ("swf/LLNL-Thunder-2007-1.1-cln.swf.gz", "4008", "easy", 118_791, 309.66),
        ("swf/METACENTRUM-2009-2.swf.gz", "806", "easy", 103_656, METACENTRUM[1]),
        ("swf/LCG.swf.gz", "2365", "easy", 188_041, LCG[1]),
    ] {
        assert_replay(
            &run(&["--trace", &trace(log), "--cores", cores, "--queue", queue]),
            jobs,
            wait,
        );
    }
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn backfilling_by_predictions_matches() {
    // The reference breaks ties between submissions by id, and the file is in order of start.
    let file = File::open(trace("published/KTH-SP2.pyss-easy.swf.gz")).unwrap();
    let text = read_to_string(GzDecoder::new(file)).unwrap();
    let mut rows = Vec::from_iter(text.lines().filter(|line| !line.starts_with(';')));
    rows.sort_by_key(|row| row.split_whitespace().next().unwrap().parse::<u32>().unwrap());
    let folder = Folder::with(&[("kth.swf", &rows.join("\n"))]);
    for (predictor, wait, slowdown) in
        [("estimate", 5_903.69, 69.394), ("user-history", 6_260.40, 63.420)]
    {
        let flags = format!("--cores 100 --backfill-order shortest-first --predictor {predictor}");
        let results =
            folder.gridweave(&format!("run --trace kth.swf {flags} --format json")).json();
        assert_replay(&results, 28_481, wait);
        assert!((results["bounded_slowdown"]["mean"].as_f64().unwrap() - slowdown).abs() <= 0.0005);
    }
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn federations_match_when_each_site_runs_alone() {
    let metacentrum = run(&[&trace("metacentrum.toml")]);
    assert_replay(&metacentrum, 103_628, METACENTRUM[0]);
    assert_eq!(metacentrum["jobs"]["rejected"], 28);
    let lcg = run(&["--trace", &trace("swf/LCG.swf.gz")]);
    assert_replay(&lcg, 188_041, LCG[0]);
    assert_eq!(lcg["sites"].as_array().unwrap().len(), 170);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn least_wait_with_the_directory_more_than_halves_the_wait_on_metacentrum() {
    let results = run(&[&trace("metacentrum.toml"), "--scheduler", "least-wait"]);
    assert_eq!(results["jobs"]["completed"], 103_656);
    assert!(mean_wait(&results) < METACENTRUM[0] / 2.0);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn standing_requests_win_95_percent_of_what_pooling_gives_at_five_messages_a_job() {
    let (metacentrum, lcg) = (trace("metacentrum.toml"), trace("swf/LCG.swf.gz"));
    for (input, [alone, pooled]) in [(&[&*metacentrum][..], METACENTRUM), (&["--trace", &lcg], LCG)]
    {
        let results = run(&[input, &["--scheduler", "standing-requests"]].concat());
        let jobs = results["jobs"]["submitted"].as_u64().unwrap();
        assert_eq!(results["jobs"]["completed"], jobs);
        assert!((alone - mean_wait(&results)) / (alone - pooled) >= 0.95);
        assert!(results["messages"]["total"].as_u64().unwrap() <= 5 * jobs);
        assert_eq!(results["messages"]["discovery"], 0);
    }
}
