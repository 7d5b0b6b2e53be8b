//! What a study says of the ground that it stands on.

use serde_json::Value;

use super::{daily, study, with_log};
use crate::support::Folder;

const SITE: &str = "site = [{ name = 'north', cores = 4 }]";

/// Four jobs a day, each of which fills the site for an hour, and waited that many times its place.
fn queue_of_four(times: usize) -> String {
    let rows = [0, 1, 2, 3].map(|place| format!("3600,3600,4,{}", 3600 * place * times));
    daily("runtime,estimate,cores,wait", &rows.each_ref().map(|row| (1, &**row)))
}

#[track_caller]
fn assert_none(study: &Value, words: &str) {
    assert_eq!([&study["evidence"], &study["choice"]], ["none", "today"]);
    assert!(study["decision"].as_str().unwrap().starts_with("Change nothing"));
    assert!(study["evidence_reasons"].to_string().contains(words), "{}", study["evidence_reasons"]);
}

#[test]
fn a_model_that_repeats_its_log_is_sound_and_one_that_cannot_be_checked_is_weak() {
    assert_eq!(study(&with_log(&queue_of_four(1), SITE), "")["evidence"], "sound");
    let unchecked = study(&with_log(&daily("runtime,cores", &[(4, "3600,4")]), SITE), "");
    assert_eq!(unchecked["evidence"], "weak");
    assert!(unchecked["evidence_reasons"][0].as_str().unwrap().contains("start time"));
}

#[test]
fn a_model_that_is_ten_times_off_supports_no_advice() {
    let folder = with_log(&queue_of_four(10), SITE);
    assert_none(&study(&folder, "--no-calibrate"), "");
    assert!(!folder.0.path().join("out/deploy/north").exists());
}

#[test]
fn a_model_that_rejects_most_jobs_supports_no_advice() {
    let log = daily("runtime,cores", &[(4, "3600,4"), (16, "3600,8")]);
    assert_none(&study(&with_log(&log, SITE), ""), "does not run 320 of the 400 jobs");
}

#[test]
fn a_size_that_is_only_a_guess_supports_no_advice() {
    assert_none(&study(&with_log(&daily("runtime,cores", &[(4, "3600,4")]), ""), ""), "--cores");
}

#[test]
fn logs_that_are_years_apart_support_no_advice() {
    let log = |year: u32| {
        let rows = (0..80).map(|job| format!("{year}-03-{:02}T00:00:00Z,3600,4\n", 1 + job / 4));
        "submit,runtime,cores\n".to_owned() + &String::from_iter(rows)
    };
    let folder =
        Folder::with(&[("a.csv", &log(2010)), ("b.csv", &log(2022)), ("c.csv", &log(2010))]);
    let study = |other| {
        folder
            .gridweave(&format!(
                "study --trace a.csv --trace {other} --cores 4 --scheduler local --format json"
            ))
            .json()
    };
    assert_none(&study("b.csv"), "same dates");
    assert_eq!(study("c.csv")["evidence"], "weak");
}
