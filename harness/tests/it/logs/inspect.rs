//! `gridweave inspect`.

use serde_json::json;

use super::*;
use crate::support::gridweave;

#[test]
fn json_has_the_jobs_the_work_and_the_skipped_rows() {
    let summary = gridweave(["inspect", &case("sacct-parsable2.txt"), "--format", "json"]).json();
    for (key, value) in [
        ("kind", json!("sacct")),
        ("jobs", json!(44)),
        ("steps", json!(47)),
        ("core_seconds", json!(1307)),
        ("skipped", json!({"never_started": 1, "pending": 1, "running": 1})),
        ("licenses", json!(["display", "tape"])),
        ("first_submit", json!("2026-12-25T09:00:18Z")),
        // The machine had 16 cores. A job that ends as another starts does not overlap it.
        ("cores", json!(16)),
    ] {
        assert_eq!(summary[key], value, "{key}");
    }
    assert!((summary["recorded_wait_s"]["mean"].as_f64().unwrap() - 10.82).abs() < 0.005);
}

#[test]
fn the_figures_are_those_of_their_formulas() {
    let inspect = |flags: &[&str]| {
        gridweave([&["inspect", &case("jobs.swf"), "--format", "json"], flags].concat()).json()
    };
    let summary = inspect(&[]);
    let work = 8.0 * 600.0 + 2.0 * 1200.0 + 16.0 * 90.5;
    assert_eq!(summary["offered_load"], work / (32.0 * 7200.0));
    assert_eq!(inspect(&["--cores", "20"])["offered_load"], work / (20.0 * 7200.0));
    let width = json!({"jobs": 4, "mean": 6.75, "p50": 2.0, "p95": 16.0, "p99": 16.0, "max": 16.0});
    assert_eq!(summary["width"], width);
    assert_eq!(
        summary["estimates"],
        json!({"jobs": 3, "exceeded": 1, "median_share_used": 1.0 / 6.0})
    );
    assert_eq!(summary["widths"][2], json!({"min": 5, "max": 8, "jobs": 1, "core_seconds": 4800}));
    assert_eq!(summary["sites"][1]["mean_recorded_wait_s"], 20.0);
    assert_eq!(summary["skipped_rows"][1]["first_line"], 12);
}

#[test]
fn the_text_shows_it_all() {
    let folder = Folder::with(&[("lab.txt", &case_text("sacct-parsable2.txt"))]);
    support::snapshot("inspect", &folder.run("inspect lab.txt").success());
}

#[test]
fn a_packed_log_can_come_through_standard_input() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&gzip(case_text("sacct-awkward.txt"))).unwrap();
    let mut command = support::command();
    command.args(["inspect", "-", "--format", "json"]).stdin(file.reopen().unwrap());
    assert_eq!(support::finish(&mut command).json()["core_seconds"], 93_060);
}

#[test]
fn a_log_without_jobs_is_shown_only_if_its_rows_were_understood() {
    let header = "JobID|Submit|Elapsed|NCPUS|State\n";
    let folder = Folder::with(&[
        ("waiting", &format!("{header}1|1700000000|00:00|4|PENDING\n")),
        ("broken", &format!("{header}1|1700000000|soon|4|COMPLETED\n")),
        ("bare", header),
    ]);
    assert!(folder.run("inspect waiting").success().contains("still pending"));
    assert!(folder.run("inspect broken").refusal().contains("line 2: skipped 1 row: malformed"));
    assert!(folder.run("inspect bare").refusal().contains("it has no rows"));
    assert!(folder.run("inspect absent").refusal().contains("absent: no such file"));
}

#[test]
fn names_stay_text() {
    let log = "submit,runtime,cores,site\n0,1,1,=cmd()\n0,1,1,\u{1b}[2J\n0,\u{9b}2J,1,a\n";
    let folder = Folder::with(&[("log", log)]);
    for format in ["table", "json", "csv"] {
        let finished = folder.run(&format!("inspect log --format {format}"));
        let all = finished.stderr.clone() + &finished.success();
        assert!(
            all.contains("[2J") && !all.replace('\n', "").contains(char::is_control),
            "{all:?}"
        );
    }
    assert!(folder.run("inspect log --format csv").success().contains("\n'=cmd(),1,"));
}
