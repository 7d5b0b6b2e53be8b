//! The sentence, the JSON and the replays tell one story.

use proptest::prelude::*;

use super::{assert_close, choice, number, options, replay, study};
use crate::support::Folder;

/// The seconds that a text such as `3.1 h` stands for, and half its last digit.
fn seconds(text: &str) -> (f64, f64) {
    let (figure, unit) = text.split_once(' ').unwrap();
    let units = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("d", 86_400.0)];
    let unit_s = units.into_iter().find(|own| own.0 == unit).unwrap().1;
    (
        figure.replace(',', "").parse::<f64>().unwrap() * unit_s,
        if figure.contains('.') { 0.0501 } else { 0.501 } * unit_s,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn the_sentence_the_figures_and_the_replays_agree(
        seed in 0_u32..1_000_000,
        sites in 1_u32..4,
        load in 0.5..1.6_f64,
        size in prop::sample::select(&["cores = 16", "nodes = [{ count = 3, cores = 4 }, { cores = 8 }]"][..]),
        rules in prop::sample::select(&["", "queue = 'fcfs'", "per_user.jobs = 2", "priority = 'multifactor'"][..]),
    ) {
        let scenario = format!(
            "seed = {seed}\ncosts = {{ core_year = 80, cloud_core_hour = 0.05 }}\n\
            workload = [{{ generator = 'realistic', jobs = 300, load = {load}, lock_share = 0 }}]\n\
            [[site]]\nname = 's'\ncount = {sites}\n{size}\n{rules}"
        );
        let folder = Folder::with(&[("s.toml", &scenario)]);
        let study = study(&folder, "");
        let as_given = folder.gridweave("run s.toml --format json").json();
        for option in options(&study) {
            let [today_s, wait_s] = ["today", "mean"].map(|key| number(&option["wait_s"][key]));
            assert_close(today_s, number(&as_given["wait_s"]["mean"]));
            assert_close(today_s * (1.0 + number(&option["change"]["mean"])), wait_s);
            let replayed = replay(&folder, option);
            assert_close(number(&replayed["wait_s"]["mean"]), wait_s);
            prop_assert_eq!(&replayed["jobs"]["submitted"], &as_given["jobs"]["submitted"]);
        }
        let (chosen, sentence) = (choice(&study), study["decision"].as_str().unwrap());
        prop_assert_eq!(chosen["kind"] == "today", sentence.starts_with("Change nothing"));
        if let Some((_, figures)) = sentence.split_once("falls from ") {
            let (from, rest) = figures.split_once(" to ").unwrap();
            let (to, share) = rest.split_once(", or by ").unwrap();
            for (text, key) in [(from, "today"), (to, "mean")] {
                let (said_s, rounding_s) = seconds(text);
                prop_assert!((said_s - number(&chosen["wait_s"][key])).abs() <= rounding_s, "{}", sentence);
            }
            let (cut, change) = (share.trim_end_matches("%.").parse::<f64>().unwrap(), &chosen["change"]);
            prop_assert!((cut + 100.0 * number(&change["mean"])).abs() <= 0.501 && cut >= 5.0);
            let [low, high] = [0, 1].map(|end| number(&change["interval"][end]));
            prop_assert!(low <= number(&change["mean"]) && number(&change["mean"]) <= high && high < 0.0);
        }
    }
}

#[test]
fn more_work_is_the_same_jobs_sooner() {
    let scenario = "site = [{ name = 'a', cores = 16 }]\nworkload = [{ generator = 'realistic', duration = '3d' }]";
    let folder = Folder::with(&[("s.toml", scenario)]);
    let study = study(&folder, "--seeds 2");
    let mut jobs = Vec::new();
    for step in study["what_if"].as_array().unwrap() {
        let flags = format!("--load-factor {} --seeds 2 --format json", step["factor"]);
        let alone =
            folder.gridweave(&format!("compare out/studied.toml --scheduler local {flags}")).json();
        assert_close(number(&step["alone_wait_s"]), number(&alone["ranking"][0]["wait_s"]["mean"]));
        jobs.push(alone["runs"][0]["jobs"]["submitted"].clone());
    }
    assert_eq!(jobs, [(); 3].map(|()| jobs[0].clone()));
}

#[test]
fn a_term_for_guests_does_not_switch_on_a_logs_dependencies() {
    let log = "JobID|Submit|Eligible|Start|End|NCPUS|State\n\
        1|2025-03-03T00:00:00|2025-03-03T01:00:00|2025-03-03T01:00:00|2025-03-03T02:00:00|1|COMPLETED\n";
    let wait_s = |terms: &str| {
        let scenario = format!(
            "workload = [{{ trace = 'a.txt' }}]\nsite = [{{ name = 'a', cores = 1 }}]\n{terms}"
        );
        let folder = Folder::with(&[("a.txt", log), ("s.toml", &scenario)]);
        number(&folder.gridweave("run s.toml --format json").json()["wait_s"]["mean"])
    };
    assert_eq!([wait_s(""), wait_s("sharing.guest_priority = 'last'")], [0.0; 2]);
}
